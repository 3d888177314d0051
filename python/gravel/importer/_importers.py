"""The importers. The first does the work; the others only choose a file system and a format."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

from gravel._gravel import Connection, Database
from gravel._support import usage_error
from gravel.importer import _servers
from gravel.importer._file_systems import (
    AzureBlobFileSystemHandler,
    FileSystemHandler,
    LocalFileSystemHandler,
    S3FileSystemHandler,
)
from gravel.importer._gravel_target import GravelTarget
from gravel.importer._loaders import DataLoader, PyArrowDataLoader, PyArrowFileTypeEnum
from gravel.importer._mapping import Configuration
from gravel.importer._plan import Plan
from gravel.importer._result import ImportResult
from gravel.importer._server_target import ServerTarget
from gravel.importer._sources import Source, Workspace, naming


class TableToGraphImporter:
    """`target`, or `memgraph` as GQLAlchemy calls it, is a Gravel database or connection, a Neo4j
    driver or session, or a GQLAlchemy `Memgraph` or `Neo4j`."""

    def __init__(
        self,
        data_loader: DataLoader,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        *,
        target: object = None,
    ) -> None:
        if (memgraph is None) == (target is None):
            raise usage_error(
                "InvalidArgument",
                "Say once where the graph goes, as in target=gravel.Database('graph')",
            )
        self._target = memgraph if target is None else target
        if not (
            isinstance(self._target, Database | Connection) or _servers.is_client(self._target)
        ):
            raise usage_error(
                "InvalidArgument",
                "The target is a Gravel database or connection, a Neo4j driver or a GQLAlchemy "
                f"database, not {type(self._target).__name__}",
            )
        self._data_loader = data_loader
        self._configuration = Configuration(data_configuration)

    def translate(self, drop_database_on_start: bool | None = None) -> ImportResult:
        """Imports the tables. A target that holds data is replaced if the argument is True, added
        to if it is False, and otherwise refused."""
        with Workspace() as workspace:
            target = self._open_target(workspace)
            if drop_database_on_start is None and target.has_nodes():
                raise usage_error(
                    "TargetNotEmpty",
                    "The target holds data. Give drop_database_on_start=True to replace it, or "
                    "False to add to it",
                )
            drop = bool(drop_database_on_start)
            sources = {t: self._open_source(workspace, t) for t in self._configuration.tables}
            plan = Plan(self._configuration, sources, lambda x: not drop and target.has_nodes(x))
            result = target.load(plan, drop)
        result.warnings += [
            f"Table {table}: foreign keys that match no row: {counts.unmatched}"
            for table, counts in result.tables.items()
            if counts.unmatched
        ]
        for warning in result.warnings:
            warnings.warn(warning, stacklevel=2)
        return result

    def _open_target(self, workspace: Workspace) -> GravelTarget | ServerTarget:
        if isinstance(self._target, Database):
            return GravelTarget(workspace.enter_context(self._target.connect()))
        if isinstance(self._target, Connection):
            return GravelTarget(self._target)
        return ServerTarget(_servers.connect(self._target, workspace.enter_context))

    def _open_source(self, workspace: Workspace, table: str) -> Source:
        loader, configuration = self._data_loader, self._configuration
        # Any object with a load_data will do for a loader.
        open_source = getattr(type(loader), "_open_source", DataLoader._open_source)
        options = configuration.read_options.get(table, {})
        with naming(table):
            return open_source(loader, workspace, table, table not in configuration.nodes, options)


class PyArrowImporter(TableToGraphImporter):
    def __init__(
        self,
        file_system_handler: FileSystemHandler,
        file_extension_enum: PyArrowFileTypeEnum,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        *,
        target: object = None,
    ) -> None:
        loader = PyArrowDataLoader(file_extension_enum, file_system_handler)
        super().__init__(loader, data_configuration, memgraph, target=target)


class PyArrowLocalFileSystemImporter(PyArrowImporter):
    def __init__(
        self,
        path: str | os.PathLike[str],
        file_extension_enum: PyArrowFileTypeEnum,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        *,
        target: object = None,
    ) -> None:
        handler = LocalFileSystemHandler(path)
        super().__init__(handler, file_extension_enum, data_configuration, memgraph, target=target)


class _LocalImporter(PyArrowLocalFileSystemImporter):
    _format: ClassVar[PyArrowFileTypeEnum]

    def __init__(
        self,
        path: str | os.PathLike[str],
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(path, self._format, data_configuration, memgraph, **kwargs)


class ParquetLocalFileSystemImporter(_LocalImporter):
    _format = PyArrowFileTypeEnum.Parquet


class CSVLocalFileSystemImporter(_LocalImporter):
    _format = PyArrowFileTypeEnum.CSV


class ORCLocalFileSystemImporter(_LocalImporter):
    _format = PyArrowFileTypeEnum.ORC


class FeatherLocalFileSystemImporter(_LocalImporter):
    _format = PyArrowFileTypeEnum.Feather


class PyArrowS3Importer(PyArrowImporter):
    def __init__(
        self,
        bucket_name: str,
        file_extension_enum: PyArrowFileTypeEnum,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        *,
        target: object = None,
        **kwargs: Any,
    ) -> None:
        handler = S3FileSystemHandler(bucket_name, **kwargs)
        super().__init__(handler, file_extension_enum, data_configuration, memgraph, target=target)


class _S3Importer(PyArrowS3Importer):
    _format: ClassVar[PyArrowFileTypeEnum]

    def __init__(
        self,
        bucket_name: str,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(bucket_name, self._format, data_configuration, memgraph, **kwargs)


class ParquetS3FileSystemImporter(_S3Importer):
    _format = PyArrowFileTypeEnum.Parquet


class CSVS3FileSystemImporter(_S3Importer):
    _format = PyArrowFileTypeEnum.CSV


class ORCS3FileSystemImporter(_S3Importer):
    _format = PyArrowFileTypeEnum.ORC


class FeatherS3FileSystemImporter(_S3Importer):
    _format = PyArrowFileTypeEnum.Feather


class PyArrowAzureBlobImporter(PyArrowImporter):
    def __init__(
        self,
        container_name: str,
        file_extension_enum: PyArrowFileTypeEnum,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        *,
        target: object = None,
        **kwargs: Any,
    ) -> None:
        handler = AzureBlobFileSystemHandler(container_name, **kwargs)
        super().__init__(handler, file_extension_enum, data_configuration, memgraph, target=target)


class _AzureBlobImporter(PyArrowAzureBlobImporter):
    _format: ClassVar[PyArrowFileTypeEnum]

    def __init__(
        self,
        container_name: str,
        data_configuration: Mapping[str, Any],
        memgraph: object = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(container_name, self._format, data_configuration, memgraph, **kwargs)


class ParquetAzureBlobFileSystemImporter(_AzureBlobImporter):
    _format = PyArrowFileTypeEnum.Parquet


class CSVAzureBlobFileSystemImporter(_AzureBlobImporter):
    _format = PyArrowFileTypeEnum.CSV


class ORCAzureBlobFileSystemImporter(_AzureBlobImporter):
    _format = PyArrowFileTypeEnum.ORC


class FeatherAzureBlobFileSystemImporter(_AzureBlobImporter):
    _format = PyArrowFileTypeEnum.Feather
