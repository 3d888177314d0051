"""Carrying out a plan in Gravel: one transaction, and COPY wherever the nodes have keys.

COPY finds a relationship's ends by their keys, but a relational table need not have one. So each
table is first loaded with its likeliest key. If that proves wrong, the transaction starts again
with keys that were checked beforehand. Tables that have none are joined by MATCH and CREATE.
"""

from __future__ import annotations

from gravel._gravel import Connection, Error
from gravel._schema import node_table, transaction
from gravel._support import quoted
from gravel.importer._plan import LinkSet, NodeSet, Plan, Reference, Referent, property_map
from gravel.importer._result import ImportResult, TableCounts
from gravel.importer._sources import SOURCE, naming

_BAD_KEY = ("DuplicateKey", "NullKey")
_ENDS = ("from = $from", "to = $to")


def _key_candidates(plan: Plan, nodes: NodeSet) -> list[str]:
    """Columns, the best first. A table gets a key only if its relationships need one."""
    label = nodes.label
    referenced = [each.property for each in plan.referents if each.label == label]
    foreign = {each.property for each in plan.references if each.label == label}
    if not (referenced or foreign) or sum(each.label == label for each in plan.nodes) > 1:
        return []
    columns = {name: column for column, name in nodes.properties.items()}
    others = [name for owner, name in plan.indexes if owner == label] + list(columns)[:1]
    names = dict.fromkeys(referenced + [name for name in others if name not in foreign])
    found = [columns[name] for name in names if name in columns]
    families = nodes.source.columns
    return [c for c in found if not families[c].startswith(("null", "list", "struct", "map"))]


