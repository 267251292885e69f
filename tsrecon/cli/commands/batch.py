"""Audit each day of a range and save the runs, here or on a Dask cluster.

The settings file's inputs hold {date}, or a spelling such as {date:%Y%m%d}. A day that was already done with the same
inputs, settings and rules is skipped. Exit status: the first that any day has of 2 (could not run), 1 (fail, or
with --fail-on-change a change) and 3 (inconclusive), otherwise 0.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tsrecon.cli import COULD_NOT_RUN, FAIL, INCONCLUSIVE, PASS
from tsrecon.cli.options import add_options, add_reports
from tsrecon.cli.saving import add_record_options, preparer_of
from tsrecon.cli.terminal import printable
from tsrecon.errors import TsreconError
from tsrecon.stamps.text import counted

if TYPE_CHECKING:
    from tsrecon.batch.runner import DayResult
    from tsrecon.store.runs import ListedRun


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("settings", type=Path, metavar="SETTINGS", help="a settings file whose inputs hold {date}")
    parser.add_argument("--from", metavar="DATE", help="the first day: YYYY-MM-DD, yesterday or '7 days ago', in UTC")
    parser.add_argument("--to", metavar="DATE", help="the last day, included (default: the first)")
    parser.add_argument("--weekdays", action="store_const", const=True, help="leave out Saturdays and Sundays")
    parser.add_argument("--calendar", metavar="CODE", help="leave out this exchange's closed days, such as XNYS")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786")
    parser.add_argument("--without-inputs", action="store_true", help="keep the inputs' hashes, and no copies")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each day")
    parser.add_argument("--fail-on-change", action="store_true", help="exit 1 if a vendor changed from its usual")
    parser.add_argument("--notify", metavar="URL", help="an Apprise URL to tell of days that need attention")
    add_reports(parser, "the period as .pdf or .xlsx")
    add_options(parser, "recipient")
    add_record_options(parser)


def run(args: argparse.Namespace) -> int:
    from tsrecon.batch.calendars import WEEKEND
    from tsrecon.batch.days import BATCH_KEYS, plan_days
    from tsrecon.batch.notices import Notifier, tell
    from tsrecon.batch.reports import check_report_paths, write_period_reports
    from tsrecon.batch.runner import run_batch
    from tsrecon.batch.watching import with_changes
    from tsrecon.store.saved import Store

    notifier = None if args.notify is None else Notifier(args.notify)
    store, results = Store(), list["DayResult"]()
    title = args.title or args.settings.stem

    def notify(*, has_stopped: bool) -> None:
        """Send the notice. The exit status is that of the days, whether or not it gets through."""
        try:
            if notifier:
                tell(notifier, title, results, store, has_stopped=has_stopped)
        except TsreconError as error:
            print(f"tsrecon: {printable(error.message)}", file=sys.stderr)

    try:
        days = plan_days(args.settings, {name: getattr(args, name) for name in BATCH_KEYS})
        if days:
            title = days[0].title
            vendor = days[0].settings.recipient.vendor if (stated := getattr(args, "for")) is None else stated
            check_report_paths(args.report, vendor, days)
        ended = run_batch(days, store, preparer_of(args), args.scheduler, with_inputs=not args.without_inputs)
        for result in with_changes(days, ended, store):
            if result.closure == WEEKEND:
                continue
            results.append(result)
            if not args.json:
                print("\n".join(map(printable, _lines(result))), flush=True)
            elif not result.closure:
                print(json.dumps(_facts(result)), flush=True)
        print(_summary(results), file=sys.stderr if args.json else sys.stdout, flush=True)
        if days:
            write_period_reports(args.report, vendor, days, results, store)
    except Exception:
        notify(has_stopped=True)
        raise
    notify(has_stopped=False)
    counts = _endings(results)
    counts["fail"] += args.fail_on_change and any(result.changes for result in results)
    statuses = {"error": COULD_NOT_RUN, "fail": FAIL, "inconclusive": INCONCLUSIVE}
    return next((status for ending, status in statuses.items() if counts[ending]), PASS)


def _endings(results: Sequence["DayResult"]) -> Counter[str]:
    return Counter(result.run.verdict if result.run else "closed" if result.closure else "error" for result in results)


def _summary(results: Sequence["DayResult"]) -> str:
    counts, changed = _endings(results), sum(bool(result.changes) for result in results)
    return (
        f"{counted(len(results) - counts['closed'], 'day')}: {counts['pass']} pass, {counts['fail']} fail, "
        f"{counts['inconclusive']} inconclusive, {counts['error']} could not run; "
        f"{sum(result.skipped for result in results)} already done."
        + (f" The market was closed on {counted(counts['closed'], 'holiday')}." if counts["closed"] else "")
        + (f" {counted(changed, 'day')} changed from the usual." if changed else "")
    )


def _facts(result: "DayResult") -> dict[str, object]:
    run = result.run
    return {
        "day": str(result.date),
        "verdict": run.verdict if run else None,
        "run": run.id if run else None,
        "error": result.error or None,
        "status": run.standing if run else None,
        "supersedes": run.supersedes if run else None,
        "replaces_signed": run.lapsed_signature.run_id if run and run.lapsed_signature else None,
        "changes": [change.to_dict() for change in result.changes],
        "too_few_days": result.watched.too_few_days if result.watched else [],
    }


def _lines(result: "DayResult") -> list[str]:
    line = _line(result)
    if result.watched and (new := result.watched.too_few_days):
        line += f"  (too few days to tell a change{' in ' + ', '.join(new) if result.watched.ranges else ''})"
    more = [*_of_review(result.run), *(f"changed: {change}" for change in result.changes)] if result.run else []
    more += [f"{each.standing}: {each.subject}: “{each.raised.comment}”" for each in result.reopened]
    return [line, *(f"            {words}" for words in more)]


def _of_review(run: "ListedRun") -> list[str]:
    """Lines on a run's review, which its verdict alone would hide."""
    from tsrecon.export.signoff import RETURNED
    from tsrecon.store.review import lapse_in_words, review_comment

    if run.status == RETURNED:
        return [f"review: It was returned. {review_comment(run)}"]
    corrected = "" if run.slot else f"It is a correction of the batch's run, and is {run.standing}."
    return [f"review: {words}" for words in (corrected, lapse_in_words(run)) if words]


def _line(ended: "DayResult") -> str:
    if ended.closure:
        return f"{ended.date}  closed: {ended.closure}"
    if ended.run is None:
        return f"{ended.date}  could not run: {ended.error}"
    run = ended.run
    note = "  already done" if ended.skipped else f"  supersedes {run.supersedes}" if run.supersedes else ""
    if ended.inputs_added:
        note += "; its inputs are now stored"
    line = f"{ended.date}  {run.verdict}  {counted(run.outline['problems'], 'problem')}  run {run.id}{note}"
    return f"{line}  {run.reason}".rstrip()
