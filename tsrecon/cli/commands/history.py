"""List the saved days, by vendor, period and any threshold. It audits nothing, and changes nothing.

Exit status: 0 whatever the days hold, or 2 if the question could not be asked.
"""

import argparse
import json
import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from tsrecon.cli import PASS
from tsrecon.cli.options import add_options, add_reports
from tsrecon.cli.saving import add_data_dir
from tsrecon.cli.terminal import printable
from tsrecon.errors import SettingError
from tsrecon.messages import embed, setting
from tsrecon.stamps.text import parse_duration

if TYPE_CHECKING:
    from tsrecon.history.question import FoundRun, Question


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vendor", metavar="NAME", help="only this vendor's days and skews")
    parser.add_argument("--beyond", metavar="DURATION", help="only the days whose widest skew is over this")
    parser.add_argument("--from", metavar="DATE", help="the first day: YYYY-MM-DD, yesterday or '7 days ago', in UTC")
    parser.add_argument("--to", metavar="DATE", help="the last day, included (default: the latest saved)")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each day's run")
    add_reports(parser, "the period as .pdf or .xlsx")
    add_options(parser, "recipient")
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    from tsrecon.history.jobs import saved_jobs
    from tsrecon.history.period import check_period_paths, write_period
    from tsrecon.history.question import ask
    from tsrecon.store.saved import Store

    question, recipient, store = _question(args), getattr(args, "for"), Store()
    check_period_paths(args.report, recipient)
    store.refuse_empty()
    jobs = saved_jobs(store)
    answer = ask(jobs, question)
    for found in sorted([*answer.found, *answer.superseded], key=lambda each: each.run.day):
        print(json.dumps(_facts(found)) if args.json else printable(_line(found, question, len(answer.jobs))))
    print(
        *map(printable, [answer.headline, *answer.cautions()]), sep="\n", file=sys.stderr if args.json else sys.stdout
    )
    write_period(args.report, jobs, question, recipient=recipient)
    return PASS


def _question(args: argparse.Namespace) -> "Question":
    from tsrecon.history.question import Question, parse_day

    today = datetime.now(UTC).date()
    first, last = (None if text is None else parse_day(text, today) for text in (getattr(args, "from"), args.to))
    try:
        beyond_ns = None if args.beyond is None else parse_duration(args.beyond)
    except ValueError as error:
        raise SettingError(f"{setting('beyond')}: {embed(error)}") from error
    return Question(vendor=args.vendor, beyond_ns=beyond_ns, first=first, last=last)


def _facts(found: "FoundRun") -> dict[str, object]:
    run, widest = found.run, found.widest
    return {
        "day": run.day,
        "run": run.id,
        "verdict": run.verdict,
        "status": run.standing,
        "widest_skew_ns": widest.size_ns if widest else None,
        "later": (widest.vendor if widest.skew_ns >= 0 else widest.against) if widest else None,
        "earlier": (widest.against if widest.skew_ns >= 0 else widest.vendor) if widest else None,
        "title": run.title,
    }


def _line(found: "FoundRun", question: "Question", jobs: int) -> str:
    from tsrecon.store.review import move_in_words

    run, widest = found.run, found.widest
    skew = f"{widest.vendor} up to {widest.in_words()}" if widest else "no skew measured"
    if question.vendor in run.outline["absent"]:
        skew = f"{question.vendor} sent no file"
    elif widest and question.is_unsure(widest):
        skew += ", within a step of the threshold"
    words = [run.day, f"{run.verdict:<12}", f"run {run.id}", run.title * (jobs > 1), skew, run.standing]
    return "  ".join(filter(None, [*words, move_in_words(run)]))
