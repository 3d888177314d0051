"""Arrow's types as Spark can hold them. No value changes: one that would is an error."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from gravel._support import engine_error

_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.large_string(): pa.string(),
    pa.large_binary(): pa.binary(),
}


def _is_list(kind: Any) -> bool:
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def _holdable(kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        return _holdable(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _holdable(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _holdable(field.type)) for field in kind])
    if _is_list(kind):
        return pa.list_(_holdable(kind.value_type))
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    return pa.binary() if pa.types.is_fixed_size_binary(kind) else _WIDER.get(kind, kind)


def holdable(schema: Any) -> Any:
    """The schema to cast batches to, before Spark is given them."""
    return pa.schema([(field.name, _holdable(field.type)) for field in schema])


def _refusal(column: str, problem: str) -> Exception:
    message = f"The column `{column}` {problem}. Convert it in the query, with CAST or toString()"
    return engine_error("TypeError", "InvalidArgumentType", message)


def spark_schema(schema: Any) -> StructType:
    fields = []
    for field in schema:
        try:
            kind = from_arrow_type(field.type, prefer_timestamp_ntz=True)
        except TypeError:
            raise _refusal(field.name, f"is a {field.type}, which Spark lacks") from None
        fields.append(StructField(field.name, kind))
    return StructType(fields)


def _unite(column: str, one: Any, other: Any) -> Any:
    if one == other or pa.types.is_null(other):
        return one
    if pa.types.is_null(one):
        return other
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(_unite(column, one.value_type, other.value_type))
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        fields = {field.name: field.type for field in one}
        for field in other:
            fields[field.name] = _unite(column, fields.get(field.name, pa.null()), field.type)
        return pa.struct(fields)
    raise _refusal(column, f"is a {one} in one task and a {other} in another")


def unite(one: Any, other: Any) -> Any:
    """A schema that holds the rows of two tasks which each typed their own."""
    pairs = zip(one, other, strict=True)
    return pa.schema([(a.name, _unite(a.name, a.type, b.type)) for a, b in pairs])


def _conform(array: Any, kind: Any) -> Any:
    if array.type == kind:
        return array
    if pa.types.is_null(array.type):
        return pa.nulls(len(array), kind)
    if pa.types.is_struct(array.type):
        own = dict(zip((field.name for field in array.type), array.flatten(), strict=True))
        absent = pa.nulls(len(array))
        children = [_conform(own.get(field.name, absent), field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=array.is_null())
    if pa.types.is_list(array.type):
        items = _conform(array.values, kind.value_type)
        return pa.ListArray.from_arrays(array.offsets, items, kind, mask=array.is_null())
    return array.cast(kind)


def conform(batch: Any, schema: Any) -> Any:
    """The batch in a schema that `holdable` or `unite` has made."""
    columns = []
    for column, field in zip(batch.columns, schema, strict=True):
        try:
            columns.append(_conform(column, field.type))
        except pa.ArrowInvalid as error:
            raise _refusal(field.name, f"has a value that Spark cannot hold ({error})") from None
    return pa.record_batch(columns, schema=schema)
