"""Values as the kit's tables write them, and one form in which they compare with Gravel's."""

import datetime
import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import gravel

TOKEN = re.compile(
    r"""\s*('(?:\\.|[^'\\])*'|`[^`]*`|-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?\w+|\S)""", re.DOTALL
)
WORDS = {
    "null": None,
    "true": True,
    "false": False,
    "NaN": math.nan,
    "Inf": math.inf,
    "-Inf": -math.inf,
}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


@dataclass
class Node:
    labels: Iterable[str]
    properties: Mapping[str, Any]


@dataclass
class Relationship:
    type: str
    properties: Mapping[str, Any]


@dataclass
class Path:
    nodes: list[Any]
    relationships: list[Any]
    forward: list[bool]


class Reader:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = TOKEN.findall(text)[::-1]

    def accept(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected {token!r} before {self.tokens[::-1]}")

    def name(self) -> str:
        return self.tokens.pop().strip("`")

    def items(self, item: Callable[[], Any], closer: str) -> list[Any]:
        found = []
        while not self.accept(closer):
            found.append(item())
            self.accept(",")
        return found

    def entry(self) -> tuple[str, Any]:
        key = self.name()
        self.expect(":")
        return key, self.value()

    def entity(self, closer: str) -> tuple[list[str], dict[str, Any]]:
        names = []
        while self.accept(":"):
            names.append(self.name())
        properties = dict(self.items(self.entry, "}")) if self.accept("{") else {}
        self.expect(closer)
        return names, properties

    def path(self) -> Path:
        path = Path([self.value()], [], [])
        while not self.accept(">"):
            backward = self.accept("<")
            self.expect("-")
            path.relationships.append(self.value())
            self.expect("-")
            if not backward:
                self.expect(">")
            path.forward.append(not backward)
            path.nodes.append(self.value())
        return path

    def value(self) -> Any:
        token = self.tokens.pop()
        if token == "(":
            return Node(*self.entity(")"))
        if token == "[" and self.tokens[-1] == ":":
            (kind,), properties = self.entity("]")
            return Relationship(kind, properties)
        if token == "[":
            return self.items(self.value, "]")
        if token == "{":
            return dict(self.items(self.entry, "}"))
        if token == "<":
            return self.path()
        if token.startswith("'"):
            return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])
        if token in WORDS:
            return WORDS[token]
        return int(token) if token.lstrip("-").isdigit() else float(token)


def read_value(text: str) -> Any:
    reader = Reader(text)
    value = reader.value()
    if reader.tokens:
        raise ValueError(f"more than one value in {text!r}")
    return value


def temporal_text(value: Any) -> str:
    """Cypher's text, which is how the kit writes temporal values."""
    if type(value) is datetime.timedelta:
        return duration_text(value)
    if type(value) not in (datetime.time, datetime.datetime):
        return str(value)
    local = value.replace(tzinfo=None).isoformat(timespec="microseconds")
    text = re.sub(r"(:00)?\.000000$|000$", "", local)
    if value.tzinfo is None:
        return text
    offset = value.isoformat(timespec="microseconds")[len(local) :]
    zone = getattr(value.tzinfo, "key", None)
    return text + ("Z" if offset == "+00:00" else offset) + (f"[{zone}]" if zone else "")


def duration_text(value: datetime.timedelta) -> str:
    minutes, seconds = divmod(value.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    fraction = f"{seconds}.{value.microseconds:06}".rstrip("0").rstrip(".")
    clock = "".join(
        f"{amount}{unit}"
        for amount, unit in ((hours, "H"), (minutes, "M"), (fraction, "S"))
        if str(amount) != "0"
    )
    days = f"{value.days}D" if value.days else ""
    return f"P{days}T{clock}" if clock else f"P{days or 'T0S'}"


def comparable(value: Any, ordered_lists: bool = True) -> Hashable:
    """Equal just for values that the kit takes for the same. It keeps 1, 1.0 and true apart."""

    def inner(part: Any) -> Hashable:
        return comparable(part, ordered_lists)

    if value is None or type(value) in (int, str):
        return value  # type: ignore[no-any-return]
    if isinstance(value, bool):
        return ("boolean", value)
    if isinstance(value, float):
        return ("float", "NaN" if math.isnan(value) else value)
    if isinstance(value, list):
        items = [inner(item) for item in value]
        return ("list", *(items if ordered_lists else sorted(items, key=repr)))
    if isinstance(value, dict):
        return ("map", *((key, inner(value[key])) for key in sorted(value)))
    if isinstance(value, (Node, gravel.Node)):
        return ("node", *sorted(value.labels), inner(value.properties))
    if isinstance(value, (Relationship, gravel.Relationship)):
        return ("relationship", value.type, inner(value.properties))
    if isinstance(value, gravel.Path):
        steps = zip(value.nodes[:-1], value.relationships, strict=True)
        forward = [step.start_node.element_id == node.element_id for node, step in steps]
        value = Path(list(value.nodes), list(value.relationships), forward)
    if isinstance(value, Path):
        return ("path", *map(inner, value.nodes + value.relationships), *value.forward)
    return temporal_text(value)
