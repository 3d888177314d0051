"""Results as the tables and graphs of other libraries."""

from collections.abc import Iterable
from typing import Any

from gravel._graph import Node, Path, Relationship
from gravel._gravel import Result
from gravel._support import require


def to_arrow(result: Result) -> Any:
    return require("pyarrow", "to_arrow()").RecordBatchReader.from_stream(result).read_all()


def to_pandas(result: Result) -> Any:
    """Integers with nulls, at any depth, stay integers: pyarrow alone would make them floats."""
    pandas = require("pandas", "to_pandas()")
    pyarrow = require("pyarrow", "to_pandas()")
    table = to_arrow(result)

    def is_altered(kind: Any) -> bool:
        nanosecond_time = pyarrow.types.is_time64(kind) and kind.unit == "ns"
        return bool(nanosecond_time or pyarrow.types.is_nested(kind))

    def convert(column: Any) -> Any:
        if column.null_count > 0 and pyarrow.types.is_integer(column.type):
            name = str(column.type).replace("int", "Int").replace("uInt", "UInt")
            return column.to_pandas(types_mapper=lambda _: pandas.api.types.pandas_dtype(name))
        return pandas.Series(pandas.arrays.ArrowExtensionArray(column))

    special = {
        index: column
        for index, column in enumerate(table.columns)
        if is_altered(column.type)
        or (column.null_count > 0 and pyarrow.types.is_integer(column.type))
    }
    plain = [index for index in range(table.num_columns) if index not in special]
    frame = table.select(plain).to_pandas(split_blocks=True)
    for index, column in special.items():
        frame.insert(index, table.column_names[index], convert(column))
    return frame


def to_polars(result: Result) -> Any:
    return require("polars", "to_polars()").DataFrame(result)


def _gather(
    values: Iterable[object], nodes: dict[str, Node], rels: dict[str, Relationship]
) -> None:
    """By exact type, since isinstance is slow for a Mapping."""
    for value in values:
        if type(value) is list:
            _gather(value, nodes, rels)
        elif type(value) is Node:
            nodes[value.element_id] = value
        elif type(value) is Relationship:
            rels[value.element_id] = value
        elif type(value) is Path:
            _gather(value.nodes + value.relationships, nodes, rels)
        elif type(value) is dict:
            _gather(value.values(), nodes, rels)


def to_networkx(result: Result) -> Any:
    """Keyed by element id. Attributes are the properties, with `_labels` or `_type` beside them."""
    graph = require("networkx", "to_networkx()").MultiDiGraph()
    nodes: dict[str, Node] = {}
    rels: dict[str, Relationship] = {}
    _gather(result, nodes, rels)
    graph.add_nodes_from(
        (key, {"_labels": node.labels, **node.properties}) for key, node in nodes.items()
    )
    graph.add_edges_from(
        (*rel._parts[2:4], key, {"_type": rel.type, **rel.properties}) for key, rel in rels.items()
    )
    return graph
