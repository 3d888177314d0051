"""Gravel, an embedded graph database for data in Parquet and cloud storage.

Importing it loads only the engine. The rest of the package is imported when first used.
"""

from gravel._gravel import Connection, Database, Error, Result, UsageError, __version__

# Type checkers take this for true; importing `typing` would cost more than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gravel._graph import Node, Path, Relationship
    from gravel._picture import Picture
    from gravel._stream import Stream
    from gravel._values import DateTime, Duration, Temporal, Time, TimeDelta
    from gravel._writer import Writer, node

__all__ = [
    "Connection",
    "Database",
    "DateTime",
    "Duration",
    "Error",
    "Node",
    "Path",
    "Picture",
    "Relationship",
    "Result",
    "Stream",
    "Temporal",
    "Time",
    "TimeDelta",
    "UsageError",
    "Writer",
    "__version__",
    "node",
]

_LAZY_MODULES = {
    **dict.fromkeys(["Node", "Path", "Relationship"], "gravel._graph"),
    **dict.fromkeys(["DateTime", "Duration", "Temporal", "Time", "TimeDelta"], "gravel._values"),
    **dict.fromkeys(["Writer", "node"], "gravel._writer"),
    "Picture": "gravel._picture",
    "Stream": "gravel._stream",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'gravel' has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(_LAZY_MODULES[name], fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
