"""ORC and Arrow IPC (Feather), read and written by pyarrow over the engine's files."""

import contextlib
import io
from collections.abc import Iterable, Iterator
from typing import Any

from gravel._gravel import Error, File
from gravel._stream import ArrowCapsules
from gravel._support import require

_IPC_FILE_MAGIC = b"ARROW1"


class _Input(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file = file
        self._size = file.size()
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._file.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return data


class _Output(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.size()

    def write(self, data: Any) -> int:
        self._file.append(data)
        return len(data)


class _Batches:
    """Closes the file when pyarrow drops it, which is when the engine does."""

    def __init__(self, file: File, batches: Iterable[Any]) -> None:
        self._file = file
        self._batches = iter(batches)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __del__(self) -> None:
        self._file.close()


def _open(name: str, source: _Input) -> tuple[Any, Iterable[Any]]:
    if name == "orc":
        orc = require("pyarrow.orc", "Reading ORC").ORCFile(source)
        return orc.schema, map(orc.read_stripe, range(orc.nstripes))
    ipc = require("pyarrow.ipc", "Reading Arrow files")
    is_file = source.read(len(_IPC_FILE_MAGIC)) == _IPC_FILE_MAGIC
    source.seek(0)
    if not is_file:
        stream = ipc.open_stream(source)
        return stream.schema, stream
    reader = ipc.open_file(source)
    return reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def read(name: str, file: File) -> object:
    """A capsule of the file's Arrow stream."""
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(file.close)
        schema, batches = _open(name, _Input(file))
        on_failure.pop_all()
    readers = require("pyarrow", name).RecordBatchReader
    return readers.from_batches(schema, _Batches(file, batches)).__arrow_c_stream__()


class Writer:
    def __init__(self, name: str, file: File, schema: object, compression: str | None) -> None:
        self._file = file
        self._pyarrow = pyarrow = require("pyarrow", f"Writing {name} files")
        self._schema = pyarrow.schema(ArrowCapsules(schema))
        self._output = _Output(file)
        if compression is not None and compression.lower() in ("none", "uncompressed"):
            compression = None
        elif compression is None and name == "orc":
            compression = "zstd"
        try:
            self._writer = self._start(name, compression)
        except BaseException:
            file.close()
            raise

    def _start(self, name: str, compression: str | None) -> Any:
        if name != "orc":
            options = self._pyarrow.ipc.IpcWriteOptions(compression=compression)
            return self._pyarrow.ipc.new_file(self._output, self._schema, options=options)
        orc = require("pyarrow.orc", "Writing ORC")
        writer = orc.ORCWriter(self._output, compression=compression or "uncompressed")
        writer.write(self._schema.empty_table())
        return writer

    def write(self, array: object) -> None:
        batch = self._pyarrow.record_batch(ArrowCapsules(self._schema.__arrow_c_schema__(), array))
        self._writer.write(self._pyarrow.Table.from_batches([batch]))

    def finish(self) -> None:
        self._writer.close()

    def close(self) -> None:
        with contextlib.suppress(Error, OSError, ValueError):
            self._writer.close()
        self._file.close()
