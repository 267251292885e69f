"""The findings and figures of the check of the basis."""

from dataclasses import asdict
from typing import Any

from tsrecon.checks.basis.anomalies import Basis, basis_of
from tsrecon.checks.basis.findings import findings, unsampled
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.tape.run import Run

LISTED = 100


def check(run: Run, settings: Settings) -> Outcome:
    if not settings.market.basis:
        return Outcome(figures={"basis": None})
    basis = basis_of(run, settings)
    ranked = basis.ranked()
    figures = {
        "series_count": len(ranked),
        "samples": int(basis.samples.sum()),
        "anomalies": int(basis.anomalies.sum()),
        "series": [_figures(basis, position) for position in ranked[:LISTED]],
    }
    return Outcome([*findings(basis), *unsampled(basis, settings.market.basis_staleness_ns)], {"basis": figures})


def _figures(basis: Basis, position: int) -> dict[str, Any]:
    """One series' figures. Floats are rounded, so that no machine's last bit reaches the result hash."""
    a, b, quotes = basis.series[position]
    stats = {name: round(value, 6 if name == "z" else 12) + 0 for name, value in asdict(basis.stats(position)).items()}
    del stats["is_anomaly"]
    return {"a": a.vendor, "b": b.vendor, "symbol_a": a.symbol, "symbol_b": b.symbol, "quotes": quotes or None, **stats}
