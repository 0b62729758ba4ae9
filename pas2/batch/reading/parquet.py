"""Reads the rows of Parquet files, such as Hugging Face's data sets."""

import json
from collections.abc import Iterator
from typing import IO

from pas2_core.columns import plain_value

from .rows import Dialect, Row, UnreadableFile

_BATCH_ROWS = 64
_BUFFER_BYTES = 1 << 20


def parquet_rows(file: IO[bytes], dialect: Dialect) -> Iterator[Row]:
    """The file's rows. Parquet has no lines, so a row's `line` is its place from 1."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UnreadableFile(
            "is a Parquet file, which needs the parquet extra: pip install pyarrow."
        ) from None
    try:
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES)
        batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
        for place, record in enumerate((row for b in batches for row in b.to_pylist()), 1):
            values = plain_value(record)
            if len(json.dumps(values, ensure_ascii=False)) > dialect.max_row_chars:
                yield Row(place, problem=dialect.too_long)
            elif any(value is not None for value in values.values()):
                yield Row(place, values)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise UnreadableFile(f"is not a readable Parquet file: {cause}.") from error
