"""Reducing a parameter to something that the extension can read."""

import dataclasses
import datetime
import decimal
import enum
import os
import sys
import uuid
from collections.abc import Mapping
from typing import Any

from gravel._graph import Entity, Path
from gravel._support import require, usage_error
from gravel._values import Kind, Temporal

_SIMPLER = 0  # In place of a kind: what follows is an object to read instead, not text to parse.


def _is_a(value: object, module: str, *classes: str) -> bool:
    """isinstance, for a package that need not be installed."""
    imported = sys.modules.get(module)
    # Another thread may be half-way through importing it.
    return isinstance(value, tuple(getattr(imported, c) for c in classes if hasattr(imported, c)))


def as_stream(table: Any) -> object | None:
    """A capsule of a table's Arrow stream; None for a single column, which is a list."""
    if _is_a(table, "pandas", "DataFrame"):
        if any(name is not None for name in table.index.names):
            table = table.reset_index()
        pyarrow = require("pyarrow", "Reading a pandas DataFrame")
        table = pyarrow.Table.from_pandas(table, preserve_index=False)
    elif _is_a(table, "polars", "LazyFrame"):
        table = table.collect()
    is_column = hasattr(type(table), "to_list") or _is_a(table, "pyarrow", "ChunkedArray")
    export = getattr(table, "__arrow_c_stream__", None)
    return None if is_column or export is None else export()


def _duration_text(days: int, nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    return f"P{days}DT{'-' if nanoseconds < 0 else ''}{seconds}.{fraction:09}S"


def _temporal(value: datetime.date | datetime.time | datetime.timedelta) -> tuple[int, str]:
    if isinstance(value, datetime.timedelta):
        microseconds = value.seconds * 10**6 + value.microseconds
        nanoseconds = microseconds * 1000 + getattr(value, "nanoseconds", 0)
        return Kind.DURATION, _duration_text(value.days, nanoseconds)
    if isinstance(value, datetime.time):
        return Kind.LOCAL_TIME if value.utcoffset() is None else Kind.TIME, value.isoformat()
    if not isinstance(value, datetime.datetime):
        return Kind.DATE, value.isoformat()
    if value.utcoffset() is None:
        return Kind.LOCAL_DATETIME, value.isoformat()
    zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
    return Kind.DATETIME, value.isoformat() + (f"[{zone}]" if zone else "")


def _from_numpy(value: Any) -> tuple[int, object]:
    """NumPy's own conversion turns nanosecond times into plain integers."""
    is_time = value.dtype.kind in "mM"
    if is_time and value.ndim > 0:
        return _SIMPLER, list(value)
    plain = value.tolist()
    if not is_time or not isinstance(plain, int):
        return _SIMPLER, plain
    if value.dtype.kind == "M":
        return Kind.LOCAL_DATETIME if "T" in str(value) else Kind.DATE, str(value)
    nanoseconds = int(value.astype("timedelta64[ns]", casting="safe").astype("int64"))
    return Kind.DURATION, _duration_text(*divmod(nanoseconds, 86_400 * 10**9))


def _simpler(value: Any) -> object:
    if isinstance(value, Entity | Path):
        raise usage_error(
            "InvalidParameter",
            f"A {type(value).__name__} cannot be a parameter. Pass its key or its element_id",
        )
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | range):
        return list(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("as_py", "to_pylist", "to_list", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    raise usage_error("InvalidParameter", f"Cypher has no value for a {type(value).__name__}")


def simplify(value: Any) -> tuple[int, object]:
    """A kind and the value's text, or _SIMPLER and another object that stands for it."""
    if isinstance(value, Temporal) and value._parts:
        return value._parts[0], str(value)
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return _SIMPLER, None
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return _temporal(value)
    if isinstance(value, decimal.Decimal | int):
        return Kind.DECIMAL, format(decimal.Decimal(value), "f")
    if isinstance(value, uuid.UUID):
        return Kind.UUID, str(value)
    if _is_a(value, "numpy", "ndarray", "generic"):
        return _from_numpy(value)
    return _SIMPLER, _simpler(value)
