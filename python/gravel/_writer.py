"""`conn.writer()`: nodes and relationships one call at a time, loaded in bulk.

A call only files its row. A commit has the effect of making the calls in order, except that a link
is made after the nodes, and waits for later commits if one of its ends is still missing.
"""

from __future__ import annotations

import contextlib
import dataclasses
import operator
import tempfile
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from gravel._gravel import Connection, Database
from gravel._schema import transaction
from gravel._support import usage_error
from gravel._writer_links import Links
from gravel._writer_nodes import Counts, Handle, Nodes, Verb

_Class = TypeVar("_Class", bound=type)
_MISSING_NODES = ("error", "create", "skip")


class _NodeClass(NamedTuple):
    label: str
    key: str
    columns: tuple[str, ...]
    values: Callable[[Any], tuple[Any, ...]]


def _check_name(name: object, what: str) -> None:
    if not isinstance(name, str) or not name:
        raise usage_error("InvalidArgument", f"{what} is a string that is not empty, not {name!r}")


def node(*, key: str, label: str | None = None) -> Callable[[_Class], _Class]:
    """Marks a dataclass as the schema of a label, which by default is the class's name."""

    def mark(cls: _Class) -> _Class:
        if "__dataclass_fields__" not in vars(cls):
            raise usage_error(
                "InvalidArgument",
                f"{cls.__name__} is not a dataclass. Put @dataclass on the line below @gravel.node",
            )
        columns = tuple(field.name for field in dataclasses.fields(cls))
        if key not in columns:
            raise usage_error(
                "InvalidArgument",
                f"The key {key!r} is not among the fields of {cls.__name__}: {', '.join(columns)}",
            )
        getter = operator.attrgetter(*columns)
        values = getter if len(columns) > 1 else lambda instance: (getter(instance),)
        name = cls.__name__ if label is None else label
        _check_name(name, "A label")
        cls.__gravel_node__ = (cls, _NodeClass(name, key, columns, values))  # type: ignore[attr-defined]
        return cls

    return mark


def _class_of(instance: object) -> _NodeClass:
    marked, schema = getattr(instance, "__gravel_node__", (None, None))
    # A subclass with fields of its own would lose them under its parent's schema.
    if type(instance) is not marked:
        raise usage_error(
            "InvalidArgument",
            "Expected a label with a row or a key, or an instance of a class marked @gravel.node, "
            f"not {type(instance).__name__}",
        )
    return schema  # type: ignore[return-value]


def _handle_of(node: Any) -> Handle:
    if type(node) is not tuple or len(node) != 2:
        schema = _class_of(node)
        node = schema.label, getattr(node, schema.key)
    _check_name(node[0], "A label")
    if node[1] is None:
        raise usage_error("InvalidArgument", f"The key of a {node[0]} is None")
    return node  # type: ignore[no-any-return]


