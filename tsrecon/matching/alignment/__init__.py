"""Align two feeds' ticks, as sequence aligners do: seed, then score what lies between the seeds.

Ticks come in groups, each a symbol or a symbol on one venue. A group's links follow from its own ticks and the pair's
`Prior`, so batches, threads and names change nothing. `aligner.align` goes through these stages:

1. `seeds` links the *segments*, equal ticks in a row, that chance could not have made (patience diff). `seed_ends`
   frees the doubtful ends of each.
2. `timing` learns from those links how far a skew usually is from its neighbours'.
3. `windows` finds the cheapest path through each gap that is left (Needleman-Wunsch). The path's `edits` are a match,
   a loss, a repeat, a changed value, and several `fills` against one record. `costs` are -log p of each edit.
4. `proof` withdraws the stretches that chance could have aligned (BLAST's X-drop).
5. `out_of_turn` and `moved_ticks` link what came in another order. `leftovers`, `coincidences` and `joins`
   say what became of the rest.

`units`, `small_trades` and `prevailing` first put a feed that differs by design in the other's terms.

Scores are log-odds, in the whole units of `bits`, so that every machine gives the same result. Time chooses among
equal candidates. It never makes a match, and a match that the rest of the evidence is sure of stands at any skew.
"""
