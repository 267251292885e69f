"""One module for each command, named after it, with `configure(parser)` and `run(args) -> int`.

A module's docstring is its help. It imports what is slow to load inside `run`, since every module loads at start.
"""
