"""Converts Parquet tables of nodes and edges to icebug-disk, with Gravel and with icebug-format.

Each run is a process of its own. Without --peer only Gravel runs. `make .venv/icebug/ready`
installs the peer as .venv/icebug/bin/icebug-format.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench import system

BLOCK_ROWS = 1 << 20
KEY_STEP = 7919
MEGABYTE = 1e6
QUIET = dict(os.environ, TQDM_DISABLE="1")
CHECKSUM = "MATCH (a)-[e]->(b) RETURN count(*), sum(a.id % 1009 * (b.id % 1013) + {})"


def generate(folder: Path, nodes: int, edges: int, properties: bool) -> None:
    """Sparse keys in no order, and edges in no order whose degrees are skewed at both ends."""
    import numpy as np  # In a child: a process starts with its parent's peak memory.
    import pyarrow as pa
    import pyarrow.parquet as pq

    draw = np.random.default_rng(1)
    keys = draw.permutation(nodes) * KEY_STEP + draw.integers(KEY_STEP, size=nodes)
    names = pa.array(draw.integers(50_000, size=nodes)).cast(pa.string())
    pq.write_table(pa.table({"id": keys, "name": names}), folder / "g-v.parquet")

    def block(rows: int) -> pa.Table:
        ends = keys[(draw.random((2, rows)) ** 2 * nodes).astype(np.int64)]
        columns = {"source": ends[0], "target": ends[1]}
        if properties:
            columns |= {"weight": draw.random(rows), "year": draw.integers(1990, 2025, size=rows)}
        return pa.table(columns)

    with pq.ParquetWriter(folder / "g-e.parquet", block(0).schema) as writer:
        for first in range(0, edges, BLOCK_ROWS):
            writer.write_table(block(min(BLOCK_ROWS, edges - first)))


@dataclass(order=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(command: list[str], target: Path) -> Run:
    shutil.rmtree(target, ignore_errors=True)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=QUIET) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def checksum(archive: Path, properties: bool) -> bytes:
    query = CHECKSUM.format("toInteger(e.weight * e.year) * (a.id % 7)" if properties else "0")
    return subprocess.check_output([sys.executable, "-m", "gravel", archive, "-c", query])


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    source = folder / "tables"
    source.mkdir()
    shape = (source, arguments.nodes, arguments.edges, arguments.properties)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(generate, shape)
    limit = ["--memory-limit", arguments.memory_limit] if arguments.memory_limit else []
    commands = {
        "gravel": [sys.executable, "-m", "gravel", "convert", "--to=icebug", *limit, source]
    }
    if arguments.peer:
        options = ["--backend", "pyarrow", "--source-dir", source, "--output-dir"]
        commands["icebug-format"] = [arguments.peer, *options]
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(arguments.repetitions):
        for name, command in commands.items():
            runs[name].append(measure([*map(str, command), str(folder / name)], folder / name))
    if len({checksum(folder / name, arguments.properties) for name in commands}) != 1:
        sys.exit("The archives differ")
    print(f"{system.describe_machine()}; load average {os.getloadavg()[0]:.1f}")
    print("| | seconds | CPU seconds | peak MB | files MB |\n|---|--:|--:|--:|--:|")
    for name in commands:
        best, size = min(runs[name]), system.disk_usage(folder / name)
        print(
            f"| {name} | {best.seconds:.2f} | {best.cpu_seconds:.2f} "
            f"| {best.peak_bytes / MEGABYTE:.0f} | {size / MEGABYTE:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.convert", description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=20_000_000)
    parser.add_argument("--properties", action="store_true", help="a float and an integer on edges")
    parser.add_argument("--memory-limit", help="Gravel's, such as 1GB")
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--peer", type=Path, help="the icebug-format command")
    with tempfile.TemporaryDirectory(prefix="gravel-bench-") as folder:
        compare(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
