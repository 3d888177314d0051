"""The importer beside plain COPY, and beside a statement a row: `python -m bench.importer`."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import gravel
from bench import system
from bench.data.dataset import ROW_GROUP_ROWS
from bench.neo4j_server import Neo4j
from gravel import importer

# Each table's share of the rows, and the tables that it refers to.
NODES = {
    "regions": (0.0002, []),
    "categories": (0.0008, ["categories"]),
    "suppliers": (0.009, ["regions"]),
    "customers": (0.1, ["regions"]),
    "products": (0.04, ["categories", "suppliers"]),
    "orders": (0.25, ["customers"]),
}
LINKS = {"items": (0.5, ["orders", "products"]), "reviews": (0.1, ["customers", "products"])}
PROPERTIES = ["amount", "day"]
Tables = dict[str, pa.Table]


def generate(rows: int) -> Tables:
    random = np.random.default_rng(1)
    counts = {name: max(1, round(rows * share)) for name, (share, _) in (NODES | LINKS).items()}
    keys = {name: random.permutation(counts[name]) * 7 + 1 for name in NODES}
    tables = {}
    for name, (_, referenced) in (NODES | LINKS).items():
        count = counts[name]
        columns: dict[str, Any] = {}
        if name in NODES:
            columns = {"id": keys[name], "name": [f"{name} {key}" for key in keys[name]]}
        columns |= {f"{other}_id": random.choice(keys[other], count) for other in referenced}
        columns["amount"] = random.integers(1, 100_000, count)
        columns["day"] = pa.array(random.integers(18_000, 20_000, count, np.int32), pa.date32())
        tables[name] = pa.table(columns)
    return tables


def write(tables: Tables, folder: Path) -> None:
    """Each table in both formats, and for plain COPY each foreign key as a file of pairs."""
    pairs = {
        f"{name}_{other}": tables[name].select(["id", f"{other}_id"])
        for name, (_, referenced) in NODES.items()
        for other in referenced
    }
    for name, table in (tables | pairs).items():
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet", ROW_GROUP_ROWS)
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")


def mapping() -> dict[str, Any]:
    def key(table: str) -> dict[str, str]:
        return {"column_name": f"{table}_id", "reference_table": table, "reference_key": "id"}

    return {
        "indices": {name: ["id"] for name in NODES},
        "one_to_many_relations": {
            name: [{"foreign_key": key(other), "label": f"{name}_{other}"} for other in referenced]
            for name, (_, referenced) in NODES.items()
        },
        "many_to_many_relations": {
            name: {
                "foreign_key_from": key(ends[0]),
                "foreign_key_to": key(ends[1]),
                "label": name,
                "properties": PROPERTIES,
            }
            for name, (_, ends) in LINKS.items()
        },
    }


def plain_copy(conn: gravel.Connection, folder: Path, file_format: str) -> None:
    ends = {f"{n}_{other}": [n, other] for n, (_, others) in NODES.items() for other in others}
    ends |= {name: pair for name, (_, pair) in LINKS.items()}
    conn.begin_transaction()
    for name in [*NODES, *ends]:
        options = "(from = {}, to = {})".format(*ends[name]) if name in ends else ""
        path = folder / f"{name}.{file_format.lower()}"
        conn.execute(f"COPY {name} FROM $path {options}", {"path": path})
    conn.commit()


def translate(target: object, folder: Path, file_format: str) -> None:
    kind = importer.PyArrowFileTypeEnum[file_format]
    importer.PyArrowLocalFileSystemImporter(folder, kind, mapping(), target=target).translate()


def check(tables: Tables, count: Callable[[str], int]) -> None:
    nodes = sum(len(tables[name]) for name in NODES)
    links = sum(len(tables[name]) * len(others) for name, (_, others) in NODES.items())
    links += sum(len(tables[name]) for name in LINKS)
    found = count("MATCH (n) RETURN count(*)"), count("MATCH ()-->() RETURN count(*)")
    if found != (nodes, links):
        raise SystemExit(f"Expected {nodes} nodes and {links} relationships, and found {found}")


def time_gravel(
    load: Callable[[gravel.Connection, Path, str], None], tables: Tables, folder: Path, kind: str
) -> tuple[float, float]:
    """Seconds by the clock and of processor time, until the database is closed."""
    with tempfile.TemporaryDirectory() as path:
        wall, processor = time.perf_counter(), time.process_time()
        with gravel.Database(path) as db:
            load(db.connect(progress=False), folder, kind)
        times = time.perf_counter() - wall, time.process_time() - processor
        with gravel.Database(path) as db:
            check(tables, lambda query: db.connect().execute(query)[0][0])
    return times


def into_gravel(tables: Tables, folder: Path, repeats: int) -> None:
    print("| format | plain COPY | importer | ratio | ratio of processor time |")
    print("|---|--:|--:|--:|--:|")
    for kind in ("Parquet", "CSV"):
        runs = [
            [time_gravel(load, tables, folder, kind) for load in (plain_copy, translate)]
            for _ in range(repeats)
        ]
        plain, mapped = np.min(runs, axis=0)
        wall, processor = mapped / plain
        print(f"| {kind} | {plain[0]:.2f} s | {mapped[0]:.2f} s | {wall:.2f} | {processor:.2f} |")


def statement_a_row(driver: Any, tables: Tables) -> None:
    """GQLAlchemy's way: values as literals, and a commit for each row. Neo4j has no triggers, so
    a row's statement also makes the relationships of its foreign keys."""

    def literals(row: dict[str, Any]) -> str:
        texts = {k: f"date('{v}')" if k == "day" else json.dumps(v) for k, v in row.items()}
        return "{" + ", ".join(f"{name}: {text}" for name, text in texts.items()) + "}"

    with driver.session() as session:
        for name in NODES:
            session.run(f"CREATE INDEX FOR (n:{name}) ON (n.id)").consume()
        session.run("CALL db.awaitIndexes()").consume()
        for name, (_, referenced) in NODES.items():
            for row in tables[name].to_pylist():
                query = f"CREATE (a:{name} {literals(row)})"
                for other in referenced:
                    verb = "MERGE" if other == name else "MATCH"
                    query += f" WITH a {verb} (b:{other} {{id: {row[f'{other}_id']}}})"
                    query += f" CREATE (a)-[:{name}_{other}]->(b)"
                if name in referenced:
                    # Its own table's row may come later, so whichever is first makes the node.
                    node = f"MERGE (a:{name} {{id: {row['id']}}}) SET a = {literals(row)}"
                    query = node + query[query.index(" WITH a") :]
                session.run(query).consume()
        for name, (_, ends) in LINKS.items():
            for row in tables[name].to_pylist():
                a, b = (f"{end} {{id: {row.pop(f'{end}_id')}}}" for end in ends)
                query = f"MATCH (a:{a}) MATCH (b:{b}) CREATE (a)-[:{name} {literals(row)}]->(b)"
                session.run(query).consume()


