"""Work that starts from a file: queries over it, and a large upsert."""

from collections.abc import Iterator
from dataclasses import replace

from bench.data.dataset import Dataset
from bench.data.ledger import UPSERTS
from bench.data.schema import BALANCE, LEDGER, MESSAGE, PAYMENTS
from bench.jobs import DUCKDB, ENGINES, GRAVEL, Access, Job, Row, statements
from bench.workload.loads import Loader

_TOTALS = "browser, count(*), sum(length), max(created), max(content)"


def _scan(data: Dataset, file_format: str) -> Row:
    source = Loader(data, GRAVEL, file_format).source(MESSAGE.name)
    texts = {
        DUCKDB: f"SELECT {_TOTALS} FROM '{data.path(MESSAGE.name, file_format)}' GROUP BY browser",
        GRAVEL: f"LOAD FROM {source} RETURN {_TOTALS}",
    }
    jobs = {engine: Job(PAYMENTS.name, statements(text)) for engine, text in texts.items()}
    return Row(f"file.scan_{file_format}", jobs)


def _upsert_text(loader: Loader) -> str:
    if loader.engine == GRAVEL:
        source = loader.source(UPSERTS, "on_conflict='update'")
        return f"COPY {BALANCE.name} FROM {source}"
    source = loader.source(UPSERTS)
    if loader.engine == DUCKDB:
        return (
            f"MERGE INTO {BALANCE.name} USING (FROM {source}) USING (id)"
            " WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
        )
    changes = "SET b.amount = amount, b.created = created"
    return (
        f"LOAD FROM {source} MERGE (b:{BALANCE.name} {{id: id}})"
        f" ON CREATE {changes} ON MATCH {changes}"
    )


def _upsert(loader: Loader) -> Job:
    check = (
        f"SELECT count(*), sum(amount), max(created) FROM {BALANCE.name}"
        if loader.engine == DUCKDB
        else f"MATCH (b:{BALANCE.name}) RETURN count(*), sum(b.amount), max(b.created)"
    )
    timed = statements(_upsert_text(loader))
    return replace(loader.job(LEDGER), timed=timed, access=Access.WRITE, check=statements(check))


def rows(data: Dataset) -> Iterator[Row]:
    """The file rows."""
    yield from (_scan(data, "parquet"), _scan(data, "csv"))
    yield Row("file.upsert", {name: _upsert(Loader(data, name, "parquet")) for name in ENGINES})
