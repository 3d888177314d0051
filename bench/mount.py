"""Mounted archives: cold beside Ladybug, warm beside native tables, and bytes moved from S3."""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import gravel
from bench import answers, drivers
from bench.cloud.proxy import Proxy
from bench.cloud.servers import Minio
from bench.data.dataset import Dataset
from bench.jobs import GRAVEL, LADYBUG, Job, Statement
from bench.system import describe_machine
from bench.workload import analytics, builds, interactive, patterns

_BATCH_ROWS = 1 << 20
_COLD_NODES = 100_000
_COLD_EDGES = 2_100_000
_REMOTE_DEGREE = 10
_NEIGHBOURS = "MATCH (a:N)-[:E]->(b:N) WHERE a.id = {key} RETURN b.id"


def _export_random_graph(folder: Path, nodes: int, edges: int, formats: list[str]) -> list[int]:
    """Ascending keys, random edges and no other properties. Returns a few of the keys."""
    random = np.random.default_rng(1)
    keys = np.cumsum(random.integers(1, 100, nodes))

    def batches() -> Iterator[pa.RecordBatch]:
        for first in range(0, edges, _BATCH_ROWS):
            ends = keys[random.integers(0, nodes, (2, min(_BATCH_ROWS, edges - first)))]
            yield pa.record_batch({"source": ends[0], "target": ends[1]})

    schema = pa.schema({"source": pa.int64(), "target": pa.int64()})
    with gravel.Database(folder / "native", memory_limit="2GB") as db, db.connect() as conn:
        conn.execute("COPY N FROM $rows", {"rows": pa.table({"id": keys})})
        rows = pa.RecordBatchReader.from_batches(schema, batches())
        conn.execute("COPY E FROM $rows (from='N', to='N')", {"rows": rows})
        for name in formats:
            conn.execute(f"EXPORT DATABASE $to (format='{name}')", {"to": str(folder / name)})
    return [int(key) for key in random.choice(keys, 5)]


def _mount_and_ask(engine: str, archive: Path, key: int) -> tuple[float, float, list[Any]]:
    """Wall and CPU seconds from an open, empty database to the answer; and the answer."""
    os.chdir(archive)
    driver = drivers.DRIVERS[engine](None, os.cpu_count() or 1, False)
    schema = (archive / "schema.cypher").read_text().splitlines()
    start, cpu_start = time.perf_counter(), time.process_time()
    for text in ["MOUNT '.'"] if engine == GRAVEL else schema:
        driver.execute(Statement(text))
    rows = driver.rows(Statement(_NEIGHBOURS.format(key=key)))
    return time.perf_counter() - start, time.process_time() - cpu_start, sorted(rows)


def _cold(folder: Path, options: argparse.Namespace) -> bool:
    keys = _export_random_graph(folder, _COLD_NODES, _COLD_EDGES, ["icebug"])[: options.runs]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [
            [pool.apply(_mount_and_ask, (engine, folder / "icebug", key)) for key in keys]
            for engine in (GRAVEL, LADYBUG)
        ]
    walls, cpus, found = zip(*(zip(*own, strict=True) for own in runs), strict=True)
    print("| time | Gravel | Ladybug | ratio |\n|---|--:|--:|--:|")
    for title, seconds in [("wall", walls), ("CPU", cpus)]:
        ours, theirs = (statistics.median(own) * 1e3 for own in seconds)
        print(f"| {title} | {ours:.1f} ms | {theirs:.0f} ms | {theirs / ours:.0f} |")
    return bool(found[0] == found[1])


def _run(conn: gravel.Connection, job: Job) -> tuple[float, list[gravel.Result]]:
    start = time.process_time()
    results = [conn.execute(each.text, dict(each.parameters or {})) for each in job.timed]
    return (time.process_time() - start) / len(results), results


