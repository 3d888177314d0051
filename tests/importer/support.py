"""Tables and mappings to import, and what graph they mean, worked out in plain Python."""

import collections
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet

WRITERS = {
    "Parquet": pyarrow.parquet.write_table,
    "CSV": pyarrow.csv.write_csv,
    "ORC": pyarrow.orc.write_table,
    "Feather": pyarrow.feather.write_feather,
}


def key(column, table, reference):
    return {"column_name": column, "reference_table": table, "reference_key": reference}


def refers(column, table, reference, label, **more):
    return {"foreign_key": key(column, table, reference), "label": label, **more}


def joins(source, target, label, **more):
    return {
        "foreign_key_from": key(*source),
        "foreign_key_to": key(*target),
        "label": label,
        **more,
    }


HARBOUR = {
    "ports": {"pid": [1, 2, 3], "name": ["Oslo", "l'Isle", "true"]},
    "ships": {"sid": [7, 8, 9], "home": [2, None, 2]},
    "calls": {"sid": [7, 7, 9], "pid": [1, 1, 3], "days": [3, 4, None], "note": ["a", "b", "c"]},
}


def harbour_mapping():
    return {
        "indices": {"ports": ["pid", "name"], "ships": ["sid"]},
        "name_mappings": {
            "ports": {"label": "Port", "column_names_mapping": {"pid": "port id"}},
            "ships": {"label": "Ship"},
            "calls": {"column_names_mapping": {"days": "stay"}},
        },
        "one_to_many_relations": {
            "ports": [],
            "ships": [refers("home", "ports", "pid", "BASED_AT")],
        },
        "many_to_many_relations": {
            "calls": joins(
                ("sid", "ships", "sid"), ("pid", "ports", "pid"), "VISITED", properties=["days"]
            )
        },
    }


def write(folder, tables, file_format="Parquet"):
    for name, columns in tables.items():
        WRITERS[file_format](pa.table(columns), str(folder / f"{name}.{file_format.lower()}"))
    return folder


def rows_of(columns):
    return pa.table(columns).to_pylist()


def _frozen(label, properties):
    return label, tuple(sorted((k, repr(v)) for k, v in properties.items() if v is not None))


def graph_of(target):
    """The nodes and the relationships of a Gravel connection or a Neo4j driver, counted."""

    def run(query):
        is_server = hasattr(target, "execute_query")
        return target.execute_query(query).records if is_server else target.execute(query)

    def node(n):
        return _frozen(*n.labels, dict(n))

    found = run("MATCH (a)-[r]->(b) RETURN a, r, b")
    links = [(node(a), _frozen(r.type, dict(r)), node(b)) for a, r, b in found]
    return collections.Counter([node(n) for (n,) in run("MATCH (n) RETURN n")] + links)


def expect(tables, mapping):
    """The graph, and each table's nodes, relationships and unmatched keys."""
    rows = {name: rows_of(columns) for name, columns in tables.items()}
    graph = collections.Counter()
    counts = collections.defaultdict(lambda: [0, 0, 0])

    def entity(table, row, label=None):
        names = mapping.get("name_mappings", {}).get(table, {})
        renamed = {names.get("column_names_mapping", {}).get(k, k): v for k, v in row.items()}
        return _frozen(label or names.get("label", table), renamed)

    def referred(row, key):
        table, value = key["reference_table"], row[key["column_name"]]
        found = [r for r in rows[table] if value is not None and r[key["reference_key"]] == value]
        return [entity(table, r) for r in found]

    def add(table, links, counts_if_none):
        graph.update(links)
        counts[table][1] += len(links)
        counts[table][2] += counts_if_none and not links

    for table, relations in mapping["one_to_many_relations"].items():
        counts[table][0] = len(rows[table])
        for row in rows[table]:
            graph[entity(table, row)] += 1
            for each in relations:
                step, key = -1 if each.get("from_entity") else 1, each["foreign_key"]
                ends = [(entity(table, row), (each["label"], ()), b) for b in referred(row, key)]
                add(table, [link[::step] for link in ends], row[key["column_name"]] is not None)
    for table, each in mapping.get("many_to_many_relations", {}).items():
        counts[table]
        for row in rows[table]:
            link = entity(table, {c: row[c] for c in each.get("properties", [])}, each["label"])
            sources, targets = (referred(row, each[f"foreign_key_{e}"]) for e in ("from", "to"))
            add(table, [(a, link, b) for a in sources for b in targets], True)
    return graph, dict(counts)


def counts_of(result):
    return {t: [c.nodes, c.relationships, c.unmatched] for t, c in result.tables.items()}


def random_job(seed):
    """Keys that are unique, repeated, null or unmatched, between any columns of any tables."""
    draw = random.Random(seed)
    columns = ["id", "b", "first `name`", "labels"]

    def column(count):
        kind = draw.choice([int, int, int, str, float])
        unique = draw.sample(range(12), count)
        values = draw.choice([unique, unique, [draw.choice([None, *range(5)]) for _ in unique]])
        types = {int: draw.choice([pa.int32(), pa.int64()]), str: pa.string(), float: pa.float64()}
        return pa.array([v if v is None else kind(v) for v in values], types[kind])

    def any_key():
        return draw.choice(columns), draw.choice("xyz"), draw.choice(["id", *columns])

    sizes = {name: draw.choice([0, 1, 6, 10, 10]) for name in "xyzlm"}
    tables = {name: {c: column(size) for c in columns} for name, size in sizes.items()}
    renamed = {"label": "Why not", "column_names_mapping": {"id": "b", "b": "variable"}}
    return tables, {
        "indices": {draw.choice("xyz"): [draw.choice(columns)]},
        "name_mappings": {
            draw.choice("xyz"): renamed,
            "l": {"column_names_mapping": {"b": "node"}},
        },
        "one_to_many_relations": {
            table: [
                refers(*any_key(), label, from_entity=draw.random() < 0.5)
                for label in draw.sample(["R", "S T", "x"], draw.randrange(3))
            ]
            for table in "xyz"
        },
        "many_to_many_relations": {
            "l": joins(any_key(), any_key(), "R", properties=draw.sample(columns, 2)),
            "m": joins(("id", "x", "id"), ("b", "y", "id"), "M", properties=columns[2:]),
        },
    }
