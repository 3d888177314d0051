"""The command's loader: a folder or a URL whose tables may each have any format."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from gravel._gravel import Error
from gravel._support import usage_error
from gravel.importer._loaders import CSV_OPTIONS
from gravel.importer._mapping import nearest
from gravel.importer._sources import Source, Workspace

_TEXT = {"csv": "csv", "tsv": "tsv", "json": "json", "jsonl": "jsonl", "ndjson": "jsonl"}
# By suffix, in order of preference.
_FORMATS = {
    ".parquet": "parquet",
    **{f".{s}{packed}": name for packed in ("", ".gz", ".zst") for s, name in _TEXT.items()},
    ".orc": "orc",
    ".feather": "arrow",
    ".arrow": "arrow",
}


def _suffix(name: str) -> str:
    return next((suffix for suffix in _FORMATS if name.endswith(suffix)), "")


def _file_names(path: str) -> Iterator[str]:
    yield os.path.basename(path)
    for _, _, names in os.walk(path):
        yield from sorted(names)


class Folder:
    """`options` apply to every table."""

    def __init__(self, location: str, options: Mapping[str, Any] | None = None) -> None:
        self._location = location
        self._options = options or {}
        self.is_remote = "://" in location

    def list_tables(self) -> dict[str, tuple[str, str]]:
        """Each table's file or folder, and the suffix of its files."""
        if not os.path.isdir(self._location):
            raise usage_error("InvalidArgument", f"{self._location} is not a local folder")
        found = []
        for name in os.listdir(self._location):
            names = _file_names(os.path.join(self._location, name))
            suffix = next(filter(None, map(_suffix, names)), None)
            if suffix and not name.startswith("."):
                found.append(
                    (name.removesuffix(suffix), list(_FORMATS).index(suffix), name, suffix)
                )
        tables: dict[str, tuple[str, str]] = {}
        for table, _, name, suffix in sorted(found):
            tables.setdefault(table, (name, suffix))
        return tables

    def _open_source(
        self, workspace: Workspace, table: str, is_link: bool, options: dict[str, Any]
    ) -> Source:
        if not self.is_remote:
            tables = self.list_tables()
            if table in tables:
                return self._open(workspace, table, *tables[table], options)
            best = nearest(table, tables)
            advice = f". Did you mean {best!r}?" if best else ""
        else:
            for name, suffix in [*((table + s, s) for s in _FORMATS), (table + "/", "")]:
                try:
                    return self._open(workspace, table, name, suffix, options)
                except Error as error:
                    if error.detail != "FileNotFound":
                        raise
            advice = ""
        message = f"the source has no {table}.parquet, {table}.csv or the like{advice}"
        raise usage_error("InvalidMapping", message)

    def _open(
        self, workspace: Workspace, table: str, name: str, suffix: str, options: dict[str, Any]
    ) -> Source:
        defaults: dict[str, Any] = {"format": _FORMATS[suffix]} if suffix else {}
        if defaults.get("format") in ("csv", "tsv"):
            defaults.update(CSV_OPTIONS)
        root, mark, query = self._location.partition("?" if self.is_remote else "\0")
        location = os.path.join(root, name) + mark + query
        return Source(workspace, table, location, {**defaults, **self._options, **options})
