"""The paths that lead to the values in JSON records, and those values as columns."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.formats.json_scanning import MAX_DEPTH, MAX_SHAPE, has_backslash, path_code, pick_values

Path = tuple[str, ...] | int
"""The keys that lead to a value, or its position in a record that is a list."""


def record_paths(data: bytes, bounds: Array) -> list[Path]:
    outlines: dict[Any, None] = {}
    for start, end in bounds.tolist():
        with suppress(ValueError, RecursionError):
            record = _OUTLINER.raw_decode(data[start:end].decode(errors="surrogateescape").lstrip())[0]
            if isinstance(record, list | tuple):
                outlines[len(record) if isinstance(record, list) else record] = None
    paths = (range(outline) if isinstance(outline, int) else _leaves(outline, ()) for outline in outlines)
    return list(dict.fromkeys(chain.from_iterable(paths)))


def _outline(pairs: list[tuple[str, Any]]) -> tuple[tuple[str, Any], ...]:
    """An object's keys, each with its own outline or None."""
    return tuple([(key, value if type(value) is tuple else None) for key, value in pairs])


_OUTLINER = json.JSONDecoder(object_pairs_hook=_outline, parse_int=str, parse_float=str, strict=False)


def _leaves(outline: Any, path: tuple[str, ...]) -> Iterator[Path]:
    if outline is not None and len(path) < MAX_DEPTH:
        for key, inner in outline:
            yield from _leaves(inner, (*path, key))
    else:
        yield path


def column_names(paths: list[Path]) -> list[str]:
    """Each path's name: its last key, unless another path has that key too."""
    keys = [
        (f"column {path + 1}",)
        if isinstance(path, int)
        else tuple(key.encode(errors="replace").decode() for key in path)
        for path in paths
    ]
    uses = Counter(path[-1] for path in keys)
    return [path[-1] if uses[path[-1]] == 1 else ".".join(path) for path in keys]


def path_codes(paths: list[Path], head: bytes) -> list[int]:
    """The paths as `pick_paths` takes them."""
    return [path if isinstance(path, int) else path_code(_spelled(path, head)) for path in paths]


def _spelled(path: tuple[str, ...], head: bytes) -> tuple[bytes, ...]:
    """A path's keys as the file writes them, with escapes or without."""

    def spelling(key: str) -> bytes:
        escaped = json.dumps(key).encode()
        ways = (escaped, escaped.replace(b"/", b"\\/"))
        plain = json.dumps(key, ensure_ascii=False).encode(errors="replace")
        return (plain if ways == (plain, plain) else next((way for way in ways if way in head), plain))[1:-1]

    return tuple(map(spelling, path))


def pick_spans(codes: list[int], data: Array, bounds: Array, columns: Sequence[int]) -> tuple[Array, Array]:
    """By column, where each record's value starts and ends, or 0 if it has no such key. And each record's fault."""
    spans, faults = np.zeros((len(columns), 2, len(bounds)), np.int32), np.empty(len(bounds), np.uint8)
    wanted = np.array([codes[column] for column in columns], np.int64)
    parents, shape = np.zeros(MAX_DEPTH, np.int64), np.zeros(3 * MAX_SHAPE, np.int64)
    pick_values(len(bounds), data, bounds, wanted, parents, shape, spans, faults)
    return spans, faults


def pick_paths(codes: list[int], data: Array, bounds: Array, columns: Sequence[int]) -> tuple[list[Cells], Array]:
    spans, faults = pick_spans(codes, data, bounds, columns)
    has_escapes = has_backslash(len(data), data)
    escapes = np.flatnonzero(data == ord("\\")) if has_escapes else np.zeros(0, np.int64)
    return [_unescaped(Cells(data, starts, ends), escapes) for starts, ends in spans], faults


def _unescaped(cells: Cells, escapes: Array) -> Cells:
    """The cells with JSON's escapes decoded, once for each distinct text."""
    if not len(escapes):
        return cells
    rows = np.flatnonzero(escapes.searchsorted(cells.starts) < escapes.searchsorted(cells.ends))
    if not len(rows):
        return cells
    _, first, which = np.unique(cells.take(rows).hashes(), return_index=True, return_inverse=True)
    plain = Cells.of(list(map(decoded, cells.take(rows[first]).texts())))
    data, starts, ends = np.concatenate([cells.data, plain.data]), cells.starts.copy(), cells.ends.copy()
    starts[rows], ends[rows] = plain.starts[which] + len(cells.data), plain.ends[which] + len(cells.data)
    return Cells(read_only(data), starts, ends)


def decoded(text: str) -> str:
    try:
        return json.loads(f'"{text}"', strict=False).strip()
    except ValueError:
        return text
