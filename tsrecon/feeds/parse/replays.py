"""Rows that are not live: those that say so, and the history with which a venue answers a subscription."""

from collections.abc import Iterator, Sequence
from itertools import compress, count, islice
from typing import NamedTuple

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.feeds import kinds
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.scanning import ParsedChunk, Scanner
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.stamps import status
from tsrecon.stamps.text import SECOND_NS

_SLACK_NS = SECOND_NS
"""An event that is older than its subscription by less than this, beyond the usual latency, may be live."""


def set_replays_aside(scanners: Sequence[Scanner], lane_kinds: Categorical) -> Categorical:
    """Exclude the rows that call themselves replays, unless the run has no others. Return the lanes' kinds.

    Where a table calls its every row a snapshot, as some venues call every trade, that is how it sends live ticks.
    """
    if kinds.REPLAY not in lane_kinds.names:
        return lane_kinds
    is_replay = lane_kinds.codes == lane_kinds.code_of[kinds.REPLAY]
    texts, replaying, has_live_rows = lane_kinds.texts(np.arange(len(is_replay))), [], False
    for scanner in scanners:
        plan, own = scanner.plan, slice(scanner.lanes.start, scanner.lanes.stop)
        has_own_live_rows = any(parsed.live for parsed in scanner.chunks)
        is_sure = plan.kind == kinds.REPLAY or any(each.replay_bits for each in plan.kind_columns)
        if not (has_own_live_rows or is_sure):
            texts[own][is_replay[own]] = plan.kind
        elif is_replay[own].any():
            replaying.append(scanner)
        has_live_rows |= has_own_live_rows or not is_sure
    for scanner in replaying if has_live_rows else ():
        _mark_stated_replays(scanner, is_replay)
    return Categorical.of(texts.tolist())


def _mark_stated_replays(scanner: Scanner, is_replay_lane: Array) -> None:
    for parsed in scanner.chunks:
        if (is_replay := is_replay_lane[parsed.lanes.read()]).any():
            statuses = parsed.stamps.statuses()
            statuses[is_replay & (status.is_candidate(statuses) | (statuses == status.NO_CLOCK))] = status.REPLAY
            parsed.stamps.update(None, statuses)


class _Timed(NamedTuple):
    """The rows of a chunk that have both stamps."""

    parsed: ParsedChunk
    rows: Array
    receive_ns: Array
    event_ns: Array


def mark_opening_replays(scanners: Sequence[Scanner]) -> None:
    """Exclude the history with which a venue answers a subscription, in the tables of one recorder's log.

    That is each symbol's first message after a subscription, if it holds an event from before it. No later message is
    excluded, however old.
    """
    subscriptions_ns = _subscriptions_ns(scanners[0])
    if scanners[0].plan.table.receive_column is None and not len(subscriptions_ns):
        return
    latencies_ns, firsts_ns = [], []
    for timed in (timed for scanner in scanners for timed in _timed(scanner)):
        messages = np.flatnonzero(np.diff(timed.receive_ns, prepend=-1))
        latencies_ns.append(np.minimum.reduceat(timed.receive_ns - timed.event_ns, messages))
        firsts_ns.append(timed.receive_ns[0])
    if sum(map(len, latencies_ns)) < 2:
        return
    usual_ns = int(np.quantile(np.concatenate(latencies_ns), 0.5, method="lower"))
    sessions_ns = np.unique([*subscriptions_ns, min([*firsts_ns, *subscriptions_ns])])
    for scanner in scanners:
        has_old = [_are_old(timed, sessions_ns, sessions_ns - usual_ns).any() for timed in _timed(scanner)]
        seen: set[int] = set()
        for timed in islice(_timed(scanner), max(compress(count(1), has_old), default=0)):
            _mark_openings(timed, sessions_ns, usual_ns, seen)


def _sessions(timed: _Timed, sessions_ns: Array) -> Array:
    return np.maximum(sessions_ns.searchsorted(timed.receive_ns, "right") - 1, 0)


def _are_old(timed: _Timed, sessions_ns: Array, first_live_ns: Array) -> Array:
    """A mask of the events from before `first_live_ns`, which has each session's earliest possible live stamp."""
    return timed.event_ns + _SLACK_NS < first_live_ns[_sessions(timed, sessions_ns)]


def _mark_openings(timed: _Timed, sessions_ns: Array, usual_ns: int, seen: set[int]) -> None:
    """Exclude each lane's first message in a session, if it is old. `seen` gathers the lanes that have had one."""
    stamps = timed.parsed.stamps
    sessions = _sessions(timed, sessions_ns)
    pairs = timed.parsed.lanes.read()[timed.rows].astype(np.int64) * len(sessions_ns) + sessions
    distinct, first, which = np.unique(pairs, return_index=True, return_inverse=True)
    is_new = np.array([pair not in seen for pair in distinct.tolist()])
    seen.update(distinct.tolist())
    first_live_ns = sessions_ns - usual_ns
    lines = stamps.chunk.lines(timed.rows)
    is_opening = is_new[which] & (lines == lines[first][which])
    # A recorder that stalled reads the answer late, with live messages queued behind it. Their second ones show that.
    later = np.flatnonzero(is_new[which] & ~is_opening)
    second = later[np.unique(which[later], return_index=True)[1]]
    np.minimum.at(first_live_ns, sessions[second], timed.event_ns[second])
    is_old = is_opening & _are_old(timed, sessions_ns, first_live_ns)
    statuses = stamps.statuses()
    statuses[timed.rows[np.isin(lines, lines[is_old])]] = status.REPLAY
    stamps.update(None, statuses)


def _timed(scanner: Scanner) -> Iterator[_Timed]:
    plan = scanner.plan
    if not (pair := plan.clock_pair) or pair[1].capture != "receive":
        return
    for parsed in scanner.chunks:
        event, receive = (parsed.other_stamps.get(clock, parsed.stamps) for clock in pair)
        has_both = np.logical_and.reduce([_is_accepted(each) for each in (event, receive, parsed.stamps)])
        if len(rows := np.flatnonzero(has_both)):
            yield _Timed(parsed, rows, receive.ns.read()[rows], event.ns.read()[rows])


def _is_accepted(stamps: ChunkStamps) -> Array:
    return status.is_accepted(stamps.statuses())


def _subscriptions_ns(scanner: Scanner) -> Array:
    """When the recorder got each answer to a subscription. Such rows are all in a log's first table."""
    found = [np.zeros(0, np.int64)]
    clock = scanner.plan.clock_taken_at("receive")
    for stamps in (parsed.stamps for parsed in scanner.chunks):
        if clock and stamps.tally[status.SUBSCRIPTION]:
            cells = stamps.chunk.cells(clock.columns, np.flatnonzero(stamps.statuses() == status.SUBSCRIPTION))
            again = parse_clock(clock, dict(zip(clock.columns, cells, strict=True)))
            found.append(again.ns[status.is_accepted(again.statuses)])
    return np.concatenate(found)
