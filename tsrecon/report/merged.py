"""The merged tape: the clean tape with one row for each event, and that row's other columns."""

import warnings
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl

from tsrecon import matching
from tsrecon.checks.clean_tape import lineage
from tsrecon.checks.clean_tape.flags import DROPPED, tick_flags
from tsrecon.checks.clean_tape.rewriting import Cleaned, Cleaner, frames_of
from tsrecon.checks.clocks.wrong import wrong_clocks
from tsrecon.checks.exact_amounts import scaled
from tsrecon.checks.order.strays import is_among
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.engine.kernels import Array
from tsrecon.errors import TsreconError
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.plan import Plan
from tsrecon.matching.merging import Merge, merge, vendors_on_other_clocks
from tsrecon.matching.row_order import TickCounts
from tsrecon.matching.units import unit_powers
from tsrecon.messages import setting
from tsrecon.report.frames import TICK_COLUMNS, tick_windows
from tsrecon.settings import Settings
from tsrecon.settings.market import MarketSettings
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps.text import counted
from tsrecon.tape import Block, Tape
from tsrecon.tape.columns import Field, TickColumns, names_at, row_index
from tsrecon.tape.run import Run

_SHOWN_ROLES = ("symbol", "vendor", "tick_id", "source", *AMOUNT_ROLES)
_RESCALED = "/rescaled"
_CAUTIONS = (None, "unconfirmed", "disputed", "other_clock", "wrong_clock")
"""A row shows the last that applies to it."""
_UNCONFIRMED, _DISPUTED, _OTHER_CLOCK, _WRONG_CLOCK = range(1, len(_CAUTIONS))


def merged_frames(run: Run, settings: Settings) -> Iterator[pl.DataFrame]:
    """The merged tape. It is refused at once if over 1% would be a guess, unless the user has preferred a vendor."""
    wrong = wrong_clocks(run, settings)
    merged = run.once(_merge, settings.market, wrong)
    if not settings.market.prefer:
        _refuse_guesses(run, merged, wrong)
    if doubts := doubts_in_words(run, settings):
        warnings.warn(doubts, stacklevel=2)
    return _frames(run, settings, merged, wrong)


def _frames(run: Run, settings: Settings, merged: Merge, wrong: frozenset[str]) -> Iterator[pl.DataFrame]:
    tape, cleaner = run.tape, Cleaner(run, settings)
    emitters = _fork_emitters(tape, merged, tick_flags(run, settings).forks)
    others, powers = _other_fields(tape), _unit_powers(run, merged, keeps_first=bool(settings.market.prefer))
    clock_cautions = _clock_cautions(run, merged, wrong)[tape.lanes.vendor.codes]
    in_doubt = ((merged.unconfirmed, _UNCONFIRMED), (merged.disputed, _DISPUTED))
    doubts = TickCounts(tape, ({"ref": refs, "count": np.full(len(refs), code, np.uint8)} for refs, code in in_doubt))

    def is_wanted(block: Block, rows: slice) -> Array:
        return (merged.seen_by.in_block(block).take(rows) > 0) | is_among(block, emitters)[rows]

    def finish(ticks: TickColumns, normalized: pl.DataFrame) -> Cleaned:
        frame, rows, unreadable = cleaner.clean(ticks, normalized)
        is_synthetic = frame["synthetic"].to_numpy()
        seen_by = ticks.values(merged.seen_by.in_block, np.int64)[rows]
        seen_by[is_synthetic] = np.isin(frame["arrival_index"].to_numpy()[is_synthetic], emitters)
        cautions = np.maximum(clock_cautions.take(ticks.lanes), ticks.values(doubts.in_block, np.uint8))[rows]
        frame = _in_one_unit(tape, frame, ticks.lanes[rows], powers).hstack(
            [pl.Series("seen_by", seen_by), names_at(_CAUTIONS, cautions).alias("caution")]
        )
        if others:
            own_rows = row_index(rows).scatter(np.flatnonzero(is_synthetic), None)
            frame = frame.hstack([ticks.text(name).gather(own_rows).alias(name) for name in others])
        return Cleaned(frame if seen_by.all() else frame.filter(seen_by > 0), rows[seen_by > 0], unreadable)

    yield from frames_of(tick_windows(run, settings, finish, fields=cleaner.fields | others, is_wanted=is_wanted))


def _clock_cautions(run: Run, merged: Merge, wrong: frozenset[str]) -> Array:
    """For each vendor, the caution that its clock puts on all its rows."""
    codes = np.zeros(len(run.tape.vendors), np.uint8)
    codes[np.isin(run.tape.vendors, list(_on_other_clocks(run, merged)))] = _OTHER_CLOCK
    codes[np.isin(run.tape.vendors, list(wrong))] = _WRONG_CLOCK
    return codes


def doubts_in_words(run: Run, settings: Settings) -> str:
    """What was done with the ticks that could not be matched for certain. Empty if there are none."""
    merged = run.once(_merge, settings.market, wrong_clocks(run, settings))
    if not merged.withheld and not len(merged.unconfirmed):
        return ""
    ranked = ", ".join(run.tape.vendors[code] for code in np.argsort(merged.ranks))
    return (
        "Ticks that could not be matched for certain are taken from one vendor only, the first that may have them of "
        f"{ranked}. The merged tape marks {counted(len(merged.unconfirmed), 'such tick')} as unconfirmed and "
        f"leaves out {merged.withheld:,}, which may be the same events."
    )


