"""The rows of a running query, as Arrow batches."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from gravel._gravel import Cursor
from gravel._support import require


class ArrowCapsules:
    """Hands capsules to pyarrow, which takes only objects that export them."""

    def __init__(self, schema: object, array: object = None) -> None:
        self._schema = schema
        self._array = array

    def __arrow_c_schema__(self) -> object:
        return self._schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._schema, self._array


def _close(cursor: Cursor, lock: threading.Lock) -> None:
    with lock:
        cursor.close()


class Stream:
    """An iterator of pyarrow RecordBatches. Closing or dropping it stops the query."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._lock = threading.Lock()
        self._ended = False
        # This also runs at exit, so that the query's threads never outlive the interpreter.
        self._finalizer = weakref.finalize(self, _close, cursor, self._lock)
        self._pyarrow = require("pyarrow", "stream()")
        self.schema = self._pyarrow.schema(cursor)

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Any:
        with self._lock:
            array = None if self._ended else self._cursor.next_array()
        if array is None:
            self._ended = True
            self.close()
            raise StopIteration
        return self._pyarrow.record_batch(ArrowCapsules(self.schema.__arrow_c_schema__(), array))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = self._pyarrow.RecordBatchReader.from_batches(self.schema, self)
        return reader.__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
