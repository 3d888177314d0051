"""How tables are read: by the engine where they are files, or else from a loader's own rows."""

from __future__ import annotations

import abc
import enum
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gravel._support import quoted, require, usage_error
from gravel.importer._file_systems import FileSystemHandler
from gravel.importer._sources import Source, Workspace

# A mapping names columns, so a header is neither guessed at nor read for Neo4j's types.
CSV_OPTIONS = {"header": True, "typed_header": False}


class PyArrowFileTypeEnum(enum.Enum):
    Default = 1
    Parquet = 2
    CSV = 3
    ORC = 4
    Feather = 5


class DataLoader(abc.ABC):
    """Subclass it for any kind of table."""

    def __init__(self, file_extension: str, file_system_handler: FileSystemHandler) -> None:
        self._file_extension = file_extension
        self._file_system_handler = file_system_handler

    @abc.abstractmethod
    def load_data(
        self, collection_name: str, is_cross_table: bool = False
    ) -> Iterator[Mapping[str, Any]]:
        """Yields a dict for each row of the table."""

    def _open_source(
        self, workspace: Workspace, table: str, is_link: bool, options: dict[str, Any]
    ) -> Source:
        rows = self.load_data(collection_name=table, is_cross_table=is_link)
        return workspace.spool(table, rows)


class PyArrowDataLoader(DataLoader):
    """Reads `<table>.parquet`, `.csv`, `.orc` or `.feather`, which is a file or a folder."""

    def __init__(
        self, file_extension_enum: PyArrowFileTypeEnum, file_system_handler: FileSystemHandler
    ) -> None:
        is_member = isinstance(file_extension_enum, enum.Enum)
        extension = file_extension_enum.name.lower() if is_member else ""
        if extension not in ("parquet", "csv", "orc", "feather"):
            raise usage_error(
                "InvalidArgument",
                f"The format is Parquet, CSV, ORC or Feather, not {file_extension_enum!r}",
            )
        super().__init__(extension, file_system_handler)

    def load_data(
        self,
        collection_name: str,
        is_cross_table: bool = False,
        columns: Sequence[str] | None = None,
    ) -> Iterator[dict[str, Any]]:
        with Workspace() as workspace:
            source = self._open_file(workspace, collection_name, {})
            names = list(source.columns if columns is None else columns)
            for rows in source.batches(f"RETURN {', '.join(map(quoted, names))}"):
                yield from (dict(zip(names, row, strict=True)) for row in rows)

    def _open_source(
        self, workspace: Workspace, table: str, is_link: bool, options: dict[str, Any]
    ) -> Source:
        if getattr(self.load_data, "__func__", None) is not PyArrowDataLoader.load_data:
            return super()._open_source(workspace, table, is_link, options)
        return self._open_file(workspace, table, options)

    def _open_file(self, workspace: Workspace, table: str, options: dict[str, Any]) -> Source:
        extension, handler = self._file_extension, self._file_system_handler
        path = os.fspath(handler.get_path(f"{table}.{extension}"))
        options = {
            "format": "arrow" if extension == "feather" else extension,
            **(CSV_OPTIONS if extension == "csv" else {}),
            **options,
        }
        local = require("pyarrow.fs", "The importer").LocalFileSystem
        if handler.fs is None or type(handler.fs) is local:
            return Source(workspace, table, path, options)
        return Source(workspace, table, workspace.url(handler.fs, path), options, is_private=True)
