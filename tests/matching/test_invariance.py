"""Links follow from the ticks alone: not from names, batches, threads, compiling or the other symbols and vendors."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.matching.tapes import ROW, changed, delivered, moved, run_on, tape, with_fills, with_fills_joined
from tsrecon import matching, reconcile
from tsrecon.engine.kernels import compiling
from tsrecon.matching import partitions
from tsrecon.matching.linking import batches
from tsrecon.matching.linking.beyond_keys import planned_batches
from tsrecon.matching.linking.linker import link_by_alignment
from tsrecon.matching.linking.needs import needs_of
from tsrecon.matching.matcher import match_keys


def troubled_feeds(seed):
    """Three vendors of busy and thin symbols, with every kind of step between them."""
    rng = np.random.default_rng(seed)
    events = tape(2_500, seed, symbols=3)
    events = changed(events, pl.Series(rng.random(2_500) < 0.05), symbol=pl.format("T{}", ROW % 40))
    events = with_fills(events, seed, share=0.15)
    feeds = {}
    for name in "abc":
        has = [column for column in ("trade_id", "exchange_time") if rng.random() < 0.4]
        sent = [events, events, with_fills_joined(events), events.filter(pl.col("size") >= 100)][rng.integers(4)]
        rows = delivered(sent, int(rng.integers(1_000)), lost=rng.choice([0.002, 0.02]), has=has)
        rows = rows[np.repeat(np.arange(len(rows)), 1 + (rng.random(len(rows)) < rng.choice([0, 0.02])))]
        rows = moved(rows, start=int(rng.integers(900)), count=int(rng.choice([1, 60])), by=int(rng.integers(1, 300)))
        feeds[name] = changed(rows, ROW.is_between(1_000, 1_000 + int(rng.choice([0, 80]))), price=pl.col("price") + 70)
    return feeds


def outcome(feeds, original_names):
    """The verdict, and for each pair its links by reference and its counts."""
    report = reconcile({vendor: rows.drop("event") for vendor, rows in feeds.items()})
    found = {}
    for names, pair in matching.pairs(report._run).items():
        refs = [np.concatenate([batch[side] for batch in pair.matches()]).tolist() for side in ("ref_a", "ref_b")]
        links = sorted(map(sorted, zip(*refs, strict=True)))
        counts = {original_names[name]: (pair.only_count(name), pair.ambiguous_count(name)) for name in names}
        found[frozenset(counts)] = (links, counts, pair.matched_by, pair.false_matches)
    return report.verdict, found


@pytest.mark.parametrize("seed", range(8))
def test_names_batches_and_threads_change_no_link_count_or_verdict(seed, monkeypatch):
    feeds, rng = troubled_feeds(seed), np.random.default_rng(seed)
    symbols = pl.concat(rows["symbol"] for rows in feeds.values()).unique().sort().to_list()
    spelled = dict(zip(symbols, (f"N{number}" for number in rng.permutation(len(symbols))), strict=True))
    names = dict(zip(rng.permutation(list("xyz")).tolist(), feeds, strict=True))
    renamed = {new: feeds[old].with_columns(pl.col("symbol").replace(spelled)) for new, old in names.items()}
    with compiling(True):
        plain = outcome(feeds, {name: name for name in feeds})
        monkeypatch.setattr(batches, "BATCH_TICKS", int(rng.choice([1, 40, 3_000])))
        monkeypatch.setattr(partitions, "_PARTITION_TICKS", 1_000)
        monkeypatch.setenv("TSRECON_THREADS", str(rng.choice([1, 5])))
        assert outcome(renamed, names) == plain


def test_compiling_changes_nothing():
    feeds = {name: rows.head(700) for name, rows in troubled_feeds(1).items()}
    results = []
    for choice in (False, True):
        with compiling(choice):
            results.append(outcome(feeds, {name: name for name in feeds}))
    assert results[0] == results[1]


@pytest.mark.parametrize("seed", range(3))
def test_a_symbol_alone_under_the_same_plan_gets_the_same_links(seed):
    def links(batch, plan):
        found = link_by_alignment(batch, plan)
        partners = batch.refs[found.b.rows.take(found.a.partners, mode="clip")]
        outcomes = np.where(found.a.partners >= 0, partners, found.a.partners)
        return dict(zip(batch.refs[found.a.rows].tolist(), outcomes.tolist(), strict=True))

    with compiling(True):
        run = run_on({name: rows.drop("trade_id", strict=False) for name, rows in troubled_feeds(seed).items()})
        entries, keyed, pairs = match_keys(run)
        needs = [replace(need, is_aligned=True) for need in needs_of(pairs, run.match)]
        dealt, (plan, *_) = planned_batches(keyed, entries, needs, run)
        symbols, vendors, alone = np.arange(len(run.tape.lanes.symbol.names)), (plan.fuller, plan.thinner), {}
        for symbol in symbols:
            batch = dealt.sample(vendors, symbols[symbol : symbol + 1], run.tape.ticks)
            if np.diff(batch.bounds)[list(vendors)].all():
                alone |= links(batch, plan)
        together = links(dealt.sample(vendors, symbols, run.tape.ticks), plan)
    assert len(alone) > 0.95 * len(together)
    assert alone == {ref: together[ref] for ref in alone}
