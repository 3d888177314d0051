"""Neo4j and Memgraph: running a statement through either kind of client, and where they differ."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from typing import Any

from gravel._support import quoted

Rows = list[Mapping[str, Any]]
# Takes a statement, its parameters and whether it returns rows.
Client = Callable[[str, dict[str, Any], bool], Rows]
_INDEX_WAIT_SECONDS = 24 * 3600


class Server(abc.ABC):
    identity: str  # The function that gives a node's id.
    nests: bool  # Whether a property can be a map or any list.
    has_bytes: bool

    def __init__(self, client: Client) -> None:
        self._client = client

    def fetch(self, query: str, **parameters: object) -> Rows:
        return self._client(query, parameters, True)

    def execute(self, query: str) -> None:
        self._client(query, {}, False)

    @abc.abstractmethod
    def create_indexes(self, indexes: list[tuple[str, str]]) -> None: ...

    @abc.abstractmethod
    def drop_schema(self) -> None:
        """Removes indexes and triggers. Constraints stay."""


class Neo4j(Server):
    identity = "elementId"
    nests = False
    has_bytes = True

    def create_indexes(self, indexes: list[tuple[str, str]]) -> None:
        for label, name in indexes:
            self.execute(
                f"CREATE INDEX IF NOT EXISTS FOR (n:{quoted(label)}) ON (n.{quoted(name)})"
            )
        self.execute(f"CALL db.awaitIndexes({_INDEX_WAIT_SECONDS})")

    def drop_schema(self) -> None:
        for index in self.fetch("SHOW INDEXES YIELD name, type, owningConstraint"):
            if index["type"] != "LOOKUP" and index["owningConstraint"] is None:
                self.execute(f"DROP INDEX {quoted(index['name'])}")


class Memgraph(Server):
    identity = "id"
    nests = True
    has_bytes = False

    def create_indexes(self, indexes: list[tuple[str, str]]) -> None:
        for label, name in indexes:
            self.execute(f"CREATE INDEX ON :{quoted(label)}({quoted(name)})")

    def drop_schema(self) -> None:
        for trigger in self.fetch("SHOW TRIGGERS"):
            self.execute(f"DROP TRIGGER {quoted(trigger['trigger name'])}")
        kinds = {
            "label": "INDEX",
            "label+property": "INDEX",
            "edge-type": "EDGE INDEX",
            "edge-type+property": "EDGE INDEX",
            "edge-property": "GLOBAL EDGE INDEX",
            "point": "POINT INDEX",
        }
        for index in self.fetch("SHOW INDEX INFO"):
            if index["index type"] in kinds:
                names = index["property"] or []
                listed = ", ".join(map(quoted, [names] if isinstance(names, str) else names))
                on = (quoted(index["label"]) if index["label"] else "") + (listed and f"({listed})")
                self.execute(f"DROP {kinds[index['index type']]} ON :{on}")


def _from_gqlalchemy(target: Any) -> Server:
    def run(query: str, parameters: dict[str, Any], has_rows: bool) -> Rows:
        if has_rows:
            return list(target.execute_and_fetch(query, parameters))
        target.execute(query, parameters)
        return []

    is_memgraph = any(cls.__name__ == "Memgraph" for cls in type(target).__mro__)
    return Memgraph(run) if is_memgraph else Neo4j(run)


def _from_session(session: Any) -> Server:
    def run(query: str, parameters: dict[str, Any], has_rows: bool) -> Rows:
        return list(session.run(query, parameters))

    agent = session.run("RETURN 1").consume().server.agent
    return Memgraph(run) if "Memgraph" in agent else Neo4j(run)


def is_client(target: object) -> bool:
    return any(hasattr(target, name) for name in ("execute_and_fetch", "session", "run"))


def connect(target: Any, keep: Callable[[Any], Any]) -> Server:
    """From a GQLAlchemy object, a driver or a session. `keep` enters what must be closed."""
    if hasattr(target, "execute_and_fetch"):
        return _from_gqlalchemy(target)
    return _from_session(keep(target.session()) if hasattr(target, "session") else target)