def _refuse_guesses(run: Run, merged: Merge, wrong: frozenset[str]) -> None:
    elsewhere = [run.tape.vendors.index(name) for name in _on_other_clocks(run, merged) - wrong]
    reasons = {
        "could not be matched for certain, and may or may not be further events": merged.withheld,
        "have prices or sizes that the vendors disagree on, with no majority": len(merged.disputed),
        "are on a clock that is over a second from the others', and the run cannot tell which is right": int(
            merged.rows_by_vendor[elsewhere].sum()
        ),
    }
    for reason, count in reasons.items():
        if is_over_one_percent(count, max(map(run.tape.ticks_of, run.tape.vendors))):
            raise TsreconError(
                f"No merged tape is written: {counted(count, 'tick')} {reason}. To take them from a vendor that you "
                f"trust, name it with {setting('prefer')}."
            )


def _on_other_clocks(run: Run, merged: Merge) -> set[str]:
    return {run.tape.vendors[code] for code in vendors_on_other_clocks(merged, run.once(matching.pairs).values())}


def _merge(run: Run, market: MarketSettings, wrong: frozenset[str]) -> Merge:
    tape, flags = run.tape, tick_flags(run, Settings(market=market))
    has_dropped = flags.count(any_of=DROPPED) > 0

    def are_dropped(refs: Array) -> Array:
        dropped = flags.flags_of(refs) & DROPPED != 0 if has_dropped else np.zeros(len(refs), bool)
        if not tape.lanes.has_own_volume.all():
            dropped |= ~tape.lanes.has_own_volume[tape.take("lanes", refs)]
        return dropped

    events, pairs = matching.matched_events(run), list(run.once(matching.pairs).values())
    steps_ns = [run.once(delivered_precision).step_ns(code) for code in range(len(tape.vendors))]
    return merge(events, pairs, prefer=market.prefer, wrong_clocks=wrong, steps_ns=steps_ns, are_dropped=are_dropped)


def _unit_powers(run: Run, merged: Merge, *, keeps_first: bool) -> dict[str, Array]:
    """For each amount that some vendor gives in another unit: the power of ten to apply, by vendor and symbol."""
    pairs, by_rank = list(run.once(matching.pairs).values()), np.argsort(merged.ranks).tolist()
    roles = matching.matched_events(run).scope.roles
    powers = {role: unit_powers(run.tape, pairs, role, by_rank=by_rank, keeps_first=keeps_first) for role in roles}
    return {role: each for role, each in powers.items() if each.any()}


def _in_one_unit(tape: Tape, frame: pl.DataFrame, lanes: Array, powers: dict[str, Array]) -> pl.DataFrame:
    """The frame with each amount times its vendor's power of ten. Each distinct value is worked out once."""
    if not powers:
        return frame
    is_rescaled = np.zeros(len(frame), bool)
    for role, by_vendor in powers.items():
        own = by_vendor[tape.lanes.vendor.codes[lanes], tape.lanes.symbol.codes[lanes]]
        is_rescaled |= own != 0
        for power in np.unique(own[own != 0]).tolist():
            texts = frame[role].filter(own == power).drop_nulls().unique()
            moved = {text: f"{scaled(Decimal(text), Fraction(10) ** power):f}" for text in texts}
            frame = frame.with_columns(
                pl.when(pl.Series(own == power)).then(pl.col(role).replace(moved)).otherwise(role)
            )
    has_room = pl.col("source").str.len_bytes() + len(_RESCALED) <= lineage.MAX_CHARACTERS
    marked = pl.when(has_room & pl.Series(is_rescaled)).then(pl.col("source") + _RESCALED).otherwise("source")
    return frame.with_columns(marked)


def _fork_emitters(tape: Tape, merged: Merge, forks: tuple[tuple[int, int], ...]) -> Array:
    """The reference of the tick that emits each fork's synthetic ticks: that of the vendor highest in rank."""
    refs, breaks = np.array(forks, np.int64).reshape(-1, 2).T
    order = np.argsort(merged.ranks[tape.lanes.vendor.codes[tape.take("lanes", refs)]], kind="stable")
    return refs[order][np.unique(breaks[order], return_index=True)[1]]


def _other_fields(tape: Tape) -> dict[str, Field]:
    """The files' columns that the clean tape does not show, by their names on the merged tape."""
    taken = {*TICK_COLUMNS, *tape.amount_columns, "source", "synthetic", "seen_by", "caution"}

    def columns_of(plan: Plan) -> dict[str, list[int]]:
        shown = {plan.clock.column, *plan.key, *(plan.roles.get(role) for role in _SHOWN_ROLES)}
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(plan.table.columns):
            if column not in shown:
                while not name or name.lower() in taken or name in columns:
                    name = f"raw_{name}"
                columns[name] = [column]
        return columns

    by_input = [columns_of(each.plan) for each in tape.inputs]
    names = dict.fromkeys(name for columns in by_input for name in columns)
    return {name: [columns.get(name, []) for columns in by_input] for name in names}
