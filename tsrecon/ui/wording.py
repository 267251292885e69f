"""On a page, a message names each setting by the control that changes it."""

import re
from collections.abc import Collection

from tsrecon.charts.verdict import CHECK_TITLES
from tsrecon.feeds.layouts.schema import GENERIC
from tsrecon.messages import Message, NamedSetting, flag_of, setting
from tsrecon.report.evidence_words import EVIDENCE_WORDS
from tsrecon.settings import OPTIONS
from tsrecon.settings.feed import NONE
from tsrecon.settings.market import AUTO
from tsrecon.settings.thresholds import CHECKS

_ON_PAGES = {
    "Feeds": {
        "layout": "Layout",
        "time": "Clock",
        "capture": "Stamped where",
        "unit": "Unit of numbers",
        "epoch": "Numbers count from",
        "zone": "Time zone",
        "date": "Date",
        "date_column": "Date column",
        "date_order": "Date order",
        "key": "Event key",
        "key_scope": "Key is unique within",
        "symbol_column": "Symbol column",
        "symbol": "Symbol",
        "price_column": "Price column",
        "size_column": "Size column",
        "bid_column": "Bid column",
        "ask_column": "Ask column",
        "bid_size_column": "Bid size column",
        "ask_size_column": "Ask size column",
        "vendor_column": "Vendor column",
        "sequence": "Sequence column",
        "encoding": "Text encoding",
        "from": "From",
        "to": "Up to, not including",
        "only": "Only these symbols",
        "where": "Only rows where",
        "left_out": "Files left out",
    },
    "Overview": {"allow": "Allowances", "skip": "Checks to skip"},
    "Export": {"for": "For"},
    "Coverage": {"subset": "Vendors that hold only a part"},
    "Skew": {"max_skew": "Threshold", "expected_delay": "Expected delay", "match": "Match by"},
    "Ordering": {"late_tolerance": "Tolerance", "order": "Scope"},
    "Precision": {"require": "Required precision"},
    "Symbols": {"symbol_map": "Symbol map", "venue_map": "Venue map"},
    "Basis": {
        "basis": "Put the basis in the findings and exports",
        "basis_window": "Window (samples)",
        "basis_z": "Anomaly beyond (deviations)",
        "basis_staleness": "A price is stale after",
    },
    "Feed health": {
        "silence": "Longest usual pause",
        "max_sources": "Sources to keep",
        "max_latency": "Latency limit",
        "precedes": "Must come first",
    },
    "Clean tape": {"assets": "Asset rules", "breaks": "Data breaks", "prefer": "Preferred vendors"},
}
LABELS = {option: label for labels in _ON_PAGES.values() for option, label in labels.items()}
PAGES = {option: page for page, labels in _ON_PAGES.items() for option in labels}
CAPTURES = {"receive": "on receipt", "consolidator": "at the consolidator", "event": "at the exchange"}
UNITS = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "hhmmss": "HHMMSS digits",
    "hhmmsscc": "HHMMSS and hundredths",
    "hhmmssmmm": "HHMMSS and milliseconds",
}
SCOPES = {"stream": "Stream: each file", "symbol": "Symbol: each on its own", "merged": "Merged: all files"}
MATCHES = {AUTO: "The strongest", **{kind: words.capitalize() for kind, words in EVIDENCE_WORDS.items()}}
CHOICES = {
    "capture": CAPTURES,
    "unit": UNITS,
    "order": SCOPES,
    "match": MATCHES,
    "skip": CHECK_TITLES,
    "layout": {GENERIC: "By column names"},
}
"""What each list calls its choices. A message names a choice as its list does."""
_VALUE = r"\S*[^\s.,;)]"


def choice_in_words(option: str, value: str) -> str:
    names = CHOICES.get(option)
    return " and ".join(names.get(each, each) for each in value.split(",")) if names else value


def read_flags(text: str, names: Collection[str]) -> Message:
    """A saved run holds its messages as the command line words them. This takes their settings back out.

    `names` are the run's vendors, files and symbols, which stay as they are even if they look like a flag.
    """
    options = {flag_of(name): name for name in LABELS}
    choices = (each for option in OPTIONS.values() for each in (option.metavar or "").split("|") if each.islower())
    word = _any_of({*choices, *CHECKS, NONE})
    argument = (
        rf"(?P<placeholder>(VENDOR=)?COLUMN|YYYY-MM-DD)|(?P<vendor>{_any_of(names)})=(?P<own>{_VALUE})"
        rf"|(?P<value>({word})(,({word}))*\b|\w+={_VALUE})"
    )
    untouched = _any_of([name for name in names if "--" in name])

    def marked(found: re.Match[str]) -> str:
        if not found["flag"]:
            return found[0]
        return setting(options[found["flag"]], found["own"] or found["value"] or "", vendor=found["vendor"] or "")

    flag = rf"(?<![^\s(])(?P<flag>{_any_of(options)})(?![\w-])( ({argument}))?"
    return Message(re.sub(f"{untouched}|{flag}", marked, text))


def _any_of(texts: Collection[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def name_controls(text: object, here: str = "") -> str:
    """The text with each setting named by its control, and by that control's page if it is not `here`."""
    message = Message(text)
    subject = None if message.parts[0] else next(iter(message.settings), None)
    named_pages = {here}

    def control(named: NamedSetting) -> str:
        if named.name not in LABELS:
            return named.as_flag()
        label, page = LABELS[named.name], PAGES[named.name]
        words = f"“{label}: {choice_in_words(named.name, named.value)}”" if named.value else f"“{label}”"
        if named.vendor:
            words += f" for {named.vendor}"
        if page in named_pages or named is subject:
            return words
        named_pages.add(page)
        return f"{words} ({page} page)"

    return message.worded(control)
