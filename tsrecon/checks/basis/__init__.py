"""How far apart are two feeds' prices for one symbol? A metric, which never fails a run."""

from tsrecon.checks.basis.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "basis_anomaly": "Moments when two feeds' prices for a symbol are unusually far from their recent basis.",
    "basis_not_measured": "The basis was asked for, and a vendor's prices gave no sample of it.",
}
