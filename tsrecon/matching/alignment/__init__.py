"""Align two feeds' ticks, as sequence aligners do: seed, then score what lies between the seeds.

Ticks come in groups, each a symbol or a symbol on one venue. A group's links follow from its own ticks and the pair's
`Prior`, so batches, threads and names change nothing. `aligner.align` runs these steps:

1. `seeds` links the runs of equal ticks that chance could not have made, and frees the doubtful ends of each.
2. `timing` learns from those links how far a skew usually is from its neighbours'.
3. `windows` finds the cheapest edit path through each gap that is left. Its steps are a match, a loss, a repeat, a
   changed value and several fills against one record. `costs` prices each by how often the two feeds take it.
4. `proof` withdraws the stretches that chance could have aligned.
5. `out_of_turn` and `moved_ticks` link what came in another order, and `leftovers` says what became of the rest.

`units`, `small_trades` and `standing` first put a feed that differs by design in the other's terms.

Scores are log-odds, in the whole units of `bits`, so that every machine gives the same result. Time chooses among
equal candidates. It never makes a match, and a match that the rest of the evidence is sure of stands at any skew.
"""
