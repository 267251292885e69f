"""Show what is recognised in a file, and the options for what must still be told."""

import argparse
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tsrecon.cli import COULD_NOT_RUN, PASS
from tsrecon.cli.options import add_settings, settings_of
from tsrecon.cli.terminal import printable, table
from tsrecon.errors import NotStatedError
from tsrecon.feeds.kinds import BAR
from tsrecon.feeds.plan import NO_KEY_IN_WORDS, Plan
from tsrecon.feeds.plan.recognise import refuse_unknown_feeds, vendors_of
from tsrecon.feeds.sources import gather_sources
from tsrecon.messages import flag_of
from tsrecon.settings import OPTIONS

if TYPE_CHECKING:
    from tsrecon.tape.preview import Preview

_CAPTURES = {"receive": "receive time", "consolidator": "consolidator time", "event": "event time"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="[VENDOR=]FILE",
        help="a file, a folder, a glob or a pattern, here or at s3:// or gs://; a pipe; or - for standard input",
    )
    parser.add_argument("--save-profile", metavar="NAME", help="keep this reading for files with the same header")
    add_settings(parser, ["feed"])


def run(args: argparse.Namespace) -> int:
    from tsrecon.feeds.plan.profiles import save_profile
    from tsrecon.tape.preview import preview

    settings, sources = settings_of(args), gather_sources(args.files)
    errors, first = [], None
    vendors = vendors_of(sources, settings)
    refuse_unknown_feeds(settings, sources, vendors)
    for source, vendor in zip(sources, vendors, strict=True):
        shown = preview(source, settings, vendor)
        print(("\n" if first else "") + "\n".join([printable(source.name), *_indented(shown)]))
        first = first or shown
        errors += [shown.error] if shown.error else []
    if errors:
        raise errors[0]
    if args.save_profile is None:
        return PASS
    assert first is not None
    if first.questions:
        print("\nThe profile is not saved until those are told.")
        return COULD_NOT_RUN
    print(f"\nSaved profile {printable(save_profile(args.save_profile, first.plans[0]).name)}.")
    return PASS


def _indented(shown: "Preview") -> Iterator[str]:
    facts = [("Vendor", shown.vendor), ("Columns", ", ".join(shown.columns))]
    if shown.plans:
        facts += _facts(shown.plans[0])
    if len(shown.plans) > 1:
        facts.append(("Tables", f"{len(shown.plans):,}, of which the first is shown: {shown.plans[0].name}"))
        facts.append(("Kinds", ", ".join(dict.fromkeys(plan.kind for plan in shown.plans if plan.kind))))
    parts = [table([fact for fact in facts if fact[1]], left=2)]
    if shown.rows:
        rows = [(str(row.line), row.raw[:60], row.utc or f"rejected: {row.problem}") for row in shown.rows]
        parts.append(table([("Line", "As written", "UTC"), *rows], left=3))
    if shown.questions:
        parts.append("\n".join(printable(question.message) for question in shown.questions))
        parts.append("Still to tell: " + printable(" ".join(map(_option, shown.questions))))
    elif not shown.error:
        parts.append("Nothing more need be told, going by its first rows.")
    return (f"  {line}".rstrip() for line in "\n\n".join(parts).split("\n"))


def _facts(plan: Plan) -> Iterator[tuple[str, str]]:
    names, clock = plan.table.columns, plan.clock
    yield "Container", plan.table.format
    yield "Layout", f"{plan.layout} ({plan.layout_title})"
    for each in plan.clocks:
        where = _CAPTURES.get(each.capture or "", "where it is taken is unknown")
        yield "Clock" if each.column == clock.column else "Other clock", f"{names[each.column]} ({where})"
    yield "Unit", clock.unit or ""
    yield "Epoch", clock.epoch or ""
    yield "Fraction", " + ".join(f"{names[column]} ({unit})" for column, unit in clock.fractions)
    yield "Zone", clock.zone or ""
    yield "Date", clock.date or "" if clock.date_column is None else f"column {names[clock.date_column]}"
    yield "Symbol", "" if "symbol" in plan.roles else plan.symbol or "none: one unnamed instrument"
    for role, column in plan.roles.items():
        yield f"{role.replace('_', ' ').capitalize()} column", names[column]
    within = [names[column] for column in plan.venue if "venue" in plan.key_scope] + ["day"] * ("day" in plan.key_scope)
    key = "+".join(names[column] for column in plan.key) + (f", within {' and '.join(within)}" if within else "")
    yield "Event key", key if plan.key else f"{NO_KEY_IN_WORDS}; name a shared id with --key"
    yield "Kinds told by", ", ".join(names[each.column] for each in plan.kind_columns)
    if plan.kind == BAR:
        yield "Note", "these are bars, not ticks, and will be compared with nothing"
    if line := plan.table.unread_line:
        yield "Note", f"messages like that on line {line} are not understood, and will count against the verdict"
    for name in plan.cut_columns:
        yield "Note", f"a spreadsheet has cut the numbers in {name} to about 15 digits"
    for name in plan.left_out:
        yield "Left out", name
    for guess in plan.guesses:
        yield "Guess", guess


def _option(question: NotStatedError) -> str:
    few = "|".join(map(shlex.quote, question.choices)) if len(question.choices) <= 4 else ""
    return f"{flag_of(question.option)} {few or OPTIONS[question.option].metavar}"
