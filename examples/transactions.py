"""Keeps a graph up to date with a folder of Parquet files: as one COPY, and row by row.

    python examples/transactions.py [FILE_OR_FOLDER]

Both ways stream, commit as they go and can be run again. The second needs pyarrow.
"""

import dataclasses
import datetime
import pathlib
import sys
import tempfile

import gravel

SAMPLE = """
    COPY (UNWIND range(1, 25000) AS i
          RETURN 'tx-' + toString(i) AS tx_id, 'customer-' + toString(i % 100) AS customer,
                 i * 7 % 10000 AS amount_cents,
                 CAST(datetime({epochSeconds: 1700000000 + i}) AS TIMESTAMP_TZ(3)) AS occurred_at)
    TO $path
"""
SUMMARY = "MATCH (t:Transaction) RETURN count(*), sum(t.amount_cents), max(t.occurred_at)"


def as_one_copy(conn: gravel.Connection, path: pathlib.Path) -> None:
    """For rows that need no Python. A `(LOAD FROM ... RETURN ...)` source chooses columns."""
    conn.execute(
        """COPY Transaction FROM $path
           (key = 'tx_id', on_conflict = 'update', commit_every = 1000000)""",
        {"path": path},
    )


@gravel.node(key="tx_id")
@dataclasses.dataclass
class Transaction:
    tx_id: str
    customer: str
    amount_cents: int | None
    occurred_at: datetime.datetime


def row_by_row(conn: gravel.Connection, path: pathlib.Path) -> None:
    """For rows that pass through your own code. This one also links each to its customer."""
    rows = "LOAD FROM $path RETURN tx_id, customer, amount_cents, occurred_at"
    with conn.stream(rows, {"path": path}) as batches, conn.writer(commit_every=10_000) as writer:
        for batch in batches:
            for row in batch.to_pylist():
                # pyarrow names the zone, and to Cypher Z[UTC] is not Z.
                row["occurred_at"] = row["occurred_at"].astimezone(datetime.timezone.utc)
                transaction = writer.add_or_update(Transaction(**row))
                customer = writer.try_add("Customer", {"name": row["customer"]}, key="name")
                writer.link(customer, "MADE", transaction)


def main(folder: pathlib.Path, path: pathlib.Path | None) -> None:
    if path is None:
        path = folder / "transactions.parquet"
        gravel.Database().connect().execute(SAMPLE, {"path": path})
    for ingest in (as_one_copy, row_by_row):
        with gravel.Database(folder / ingest.__name__) as db, db.connect() as conn:
            ingest(conn, path)
            count, cents, latest = conn.execute(SUMMARY)[0]
            print(f"{ingest.__name__}: {count} transactions, {cents} cents, the last at {latest}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(pathlib.Path(temporary), pathlib.Path(sys.argv[1]) if sys.argv[1:] else None)
