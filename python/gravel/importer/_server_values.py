"""A column's values as a server can store them.

Temporal values travel as text and are rebuilt by Cypher, which keeps nanoseconds and zones with any
client. What the server has no type for becomes exact text, and is reported.
"""

from __future__ import annotations

import datetime
import decimal
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from gravel._parameters import simplify
from gravel._values import Kind, Temporal
from gravel.importer._servers import Server

_PLAIN = {bool, int, float, str}
_TEMPORAL = (datetime.date, datetime.time, datetime.timedelta, Temporal)
_CONSTRUCTORS: dict[int, str] = {
    Kind.DATE: "date",
    Kind.LOCAL_TIME: "localtime",
    Kind.TIME: "time",
    Kind.LOCAL_DATETIME: "localdatetime",
    Kind.DATETIME: "datetime",
    Kind.DURATION: "duration",
}
_INTEGER_BITS = 63


class Encoded(NamedTuple):
    values: Sequence[Any]
    decoding: str = "{0}"  # Cypher, around one of the values.
    made_text: bool = False


def _text(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(simplify(value)[1])


def _temporal(values: Sequence[Any]) -> Encoded | None:
    """For values that are all of one temporal kind, or all lists of one."""
    present = [value for value in values if value is not None]
    are_lists = all(isinstance(value, list) for value in present)
    items = [item for value in present for item in value] if are_lists else present
    if not items or not all(isinstance(item, _TEMPORAL) for item in items):
        return None
    kinds, texts = zip(*map(simplify, items), strict=True)
    if len(set(kinds)) > 1:
        return None
    function, text = _CONSTRUCTORS[kinds[0]], iter(texts)
    if are_lists:
        lists = [None if value is None else [next(text) for _ in value] for value in values]
        return Encoded(lists, f"[item IN {{0}} | {function}(item)]")
    return Encoded([None if v is None else next(text) for v in values], f"{function}({{0}})")


def _storable(value: Any, server: Server) -> Any:
    if value is None or type(value) in _PLAIN or (type(value) is bytes and server.has_bytes):
        return value
    if isinstance(value, decimal.Decimal) and value.as_tuple().exponent == 0:
        return int(value) if int(value).bit_length() <= _INTEGER_BITS else _text(value)
    if not isinstance(value, list | dict):
        return _text(value)
    if isinstance(value, list):
        items = [_storable(item, server) for item in value]
        kinds = set(map(type, items))
        is_flat = len(kinds) <= 1 and kinds <= _PLAIN
        if server.nests or (is_flat and not any(isinstance(i, list | dict) for i in value)):
            return items
    elif server.nests:
        return {key: _storable(item, server) for key, item in value.items()}
    return json.dumps(value, default=_text, ensure_ascii=False)


def encode(values: Sequence[Any], server: Server) -> Encoded:
    if set(map(type, values)) - {type(None)} <= _PLAIN:
        return Encoded(values)
    if temporal := _temporal(values):
        return temporal
    stored = [_storable(value, server) for value in values]
    changed = any(a is not b and a != b for a, b in zip(values, stored, strict=True))
    return Encoded(stored, made_text=changed)
