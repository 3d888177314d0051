"""`gravel convert` for DuckDB files and SQL dumps. DuckDB writes their tables as Parquet files in
a temporary folder, and the native command converts that."""

import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gravel._support import require

_ROLE = re.compile(r"(nodes|edges)(_.+)?", re.IGNORECASE)
# DuckDB would round these on their way to Parquet.
_STAND_INS = {
    "HUGEINT": "DECIMAL(38, 0)",
    "UHUGEINT": "DECIMAL(38, 0)",
    "INTERVAL": "VARCHAR",
    "TIME WITH TIME ZONE": "VARCHAR",
}


@dataclass
class _Table:
    name: str
    sql: str
    types: dict[str, str] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    references: dict[str, str] = field(default_factory=dict)


def _quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, 2 * mark) + mark


def _open(source: Path, is_dump: bool, folder: Path) -> Any:
    """A dump is code, so it may reach only its own folder, and can fetch no extension."""
    duckdb = require("duckdb", "Converting a DuckDB file or an SQL dump")
    connection = duckdb.connect(
        str(folder / "dump.duckdb" if is_dump else source),
        read_only=not is_dump,
        config={"autoinstall_known_extensions": False, "temp_directory": str(folder / "spill")},
    )
    allowed = [folder, source] if source.is_dir() else [folder]
    connection.execute("SET allowed_directories = ?", [[str(path) for path in allowed]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    if source.is_dir():
        connection.execute(f"IMPORT DATABASE {_quoted(str(source), chr(39))}")
    elif is_dump:
        connection.execute(source.read_text(encoding="utf-8"))
    return connection


def _tables(connection: Any) -> list[_Table]:
    tables: dict[tuple[str, str], _Table] = {}
    for schema, name, column, kind in connection.execute(
        """SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
           WHERE table_oid IN (SELECT table_oid FROM duckdb_tables()) ORDER BY 1, 2, column_index"""
    ).fetchall():
        sql = f"{_quoted(schema)}.{_quoted(name)}"
        label = name if schema == "main" else f"{schema}_{name}"
        tables.setdefault((schema, name), _Table(label, sql)).types[column] = kind
    for schema, name, kind, columns, referenced in connection.execute(
        """SELECT schema_name, table_name, constraint_type, constraint_column_names,
           referenced_table FROM duckdb_constraints()"""
    ).fetchall():
        if kind == "PRIMARY KEY" and len(columns) == 1:
            tables[schema, name].key = columns
        elif kind == "FOREIGN KEY" and len(columns) == 1:
            names = {
                key[1].lower(): table.name for key, table in tables.items() if key[0] == schema
            }
            tables[schema, name].references[columns[0]] = names[referenced.lower()]
    return list(tables.values())


def _short_name(name: str) -> str:
    match = _ROLE.fullmatch(name)
    return re.sub(r"[./]", "_", match[2][1:] if match and match[2] else name)


def _holds_edges(table: _Table, tables: list[_Table]) -> bool:
    if match := _ROLE.fullmatch(table.name):
        return match[1].lower() == "edges"
    is_referenced = any(table.name in other.references.values() for other in tables)
    return len(tables) == 1 or (len(table.references) == 2 and not is_referenced)


def _column(table: _Table, name: str) -> str:
    stand_in = _STAND_INS.get(table.types[name])
    if stand_in == "VARCHAR":
        print(f"Warning: {table.name}.{name} is written as text", file=sys.stderr)
    return f"CAST({_quoted(name)} AS {stand_in}) AS {_quoted(name)}" if stand_in else _quoted(name)


def _write_tables(connection: Any, folder: Path) -> list[str]:
    """Returns the options that say which tables each table of edges joins."""
    options = []
    tables = _tables(connection)
    if not tables:
        raise ValueError("it has no tables")
    for table in tables:
        holds_edges = _holds_edges(table, tables)
        ends = [name for name in table.types if name in table.references]
        first = (ends if len(ends) == 2 else []) if holds_edges else table.key
        columns = first + [name for name in table.types if name not in first]
        path = folder / f"{'edges' if holds_edges else 'nodes'}_{_short_name(table.name)}.parquet"
        if path.exists():
            raise ValueError(f"two of its tables would be named {_short_name(table.name)}")
        listed = ", ".join(_column(table, name) for name in columns)
        connection.execute(f"COPY (SELECT {listed} FROM {table.sql}) TO ?", [str(path)])
        if holds_edges and first:
            joined = ",".join(_short_name(table.references[name]) for name in first)
            options += ["--ends", f"{_short_name(table.name)}={joined}"]
    return options


def convert(source: str, is_dump: bool, run: Callable[[str, list[str]], int]) -> int:
    """`run` is given the folder of tables and more options, and returns the exit status."""
    with tempfile.TemporaryDirectory(prefix="gravel-convert-") as temporary:
        folder = Path(temporary) / "tables"
        folder.mkdir()
        try:
            with _open(Path(source).absolute(), is_dump, folder.parent) as connection:
                options = _write_tables(connection, folder)
        except Exception as error:
            print(f"gravel: cannot read {source}: {error}", file=sys.stderr)
            return 1
        return run(str(folder), options)
