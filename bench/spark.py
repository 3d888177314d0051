"""The analytic queries on one Spark cluster: gravel.spark over an archive that Spark has built, and
Spark SQL over the Parquet files that it was built from. Answers are checked against one process's.

    python -m bench.spark --scale 1
"""

import argparse
import contextlib
import functools
import os
import re
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gravel
import gravel.spark
from bench.answers import digest
from bench.data.dataset import Dataset
from bench.data.schema import PAYMENTS, SOCIAL
from bench.spark_cluster import Spark
from bench.workload.analytics import QUERIES
from bench.workload.query import Query

_MEGABYTE = 1e6


@dataclass(frozen=True)
class Run:
    result: Any
    seconds: float
    shuffled: int  # Bytes written, after Spark's compression.


def _measure(spark: Any, action: Callable[[], Any]) -> Run:
    context = spark.sparkContext
    group = uuid.uuid4().hex
    context.setJobGroup(group, "benchmark")
    start = time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    # Without its web pages, Spark gives a stage's figures only inside the JVM.
    inside = context._jsc.sc()
    inside.listenerBus().waitUntilEmpty()
    tracker = context.statusTracker()
    jobs = [tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(group)]
    stages = {stage for job in jobs for stage in job.stageIds}
    shuffled = sum(inside.statusStore().lastStageAttempt(i).shuffleWriteBytes() for i in stages)
    return Run(result, seconds, shuffled)


def _task_memory(cluster: Spark) -> float:
    """The most megabytes that any of the workers' Python processes has had resident."""
    sessions = {worker.pid for worker in cluster.workers}
    peaks = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(process.name)) in sessions:
                status = (process / "status").read_text()
                if re.match(r"Name:\s*python", status):
                    peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
    return max(peaks) * 1024 / _MEGABYTE


def _build(spark: Any, data: Dataset, queries: Sequence[Query], archive: Path) -> None:
    """Builds the tables that the queries name, and shows the same ones to SQL."""
    words = {word for query in queries for word in re.findall(r":(\w+)", query.cypher)}

    def frame(name: str) -> Any:
        for_sql = data.path(f"{name}_sql", "parquet")
        rows = spark.read.parquet(str(data.path(name, "parquet")))
        view = spark.read.parquet(str(for_sql)) if for_sql.exists() else rows
        view.createOrReplaceTempView(name)
        return rows

    nodes = {t.name: frame(t.name) for t in (*SOCIAL.nodes, *PAYMENTS.nodes) if t.name in words}
    edges = {
        (t.source.name, t.name, t.target.name): frame(t.name)
        for t in (*SOCIAL.edges, *PAYMENTS.edges)
        if t.name in words
    }
    options = {"orderings": ["ordered_by_source", "ordered_by_dest"]}
    run = _measure(
        spark, lambda: gravel.spark.build(nodes, edges, location=archive, options=options)
    )
    size = sum(path.stat().st_size for path in archive.rglob("*") if path.is_file())
    counts = [sum(table.count() for table in tables.values()) for tables in (nodes, edges)]
    print(
        f"Built {counts[0]:,} nodes and {counts[1]:,} edges, in both directions, in "
        f"{run.seconds:.0f} s: {run.shuffled / _MEGABYTE:.1f} MB shuffled, "
        f"{size / _MEGABYTE:.1f} MB written"
    )


def _best(spark: Any, frame: Callable[[], Any], runs: int) -> Run:
    """Each run plans afresh, since Spark would keep the shuffles of a DataFrame that it has run."""
    measured = [_measure(spark, lambda: frame().toArrow()) for _ in range(runs)]
    return min(measured, key=lambda run: run.seconds)


def _compare(spark: Any, archive: Path, query: Query, runs: int) -> tuple[float, bool]:
    sql = query.sql.replace("starts_with(", "startswith(")
    ours = _best(spark, functools.partial(gravel.spark.cypher, spark, archive, query.cypher), runs)
    theirs = _best(spark, functools.partial(spark.sql, sql), runs)
    with gravel.Database(archive, mode="r") as database:
        local = database.connect().execute(query.cypher).to_arrow()
    ordered = "ORDER BY" in query.cypher
    agree = len({digest([table], ordered) for table in (local, ours.result, theirs.result)}) == 1
    print(
        f"| {query.name} | {ours.seconds:.2f} | {theirs.seconds:.2f} "
        f"| {ours.shuffled / _MEGABYTE:.3f} | {theirs.shuffled / _MEGABYTE:.3f} "
        f"| {'same' if agree else 'DIFFERENT'} |",
        flush=True,
    )
    return theirs.seconds / ours.seconds, agree


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.spark", description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--data", type=Path, default=Path("build/bench-data"))
    parser.add_argument("--runs", type=int, default=3, help="the best is reported")
    parser.add_argument("--only", default="", help="a regular expression for the queries' names")
    arguments = parser.parse_args()
    queries = [query for query in QUERIES if re.search(arguments.only, query.name)]
    if not queries or arguments.runs < 1:
        parser.error("there is nothing to run")
    data = Dataset(arguments.data, arguments.scale, seed=1)
    if not data.folder.exists():
        data.write()
    cluster = Spark()
    with tempfile.TemporaryDirectory() as folder, cluster.running(Path(folder)) as spark:
        archive = Path(folder) / "archive"
        _build(spark, data, queries, archive)
        print(f"Most memory in a task of the build: {_task_memory(cluster):.0f} MB\n")
        print("| query | Gravel, s | SQL, s | Gravel, MB shuffled | SQL, MB shuffled | answers |")
        print("|---|---|---|---|---|---|", flush=True)
        outcomes = [_compare(spark, archive, query, arguments.runs) for query in queries]
        print(f"\nMost memory in any task: {_task_memory(cluster):.0f} MB")
    ratios, agreements = zip(*outcomes, strict=True)
    print(
        f"Spark SQL's time over Gravel's, geometric mean: {statistics.geometric_mean(ratios):.2f}"
    )
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    raise SystemExit(main())
