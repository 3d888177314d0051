"""Nodes, relationships and paths, with the attributes of the Neo4j driver's.

The extension makes these without calling Python code: it only fills in `_parts`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any


class Entity(Mapping[str, Any]):
    """Reads as a mapping of its properties, and equals whatever has its element id."""

    __slots__ = ("_parts",)
    _parts: tuple[Any, ...]
    _PROPERTIES: int

    @property
    def element_id(self) -> str:
        return str(self._parts[0])

    @property
    def properties(self) -> dict[str, Any]:
        properties: dict[str, Any] = self._parts[self._PROPERTIES]
        return properties

    def __getitem__(self, name: str) -> Any:
        return self.properties[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.properties)

    def __len__(self) -> int:
        return len(self.properties)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.element_id == self.element_id

    def __hash__(self) -> int:
        return hash(self.element_id)


class Node(Entity):
    __slots__ = ()
    _PROPERTIES = 2

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(self._parts[1])

    def __repr__(self) -> str:
        return f"<Node {self.element_id!r} labels={self._parts[1]} properties={self.properties}>"


class Relationship(Entity):
    """Its ends have labels and properties only if the same row returned them."""

    __slots__ = ()
    _PROPERTIES = 4

    @property
    def type(self) -> str:
        return str(self._parts[1])

    @property
    def start_node(self) -> Node:
        return self._node(self._parts[2])

    @property
    def end_node(self) -> Node:
        return self._node(self._parts[3])

    @property
    def nodes(self) -> tuple[Node, Node]:
        return self.start_node, self.end_node

    def _node(self, element_id: str) -> Node:
        node: Node | None = self._parts[5].get(element_id)
        if node is None:
            node = Node()
            node._parts = (element_id, [], {})
        return node

    def __repr__(self) -> str:
        element_id, kind, start, end = self._parts[:4]
        return (
            f"<Relationship {element_id!r} type={kind!r} start={start!r} end={end!r} "
            f"properties={self.properties}>"
        )


class Path:
    """Iterates over its relationships."""

    __slots__ = ("_parts",)
    _parts: tuple[list[Node], list[Relationship]]

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._parts[0])

    @property
    def relationships(self) -> tuple[Relationship, ...]:
        return tuple(self._parts[1])

    @property
    def start_node(self) -> Node:
        return self._parts[0][0]

    @property
    def end_node(self) -> Node:
        return self._parts[0][-1]

    def __iter__(self) -> Iterator[Relationship]:
        return iter(self._parts[1])

    def __len__(self) -> int:
        return len(self._parts[1])

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and other._parts == self._parts

    def __hash__(self) -> int:
        return hash((self.start_node, self.relationships))

    def __repr__(self) -> str:
        return f"<Path start={self.start_node!r} end={self.end_node!r} length={len(self)}>"
