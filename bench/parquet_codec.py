"""Reads and writes the rows of some Parquet files with Gravel, DuckDB and Polars, on one thread.

Then each scans the same rows straight from a Parquet file and from a CSV file.

Usage: python -m bench.parquet_codec FILE...
"""

import os
import pathlib
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Literal

import duckdb
import pyarrow.csv
import pyarrow.parquet

import gravel

REPETITIONS = 4
ROW_GROUP_ROWS = 131_072


def least_cpu_milliseconds(work: Callable[[], object]) -> str:
    times = []
    for _ in range(REPETITIONS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return f"{min(times) * 1000:.0f}"


def report(path: pathlib.Path, codec: str, job: str, engines: list[Callable[[], object]]) -> None:
    cells = [least_cpu_milliseconds(work) for work in engines] + ["", ""]
    print(f"| {path.stem} | {codec} | {job} | {' | '.join(cells[:3])} |", flush=True)


def compare(path: pathlib.Path, codec: Literal["snappy", "zstd"], folder: str) -> None:
    import polars

    source, target = f"{folder}/source.parquet", f"{folder}/target.parquet"
    table = pyarrow.parquet.read_table(path)
    pyarrow.parquet.write_table(table, source, compression=codec, row_group_size=ROW_GROUP_ROWS)
    frame = polars.read_parquet(source)
    with gravel.Database(threads=1) as db, duckdb.connect(config={"threads": 1}) as duck:
        conn = db.connect()
        duck.execute(f"CREATE TABLE data AS FROM '{source}'")
        counts = ", ".join(f"count(`{name}`)" for name in table.column_names)
        export = f"COPY (LOAD FROM $rows RETURN *) TO '{target}' (compression='{codec}')"
        jobs: dict[str, list[Callable[[], object]]] = {
            "decode": [lambda: conn.execute(f"LOAD FROM '{source}' RETURN {counts}")],
            "read into Arrow": [
                lambda: conn.execute(f"LOAD FROM '{source}' RETURN *").to_arrow(),
                lambda: duck.sql(f"FROM '{source}'").to_arrow_table(),
                lambda: polars.read_parquet(source),
            ],
            "write": [
                lambda: conn.execute(export, {"rows": table}),
                lambda: duck.execute(f"COPY data TO '{target}' (COMPRESSION {codec})"),
                lambda: frame.write_parquet(target, compression=codec),
            ],
        }
        for name, engines in jobs.items():
            report(path, codec, name, engines)


def compare_scans(path: pathlib.Path, folder: str) -> None:
    """The greatest value of every column, in the rows whose first column is an even integer.

    The filter keeps an engine from answering out of the file's statistics.
    """
    import polars

    table = pyarrow.parquet.read_table(path)
    text = pathlib.Path(folder, "source.csv")
    pyarrow.csv.write_csv(table, text)
    scans = {path: polars.scan_parquet(path), text: polars.scan_csv(text, try_parse_dates=True)}
    first = table.column_names[0]
    is_even = polars.col(first) % 2 == 0
    totals = ", ".join(f"max(`{name}`)" for name in table.column_names)
    with gravel.Database(threads=1) as db, duckdb.connect(config={"threads": 1}) as duck:
        for file, scan in scans.items():
            rows = f"FROM '{file}' WHERE {first} % 2 = 0"
            engines: list[Callable[[], object]] = [
                partial(db.connect().execute, f"LOAD {rows} RETURN {totals}"),
                partial(duck.execute, f"SELECT max(COLUMNS(*)) {rows}"),
                partial(scan.filter(is_even).max().collect, engine="streaming"),
            ]
            report(path, "CSV" if file == text else "as given", "scan", engines)


def main() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"  # Polars reads it when first imported.
    print("| file | codec | job | Gravel | DuckDB | Polars |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:]:
            compare(pathlib.Path(name), "snappy", folder)
            compare(pathlib.Path(name), "zstd", folder)
            compare_scans(pathlib.Path(name), folder)


if __name__ == "__main__":
    main()
