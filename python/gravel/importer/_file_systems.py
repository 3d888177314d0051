"""Where tables are: a file system, and a path in it for each file's name."""

from __future__ import annotations

import abc
import os
from typing import Any

from gravel._support import require


class FileSystemHandler(abc.ABC):
    """Subclass it for any pyarrow or fsspec file system."""

    def __init__(self, fs: Any) -> None:
        self._fs = fs

    @property
    def fs(self) -> Any:
        return self._fs

    @abc.abstractmethod
    def get_path(self, collection_name: str) -> str:
        """The path in `fs` of a file or a folder, such as "ships.parquet"."""


class LocalFileSystemHandler(FileSystemHandler):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(require("pyarrow.fs", "The importer").LocalFileSystem())
        self._path = os.fspath(path)

    def get_path(self, collection_name: str) -> str:
        return os.path.join(self._path, collection_name)


def _check_credentials(given: dict[str, Any], *choices: tuple[str, ...]) -> None:
    if not any(all(given.get(name) for name in choice) for choice in choices):
        raise KeyError("Give " + ", or ".join(" and ".join(choice) for choice in choices))


class S3FileSystemHandler(FileSystemHandler):
    """The keywords are those of pyarrow.fs.S3FileSystem."""

    def __init__(self, bucket_name: str, **kwargs: Any) -> None:
        _check_credentials(kwargs, ("access_key", "secret_key"), ("anonymous",))
        super().__init__(require("pyarrow.fs", "The importer").S3FileSystem(**kwargs))
        self._bucket_name = bucket_name

    def get_path(self, collection_name: str) -> str:
        return f"{self._bucket_name}/{collection_name}"


class AzureBlobFileSystemHandler(FileSystemHandler):
    """The keywords are those of adlfs.AzureBlobFileSystem."""

    def __init__(self, container_name: str, **kwargs: Any) -> None:
        secrets = ("account_key", "sas_token", "credential", "anon")
        _check_credentials(kwargs, *(("account_name", s) for s in secrets), ("connection_string",))
        super().__init__(require("adlfs", "Azure Blob Storage").AzureBlobFileSystem(**kwargs))
        self._container_name = container_name

    def get_path(self, collection_name: str) -> str:
        return f"{self._container_name}/{collection_name}"
