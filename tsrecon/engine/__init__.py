"""Array plumbing that knows nothing of ticks: compiled loops, bounded memory, threads."""
