"""Getting data out, in each form, and the time from nothing to a first answer."""

from collections.abc import Iterator
from dataclasses import replace

from bench.data.dataset import Dataset
from bench.jobs import GRAVEL, NEUG, OUTPUT_FILE, Access, Output, Row
from bench.workload.loads import CSV_OPTIONS, sql_options
from bench.workload.query import Query

_COLUMNS = "m.id AS id, m.created AS created, m.browser AS browser, m.content AS content"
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
_IN_MEMORY = (
    Query("out.arrow", _MESSAGES, _MESSAGES_SQL, output=Output.ARROW),
    Query("out.pandas", _MESSAGES, _MESSAGES_SQL, output=Output.PANDAS),
    Query(
        "out.python_rows",
        f"MATCH (m:Message) WHERE m.browser = 'Safari' RETURN {_COLUMNS}",
        f"{_MESSAGES_SQL} WHERE browser = 'Safari'",
    ),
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


def _from_shell(row: Row) -> Row:
    """Gravel's side of `row` as a shell command; the peers' stays in Python."""
    jobs = {name: replace(job, remark="is timed in Python") for name, job in row.jobs.items()}
    jobs[GRAVEL] = replace(row.jobs[GRAVEL], access=Access.SHELL)
    return Row(row.name.replace("out.", "shell."), jobs)


def rows(data: Dataset) -> Iterator[Row]:
    """The rows of output and start-up, then those that repeat them from the shell."""
    writers = {name: job for name, job in _PARQUET.row(data).jobs.items() if name != NEUG}
    parquet = Row(_PARQUET.name, writers)
    writers = dict(_CSV.row(data).jobs)
    writers[NEUG] = replace(writers[NEUG], access=Access.WRITE)  # it will not export when read-only
    csv = Row(_CSV.name, writers)
    in_memory = (query.row(data) for query in _IN_MEMORY)
    start_up = _start_up(data)
    yield from (parquet, csv, *in_memory, start_up)
    yield from map(_from_shell, (parquet, csv, start_up))
