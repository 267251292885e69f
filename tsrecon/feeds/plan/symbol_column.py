"""Find by its values the column that names the instrument: a few words, over and over, that split the file.

Many instruments taken as one would be out of order, and would share their keys.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import NotStatedError
from tsrecon.feeds import column_names as names
from tsrecon.feeds.layouts.columns import some
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.kind_columns import is_kind_word
from tsrecon.feeds.plan.sample import Sample
from tsrecon.messages import setting
from tsrecon.settings.feed import NONE
from tsrecon.stamps import status

_WORD = re.compile(r"(?=.*[^\W\d_]).{1,40}")
_CODE = re.compile(r"\d{3,9}")
_TICKER = re.compile(r"[A-Z0-9^.][A-Z0-9./:=&!_ -]+")
_TICKER_WITH_MARKET = re.compile(r"[A-Z0-9]+[./ ][A-Z]{1,4}")
_CURRENCY = "(usd[tc]?|eur|gbp|jpy|krw|btc|xbt|eth)"
_PAIR = re.compile(rf"(.*[a-z0-9]{{2}}[-_/:]?{_CURRENCY}([-_@.].*)?|{_CURRENCY}[-_/][a-z0-9]{{2,}})", re.IGNORECASE)
_FLAGS = ("true", "false", "yes", "no", "y", "n", "none", "null", "nan", *names.SIDES)
_USES_OF_A_SYMBOL = 3
"""A symbol comes at least this often. An id does not: even a feed that is sent twice has each only twice."""
_SOUND_SHARE = 0.9
"""The share of the rows that must fit. A total or a damaged row must not hide a column."""
_APART_SHARE = 0.01
"""The prices of two instruments lie further apart than this; those of two venues or conditions do not."""


def may_be_symbol(text: str) -> bool:
    return bool(_WORD.fullmatch(text)) and text.lower() not in _FLAGS and not is_kind_word(text)


def symbol_question(file: str, choices: Sequence[str], line: int | None = None) -> NotStatedError:
    problem = f"{some(choices)} could name the instrument. Give {setting('symbol_column')} that column, or none."
    return NotStatedError(file, problem, line, option="symbol_column", choices=(*choices, NONE))


def find_symbol(sample: Sample, plan: Plan, *, is_key_stated: bool) -> int | None:
    """The symbol column, if the values leave no doubt. Where they only suggest one, the user is asked."""
    table, roles, key, taken = plan.table, plan.roles, plan.key, plan.used_columns
    groups = {column: found for column in sample.others(taken) if (found := _groups(sample, column)) is not None}
    has_own_prices = [column for column in groups if _has_own_prices(sample, groups[column], roles, taken)]
    sure = [column for column in groups if _holds_pairs(sample, column)]
    sure = sure or [column for column in has_own_prices if _nearly_all(_TICKER.fullmatch, sample.texts(column))]
    named = [column for column in sample.others(taken) if names.suggests_symbol(table.columns[column])]
    best = [column for column in sure if column in named] if named else sure
    if len(best) == 1:
        return best[0]
    has_own_prices += [column for column in sample.others(taken) if _holds_numeric_symbols(sample, column, plan)]
    doubtful = {*sure, *named, *has_own_prices}
    doubtful |= {column for column, codes in groups.items() if _explains_disorder(sample, codes, plan.clock, key)}
    doubtful |= {column for column in key if not is_key_stated and _names_instruments(sample, column)}
    if doubtful and not table.source.is_recomputed:
        raise symbol_question(table.name, [table.columns[column] for column in sorted(doubtful)])
    return None


def _groups(sample: Sample, column: int) -> Array | None:
    """Each row's word as a number, or -1 for none, if the column holds a few words that could be symbols."""
    words = sample.words(column)
    symbols = sorted(filter(may_be_symbol, set(words)))
    if not symbols or max(map(len, symbols)) < 2 or not _nearly_all(set(symbols).__contains__, words):
        return None
    if _USES_OF_A_SYMBOL * len(symbols) > len(words) and not _nearly_all(_PAIR.fullmatch, words):
        return None
    code_of = {symbol: code for code, symbol in enumerate(symbols)}
    return np.array([code_of.get(word, -1) for word in words])