class GravelTarget:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._keys: dict[str, str] = {}  # For the labels whose nodes COPY can all find.
        self._held: set[str] = set()  # The labels that had nodes before.
        self._kept: set[str] = set()  # Those, and the labels whose key was settled before.

    def has_nodes(self, label: str | None = None) -> bool:
        pattern = f"(n:{quoted(label)})" if label else "(n)"
        return len(self._connection.execute(f"MATCH {pattern} RETURN 1 LIMIT 1")) > 0

    def load(self, plan: Plan, drop: bool) -> ImportResult:
        # A failure would end the caller's transaction, so none is risked there.
        if not self._connection.in_transaction:
            try:
                return self._attempt(plan, drop, checks_keys=False)
            except Error as error:
                if error.detail not in _BAD_KEY:
                    raise
        return self._attempt(plan, drop, checks_keys=True)

    def _attempt(self, plan: Plan, drop: bool, checks_keys: bool) -> ImportResult:
        result = plan.new_result()
        with transaction(self._connection):
            if drop:
                self._drop()
            labels = {*plan.labels, *(referent.label for referent in plan.referents)}
            self._held = set(filter(self.has_nodes, labels))
            self._kept = self._held | set(filter(self._find_key, labels))
            for nodes in plan.nodes:
                with naming(nodes.source.table):
                    candidates = [] if nodes.label in self._kept else _key_candidates(plan, nodes)
                    usable = (c for c in candidates if not checks_keys or nodes.source.is_unique(c))
                    count = self._load_nodes(nodes, next(usable, None))
                result.tables[nodes.source.table].nodes = count
            self._keys = {label: key for label in labels if (key := self._find_key(label))}
            for label, name in plan.indexes:
                if self._keys.get(label) != name:
                    self._connection.execute(
                        f"CREATE INDEX IF NOT EXISTS FOR (n:{quoted(label)}) ON (n.{quoted(name)})"
                    )
            for reference in plan.references:
                with naming(reference.table):
                    self._load_reference(reference, result.tables[reference.table])
            for links in plan.links:
                with naming(links.source.table):
                    self._load_links(links, result.tables[links.source.table])
        return result

    def _drop(self) -> None:
        """Removes all but the uniqueness constraints."""
        execute = self._connection.execute
        for name, kind, *_ in execute("SHOW INDEXES"):
            if kind == "INDEX":
                execute(f"DROP INDEX {quoted(name)}")
        tables = {(kind == "NODE", name) for name, kind, *_ in execute("SHOW TABLES") if name}
        for _, name in sorted(tables):  # Types before the labels that they end at.
            execute(f"DROP TABLE {quoted(name)}")
        execute("MATCH (n) DELETE n")

    def _count(self, query: str) -> int:
        return int(self._connection.execute(query)[0][0])

    def _find_key(self, label: str) -> str | None:
        table = node_table(self._connection, label)
        labelled = self._count(f"MATCH (n:{quoted(label)}) RETURN count(*)")
        return table.key if table and table.size == labelled else None

    def _load_nodes(self, nodes: NodeSet, key_column: str | None) -> int:
        label = quoted(nodes.label)
        key = nodes.properties[key_column] if key_column else ""
        table = node_table(self._connection, nodes.label)
        options = [] if table and table.key else ["key = $key"]
        if all(column == name for column, name in nodes.properties.items()):
            result = nodes.source.run(
                self._connection, f"COPY {label} FROM {SOURCE}", options, key=key
            )
        else:
            items = ", ".join(f"{quoted(c)} AS {quoted(n)}" for c, n in nodes.properties.items())
            query = f"COPY {label} FROM (LOAD FROM {SOURCE} RETURN {items})"
            query += "".join(f" ({option})" for option in options)
            result = nodes.source.run(self._connection, query, key=key)
        return int(result[0][0])

    def _can_copy(self, kind: str, *labels: str) -> bool:
        return all(label in self._keys for label in labels) and not node_table(
            self._connection, kind
        )

    def _is_key(self, referent: Referent) -> bool:
        """Whether COPY, which casts keys, would find the very nodes that MATCH does."""
        label = referent.label
        is_key = self._keys.get(label) == referent.property
        return is_key and referent.same_family and label not in self._kept

    def _key_of(self, variable: str, label: str) -> str:
        return f"{variable}.{quoted(self._keys[label])}"

    def _load_reference(self, reference: Reference, counts: TableCounts) -> None:
        referent, value = reference.referent, f"a.{quoted(reference.property)}"
        holders = f"MATCH (a:{quoted(reference.label)}) WHERE {value} IS NOT NULL"
        match = referent.match("b", value)
        labels = [reference.label, referent.label]
        is_rerun = reference.label in self._held
        if is_rerun or not self._can_copy(reference.type, *labels):
            query = f"{holders} {match} {'MERGE' if is_rerun else 'CREATE'} {reference.pattern()}"
            counters = self._connection.execute(query).counters
            counts.relationships += counters.get("relationships_created", 0)
        else:
            is_key = self._is_key(referent)
            keys = [self._key_of("a", labels[0]), value if is_key else self._key_of("b", labels[1])]
            step = -1 if reference.is_reversed else 1
            source, target = keys[::step]
            inserted, _, skipped = self._connection.execute(
                f"COPY {quoted(reference.type)} FROM ({holders} {'' if is_key else match} "
                f"RETURN {source} AS source, {target} AS target) "
                f"({', '.join(_ENDS)}, missing_nodes = 'skip')",
                dict(zip(("from", "to"), labels[::step], strict=True)),
            )[0]
            counts.relationships += inserted
            if is_key:
                counts.unmatched += skipped
                return
        counts.unmatched += self._count(f"{holders} AND NOT EXISTS {{ {match} }} RETURN count(*)")

    def _load_links(self, links: LinkSet, counts: TableCounts) -> None:
        source, kind = links.source, quoted(links.type)
        labels = [end.label for end in links.ends]
        values = [f"p{i}" for i in range(len(links.properties))]
        pairs = zip([*links.columns, *links.properties], ["source", "target", *values], strict=True)
        rows = f"LOAD FROM {SOURCE} WITH " + ", ".join(f"{quoted(c)} AS {v}" for c, v in pairs)
        matches = links.ends[0].match("a", "source"), links.ends[1].match("b", "target")
        match = " ".join(matches)
        can_copy = self._can_copy(links.type, *labels)
        if can_copy and all(map(self._is_key, links.ends)):
            inserted = self._copy_links_by_key(links, rows, values)
            counts.relationships += inserted
            counts.unmatched += source.read("RETURN count(*)")[0][0] - inserted
            return
        if can_copy:
            keys = self._key_of("a", labels[0]), self._key_of("b", labels[1])
            counts.relationships += self._copy_links(links, f"{rows} {match}", keys, values)
        else:
            properties = property_map(links.properties.values(), values)
            query = f"{rows} {match} CREATE (a)-[:{kind} {properties}]->(b)"
            counters = source.run(self._connection, query).counters
            counts.relationships += counters.get("relationships_created", 0)
        found = " AND ".join(f"EXISTS {{ {each} }}" for each in matches)
        query = f"{rows} WITH source, target WHERE NOT ({found}) RETURN count(*)"
        counts.unmatched += source.run(self._connection, query)[0][0]

    def _copy_links_by_key(self, links: LinkSet, rows: str, values: list[str]) -> int:
        source = links.source
        is_ready = list(source.columns) == [*links.columns, *links.properties.values()]
        first, second = map(quoted, links.columns)
        is_full = f"WHERE {first} IS NULL OR {second} IS NULL RETURN 1 LIMIT 1"
        if (
            is_ready
            and list(links.properties) == list(source.columns)[2:]
            and not source.read(is_full)
        ):
            query = f"COPY {quoted(links.type)} FROM {SOURCE}"
            options = [*_ENDS, "missing_nodes = 'skip'"]
            return int(source.run(self._connection, query, options, **_labels(links))[0][0])
        rows += " WHERE source IS NOT NULL AND target IS NOT NULL"
        return self._copy_links(links, rows, ("source", "target"), values)

    def _copy_links(
        self, links: LinkSet, rows: str, keys: tuple[str, str], values: list[str]
    ) -> int:
        names = ["#source", "#target", *links.properties.values()]
        pairs = zip([*keys, *values], names, strict=True)
        query = (
            f"COPY {quoted(links.type)} FROM ({rows} "
            f"RETURN {', '.join(f'{value} AS {quoted(name)}' for value, name in pairs)}) "
            f"({', '.join(_ENDS)}, missing_nodes = 'skip')"
        )
        return int(links.source.run(self._connection, query, (), **_labels(links))[0][0])


def _labels(links: LinkSet) -> dict[str, str]:
    return {"from": links.ends[0].label, "to": links.ends[1].label}
