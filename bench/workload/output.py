"""Getting data out, in each form, and the time from nothing to a first answer."""

from collections.abc import Iterator
from dataclasses import replace

from bench.data.dataset import Dataset
from bench.jobs import NEUG, OUTPUT_FILE, Access, Output, Row
from bench.workload.loads import CSV_OPTIONS, sql_options
from bench.workload.query import Query

_NAMES = ("id", "created", "browser", "content")
_BROWSER = "Safari"
_COLUMNS = ", ".join(f"m.{name} AS {name}" for name in _NAMES)
_MESSAGES = f"MATCH (m:Message) RETURN {_COLUMNS}"
_MESSAGES_SQL = f"SELECT {_COLUMNS} FROM Message m"


def _export(name: str, output: Output, options: str) -> Query:
    return Query(
        name,
        f"COPY ({_MESSAGES}) TO '{OUTPUT_FILE}' ({options})",
        f"COPY ({_MESSAGES_SQL}) TO '{OUTPUT_FILE}' ({sql_options(options)}, preserve_order false)",
        output=output,
    )


_PARQUET = _export("out.parquet", Output.PARQUET, "compression='snappy'")
_CSV = _export("out.csv", Output.CSV, CSV_OPTIONS)
_TABLES = (
    Query("out.arrow", _MESSAGES, _MESSAGES_SQL, output=Output.ARROW),
    Query("out.pandas", _MESSAGES, _MESSAGES_SQL, output=Output.PANDAS),
)
_PYTHON_ROWS = Query(
    "out.python_rows",
    f"MATCH (m:Message) WHERE m.browser = '{_BROWSER}' RETURN {_COLUMNS}",
    f"{_MESSAGES_SQL} WHERE browser = '{_BROWSER}'",
)


def _start_up(data: Dataset) -> Row:
    [key] = data.sample("knows", "src", 1, "start-up")
    query = Query(
        "out.start_up",
        f"MATCH (:Person {{id: {key}}})-[:knows]->(f:Person) RETURN f.id, f.firstName",
        f"SELECT id, firstName FROM knows JOIN Person ON id = dst WHERE src = {key}",
    )
    jobs = query.row(data).jobs
    return Row(query.name, {name: replace(job, access=Access.START) for name, job in jobs.items()})


def rows(data: Dataset) -> Iterator[Row]:
    """The rows of output and start-up."""
    floor = ("export", OUTPUT_FILE)
    writers = {name: job for name, job in _PARQUET.row(data).jobs.items() if name != NEUG}
    yield Row(_PARQUET.name, writers, floor)
    writers = dict(_CSV.row(data).jobs)
    writers[NEUG] = replace(writers[NEUG], access=Access.WRITE)  # it will not export when read-only
    yield Row(_CSV.name, writers, floor)
    yield from (query.row(data) for query in _TABLES)
    messages = str(data.path("Message", "parquet"))
    objects = ("objects", messages, *_NAMES, "--where", "browser", _BROWSER)
    yield replace(_PYTHON_ROWS.row(data), floor=objects)
    yield _start_up(data)
