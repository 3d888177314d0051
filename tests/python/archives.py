"""Writes graph archives with pyarrow, from the formats' descriptions and without Gravel."""

import dataclasses
import itertools
import json
import random
import struct

import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq

ORDERINGS = ["ordered_by_source", "ordered_by_dest", "unordered_by_source", "unordered_by_dest"]
DATA_TYPES = {
    pa.bool_(): "bool",
    pa.int32(): "int32",
    pa.int64(): "int64",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "string",
    pa.date32(): "date",
    pa.timestamp("ms"): "timestamp",
    pa.list_(pa.int32()): "list<int32>",
    pa.list_(pa.string()): "list<string>",
}


@dataclasses.dataclass
class Graph:
    """Nodes `N` keyed by their first column, and edges `E` whose first two are node numbers."""

    nodes: pa.Table
    edges: pa.Table

    def rows(self):
        """What ALL_EDGES returns, sorted."""
        keys = self.nodes.column(0).to_pylist()
        columns = [column.to_pylist() for column in self.edges.columns]
        return sorted([keys[a], keys[b], w] for a, b, w in zip(*columns, strict=True))


ALL_EDGES = "MATCH (a:N)-[e:E]->(b:N) RETURN a.id, b.id, e.w"


def graph_of(node_count, pairs, key=lambda number: 7 * number + 3):
    """Each edge's `w` is its place in `pairs`."""
    keys = [key(number) for number in range(node_count)]
    sources, targets = zip(*pairs, strict=True) if pairs else ((), ())
    columns = {"source": sources, "target": targets, "w": range(len(pairs))}
    return Graph(
        pa.table(
            {
                "id": pa.array(keys, None if keys else pa.int64()),
                "name": pa.array([f"the node called {k}" for k in keys], pa.string()),
            }
        ),
        pa.table({name: pa.array(values, pa.int64()) for name, values in columns.items()}),
    )