def _holds_numeric_symbols(sample: Sample, column: int, plan: Plan) -> bool:
    """Whether a few whole numbers each have a price that moves on its own, as the codes of Asian stocks do."""
    if "price" not in plan.roles or not sample.is_numeric(column):
        return False
    texts = sample.texts(column)
    codes, groups = np.unique(texts, return_inverse=True)
    if not 1 < len(codes) <= len(texts) // _USES_OF_A_SYMBOL or not _nearly_all(_CODE.fullmatch, texts):
        return False
    do_prices_move = len(set(sample.texts(plan.roles["price"]))) > len(codes)
    return do_prices_move and _has_own_prices(sample, groups, plan.roles, plan.used_columns)


def _nearly_all(test: Callable[[str], object], words: Sequence[str]) -> bool:
    counts = Counter(filter(None, words))
    return sum(count for word, count in counts.items() if test(word)) >= _SOUND_SHARE * counts.total()


def _holds_pairs(sample: Sample, column: int) -> bool:
    """Whether a column holds currency pairs, such as BTC-USD.

    It takes two, except in a recorder's log, whose first messages may all be of its busiest pair.
    """
    words = sample.texts(column)
    is_needed = len(set(filter(_PAIR.fullmatch, words))) > 1 or sample.table.receive_column is not None
    return is_needed and _nearly_all(_PAIR.fullmatch, words)


def _has_own_prices(sample: Sample, groups: Array, roles: Mapping[str, int], taken: Collection[int]) -> bool:
    """Whether most words' prices lie apart from the next one's, by more than they move."""
    decimals = (each for each in sample.others(taken) if sample.is_numeric(each) and "." in "".join(sample.texts(each)))
    column = next((roles[role] for role in names.PRICE_ROLES if role in roles), None)
    column = next(decimals, None) if column is None else column
    if column is None:
        return False
    prices = sample.floats(column)
    by_word = [own for code in range(groups.max() + 1) if len(own := prices[(groups == code) & (prices > 0)]) > 1]
    ranges = sorted((own.min(), own.max()) for own in by_word)
    are_apart = [
        next_low - high > max(_APART_SHARE * high, high - low, next_high - next_low)
        for (low, high), (next_low, next_high) in pairwise(ranges)
    ]
    return 2 * sum(are_apart) > len(are_apart)


def _explains_disorder(sample: Sample, groups: Array, clock: Clock, key: Sequence[int]) -> bool:
    """Whether stamps go back, or keys repeat, from one word's rows to another's, and never within one's own."""
    stamps = sample.stamps(clock)
    is_stamp = status.is_stamp(stamps.statuses) & (groups >= 0)
    ns, codes = stamps.ns[is_stamp], groups[is_stamp]
    by_word = np.argsort(codes, kind="stable")
    falls_within = (np.diff(ns[by_word]) < 0) & (np.diff(codes[by_word]) == 0)
    # A word that one late row has to itself would explain that row.
    is_shared = len(codes) > 0 and np.unique(codes, return_counts=True)[1].min() >= _USES_OF_A_SYMBOL
    if is_shared and (np.diff(ns) < 0).any() and not falls_within.any():
        return True
    keyed = [
        (code, *parts) for code, *parts in zip(groups.tolist(), *map(sample.texts, key), strict=True) if any(parts)
    ]
    return len({row[1:] for row in keyed}) + _USES_OF_A_SYMBOL <= len(keyed) == len(set(keyed))


def _names_instruments(sample: Sample, column: int) -> bool:
    """Whether a column that is only called `id` or `key` holds tickers, or a few values over and over."""
    if names.plain(sample.table.columns[column]) not in names.DOUBTFUL_KEYS:
        return False
    values = list(filter(None, sample.texts(column)))
    tickers = sum(bool(_TICKER_WITH_MARKET.fullmatch(value)) for value in values)
    return 2 * tickers > len(values) or 0 < _USES_OF_A_SYMBOL * len(set(values)) <= len(values)
