"""The writer's rows a second, beside a bare loop over the same rows: `python -m bench.writer`."""

import argparse
import dataclasses
import datetime
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import gravel
from bench import system

GOAL = 300_000
CUSTOMERS = 10_000
Row = dict[str, Any]


@gravel.node(key="tx_id")
@dataclasses.dataclass
class Transaction:
    tx_id: str
    customer: str
    amount_cents: int
    occurred_at: datetime.datetime


def generate(count: int) -> Iterator[Row]:
    for i in range(count):
        yield {
            "tx_id": f"tx-{i * 0x9E3779B97F4A7C15 % 2**64:016x}",
            "customer": f"customer-{i * 7919 % CUSTOMERS}",
            "amount_cents": i * 31 % 100_000,
            "occurred_at": datetime.datetime.fromtimestamp(1.7e9 + i, datetime.timezone.utc),
        }


def bare(writer: gravel.Writer, count: int) -> None:
    for _ in generate(count):
        pass


def dicts(writer: gravel.Writer, count: int) -> None:
    for row in generate(count):
        writer.add_or_update("Transaction", row, key="tx_id")


def instances(writer: gravel.Writer, count: int) -> None:
    for row in generate(count):
        writer.add_or_update(Transaction(**row))


def links(writer: gravel.Writer, count: int) -> None:
    for i in range(CUSTOMERS):
        writer.try_add("Customer", {"name": f"customer-{i}"}, key="name")
    for row in generate(count):
        writer.link(("Customer", row["customer"]), "MADE", ("Transaction", row["tx_id"]))


def measure(folder: str, job: Callable[[gravel.Writer, int], None], count: int) -> list[float]:
    """Rows a second by the clock and by processor time, until the database is closed."""
    wall, processor = time.perf_counter(), time.process_time()
    with gravel.Database(folder) as db, db.connect(progress=False).writer() as writer:
        job(writer, count)
    rates = [count / (time.perf_counter() - wall), count / (time.process_time() - processor)]
    counts = writer.counts
    written = counts.linked if job is links else counts.inserted + counts.updated
    if written != (0 if job is bare else count):
        raise SystemExit(f"{job.__name__} wrote {written} of {count} rows")
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.writer", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    print(f"{system.describe_machine()}; {count:,} rows; the goal is {GOAL:,} a second\n")
    print("| job | rows a second | by processor time |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        for name, folder, job in [
            ("a bare loop that makes the rows", first, bare),
            ("`add_or_update` of new dicts", first, dicts),
            ("`add_or_update` of new dataclasses", second, instances),
            ("`add_or_update` of dicts that all exist", first, dicts),
            ("`link`", second, links),
        ]:
            wall, processor = measure(folder, job, count)
            print(f"| {name} | {wall:,.0f} | {processor:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
