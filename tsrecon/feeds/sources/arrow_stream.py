"""Anything that offers Arrow's stream interface: a DuckDB relation, a PyArrow table or dataset, an ADBC reader."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from tsrecon.errors import FeedError
from tsrecon.feeds.secrets import masked
from tsrecon.feeds.sources.copied import CopiedSource


@dataclass(frozen=True, eq=False)
class ArrowStreamSource(CopiedSource):
    """A query's result, or any other object that yields Arrow record batches.

    Its bytes are its rows as an Arrow IPC stream, so that it is hashed, saved and packed as a file is.
    """

    stream: Any = field(repr=False)

    @property
    def identity(self) -> Hashable:
        return id(self.stream)

    def write_to(self, file: BinaryIO) -> None:
        import pyarrow as pa

        with self._reading():
            # PyArrow's datasets and scanners are one step short of the interface.
            stream = self.stream.scanner() if _is_from_pyarrow(self.stream, "scanner") else self.stream
            stream = stream.to_reader() if _is_from_pyarrow(stream, "to_reader") else stream
            reader = pa.RecordBatchReader.from_stream(stream)
        with reader, pa.ipc.new_stream(file, reader.schema) as writer:
            while True:
                with self._reading():
                    batch = next(reader, None)
                if batch is None:
                    break
                writer.write_batch(batch)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn whatever a database driver raises into a `FeedError`."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            # A driver may quote its connection string, so its own error is not kept as the cause.
            reason = masked(str(error).strip().partition("\n")[0])
            fix = "Give a table of rows, or a query that runs to its end."
            raise FeedError(self.name, f"its rows cannot be read ({reason}). {fix}") from None


def is_arrow_stream(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or any(_is_from_pyarrow(value, way) for way in ("scanner", "to_reader"))


def _is_from_pyarrow(value: object, method: str) -> bool:
    return type(value).__module__.startswith("pyarrow.") and hasattr(value, method)