def _compare(name: str, job: Job, connections: list[gravel.Connection], runs: int) -> bool:
    digests = {
        answers.digest([result.to_arrow() for result in _run(conn, job)[1]], job.ordered)
        for conn in connections
    }
    times = [[_run(conn, job)[0] for conn in connections] for _ in range(runs)]
    native, mounted = map(min, zip(*times, strict=True))
    print(f"| {name} | {native * 1e3:.3f} | {mounted * 1e3:.3f} | {mounted / native:.2f} |")
    return len(digests) == 1


def _warm(folder: Path, options: argparse.Namespace) -> bool:
    data = Dataset(options.data or folder, options.scale, 1)
    if not data.folder.exists():
        data.write()
    queries = (*patterns.QUERIES, *analytics.QUERIES, *interactive.QUERIES)
    agree = True
    print("| query | native, CPU ms | mounted, CPU ms | ratio |\n|---|--:|--:|--:|")
    for graph, build in builds(data, GRAVEL).items():
        if not any(query.graph.name == graph for query in queries):
            continue
        archive = folder / f"{graph}-archive"
        with gravel.Database(folder / graph) as db, db.connect() as conn:
            for statement in (*build.load.setup, *build.load.timed):
                conn.execute(statement.text)
            conn.execute(f"EXPORT DATABASE '{archive}' (format='{options.format}')")
        if options.no_statistics:
            (archive / "gravel_statistics.json").unlink()
        with gravel.Database(folder / graph, "r") as native, gravel.Database(archive, "r") as lake:
            connections = [native.connect(), lake.connect()]
            for query in (query for query in queries if query.graph.name == graph):
                job = query.row(data).jobs[GRAVEL]
                agree &= _compare(query.name, job, connections, options.runs)
    return agree


def _remote(folder: Path, options: argparse.Namespace) -> bool:
    formats = ["icebug", "graphar"]
    keys = _export_random_graph(folder, options.edges // _REMOTE_DEGREE, options.edges, formats)
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    minio = Minio()
    agree = True
    print("| format | size | requests | bytes moved | share |\n|---|--:|--:|--:|--:|")
    with (
        minio.running(folder),
        Proxy(minio.port) as proxy,
        gravel.Database(folder / "native", "r") as native,
    ):
        minio.request("PUT", "/bench")
        for name in formats:
            size = 0
            for path in (path for path in (folder / name).rglob("*") if path.is_file()):
                minio.request("PUT", f"/bench/{path.relative_to(folder)}", path.read_bytes())
                size += path.stat().st_size
            costs = []
            for query in (_NEIGHBOURS.format(key=key) for key in keys):
                proxy.reset()
                with gravel.Database() as db, db.connect() as conn:
                    conn.execute(f"MOUNT 's3://bench/{name}' ({minio.options(proxy.url)})")
                    agree &= sorted(conn.execute(query)) == sorted(native.connect().execute(query))
                costs.append((proxy.bytes_sent, len(proxy.requests)))
            moved, requests = max(costs)
            cells = f"{size / 1e6:.0f} MB | {requests} | {moved / 1e6:.2f} MB | {moved / size:.2%}"
            print(f"| {name} | {cells} |")
    return agree


def main() -> int:
    measures = {"cold": _cold, "warm": _warm, "remote": _remote}
    parser = argparse.ArgumentParser(prog="python -m bench.mount", description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--runs", type=int, default=3, help="timed runs")
    parser.add_argument("--scale", type=float, default=1, help="warm: of the benchmark's graphs")
    parser.add_argument("--data", type=Path, help="warm: where their files are kept")
    parser.add_argument("--format", default="icebug", help="warm: of the archive")
    parser.add_argument(
        "--no-statistics", action="store_true", help="warm: as other tools write it"
    )
    parser.add_argument("--edges", type=int, default=100_000_000, help="remote: in the archive")
    options = parser.parse_args()
    print(f"{describe_machine()}; load {os.getloadavg()[0]:.1f}\n")
    with tempfile.TemporaryDirectory() as folder:
        agree = measures[options.measure](Path(folder), options)
    if not agree:
        print("The answers differ", file=sys.stderr)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
