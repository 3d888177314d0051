"""The generated files of one scale and seed, written once and then reused.

Each table is there as Parquet and as CSV, in random order. A node table with many-to-one
relationships also has a `_sql` form, which holds them as columns.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from bench.data import ledger, payments, social, wide
from bench.data.draw import Draw
from bench.data.schema import SOCIAL
from bench.jobs import CSV_DELIMITER

VERSION = 1  # raise it when a seed gives different data, so that cached files are not reused
ROW_GROUP_ROWS = 131_072


def generate(scale: float, seed: int) -> Iterator[tuple[str, pa.Table]]:
    """Every file's name and rows."""
    draw = Draw(seed, "order")
    foreign_keys = {nodes.name: SOCIAL.foreign_keys(nodes) for nodes in SOCIAL.nodes}
    for module in (social, payments, wide):
        for name, unshuffled in module.generate(scale, seed).items():
            table = draw.shuffled(unshuffled)
            columns = [edges.name for edges in foreign_keys.get(name, [])]
            yield name, table.drop_columns(columns)
            if columns:
                yield f"{name}_sql", table
            for column in columns:
                pairs = pa.table({"src": table["id"], "dst": table[column]})
                yield column, draw.shuffled(pairs.drop_null())


def _write_table(table: pa.Table, stem: Path) -> None:
    unquoted = pyarrow.csv.WriteOptions(
        delimiter=CSV_DELIMITER, quoting_style="none", quoting_header="none"
    )
    pyarrow.parquet.write_table(table, f"{stem}.parquet", ROW_GROUP_ROWS, store_schema=False)
    pyarrow.csv.write_csv(table, f"{stem}.csv", unquoted)


@dataclass(frozen=True)
class Dataset:
    """Names the files under `root`, and draws query parameters from them."""

    root: Path
    scale: float
    seed: int

    @property
    def folder(self) -> Path:
        return self.root.resolve() / f"scale-{self.scale:g}-seed-{self.seed}-v{VERSION}"

    def path(self, name: str, file_format: str) -> Path:
        return self.folder / f"{name}.{file_format}"

    def write(self) -> None:
        """Generates the files. The folder appears only when it is complete."""
        partial = self.folder.with_name(f"{self.folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for name, table in generate(self.scale, self.seed):
            _write_table(table, partial / name)
        partial.rename(self.folder)

    def add_ledger(self) -> None:
        """Generates the ledger's files if they are missing. They are large, for one row."""
        complete = self.folder / "ledger.complete"
        if not complete.exists():
            for name, table in ledger.generate(self.scale, self.seed).items():
                _write_table(table, self.folder / name)
            complete.touch()

    def read(self, name: str, *columns: str) -> pa.Table:
        return pyarrow.parquet.read_table(self.path(name, "parquet"), columns=list(columns))

    def sample(self, name: str, column: str, count: int, purpose: str) -> list[Any]:
        """Random values of a column; the same ones for the same `purpose`."""
        values = self.read(name, column)[column]
        rows = Draw(self.seed, purpose).random.integers(0, len(values), count)
        return list(values.take(rows).to_pylist())


class Outline(Dataset):
    """Stands in for files that need not exist, where statements are only shown."""

    def read(self, name: str, *columns: str) -> pa.Table:
        return pa.table({column: [] for column in columns})

    def sample(self, name: str, column: str, count: int, purpose: str) -> list[Any]:
        return [f"<{purpose} key>"] * count