def random_graph(node_count, edge_count, seed=1, **options):
    """With loops, parallel edges and a hub."""
    draw = random.Random(seed)
    pairs = [(draw.randrange(node_count), draw.randrange(node_count)) for _ in range(edge_count)]
    pairs += [(node_count // 2, b) for _, b in pairs[:100]] + pairs[:5] + [(0, 0)]
    return graph_of(node_count, pairs, **options)


def write_chunk(table, path, file_type="parquet", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if file_type == "parquet":
        pq.write_table(table, path, **options)
    elif file_type == "csv":
        pyarrow.csv.write_csv(table, path)
    elif file_type == "orc":
        pyarrow.orc.write_table(table, path)
    else:
        rows = ({k: v for k, v in row.items() if v is not None} for row in table.to_pylist())
        path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))


def write_count(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack("<q", count))


def offsets_of(ends, first, count):
    degrees = [0] * count
    for end in ends.to_pylist():
        degrees[end - first] += 1
    return pa.array([0, *itertools.accumulate(degrees)], pa.int64())


def property_groups(schema, file_type, key=None):
    """One for each column."""
    return [
        {
            "file_type": file_type,
            "properties": [
                {"name": f.name, "data_type": DATA_TYPES[f.type], "is_primary": f.name == key}
            ],
        }
        for f in schema
    ]


def write_ordering(folder, graph, ordering, node_chunk, edge_chunk, file_type):
    aligned = "source" if ordering.endswith("source") else "target"
    ordered = ordering.startswith("ordered")
    write_count(folder / "vertex_count", len(graph.nodes))
    for part, first in enumerate(range(0, len(graph.nodes), node_chunk)):
        end = pa.compute.field(aligned)
        edges = graph.edges.filter((end >= first) & (end < first + node_chunk))
        write_count(folder / f"edge_count{part}", len(edges))
        if ordered:
            edges = edges.sort_by(aligned)
            offsets = offsets_of(edges[aligned], first, min(node_chunk, len(graph.nodes) - first))
            table = pa.table({"_graphArOffset": offsets})
            write_chunk(table, folder / f"offset/chunk{part}", file_type)
        for chunk, start in enumerate(range(0, len(edges), edge_chunk)):
            rows, name = edges.slice(start, edge_chunk), f"part{part}/chunk{chunk}"
            ends = rows.select([0, 1]).rename_columns(["_graphArSrcIndex", "_graphArDstIndex"])
            write_chunk(ends, folder / "adj_list" / name, file_type)
            for column in rows.column_names[2:]:
                write_chunk(rows.select([column]), folder / column / name, file_type)
    return {
        "ordered": ordered,
        "aligned_by": "src" if aligned == "source" else "dst",
        "file_type": file_type,
    }


def write_graphar(folder, graph, orderings=ORDERINGS[:1], chunks=(4, 4), file_type="parquet"):
    """The descriptors are JSON, which is YAML."""
    node_chunk, edge_chunk = chunks
    write_count(folder / "N/vertex_count", len(graph.nodes))
    for chunk, first in enumerate(range(0, len(graph.nodes), node_chunk)):
        rows = graph.nodes.slice(first, node_chunk)
        numbers = pa.array(range(first, first + len(rows)), pa.int64())
        for column in rows.column_names:
            table = pa.table({"_graphArVertexIndex": numbers, column: rows[column]})
            write_chunk(table, folder / f"N/{column}/chunk{chunk}", file_type)
    descriptors = {
        "g.graph.yml": {"vertices": ["N.vertex.yml"], "edges": ["E.edge.yml"]},
        "N.vertex.yml": {
            "type": "N",
            "chunk_size": node_chunk,
            "property_groups": property_groups(graph.nodes.schema, file_type, "id"),
        },
        "E.edge.yml": {
            "src_type": "N",
            "edge_type": "E",
            "dst_type": "N",
            "chunk_size": edge_chunk,
            "src_chunk_size": node_chunk,
            "dst_chunk_size": node_chunk,
            "property_groups": property_groups(list(graph.edges.schema)[2:], file_type),
            "adj_lists": [
                write_ordering(folder / "N_E_N" / name, graph, name, *chunks, file_type)
                for name in orderings
            ],
        },
    }
    for name, content in descriptors.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def write_icebug(folder, graph, shard_rows=None, **options):
    edges = graph.edges.sort_by("source")
    pointers = pa.table({"ptr": offsets_of(edges["source"], 0, len(graph.nodes))})
    write_chunk(graph.nodes, folder / "nodes_N.parquet", **options)
    write_chunk(pointers, folder / "indptr_E.parquet", **options)
    edges = edges.drop_columns("source")
    if shard_rows:
        shards = []
        for i, first in enumerate(range(0, len(edges), shard_rows)):
            rows, name = edges.slice(first, shard_rows), f"indices_E_part_{i}.parquet"
            write_chunk(rows, folder / name, **options)
            shards.append({"file": name, "first_edge": first, "edge_count": len(rows)})
        write_chunk(pa.Table.from_pylist(shards[::-1]), folder / "metadata.parquet")
    else:
        write_chunk(edges, folder / "indices_E.parquet", **options)
    storage = "WITH (storage = '', format = 'icebug-disk');\n"
    (folder / "schema.cypher").write_text(
        f"CREATE NODE TABLE N(id INT64, name STRING, PRIMARY KEY(id)) {storage}"
        f"CREATE REL TABLE E(FROM N TO N, w INT64) {storage}"
    )
    return folder


def rewrite(path, column, change):
    """Replaces a column of a Parquet file by what `change` makes of its values."""
    table = pq.read_table(path)
    values = pa.array(change(table[column].to_pylist()), table[column].type)
    pq.write_table(table.set_column(table.column_names.index(column), column, values), path)


def setting(index, value):
    return lambda values: [value if i == index % len(values) else v for i, v in enumerate(values)]
