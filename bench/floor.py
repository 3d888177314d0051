"""The least time that a load, an export or a list of Python rows can take on this machine.

It runs no database. Each command does only the work that no engine can avoid, on bytes that are
already in memory, and prints the seconds of its fastest repetition.
"""

import argparse
import ctypes
import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

REPETITIONS = 3
BLOCK_BYTES = 2**21
ROOM_BYTES = 2**25  # for one page, plain or compressed
SNAPPY = ctypes.CDLL(find_library("snappy"))  # the library that Gravel links

# Fields of Parquet's PageHeader, and of the DataPageHeaderV2 in it.
_SIZE, _VERSION_2 = 3, 8
_LEVEL_SIZES, _IS_COMPRESSED = (5, 6), 7

Room = ctypes.Array[ctypes.c_char]
Step = Callable[[Room], object]


def convert(function: Callable[..., int], data: bytes, room: Room) -> int:
    """Calls a function of Snappy's, and gives the size of what it wrote."""
    size = ctypes.c_size_t(len(room))
    if function(data, ctypes.c_size_t(len(data)), room, ctypes.byref(size)) != 0:
        raise ValueError(f"a page is not Snappy, or is larger than {ROOM_BYTES} bytes")
    return size.value


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    number = 0
    for length, byte in enumerate(data[at:]):
        number |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            break
    return number, at + length + 1


def _thrift_struct(data: memoryview, at: int) -> tuple[dict[int, Any], int]:
    """The fields of a page header by their numbers, and where it ends."""
    true, false, binary, struct = 1, 2, 8, 12
    fields: dict[int, Any] = {}
    number = 0
    while kind := data[at] & 0xF:
        number += data[at] >> 4
        at += 1
        if kind in (true, false):
            fields[number] = kind == true
        elif kind == struct:
            fields[number], at = _thrift_struct(data, at)
        else:
            varint, at = _varint(data, at)
            fields[number] = varint >> 1
            at += varint if kind == binary else 0
    return fields, at + 1


def pages(path: Path) -> Iterator[bytes]:
    """The compressed bytes of each page of a Snappy Parquet file."""
    data = memoryview(path.read_bytes())
    footer = parquet.read_metadata(path)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            at = chunk.dictionary_page_offset or chunk.data_page_offset
            end = at + chunk.total_compressed_size
            while at < end:
                header, at = _thrift_struct(data, at)
                extras = header.get(_VERSION_2, {})
                levels = sum(extras.get(field, 0) for field in _LEVEL_SIZES)
                if extras.get(_IS_COMPRESSED, True):
                    yield bytes(data[at + levels : at + header[_SIZE]])
                at += header[_SIZE]


def plain_pages(path: Path) -> Iterator[bytes]:
    room = ctypes.create_string_buffer(ROOM_BYTES)
    for page in pages(path):
        yield ctypes.string_at(room, convert(SNAPPY.snappy_uncompress, page, room))


def fastest(work: Callable[[], float]) -> float:
    return min(work() for _ in range(REPETITIONS))


def run_and_store(steps: Sequence[Step], size: int, folder: Path, threads: int) -> float:
    """Runs the steps and, meanwhile, writes `size` bytes to a new file and makes them durable."""
    block = memoryview(os.urandom(BLOCK_BYTES))
    rooms = [ctypes.create_string_buffer(ROOM_BYTES) for _ in range(threads)]
    with tempfile.TemporaryFile(dir=folder) as file, ThreadPoolExecutor(threads) as pool:

        def write(offset: int, _: Room) -> None:
            os.pwrite(file.fileno(), block[: size - offset], offset)
            os.posix_fadvise(file.fileno(), offset, BLOCK_BYTES, os.POSIX_FADV_DONTNEED)

        # Writing comes first, and the advice starts it, so that the disk works during the steps.
        queue: list[Step] = [partial(write, offset) for offset in range(0, size, BLOCK_BYTES)]
        queue += steps
        turns = count()

        def work(room: Room) -> None:
            while (turn := next(turns)) < len(queue):
                queue[turn](room)

        start = time.perf_counter()
        list(pool.map(work, rooms))
        os.fdatasync(file.fileno())
        return time.perf_counter() - start


def load(options: argparse.Namespace) -> float:
    """Decompress the pages of the Parquet files, and store as many bytes as the load added."""
    files = [file for file in options.files if file.suffix == ".parquet"]
    packed = (page for file in files for page in pages(file))
    steps = [partial(convert, SNAPPY.snappy_uncompress, page) for page in packed]
    return fastest(partial(run_and_store, steps, options.bytes, options.folder, options.threads))


def export(options: argparse.Namespace) -> float:
    """Compress the pages of the file again if it is Parquet, and store as many bytes as it has."""
    plain = plain_pages(options.file) if options.file.suffix == ".parquet" else ()
    steps = [partial(convert, SNAPPY.snappy_compress, page) for page in plain]
    size = options.file.stat().st_size
    return fastest(partial(run_and_store, steps, size, options.folder, options.threads))


def _maker(column: pa.ChunkedArray) -> Callable[[], list[Any]]:
    """The quickest way that Python has to make the objects of a column."""
    if not pa.types.is_string(column.type):
        return column.to_numpy().tolist  # type: ignore[no-any-return]
    if len(column.unique()) == 1:
        return partial(list.__mul__, column[:1].to_pylist(), len(column))
    return partial(str.split, "\0".join(column.to_pylist()), "\0")


def objects(options: argparse.Namespace) -> float:
    """Make a list for each row and an object for each value, with the cycle collector off."""
    name, value = options.where
    table = parquet.read_table(options.file, columns=options.columns, filters=[(name, "=", value)])
    makers = [_maker(column) for column in table.columns]

    def build() -> float:
        start = time.perf_counter()
        rows = list(map(list, zip(*(make() for make in makers), strict=True)))
        seconds = time.perf_counter() - start
        del rows
        return seconds

    gc.disable()
    return fastest(build)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.floor", description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--folder", type=Path, default=Path(), help="where to write")
    commands = parser.add_subparsers(required=True)
    add = {}
    for floor in (load, export, objects):
        command = commands.add_parser(floor.__name__, help=floor.__doc__)
        command.set_defaults(floor=floor)
        add[floor] = command.add_argument
    add[load]("bytes", type=int)
    add[load]("files", type=Path, nargs="+")
    add[export]("file", type=Path)
    add[objects]("file", type=Path)
    add[objects]("columns", nargs="+")
    add[objects]("--where", nargs=2, metavar=("COLUMN", "TEXT"), required=True)
    options = parser.parse_args()
    print(f"{options.floor(options):.6f}")


if __name__ == "__main__":
    main()
