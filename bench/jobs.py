"""What the workload is made of: rows, and the job that each engine does for a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

GRAVEL = "gravel"
DUCKDB = "duckdb"
LADYBUG = "ladybug"
NEUG = "neug"
PEERS = (DUCKDB, LADYBUG, NEUG)
ENGINES = (*PEERS, GRAVEL)

CSV_DELIMITER = "|"
OUTPUT_FILE = "<output>"  # stands in a statement for the path of the file that it writes
ADDED_BYTES = "<added>"  # stands in a floor's arguments for how much Gravel's database grew


class Access(Enum):
    """The database that a job runs on."""

    READ = auto()  # the loaded one, in a process that stays open between rows
    LOAD = auto()  # an empty one, in a new process; closing it is timed too
    WRITE = auto()  # a copy of the loaded one, in a new process
    START = auto()  # the loaded one, in a new process; importing and opening are timed too
    SHELL = auto()  # the loaded one, from the engine's shell, timed from its start to its exit
    CLIENT = auto()  # the loaded one, from the C program, which times itself


class Output(Enum):
    """The form in which a job's result is consumed."""

    ROWS = "rows"
    ARROW = "arrow"
    PANDAS = "pandas"
    PARQUET = "parquet"
    CSV = "csv"

    def file_in(self, folder: Path) -> Path:
        """What `OUTPUT_FILE` stands for."""
        return folder / f"output.{self.value}"


@dataclass(frozen=True)
class Statement:
    """One call to an engine."""

    text: str
    parameters: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Job:
    """One repetition of a row on one engine.

    The answer is the result of `check` if there is one, and otherwise that of `timed`.
    """

    graph: str
    timed: tuple[Statement, ...]
    access: Access = Access.READ
    output: Output = Output.ROWS
    setup: tuple[Statement, ...] = ()
    check: tuple[Statement, ...] = ()
    ordered: bool = False
    per_call: bool = False  # report the mean time of a statement instead of the total
    remark: str = ""


@dataclass(frozen=True)
class Row:
    """A line of the report. An engine without a job cannot do this work."""

    name: str
    jobs: Mapping[str, Job]
    floor: tuple[str, ...] = ()  # the arguments of bench.floor, if the row has one


@dataclass(frozen=True)
class Build:
    """How an engine makes the database that other rows read: a load, then untimed tuning."""

    load: Job
    tuning: tuple[Statement, ...] = ()


def statements(*texts: str) -> tuple[Statement, ...]:
    """Statements without parameters."""
    return tuple(map(Statement, texts))
