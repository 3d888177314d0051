"""A writer's calls on nodes, sorted into batches that each become one statement.

Calls on different keys commute, so a row joins any batch of its shape. A key that comes again in
another shape goes a layer deeper, and the layers are applied in order.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from gravel._gravel import Connection, Error
from gravel._schema import NodeTable, node_table
from gravel._support import quoted, usage_error

Handle = tuple[str, Any]
# The first three are COPY's choices for on_conflict.
Verb = Literal["update", "replace", "skip", "match", "remove"]
# A label, its key's name if the call gave that, a verb and the row's columns.
Shape = tuple[str, str | None, Verb, tuple[str, ...]]

# A key may be given as text for a column of one of these types, as in COPY.
_CAST_KEYS = ("STRING", "UUID", "DATE", "TIMESTAMP", "INT")


@dataclasses.dataclass
class Counts:
    """What a writer has committed."""

    inserted: int = 0
    updated: int = 0
    skipped: int = 0
    removed: int = 0
    linked: int = 0
    unlinked: int = 0


def projection(columns: Sequence[str], first: int = 0) -> list[str]:
    """Names the items of the list `row`."""
    return [f"row[{i}] AS {quoted(column)}" for i, column in enumerate(columns, first)]


def assignment(variable: str, columns: Sequence[str], first: int = 0) -> str:
    """Sets properties from the items of the list `row`."""
    pairs = (f"{quoted(column)}: row[{i}]" for i, column in enumerate(columns, first))
    return f"{variable} += {{{', '.join(pairs)}}}"


@dataclasses.dataclass
class Lookup:
    """How the nodes of a label are found."""

    label: str
    key: str
    table: NodeTable | None

    @property
    def is_copyable(self) -> bool:
        table = self.table
        return table is None or table.key == self.key or not (table.key or table.size)

    def pattern(self, variable: str, value: str) -> str:
        kind = self.table.types[self.key] if self.table and self.table.key == self.key else ""
        if kind.startswith(_CAST_KEYS) and not kind.endswith("]"):
            value = f"CAST({value} AS {'INT64' if kind[3:].isdigit() else kind})"
        return f"({variable}:{quoted(self.label)} {{{quoted(self.key)}: {value}}})"


class _Batch:
    __slots__ = ("depth", "key_index", "latest", "rows", "shape")

    def __init__(self, shape: Shape, depth: int, key_index: int, latest: dict[Any, _Batch]) -> None:
        self.shape = shape
        self.depth = depth
        self.key_index = key_index
        self.latest = latest  # For each key of the label, the last batch that has it.
        self.rows: list[tuple[Any, ...]] = []


class Nodes:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._keys: dict[str, str] = {}
        self._layers: list[dict[Shape, _Batch]] = [{}]
        self._latest: dict[str, dict[Any, _Batch]] = {}

    def add(self, shape: Shape, row: tuple[Any, ...]) -> Any:
        """Files the row and returns its key."""
        try:
            batch = self._layers[0].get(shape) or self._batch(shape, 0)
            key = row[batch.key_index]
            earlier = batch.latest.get(key)
        except TypeError as error:
            if isinstance(error, Error):
                raise
            message = f"Neither a label nor a key can be of this type: {error}"
            raise usage_error("InvalidArgument", message) from None
        if key is None:
            raise usage_error("InvalidArgument", f"The key of a {shape[0]} is None")
        if earlier is not None:
            batch = earlier if earlier.shape == shape else self._batch(shape, earlier.depth + 1)
        batch.latest[key] = batch
        batch.rows.append(row)
        return key

    def remove(self, label: str, key: object) -> None:
        self.add((label, None, "remove", ()), (key,))

    def written(self) -> Iterator[Handle]:
        return ((label, key) for label, keys in self._latest.items() for key in keys)

    def lookup(self, label: str) -> Lookup | None:
        """None if there is no such node yet, and no call has named the label's key."""
        table = node_table(self._connection, label)
        key = self._keys.get(label) or (table.key if table else None)
        if key is None and table and table.size > 0:
            raise usage_error(
                "MissingKey",
                f"The {label} nodes have no key by which to find them. Name it in an earlier call, "
                f"such as update({label!r}, row, key=...)",
            )
        return None if key is None else Lookup(label, key, table)

    def existing(self, lookup: Lookup | None, keys: Iterable[Any]) -> set[Any]:
        if lookup is None:
            return set()
        distinct = list(set(keys))
        query = f"UNWIND $rows AS row MATCH {lookup.pattern('n', 'row[0]')} RETURN row[1]"
        rows = list(zip(distinct, range(len(distinct)), strict=True))
        return {distinct[i] for (i,) in self._connection.execute(query, {"rows": rows})}

    def apply(self, counts: Counts) -> None:
        for layer in self._layers:
            for batch in layer.values():
                if batch.rows:
                    self._apply(batch, counts)
        # Batches and `latest` refer to each other, which would leave the rows to the collector.
        for keys in self._latest.values():
            keys.clear()
        self._layers = [{}]

    def _batch(self, shape: Shape, depth: int) -> _Batch:
        if depth == len(self._layers):
            self._layers.append({})
        layer = self._layers[depth]
        if shape not in layer:
            key_index = self._find_key(shape)
            layer[shape] = _Batch(shape, depth, key_index, self._latest.setdefault(shape[0], {}))
        return layer[shape]

    def _find_key(self, shape: Shape) -> int:
        label, key, verb, columns = shape
        if verb == "remove":
            return 0
        for name in (label, *columns):
            if not isinstance(name, str) or not name:
                message = f"Labels and properties are strings that are not empty, not {name!r}"
                raise usage_error("InvalidArgument", message)
        known = self._keys.get(label)
        if known is None:
            table = node_table(self._connection, label)
            known = table.key if table else None
        if key is None and known is None:
            message = f"Say which property identifies a {label}, as in key='id'"
        elif key is not None and known is not None and key != known:
            message = f"The key of {label} is {known!r}, not {key!r}"
        elif (key := key or known) not in columns:
            message = f"This {label} has no {key!r}, which is its key. It has {list(columns)}"
        else:
            self._keys[label] = key
            return columns.index(key)
        raise usage_error("InvalidArgument", message)

    def _apply(self, batch: _Batch, counts: Counts) -> None:
        label, _, verb, columns = batch.shape
        lookup = self.lookup(label)
        if lookup is None:
            return
        parameters = {"rows": batch.rows, "key": lookup.key}
        pattern = lookup.pattern("n", f"row[{batch.key_index}]")
        if verb == "remove":
            query = f"UNWIND $rows AS row MATCH {pattern} DETACH DELETE n"
            counters = self._connection.execute(query, parameters).counters
            counts.removed += counters.get("nodes_deleted", 0)
            return
        is_new = lookup.table is None or lookup.table.key is None
        if lookup.is_copyable and not (verb == "match" and is_new):
            query = _copy(label, verb, pattern, columns)
            inserted, updated, _ = self._connection.execute(query, parameters)[0]
        else:
            inserted, updated = self._merge(lookup, batch, pattern)
        counts.inserted += inserted
        counts.updated += updated
        counts.skipped += len(batch.rows) - inserted - updated

    def _merge(self, lookup: Lookup, batch: _Batch, pattern: str) -> tuple[int, int]:
        """For nodes that were made with no key, which COPY cannot find."""
        _, _, verb, columns = batch.shape
        if lookup.table is None:
            return 0, 0
        index = (
            f"CREATE INDEX IF NOT EXISTS FOR (n:{quoted(lookup.label)}) ON (n.{quoted(lookup.key)})"
        )
        self._connection.execute(index)
        setting = assignment("n", columns)
        clause = {
            "update": f"MERGE {pattern} SET {setting}",
            "replace": f"MERGE {pattern} SET {setting.replace('+=', '=', 1)}",
            "skip": f"MERGE {pattern} ON CREATE SET {setting}",
            "match": f"MATCH {pattern} SET {setting}",
        }[verb]
        query = f"UNWIND range(0, size($rows) - 1) AS i WITH i, $rows[i] AS row {clause} "
        result = self._connection.execute(query + "RETURN count(DISTINCT i)", {"rows": batch.rows})
        inserted = result.counters.get("nodes_created", 0)
        return inserted, 0 if verb == "skip" else result[0][0] - inserted


def _copy(label: str, verb: Verb, pattern: str, columns: Sequence[str]) -> str:
    existing = f"MATCH {pattern}" if verb == "match" else ""
    return (
        f"COPY {quoted(label)} FROM (UNWIND $rows AS row {existing} "
        f"RETURN {', '.join(projection(columns))}) "
        f"(key = $key, on_conflict = '{'update' if verb == 'match' else verb}')"
    )
