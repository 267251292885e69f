"""Tell someone of a batch's bad days, through Apprise.

A notice has days, verdicts, the codes of findings, vendors' names and changed figures. It quotes no finding and no
error, since those may quote a tick. The URL may hold a secret, so it is never printed, logged or stored.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from tsrecon.batch.runner import DayResult
from tsrecon.checks.wording import listed
from tsrecon.errors import SettingError, TsreconError
from tsrecon.export.document.text import legible
from tsrecon.export.fingerprint import digest
from tsrecon.messages import setting
from tsrecon.stamps.text import counted
from tsrecon.store.database import StoreError, changing, has_table, reading, taking_turns
from tsrecon.store.review import lapse_in_words
from tsrecon.store.saved import Store

WAIT_SECONDS = 30.0
_MAX_DAYS, _MAX_DATES, _MAX_ITEMS = 7, 31, 3
_LONGEST_NAME, _LONGEST_TITLE = 40, 200
# Chat services read "@everyone" and "<!channel>" as calls to a whole room, even in plain text.
_NO_MENTIONS = str.maketrans({"@": "\N{FULLWIDTH COMMERCIAL AT}", "<": "\N{FULLWIDTH LESS-THAN SIGN}"})


class DeliveryError(TsreconError):
    """A notice did not reach its receiver."""


class Notifier:
    def __init__(self, url: str) -> None:
        try:
            import apprise
        except ImportError:
            raise SettingError(f"{setting('notify')} needs Apprise. Install tsrecon[notify].") from None
        # These libraries log the addresses that they use.
        for name in ("apprise", "urllib3"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._apprise = apprise.Apprise()
        if not self._apprise.add(url):
            raise SettingError(
                f"{setting('notify')}: Apprise cannot use this URL. Write it as Apprise's manual shows for your "
                "service, such as slack://…, mailtos://… or jsons://HOST/PATH."
            )
        self.room = min(service.body_maxlen for service in self._apprise) - _LONGEST_TITLE
        """How many bytes of a notice's body the service is sure to take, beside its title."""
        for service in self._apprise:
            # Apprise sends a longer one whole, and the service refuses it.
            if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
                service.overflow_mode = apprise.OverflowMode.SPLIT

    def send(self, title: str, body: str) -> None:
        title, body = _without_mentions(legible(title)), _without_mentions(body)
        answers: list[bool] = []

        def deliver() -> None:
            answers.append(bool(self._apprise.notify(body, title, notify_type="warning", body_format="text")))

        # A receiver that answers a byte at a time would outlast any socket's timeout.
        thread = threading.Thread(target=deliver, daemon=True)
        thread.start()
        thread.join(WAIT_SECONDS)
        if not any(answers):
            raise DeliveryError(
                "The notice was not delivered: its receiver refused it or did not answer. Check the URL and the "
                "service. Saved runs are kept, and the next batch over these days sends it again."
            )


def tell(notifier: Notifier, title: str, results: Sequence[DayResult], store: Store, *, has_stopped: bool) -> None:
    """Send one notice, of the days that need attention and were in no earlier notice, or of a batch that stopped."""
    subjects = {_subject(result): result for result in results if _needs_attention(result)}
    with ExitStack() as turn:
        notified: set[str] = set()
        # A store that cannot be used is the more reason to tell someone.
        with suppress(StoreError):
            if subjects:
                turn.enter_context(taking_turns(store.folder, "notices"))
                notified = _notified(store)
        news = {subject: result for subject, result in subjects.items() if subject not in notified}
        lines, title = _fitting(list(news.values()), notifier.room), title[:_LONGEST_NAME]
        if has_stopped:
            stop = "It stopped before its end. Its output says why."
            notifier.send(f"tsrecon, {title}: the batch could not run", "\n".join([stop, *lines]))
        elif news:
            notifier.send(f"tsrecon, {title}: {counted(len(news), 'day')} to look at", "\n".join(lines))
        if news:
            with changing(store.folder) as database:
                database.executemany("INSERT OR IGNORE INTO notified VALUES (?)", [(subject,) for subject in news])


def _needs_attention(result: DayResult) -> bool:
    run = result.run
    if run is None:
        return not result.closure
    return run.verdict != "pass" or bool(result.changes or run.lapsed_signature)


def _subject(result: DayResult) -> str:
    return result.run.id if result.run else digest([result.slot, result.error])


def _notified(store: Store) -> set[str]:
    with reading(store.folder) as database:
        rows = database.execute("SELECT subject FROM notified") if has_table(database, "notified") else ()
        return {subject for (subject,) in rows}


def _without_mentions(text: str) -> str:
    return text.translate(_NO_MENTIONS)


def _fitting(news: Sequence[DayResult], room: int) -> list[str]:
    """The notice's lines, with as many days in full as one message has room for."""
    choices = [_lines(news, in_full) for in_full in range(min(len(news), _MAX_DAYS), -1, -1)]
    return next((lines for lines in choices if len(_without_mentions("\n".join(lines)).encode()) <= room), choices[-1])


def _lines(news: Sequence[DayResult], in_full: int) -> list[str]:
    """The latest days in full, and the earlier ones in brief, since no later notice will name them."""
    earlier = defaultdict[str, list[str]](list)
    first = len(news) - in_full
    for result in news[:first]:
        for words in _in_brief(result):
            earlier[words].append(str(result.date))
    brief = [
        f"{'Earlier' if in_full else 'In brief'}, {words}: {listed(days, _MAX_DATES)}."
        for words, days in earlier.items()
    ]
    return [*(legible(_line(result)) for result in news[first:]), *brief]


def _in_brief(result: DayResult) -> Iterator[str]:
    if result.run is None:
        yield "could not run"
        return
    if result.run.verdict != "pass":
        yield result.run.verdict
    if result.changes:
        yield "changed"
    if result.run.lapsed_signature:
        yield "a signed run was replaced"


def _line(result: DayResult) -> str:
    if result.run is None:
        return f"{result.date} could not run. The batch's output says why."
    findings = dict.fromkeys(
        each["code"] + (f" ({listed(each['vendors'])})" if each["vendors"] else "")
        for each in result.run.outline["findings"]
    )
    words = [f"{result.date} {result.run.verdict}, run {result.run.id}."]
    if lapse := lapse_in_words(result.run):
        words.append(lapse)
    if findings:
        words.append(f"Findings: {listed(list(findings), _MAX_ITEMS, None)}.")
    words += map(str, result.changes[:_MAX_ITEMS])
    if more := len(result.changes[_MAX_ITEMS:]):
        words.append(f"And {counted(more, 'more change')}.")
    return " ".join(words)
