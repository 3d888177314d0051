"""The rows of the benchmark, one module for each family. A row's name begins with its family's."""

from bench.data.dataset import Dataset
from bench.jobs import Row
from bench.workload import (
    analytics,
    files,
    interactive,
    loads,
    output,
    outside,
    patterns,
    reports,
    writes,
)
from bench.workload.loads import builds
from bench.workload.query import Query
from bench.workload.writes import COMMIT_ROW

__all__ = ["COMMIT_ROW", "builds", "rows"]


def family_of(query: Query) -> str:
    return query.name.partition(".")[0]


def rows(data: Dataset) -> list[Row]:
    """Every row, in the order of the report."""
    queries = [*patterns.QUERIES, *analytics.QUERIES, *interactive.QUERIES, *reports.QUERIES]
    families = list(dict.fromkeys(family_of(query) for query in queries))
    queries.sort(key=lambda query: families.index(family_of(query)))
    reads = [*(query.row(data) for query in queries), *output.rows(data)]
    return [*loads.rows(data), *reads, *outside.rows(reads), *files.rows(data), *writes.rows(data)]
