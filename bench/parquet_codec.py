"""Reads and writes the rows of some Parquet files with Gravel, DuckDB and Polars, on one thread.

Usage: python -m bench.parquet_codec FILE...
"""

import os
import pathlib
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Literal

import duckdb
import gravel
import pyarrow.parquet

REPETITIONS = 4
ROW_GROUP_ROWS = 131_072


def least_cpu_milliseconds(work: Callable[[], object]) -> str:
    times = []
    for _ in range(REPETITIONS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return f"{min(times) * 1000:.0f}"


def compare(path: pathlib.Path, codec: Literal["snappy", "zstd"], folder: str) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars  # It reads the variable when first imported.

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
            cells = [least_cpu_milliseconds(work) for work in engines] + ["", ""]
            print(f"| {path.stem} | {codec} | {name} | {' | '.join(cells[:3])} |", flush=True)


def main() -> None:
    print("| file | codec | job | Gravel | DuckDB | Polars |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:]:
            compare(pathlib.Path(name), "snappy", folder)
            compare(pathlib.Path(name), "zstd", folder)


if __name__ == "__main__":
    main()
