"""fsspec and pyarrow file systems, behind the few calls that the engine makes."""

from __future__ import annotations

import abc
import builtins
import contextlib
import enum
import threading
import uuid
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from gravel._support import require, usage_error


class _Kind(enum.IntEnum):
    """The C interface's gravel_path_kind."""

    MISSING = 0
    FILE = 1
    FOLDER = 2


class _Entry(NamedTuple):
    path: str
    kind: _Kind
    size: int = 0
    stamp: object = None  # Differs once the file has changed.


class _Input:
    def __init__(self, file: Any) -> None:
        self._file = file
        self._lock = threading.Lock()

    def read(self, offset: int, size: int) -> bytes:
        if hasattr(self._file, "read_at"):
            return bytes(self._file.read_at(size, offset))
        with self._lock:
            self._file.seek(offset)
            return bytes(self._file.read(size))

    def close(self) -> None:
        self._file.close()


class _Output:
    """Writes under a hidden name and moves the file on commit, so that a failure leaves nothing."""

    def __init__(self, adapter: _Adapter, path: str) -> None:
        folder, slash, _ = path.rpartition("/")
        self._adapter = adapter
        self._path = path
        self._temporary: str | None = f"{folder}{slash}.gravel-{uuid.uuid4().hex}.tmp"
        self._file = adapter.open_output(self._temporary)

    def write(self, data: bytes) -> None:
        self._file.write(data)

    def commit(self) -> None:
        self._file.close()
        self._adapter.system.move(self._temporary, self._path)
        self._temporary = None

    def close(self) -> None:
        if self._temporary is not None:
            with contextlib.suppress(OSError):
                self._file.close()
            with contextlib.suppress(OSError):
                self._adapter.delete(self._adapter.entry(self._temporary))


class _Adapter(abc.ABC):
    """The engine calls the concrete methods with URLs. The abstract ones take plain paths."""

    def __init__(self, system: Any) -> None:
        self.system = system

    @abc.abstractmethod
    def entry(self, path: str) -> _Entry: ...

    @abc.abstractmethod
    def entries(self, folder: str, recursive: bool) -> Iterator[_Entry]: ...

    @abc.abstractmethod
    def open_input(self, path: str) -> Any: ...

    @abc.abstractmethod
    def open_output(self, path: str) -> Any: ...

    @abc.abstractmethod
    def make_folders(self, path: str) -> None: ...

    @abc.abstractmethod
    def delete(self, entry: _Entry) -> None: ...

    def _path(self, url: str) -> str:
        path = url.partition("://")[2]
        return path.rstrip("/") or path

    def inspect(self, url: str) -> int:
        return self.entry(self._path(url)).kind

    def list(self, url: str, recursive: bool) -> builtins.list[tuple[str, int, bool]]:
        folder = self._path(url)
        prefix = url if url.endswith("/") else url + "/"
        listed = []
        for entry in self.entries(folder, recursive):
            name = entry.path.strip("/").removeprefix(folder.strip("/")).lstrip("/")
            if name and not (recursive and entry.kind == _Kind.FOLDER):
                listed.append((prefix + name, entry.size, entry.kind == _Kind.FOLDER))
        return listed

    def open(self, url: str) -> tuple[_Input, int, int]:
        entry = self.entry(self._path(url))
        version = zlib.crc32(f"{entry.size} {entry.stamp}".encode())
        return _Input(self.open_input(self._path(url))), entry.size, version

    def create(self, url: str) -> _Output:
        return _Output(self, self._path(url))

    def make_folder(self, url: str) -> None:
        self.make_folders(self._path(url))

    def remove(self, url: str) -> None:
        self.delete(self.entry(self._path(url)))


class _Fsspec(_Adapter):
    def _path(self, url: str) -> str:
        own = self.system.protocol
        is_own = url.partition("://")[0] in ([own] if isinstance(own, str) else own)
        return str(self.system._strip_protocol(url if is_own else super()._path(url)))

    @staticmethod
    def _describe(info: dict[str, Any]) -> _Entry:
        kind = _Kind.FOLDER if info["type"] == "directory" else _Kind.FILE
        stamp = [info.get(key) for key in ("ETag", "etag", "mtime", "LastModified", "created")]
        return _Entry(info["name"], kind, info.get("size") or 0, stamp)

    def entry(self, path: str) -> _Entry:
        try:
            return self._describe(self.system.info(path))
        except FileNotFoundError:
            return _Entry(path, _Kind.MISSING)

    def entries(self, folder: str, recursive: bool) -> Iterator[_Entry]:
        with contextlib.suppress(FileNotFoundError):
            if recursive:
                yield from map(self._describe, self.system.find(folder, detail=True).values())
            else:
                yield from map(self._describe, self.system.ls(folder, detail=True))

    def open_input(self, path: str) -> Any:
        return self.system.open(path, "rb")

    def open_output(self, path: str) -> Any:
        return self.system.open(path, "wb")

    def make_folders(self, path: str) -> None:
        self.system.makedirs(path, exist_ok=True)

    def delete(self, entry: _Entry) -> None:
        if entry.kind != _Kind.MISSING:
            (self.system.rmdir if entry.kind == _Kind.FOLDER else self.system.rm_file)(entry.path)


class _Pyarrow(_Adapter):
    @staticmethod
    def _describe(info: Any) -> _Entry:
        kind = {"NotFound": _Kind.MISSING, "Directory": _Kind.FOLDER}.get(
            info.type.name, _Kind.FILE
        )
        return _Entry(info.path, kind, info.size or 0, info.mtime_ns)

    def entry(self, path: str) -> _Entry:
        return self._describe(self.system.get_file_info(path))

    def entries(self, folder: str, recursive: bool) -> Iterator[_Entry]:
        selectors = require("pyarrow.fs", "A pyarrow file system").FileSelector
        selector = selectors(folder, allow_not_found=True, recursive=recursive)
        return map(self._describe, self.system.get_file_info(selector))

    def open_input(self, path: str) -> Any:
        return self.system.open_input_file(path)

    def open_output(self, path: str) -> Any:
        return self.system.open_output_stream(path, compression=None)

    def make_folders(self, path: str) -> None:
        self.system.create_dir(path, recursive=True)

    def delete(self, entry: _Entry) -> None:
        if entry.kind == _Kind.FILE:
            self.system.delete_file(entry.path)
        elif entry.kind == _Kind.FOLDER:
            # pyarrow would delete the contents too.
            if any(self.entries(entry.path, recursive=False)):
                raise OSError(f"The folder {entry.path} is not empty")
            self.system.delete_dir(entry.path)


def adapt(system: object) -> _Adapter:
    if hasattr(system, "get_file_info"):
        return _Pyarrow(system)
    if hasattr(system, "cat_file"):
        return _Fsspec(system)
    raise usage_error(
        "InvalidArgument", f"Expected an fsspec or pyarrow file system, not {type(system).__name__}"
    )
