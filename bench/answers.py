"""Reduces a result of any size to a digest that is equal when the answers are.

The digest depends on values, not on how an engine types them: 3, 3.0 and Decimal(3) are one
number, and a date is its midnight. Fractions are rounded to about ten digits, since the order of a
floating-point sum is the engine's choice. Integers, text and nulls are exact.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv, parquet

from bench.jobs import CSV_DELIMITER

Hashes: TypeAlias = NDArray[np.uint64]

_DROPPED_MANTISSA_BITS = 20
_NULL = np.uint64(0x9E3779B97F4A7C15)
_SHOWN_CHARACTERS = 120
_ROWS_AT_ONCE = 1 << 17  # text is hashed as Python strings, which are large


def table_of(result: Any) -> pa.Table:
    """Python rows, an exported file, a shell's CSV output, a data frame or a table, as a table."""
    match result:
        case list():
            width = len(result[0]) if result else 0
            return pa.table({str(index): [row[index] for row in result] for index in range(width)})
        case Path(suffix=".parquet"):
            return parquet.read_table(result)
        case Path():
            return csv.read_csv(result, parse_options=csv.ParseOptions(delimiter=CSV_DELIMITER))
        case bytes():
            return csv.read_csv(pa.py_buffer(result))
        case _:
            return pa.table(result)


def digest(tables: Sequence[pa.Table], ordered: bool) -> str:
    """The number of rows and a hash, for the results of a series of statements."""
    total = 0
    for number, table in enumerate(tables):
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table.slice(start, _ROWS_AT_ONCE)
            hashes: Hashes = np.full(len(rows), number, np.uint64)
            if ordered:
                hashes = _combine(hashes, np.arange(start, start + len(rows), dtype=np.uint64))
            for column in rows.columns:
                hashes = _combine(hashes, _hash_column(column))
            total += int(_mix(hashes).sum())
    return f"{sum(map(len, tables))}:{total % 2**64:016x}"


def preview(tables: Sequence[pa.Table]) -> str:
    """The first rows, to show when answers differ."""
    rows = [list(row.values()) for table in tables[:3] for row in table[:3].to_pylist()]
    return str(rows)[:_SHOWN_CHARACTERS]


def dissenters(digests: Mapping[str, str]) -> set[str]:
    """The engines whose answer is not the most common one. In a tie the earlier engine's stands."""
    commonest = [answer for answer, _ in Counter(digests.values()).most_common(1)]
    return {engine for engine, answer in digests.items() if answer not in commonest}


def _mix(values: Hashes) -> Hashes:
    mixed: Hashes = pd.util.hash_array(values + np.uint64(1))
    return mixed


def _combine(hashes: Hashes, more: Hashes) -> Hashes:
    combined: Hashes = np.add(_mix(hashes), more)
    return combined


def _hash_column(column: pa.ChunkedArray) -> Hashes:
    present = column.drop_null()
    hashes = np.full(len(column), _NULL)
    if len(present) > 0:
        hashes[column.is_valid().to_numpy()] = _hash_values(present)
    return hashes


def _hash_values(values: pa.ChunkedArray) -> Hashes:
    kind = values.type
    if pa.types.is_temporal(kind):
        values = values.cast(pa.timestamp("us"))
    elif pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
        return _hash_fractions(values.cast(pa.float64()).to_numpy())
    elif not (pa.types.is_integer(kind) or pa.types.is_decimal(kind)):
        coded = values.cast(pa.large_string()).combine_chunks().dictionary_encode()
        texts = coded.dictionary.to_numpy(zero_copy_only=False)
        hashed: Hashes = pd.util.hash_array(texts, categorize=False)[coded.indices.to_numpy()]
        return hashed
    return _mix(values.cast(pa.int64()).to_numpy().view(np.uint64))


def _hash_fractions(numbers: NDArray[np.float64]) -> Hashes:
    half = np.uint64(1 << (_DROPPED_MANTISSA_BITS - 1))
    bits = (numbers.view(np.uint64) + half) >> _DROPPED_MANTISSA_BITS << _DROPPED_MANTISSA_BITS
    rounded = bits.view(np.float64)
    numbers = np.where(numbers == np.floor(numbers), numbers, rounded)
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**63)
    integers = np.where(whole, numbers, 0).astype(np.int64).view(np.uint64)
    return _mix(np.where(whole, integers, bits))
