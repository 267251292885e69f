"""What does each feed cost its user? It only measures: its `volume`, and for quotes its `staleness`."""

from tsrecon.checks.costs.outcome import check

__all__ = ["CODES", "check"]

CODES: dict[str, str] = {}
