"""Relational tables to a graph, as a mapping describes it, under GQLAlchemy's names."""

from gravel.importer._file_systems import (
    AzureBlobFileSystemHandler,
    FileSystemHandler,
    LocalFileSystemHandler,
    S3FileSystemHandler,
)
from gravel.importer._importers import (
    CSVAzureBlobFileSystemImporter,
    CSVLocalFileSystemImporter,
    CSVS3FileSystemImporter,
    FeatherAzureBlobFileSystemImporter,
    FeatherLocalFileSystemImporter,
    FeatherS3FileSystemImporter,
    ORCAzureBlobFileSystemImporter,
    ORCLocalFileSystemImporter,
    ORCS3FileSystemImporter,
    ParquetAzureBlobFileSystemImporter,
    ParquetLocalFileSystemImporter,
    ParquetS3FileSystemImporter,
    PyArrowAzureBlobImporter,
    PyArrowImporter,
    PyArrowLocalFileSystemImporter,
    PyArrowS3Importer,
    TableToGraphImporter,
)
from gravel.importer._loaders import DataLoader, PyArrowDataLoader, PyArrowFileTypeEnum
from gravel.importer._mapping import (
    ForeignKeyMapping,
    ManyToManyMapping,
    NameMapper,
    NameMappings,
    OneToManyMapping,
    TableMapping,
)
from gravel.importer._result import ImportResult, TableCounts
from gravel.importer._suggest import suggest

__all__ = [
    "AzureBlobFileSystemHandler",
    "CSVAzureBlobFileSystemImporter",
    "CSVLocalFileSystemImporter",
    "CSVS3FileSystemImporter",
    "DataLoader",
    "FeatherAzureBlobFileSystemImporter",
    "FeatherLocalFileSystemImporter",
    "FeatherS3FileSystemImporter",
    "FileSystemHandler",
    "ForeignKeyMapping",
    "ImportResult",
    "LocalFileSystemHandler",
    "ManyToManyMapping",
    "NameMapper",
    "NameMappings",
    "ORCAzureBlobFileSystemImporter",
    "ORCLocalFileSystemImporter",
    "ORCS3FileSystemImporter",
    "OneToManyMapping",
    "ParquetAzureBlobFileSystemImporter",
    "ParquetLocalFileSystemImporter",
    "ParquetS3FileSystemImporter",
    "PyArrowAzureBlobImporter",
    "PyArrowDataLoader",
    "PyArrowFileTypeEnum",
    "PyArrowImporter",
    "PyArrowLocalFileSystemImporter",
    "PyArrowS3Importer",
    "S3FileSystemHandler",
    "TableCounts",
    "TableMapping",
    "TableToGraphImporter",
    "suggest",
]
