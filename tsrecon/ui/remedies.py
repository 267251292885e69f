"""A remedy as a button, which applies it, says what it changed, and can be undone."""

from dataclasses import dataclass
from typing import Literal

import streamlit as st

from tsrecon.checks.outcome import Finding
from tsrecon.errors import TsreconError
from tsrecon.messages import NamedSetting
from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings import Settings
from tsrecon.settings.remedies import Remedy, named_settings
from tsrecon.settings.thresholds import split_allowed
from tsrecon.ui import state
from tsrecon.ui.text import escape_markdown, for_this_page, plain, show_error
from tsrecon.ui.wording import LABELS, choice_in_words

_APPLIED = "applied remedy"


@dataclass(frozen=True, kw_only=True)
class _Applied:
    words: str
    verdict_before: str
    before: Settings
    after: Settings


def remedy_in_words(remedy: Remedy) -> list[str]:
    """A phrase for each setting in a remedy."""
    return list(map(_phrase, named_settings(remedy)))


def _phrase(named: NamedSetting) -> str:
    value = choice_in_words(named.name, named.value)
    match named.name, named.vendor:
        case "allow", entry if entry:
            vendor, code = split_allowed(entry)
            amount = "accept" if value == "100%" else f"allow {value}"
            return f"{amount} {code.replace('_', ' ')}{f' of {vendor}' * bool(vendor)}"
        case "expected_delay", vendor if vendor:
            return f"expect {vendor} to be {value} later"
        case "subset", "":
            return f"accept that {value} holds only a part"
        case "subset", vendor:
            return f"hold {vendor} to the rule {value}"
        case "skip", _:
            return f"skip {value.lower()}"
    whose = f" for {named.vendor.replace(',', ' and ') if named.name == 'max_skew' else named.vendor}"
    return f"set “{LABELS.get(named.name, named.name)}” to {value}{whose * bool(named.vendor)}"


def suggestions(finding: Finding, settings: Settings) -> list[Remedy]:
    """The settings that a finding's message suggests, other than its remedy. They may not settle it."""
    spelt = (each for each in finding.message.settings if each.value and each.name not in (finding.remedy or ()))
    found = [{each.name: {each.vendor: each.value} if each.vendor else each.value} for each in dict.fromkeys(spelt)]
    return [remedy for remedy in found if _changes(settings, remedy)]


def _changes(settings: Settings, remedy: Remedy) -> bool:
    try:
        return settings.with_remedy(remedy) != settings
    except TsreconError:
        return False


def promise_in_words(report: TimestampReconciliationReport, remedy: Remedy) -> str:
    """What a remedy's button would do to the verdict. This judges the ticks again, so call it sparingly."""
    settings = report.settings.with_remedy(remedy)
    if not report.can_revise(settings):
        return "Its button reads the files again."
    try:
        verdict = report.revised(settings).verdict
    except TsreconError as error:
        return f"Its button cannot be applied here. {for_this_page(error)}"
    return f"With its button, the verdict {'stays' if verdict == report.verdict else 'becomes'} {verdict}."


def remedy_button(
    remedy: Remedy, key: str, *, label: str = "", type: Literal["primary", "secondary"] = "secondary"
) -> None:
    words = "; ".join(remedy_in_words(remedy))
    words = words[:1].upper() + words[1:]
    if not st.button(escape_markdown(label or words), f"{key} remedy", type=type, icon=":material/tune:"):
        return
    report = state.require_report()
    try:
        state.apply_settings(report.settings.with_remedy(remedy))
    except TsreconError as error:
        show_error(error)
        return
    applied = _Applied(words=words, verdict_before=report.verdict, before=report.settings, after=state.settings())
    st.session_state[_APPLIED] = applied
    st.toast(escape_markdown(_in_words(applied)))
    st.rerun()


def draw_applied_remedy() -> None:
    """Draw what the last remedy changed, with Undo, until another setting changes."""
    applied = st.session_state.get(_APPLIED)
    if applied and applied.after is state.settings():
        with st.container(horizontal=True, vertical_alignment="center", key="applied"):
            plain(_in_words(applied))
            st.button("Undo", on_click=state.apply_settings, args=(applied.before,), icon=":material/undo:")


def _in_words(applied: _Applied) -> str:
    verdict = state.require_report().verdict
    change = (
        f"is still {verdict}"
        if verdict == applied.verdict_before
        else f"went from {applied.verdict_before} to {verdict}"
    )
    return f"Done: {applied.words[:1].lower()}{applied.words[1:]}. The verdict {change}."
