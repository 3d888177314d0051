"""Some rows again, with Gravel called from its shell or from C. The peers stay in Python."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bench.jobs import GRAVEL, Access, Row

_REPEATED = (
    ("shell.parquet", "out.parquet", Access.SHELL),
    ("shell.csv", "out.csv", Access.SHELL),
    ("shell.start_up", "out.start_up", Access.SHELL),
    ("c.lookup", "interactive.lookup", Access.CLIENT),
    ("c.pattern", "pattern.q2_filtered", Access.CLIENT),
    ("c.parquet", "out.parquet", Access.CLIENT),
)


def rows(originals: Iterable[Row]) -> Iterator[Row]:
    """The shell rows and the C rows."""
    by_name = {row.name: row for row in originals}
    for name, original, access in _REPEATED:
        row = by_name[original]
        jobs = {name: replace(job, remark="is timed in Python") for name, job in row.jobs.items()}
        jobs[GRAVEL] = replace(row.jobs[GRAVEL], access=access)
        yield Row(name, jobs)
