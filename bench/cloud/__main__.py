"""Bytes moved and scan times through a proxy that delays requests, beside pyarrow and Polars."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.parquet as pq

import gravel
from bench.cloud.proxy import Proxy
from bench.cloud.servers import Minio
from bench.system import describe_machine

_COLUMNS = [f"c{index}" for index in range(20)]
_ROW_BYTES = 8 * len(_COLUMNS)
_GROUP_ROWS = 1 << 17
_SMALL_FILES = 500
_SMALL_ROWS = 250
_LARGE = "bench/large.parquet"
_PACKED = "bench/packed.parquet"
_SMALL = "bench/small/"

_Scan = Callable[[str, list[str]], list[int]]


def _arrow_file_system(url: str) -> pyarrow.fs.S3FileSystem:
    return pyarrow.fs.S3FileSystem(
        access_key=Minio.key,
        secret_key=Minio.secret,
        region=Minio.region,
        endpoint_override=url.removeprefix("http://"),
        scheme="http",
    )


def _write_data(minio: Minio, large_bytes: int) -> int:
    """Returns the size of the large file. Its integers neither compress nor repeat."""
    random = np.random.default_rng(1)

    def table(rows: int) -> pa.Table:
        return pa.table({name: random.integers(-(2**62), 2**62, rows) for name in _COLUMNS})

    def packable(rows: int) -> pa.Table:
        spans = {name: 1 << (2 + index) for index, name in enumerate(_COLUMNS)}
        return pa.table({name: random.integers(0, span, rows) for name, span in spans.items()})

    minio.request("PUT", "/bench")
    system = _arrow_file_system(minio.host)
    for path, make, packs in [(_LARGE, table, False), (_PACKED, packable, True)]:
        with pq.ParquetWriter(path, make(0).schema, system, use_dictionary=packs) as writer:
            for _ in range(-(-large_bytes // (_ROW_BYTES * _GROUP_ROWS))):
                writer.write_table(make(_GROUP_ROWS))
    for index in range(_SMALL_FILES):
        sink = pa.BufferOutputStream()
        pq.write_table(table(_SMALL_ROWS), sink, use_dictionary=False)
        minio.request("PUT", f"/{_SMALL}{index:03}.parquet", sink.getvalue().to_pybytes())
    return int(system.get_file_info(_LARGE).size)


def _url(path: str) -> str:
    return f"s3://{path}*.parquet" if path.endswith("/") else f"s3://{path}"


def _load(proxy: Proxy, path: str) -> str:
    return f"LOAD FROM '{_url(path)}' ({Minio.options(proxy.url)})"


def _scans(proxy: Proxy, conn: gravel.Connection) -> dict[str, _Scan]:
    """Each gives the greatest value of each column."""
    system = _arrow_file_system(proxy.url)
    storage = {
        "aws_access_key_id": Minio.key,
        "aws_secret_access_key": Minio.secret,
        "aws_region": Minio.region,
        "aws_endpoint_url": proxy.url,
    }

    def with_gravel(path: str, columns: list[str]) -> list[int]:
        greatest = ", ".join(f"max({name})" for name in columns)
        return list(next(iter(conn.execute(f"{_load(proxy, path)} RETURN {greatest}"))))

    def with_pyarrow(path: str, columns: list[str]) -> list[int]:
        table = ds.dataset(path, format="parquet", filesystem=system).to_table(columns)
        return [pc.max(column).as_py() for column in table.columns]

    def with_polars(path: str, columns: list[str]) -> list[int]:
        frame = pl.scan_parquet(_url(path), storage_options=storage)
        return list(frame.select(pl.col(columns).max()).collect().row(0))

    return {"Gravel": with_gravel, "pyarrow": with_pyarrow, "Polars": with_polars}


def _report_bytes(proxy: Proxy, conn: gravel.Connection, size: int) -> None:
    print("\n| statement | requests | bytes moved | share of the file |\n|---|--:|--:|--:|")
    for rest in ["RETURN * LIMIT 5", "RETURN max(c7)"]:
        proxy.reset()
        conn.execute(f"{_load(proxy, _LARGE)} {rest}")
        moved = proxy.bytes_sent
        print(f"| `{rest}` | {len(proxy.requests)} | {moved / 1e6:.1f} MB | {moved / size:.2%} |")


def _report_times(scans: dict[str, _Scan], runs: int) -> bool:
    """Returns whether the answers agree."""
    print(
        f"\n| scan | {' | '.join(scans)} | best peer / Gravel |\n|---{'|--:' * (len(scans) + 1)}|"
    )
    agree = True
    for title, path, columns in [
        ("large file, every column", _LARGE, _COLUMNS),
        ("large file, one column", _LARGE, ["c7"]),
        ("as many rows, compressible", _PACKED, _COLUMNS),
        (f"{_SMALL_FILES} small files", _SMALL, _COLUMNS),
    ]:
        answers = [scan(path, columns) for scan in scans.values()]
        agree &= all(answer == answers[0] for answer in answers)
        times: list[list[float]] = [[] for _ in scans]
        for _ in range(runs):
            for scan, own in zip(scans.values(), times, strict=True):
                start = time.perf_counter()
                scan(path, columns)
                own.append(time.perf_counter() - start)
        medians = [statistics.median(own) for own in times]
        cells = " | ".join(f"{median:.2f} s" for median in medians)
        print(f"| {title} | {cells} | {min(medians[1:]) / medians[0]:.1f} |", flush=True)
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.cloud", description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the large file")
    parser.add_argument("--delay", type=float, default=30, help="milliseconds a request")
    parser.add_argument("--runs", type=int, default=3, help="timed runs, after one to warm up")
    arguments = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    minio = Minio()
    with (
        tempfile.TemporaryDirectory() as folder,
        minio.running(Path(folder)),
        Proxy(minio.port) as proxy,
        gravel.Database() as db,
    ):
        size = _write_data(minio, arguments.megabytes * 10**6)
        proxy.delay = arguments.delay / 1000
        print(
            f"{describe_machine()}; load {os.getloadavg()[0]:.1f}; large file {size / 1e6:.0f} MB"
        )
        _report_bytes(proxy, db.connect(), size)
        if not _report_times(_scans(proxy, db.connect()), arguments.runs):
            print("The answers differ", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
