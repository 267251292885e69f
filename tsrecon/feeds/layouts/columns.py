"""Find a table's columns by name, and look at their first values."""

from collections.abc import Sequence
from contextlib import suppress

from tsrecon.errors import NotStatedError, TsreconError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import plain
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.messages import setting


def find_column(table: SourceTable, name: str) -> int | None:
    """A column by its name in any spelling, as `column 3`, or by the last part of a name such as `message.ts`."""
    if name in table.columns:
        return table.columns.index(name)
    numbered = [f"column{position}" for position in range(1, len(table.columns) + 1)]
    for columns in (list(map(plain, table.columns)), numbered):
        if plain(name) in columns:
            return columns.index(plain(name))
    nested = [column for column, full_name in enumerate(table.columns) if full_name.endswith(f".{name}")]
    return nested[0] if len(nested) == 1 and table.format == "json" else None


def first_column(table: SourceTable, names: Sequence[str]) -> int | None:
    """The column of the first of these names that the table has."""
    return next((column for name in names if (column := find_column(table, name)) is not None), None)


def present_columns(table: SourceTable, columns: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """Those of these columns that the table has, each under any of its names."""
    return tuple(found for names in columns if (found := first_column(table, names)) is not None)


def named_column(table: SourceTable, name: str, option: str) -> int:
    column = find_column(table, name)
    if column is None:
        problem = f"there is no column {name!r}. Give {setting(option)} one of: {some(table.columns)}."
        raise NotStatedError(table.name, problem, option=option, choices=table.columns)
    return column


def some(columns: Sequence[str]) -> str:
    """The first few of these names, for a message."""
    return ", ".join(name[:40] for name in columns[:20]) + (", …" if len(columns) > 20 else "")


def head_values(table: SourceTable, column: int) -> list[str]:
    return table.head().scan([column]).cells[0].texts()


def head_columns(table: SourceTable) -> list[Cells]:
    """Every column's first cells. One that cannot be read is blank: it stops the audit only if that uses it."""
    columns = range(len(table.columns))
    with suppress(TsreconError):
        return table.head().scan(columns).cells
    found: dict[int, Cells] = {}
    for column in columns:
        with suppress(TsreconError):
            found[column] = table.head().scan([column]).cells[0]
    blank = Cells.of([""] * max(map(len, found.values()), default=0))
    return [found.get(column, blank) for column in columns]