def time_neo4j(load: Callable[[Any], None], tables: Tables) -> float:
    """Rows a second, on a new server."""
    server = Neo4j()
    with (
        tempfile.TemporaryDirectory() as home,
        server.running(Path(home), quick_start=False),
        server.driver() as driver,
    ):
        start = time.perf_counter()
        load(driver)
        seconds = time.perf_counter() - start
        check(tables, lambda query: driver.execute_query(query).records[0][0])
    return sum(map(len, tables.values())) / seconds


def into_neo4j(tables: Tables, folder: Path, baseline_rows: int) -> None:
    few = generate(baseline_rows)
    slow = time_neo4j(lambda driver: statement_a_row(driver, few), few)
    print(f"a statement a row, on {baseline_rows:,} rows: {slow:,.0f} rows a second", flush=True)
    fast = time_neo4j(lambda driver: translate(driver, folder, "Parquet"), tables)
    print(f"the importer: {fast:,.0f} rows a second, or {fast / slow:.0f} times as many")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.importer", description=__doc__)
    parser.add_argument("target", choices=["gravel", "neo4j"])
    parser.add_argument("--rows", type=int, default=5_000_000, help="in all eight tables")
    parser.add_argument("--baseline-rows", type=int, default=20_000, help="for a statement a row")
    parser.add_argument("--repeats", type=int, default=3, help="for Gravel; the fastest counts")
    given = parser.parse_args()
    print(f"{system.describe_machine()}; {given.rows:,} rows\n", flush=True)
    tables = generate(given.rows)
    with tempfile.TemporaryDirectory() as folder:
        write(tables, Path(folder))
        if given.target == "gravel":
            into_gravel(tables, Path(folder), given.repeats)
        else:
            into_neo4j(tables, Path(folder), given.baseline_rows)


if __name__ == "__main__":
    main()
