"""`gravel convert`: noticing a source that needs DuckDB. The others pay for no more imports."""

import os
from collections.abc import Callable

_MAGIC = b"DUCK"
_MAGIC_OFFSET = 8
_FLAGS = ("--overwrite", "--help", "-h")


def _is_database(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(_MAGIC_OFFSET + len(_MAGIC))[_MAGIC_OFFSET:] == _MAGIC


def _is_dump(path: str) -> bool:
    """graph-std's own folders have the two files of a dump too."""
    if os.path.isfile(os.path.join(path, "load.sql")):
        return not any("indptr" in name for name in os.listdir(path))
    return path.lower().endswith(".sql") and os.path.isfile(path)


def _source_index(arguments: list[str]) -> int | None:
    is_value = False
    for index, argument in enumerate(arguments):
        if not is_value and not argument.startswith("-"):
            return index
        is_value = not is_value and argument not in _FLAGS and "=" not in argument
    return None


def main(arguments: list[str], convert: Callable[[list[str]], int]) -> int:
    """Runs `convert`, the native command, on the source or on its tables."""
    index = _source_index(arguments)
    if index is None or not (_is_database(arguments[index]) or _is_dump(arguments[index])):
        return convert(arguments)
    from gravel import _duckdb

    before, source, after = arguments[:index], arguments[index], arguments[index + 1 :]
    return _duckdb.convert(
        source, _is_dump(source), lambda folder, more: convert([*more, *before, folder, *after])
    )
