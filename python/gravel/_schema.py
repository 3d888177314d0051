"""What the writer and the importer need to know of a graph's tables, and their transactions."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from gravel._gravel import Connection


class NodeTable(NamedTuple):
    size: int
    declared: bool
    key: str | None
    types: dict[str, str]


def node_table(connection: Connection, label: str) -> NodeTable | None:
    query = "SHOW TABLES YIELD * WHERE type = 'NODE' AND name = $label RETURN `count`, declared"
    found = connection.execute(query, {"label": label})
    if not found:
        return None
    size, declared = found[0]
    columns = connection.execute("CALL table_info($label) RETURN *", {"label": label})
    key = next((name for name, _, _, is_key in columns if is_key), None)
    return NodeTable(size, declared, key, {name: kind for name, kind, _, _ in columns})


@contextlib.contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    """Joins the transaction that is open, or else has its own. A failure rolls back either."""
    is_own = not connection.in_transaction
    if is_own:
        connection.begin_transaction()
    try:
        yield
        if is_own:
            connection.commit()
    except BaseException:
        if connection.is_open and connection.in_transaction:
            connection.rollback()
        raise