class Writer:
    """Made by `Connection.writer()`. Any thread may call it.

    A node is given as `(label, row, key="column")`, or as an instance of a class marked with
    `@gravel.node`. The calls that take one return `(label, key)`, which `link` and the others take.
    """

    def __init__(
        self,
        connection: Connection,
        commit_every: int | None = 10_000,
        dry_run: bool = False,
        missing_nodes: str = "error",
    ) -> None:
        self._pending = 0
        if commit_every is not None and (type(commit_every) is not int or commit_every < 1):
            raise usage_error(
                "InvalidArgument", f"commit_every is at least 1, or None, not {commit_every!r}"
            )
        if missing_nodes not in _MISSING_NODES:
            raise usage_error(
                "InvalidArgument",
                f"missing_nodes is one of {_MISSING_NODES}, not {missing_nodes!r}",
            )
        self.counts = Counts()
        self._commit_every = commit_every
        self._missing_nodes = missing_nodes
        self._lock = threading.Lock()
        self._is_open = True
        self._resources = contextlib.ExitStack()
        self._connection = self._open_copy(connection) if dry_run else connection
        self._nodes = Nodes(self._connection)
        self._links = Links(self._connection, self._nodes)

    def _open_copy(self, connection: Connection) -> Connection:
        """A dry run is a real one on a copy, so it holds no lock and finds every error."""
        with contextlib.ExitStack() as resources:
            folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="gravel-"))
            with connection.database.connect() as reader:
                reader.execute("BACKUP TO $folder", {"folder": folder})
            copy = resources.enter_context(Database(folder)).connect()
            self._resources = resources.pop_all()
        return copy

    def add_or_update(
        self,
        node: object,
        row: Mapping[str, object] | None = None,
        key: str | None = None,
        *,
        replace: bool = False,
    ) -> Handle:
        """Adds the node, or sets the row's properties on it. `replace` clears its others."""
        return self._write("replace" if replace else "update", node, row, key)

    def try_add(
        self, node: object, row: Mapping[str, object] | None = None, key: str | None = None
    ) -> Handle:
        """Adds the node unless its key exists."""
        return self._write("skip", node, row, key)

    def update(
        self, node: object, row: Mapping[str, object] | None = None, key: str | None = None
    ) -> Handle:
        """Sets the row's properties on the node if it exists. If not, that counts as skipped."""
        return self._write("match", node, row, key)

    def remove(self, node: object) -> None:
        """Deletes the node, its relationships and the links that wait for it or with it."""
        handle = _handle_of(node)
        with self._lock:
            self._check_open()
            self._nodes.remove(*handle)
            self._links.drop_at(handle)
            self._count_call()

    def link(
        self,
        source: object,
        type: str,
        target: object,
        properties: Mapping[str, object] | None = None,
    ) -> None:
        """Adds the relationship unless it exists, and sets the properties on it."""
        _check_name(type, "A relationship's type")
        link = _handle_of(source), type, _handle_of(target)
        with self._lock:
            self._check_open()
            self._links.add(link, dict(properties) if properties else None)
            self._count_call()

    def unlink(self, source: object, type: str, target: object) -> None:
        """Deletes the relationships of this type from the source to the target."""
        _check_name(type, "A relationship's type")
        link = _handle_of(source), type, _handle_of(target)
        with self._lock:
            self._check_open()
            self._links.remove(link)
            self._count_call()

    def commit(self) -> None:
        """Makes every call so far durable, but for the links that still lack an end."""
        with self._lock:
            self._check_open()
            self._commit()

    def close(self) -> None:
        """Commits, then treats the links that still lack an end as `missing_nodes` says."""
        with self._lock:
            if not self._is_open:
                return
            try:
                self._commit(is_last=True)
                if self._missing_nodes == "error":
                    self._links.check_none_waits()
            finally:
                self._abandon()

    @property
    def waiting(self) -> int:
        """How many links lacked an end at the last commit."""
        return self._links.waiting

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind is None:
            self.close()
        with self._lock:
            self._abandon()

    def __del__(self) -> None:
        if hasattr(self, "_links") and self._is_open and self._pending + self.waiting > 0:
            lost = self._pending + self.waiting
            message = f"A gravel writer was not closed, so {lost} of its calls had no effect"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def _write(self, verb: Verb, node: Any, row: Any, key: str | None) -> Handle:
        if row is None:
            label, key, columns, values_of = _class_of(node)
            values = values_of(node)
        else:
            try:
                label, columns, values = node, tuple(row), tuple(row.values())
            except (AttributeError, TypeError):
                message = f"A row is a dict of properties, not {type(row).__name__}"
                raise usage_error("InvalidArgument", message) from None
        with self._lock:
            if not self._is_open:
                self._check_open()
            value = self._nodes.add((label, key, verb, columns), values)
            self._pending += 1
            if self._pending == self._commit_every:
                self._commit()
        return label, value

    def _check_open(self) -> None:
        if not self._is_open:
            raise usage_error("Closed", "The writer is closed, or one of its commits failed")

    def _count_call(self) -> None:
        self._pending += 1
        if self._pending == self._commit_every:
            self._commit()

    def _commit(self, is_last: bool = False) -> None:
        if self._pending == 0 and not (is_last and self.waiting):
            return
        counts = dataclasses.replace(self.counts)
        try:
            with transaction(self._connection):
                self._links.wake(self._nodes.written(), everything=is_last)
                self._nodes.apply(counts)
                self._links.apply(counts, self._missing_nodes if is_last else "error")
        except BaseException:
            self._abandon()
            raise
        self.counts = counts
        self._pending = 0

    def _abandon(self) -> None:
        self._is_open = False
        self._resources.close()


def open_writer(
    connection: Connection, arguments: tuple[Any, ...], keywords: dict[str, Any] | None
) -> Writer:
    return Writer(connection, *arguments, **(keywords or {}))
