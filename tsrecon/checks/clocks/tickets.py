"""Each diagnosis as a ticket to the vendor, with the evidence for it. A fix is suggested, never applied."""

from collections.abc import Sequence
from typing import Any

from tsrecon.checks.clocks.blame import Diagnosis
from tsrecon.checks.clocks.causes import Cause
from tsrecon.checks.clocks.faults import DRIFT, OFFSET, STEP
from tsrecon.stamps.text import HOUR_NS, SECOND_NS, format_duration, format_instant

Ticket = tuple[str, dict[str, Any]]

_NAMED_VENDORS = 4
_SCALES = {"tai": "TAI", "gps": "GPS time"}


def ticket(diagnosis: Diagnosis, others: Sequence[Diagnosis]) -> Ticket:
    """The message and the evidence. Times are by the reference's stamps."""
    code = diagnosis.fault.code
    facts, advice, evidence = (
        _offset(diagnosis) if code == OFFSET else _step(diagnosis, others) if code == STEP else _drift(diagnosis)
    )
    names = diagnosis.agreeing
    if len(names) > _NAMED_VENDORS:
        names = (*names[: _NAMED_VENDORS - 1], f"{len(names) - _NAMED_VENDORS + 1} others")
    witnesses = (
        f"; {', '.join(names[:-1])} and {names[-1]} agree."
        if names
        else ". No third feed singles either out, so the data cannot tell which side moved."
    )
    evidence |= {"against": diagnosis.reference, "agreeing": list(diagnosis.agreeing)}
    return f"{facts}{witnesses} {advice}".rstrip(), evidence


def parts_per_million(slope: float) -> float:
    """Three significant digits, from ns a second."""
    return float(f"{slope / 1000:.3g}")


def _rate(slope: float) -> str:
    hourly = format_duration(round(slope * 3600), signed=True)
    return f"{'−' if slope < 0 else '+'}{abs(parts_per_million(slope)):g} ppm ({hourly} an hour)"


def _instant(diagnosis: Diagnosis, event: int) -> int:
    return diagnosis.fault.fit.instant(event, diagnosis.reference)


def _time(diagnosis: Diagnosis, event: int) -> str:
    text = format_instant(_instant(diagnosis, event))
    days = {format_instant(_instant(diagnosis, end))[:10] for end in (0, -1)}
    return f"{text[11:19]} UTC" if len(days) == 1 else f"{text[11:19]} UTC on {text[:10]}"


def _against(diagnosis: Diagnosis) -> str:
    return "" if diagnosis.vendor else f" against {diagnosis.reference}'s"


def _spelt(cause: Cause) -> str:
    hours, minutes = divmod(abs(cause.usual_ns) // (60 * SECOND_NS), 60)
    parts = [f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count]
    return " ".join(parts) or f"{abs(cause.usual_ns) // SECOND_NS} s"


def _offset(diagnosis: Diagnosis) -> tuple[str, str, dict[str, Any]]:
    cause, subject, reference = diagnosis.fault.cause, diagnosis.subject, diagnosis.reference
    assert cause
    is_later = diagnosis.size > 0
    others = "the other feeds'" if diagnosis.vendor else f"{reference}'s"
    facts = f"{subject}'s stamps are {_spelt(cause)} {'later' if is_later else 'earlier'} than {others}"
    if cause.name == "time_zone":
        whose = f"{subject}'s" if diagnosis.vendor else "each feed's"
        advice = (
            f"That is the size of a time zone difference. Check which zone {whose} stamps are written in: state it "
            "with --zone where the file gives none, or ask the vendor for UTC."
        )
        if abs(cause.usual_ns) <= HOUR_NS // 4:
            advice += " A delayed subscription looks the same."
    else:
        scale = _SCALES[cause.name]
        ahead = subject if is_later else "the other vendors" if diagnosis.vendor else reference
        advice = f"That is how far {scale} was ahead of UTC on that date. Ask {ahead} whether the stamps are in {scale}"
        advice += "." if is_later or not diagnosis.vendor else f", and {subject} whether it corrects for that twice."
    usual_ns = abs(cause.usual_ns) * (1 if is_later else -1)
    return facts, advice, {"offset_ns": int(diagnosis.size), "cause": cause.name, "usual_ns": usual_ns}


def _step(diagnosis: Diagnosis, others: Sequence[Diagnosis]) -> tuple[str, str, dict[str, Any]]:
    fault, step_ns = diagnosis.fault, round(diagnosis.size)
    at_ns, before_ns = _instant(diagnosis, fault.first), _instant(diagnosis, fault.first - 1)
    when = f"at {_time(diagnosis, fault.first)}"
    if at_ns - before_ns > 2 * SECOND_NS:
        when = f"between {_time(diagnosis, fault.first - 1)} and {_time(diagnosis, fault.first)}"
    facts = (
        f"{diagnosis.subject}'s stamps stepped by {format_duration(step_ns, signed=True)}{_against(diagnosis)} {when}"
    )
    evidence = {"at": format_instant(at_ns), "step_ns": step_ns, "last_before": format_instant(before_ns)}
    for other in others:
        if other.fault.code == DRIFT and other.vendors == diagnosis.vendors and _lasts_to_the_end(other):
            start = other.fault.events_in(fault.fit, diagnosis.subject)[0]
            if abs(start - fault.first) <= max(len(fault.fit.track) // 200, 10):
                facts += f" and have drifted at {_rate(other.size)} since"
                evidence["ppm_since"] = parts_per_million(other.size)
    advice = ""
    if fault.cause and fault.cause.name == "time_zone":
        advice = "That is the size of a change of time zone or of daylight saving time."
    elif fault.cause:
        advice = f"That is the size of a change between UTC and {_SCALES[fault.cause.name]}."
    return facts, advice, evidence


def _lasts_to_the_end(diagnosis: Diagnosis) -> bool:
    return diagnosis.fault.last == len(diagnosis.fault.fit.track) - 1


def _drift(diagnosis: Diagnosis) -> tuple[str, str, dict[str, Any]]:
    fault = diagnosis.fault
    first_ns, last_ns = _instant(diagnosis, fault.first), _instant(diagnosis, fault.last)
    total = format_duration(round(diagnosis.size * (last_ns - first_ns) / SECOND_NS), signed=True)
    facts = (
        f"{diagnosis.subject}'s stamps drifted at {_rate(diagnosis.size)}{_against(diagnosis)} from "
        f"{_time(diagnosis, fault.first)} to {_time(diagnosis, fault.last)}, {total} in all"
    )
    evidence = {
        "ppm": parts_per_million(diagnosis.size),
        "from": format_instant(first_ns),
        "to": format_instant(last_ns),
    }
    return facts, "", evidence
