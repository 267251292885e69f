"""Match the pairs of vendors that keys alone do not settle.

1. `needs` says which pairs those are, from what their keys matched.
2. `batches` splits the ticks into batches of whole symbols, and `sequences` puts each symbol's in their order.
3. `pilot` settles the facts about each pair, as a frozen `PairPlan`, by aligning a sample of its busiest symbols.
4. `linker` has every pair of a batch aligned under its plan, and `clusters` gathers the linked records into events.
5. `beyond_keys` runs all that, and partitions the records again by event, as those of a keyed run are.
"""
