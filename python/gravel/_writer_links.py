"""A writer's calls on relationships.

A link that lacks an end is filed under both its ends, and is tried again only when the writer
writes one of them or closes. So waiting costs nothing at the commits between.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from gravel._gravel import Connection
from gravel._schema import node_table
from gravel._support import engine_error, quoted, usage_error
from gravel._writer_nodes import Counts, Handle, Lookup, Nodes, assignment, projection

Link = tuple[Handle, str, Handle]
Properties = dict[str, Any] | None
# The source's label, the type, the target's label and the properties' names.
_Shape = tuple[str, str, str, tuple[str, ...]]


def _grouped(links: Iterable[tuple[Link, Properties]]) -> dict[_Shape, list[tuple[Any, ...]]]:
    """Rows of the two keys and the properties."""
    groups: dict[_Shape, list[tuple[Any, ...]]] = defaultdict(list)
    for (source, kind, target), properties in links:
        if properties is None:
            groups[source[0], kind, target[0], ()].append((source[1], target[1]))
        else:
            row = source[1], target[1], *properties.values()
            groups[source[0], kind, target[0], tuple(properties)].append(row)
    return groups


def _match_ends(source: Lookup, target: Lookup) -> str:
    return (
        f"UNWIND $rows AS row MATCH {source.pattern('a', 'row[0]')} "
        f"MATCH {target.pattern('b', 'row[1]')}"
    )


class Links:
    def __init__(self, connection: Connection, nodes: Nodes) -> None:
        self._connection = connection
        self._nodes = nodes
        self._added: dict[Link, Properties] = {}
        self._removed: dict[Link, None] = {}
        self._waiting: dict[Link, Properties] = {}
        # Has every waiting link, and the added ones once a node has been removed in this commit.
        self._at: dict[Handle, set[Link]] = {}
        self._files_added = False

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def add(self, link: Link, properties: Properties) -> None:
        if properties and not all(isinstance(name, str) and name for name in properties):
            message = f"Properties are strings that are not empty, unlike one of {list(properties)}"
            raise usage_error("InvalidArgument", message)
        earlier = self._added.get(link) or (self._waiting and self._waiting.pop(link, None))
        self._added[link] = {**earlier, **(properties or {})} if earlier else properties
        if self._files_added:
            self._file(link)

    def remove(self, link: Link) -> None:
        self._forget(link)
        self._removed[link] = None

    def drop_at(self, end: Handle) -> None:
        if not self._files_added:
            self._files_added = True
            for link in self._added:
                self._file(link)
        for link in self._at.pop(end, ()):
            self._forget(link)

    def wake(self, written: Iterable[Handle], everything: bool) -> None:
        if not self._waiting:
            return
        woken = self._waiting if everything else (k for w in written for k in self._at.get(w, ()))
        for link in list(woken):
            if link in self._waiting:
                self._added[link] = self._waiting.pop(link)

    def apply(self, counts: Counts, missing_nodes: str) -> None:
        """With "error", the links that lack an end are left waiting."""
        for shape, rows in _grouped(self._removed.items()).items():
            counts.unlinked += self._delete(shape, rows)
        added, self._added, self._removed, self._files_added = self._added, {}, {}, False
        if self._at:
            for link in added:
                self._unfile(link)
        for shape, rows in _grouped(added.items()).items():
            if missing_nodes == "create":
                self._create_ends(shape, rows, counts)
            lacking = self._create(shape, rows, counts)
            counts.skipped += len(lacking) if missing_nodes == "skip" else 0
            for row in lacking if missing_nodes == "error" else ():
                link = (shape[0], row[0]), shape[1], (shape[2], row[1])
                self._waiting[link] = added[link]
                self._file(link)

    def check_none_waits(self) -> None:
        if not self._waiting:
            return
        source, kind, target = next(iter(self._waiting))
        has_source = self._nodes.existing(self._nodes.lookup(source[0]), [source[1]])
        label, key = target if has_source else source
        raise engine_error(
            "ConstraintValidationFailed",
            "MissingEndpoint",
            f"No {label} has the key {key!r}, which the link {source} {kind} {target} needs. "
            f"Links that lack an end: {self.waiting}; all else is committed. Add those nodes, or "
            "open the writer with missing_nodes='create' or 'skip'",
        )

    def _file(self, link: Link) -> None:
        for end in (link[0], link[2]):
            self._at.setdefault(end, set()).add(link)

    def _unfile(self, link: Link) -> None:
        for end in (link[0], link[2]):
            links = self._at.get(end)
            if links is not None:
                links.discard(link)
                if not links:
                    del self._at[end]

    def _forget(self, link: Link) -> None:
        self._added.pop(link, None)
        self._waiting.pop(link, None)
        self._unfile(link)

    def _delete(self, shape: _Shape, rows: list[tuple[Any, ...]]) -> int:
        source, target = self._nodes.lookup(shape[0]), self._nodes.lookup(shape[2])
        if source is None or target is None:
            return 0
        query = f"{_match_ends(source, target)} MATCH (a)-[r:{quoted(shape[1])}]->(b) DELETE r"
        counters = self._connection.execute(query, {"rows": rows}).counters
        return counters.get("relationships_deleted", 0)

    def _create_ends(self, shape: _Shape, rows: list[tuple[Any, ...]], counts: Counts) -> None:
        for end, label in enumerate((shape[0], shape[2])):
            lookup = self._nodes.lookup(label)
            key = lookup.key if lookup else "id"
            keys = dict.fromkeys(row[end] for row in rows)
            existing = self._nodes.existing(lookup, keys)
            for value in keys:
                if value not in existing:
                    self._nodes.add((label, key, "skip", (key,)), (value,))
            self._nodes.apply(counts)

    def _create(
        self, shape: _Shape, rows: list[tuple[Any, ...]], counts: Counts
    ) -> list[tuple[Any, ...]]:
        """Returns the rows that lack an end."""
        source, target = self._nodes.lookup(shape[0]), self._nodes.lookup(shape[2])
        if source is None or target is None or source.table is None or target.table is None:
            return rows
        _, kind, _, columns = shape
        parameters = {"rows": rows, "source": source.label, "target": target.label}
        if source.table.key and target.table.key and not node_table(self._connection, kind):
            items = ", ".join(
                ["row[0] AS `#source`", "row[1] AS `#target`", *projection(columns, 2)]
            )
            query = (
                f"COPY {quoted(kind)} FROM (UNWIND $rows AS row RETURN {items}) "
                "(from = $source, to = $target, on_conflict = 'update', missing_nodes = 'skip')"
            )
            inserted, _, skipped = self._connection.execute(query, parameters)[0]
            counts.linked += inserted
            if skipped == 0:
                return []
        else:
            query = (
                f"{_match_ends(source, target)} MERGE (a)-[r:{quoted(kind)}]->(b) "
                f"SET {assignment('r', columns, 2)}"
            )
            counters = self._connection.execute(query, parameters).counters
            counts.linked += counters.get("relationships_created", 0)
        sources = self._nodes.existing(source, (row[0] for row in rows))
        targets = self._nodes.existing(target, (row[1] for row in rows))
        return [row for row in rows if row[0] not in sources or row[1] not in targets]
