"""The rows of the benchmark, one module for each family. A row's name begins with its family's."""

from bench.data.dataset import Dataset
from bench.jobs import Row
from bench.workload import analytics, files, interactive, loads, output, outside, patterns, writes
from bench.workload.loads import builds
from bench.workload.writes import COMMIT_ROW

__all__ = ["COMMIT_ROW", "builds", "rows"]


def rows(data: Dataset) -> list[Row]:
    """Every row, in the order of the report."""
    queries = (*patterns.QUERIES, *analytics.QUERIES, *interactive.QUERIES)
    reads = [*(query.row(data) for query in queries), *output.rows(data)]
    return [*loads.rows(data), *reads, *outside.rows(reads), *files.rows(data), *writes.rows(data)]
