"""Runs one scenario on a database of its own, and says how it went wrong."""

import importlib.resources
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import gravel

from .features import Scenario, Step, kit_folder
from .values import comparable, read_value

EFFECT_KINDS = ("nodes", "relationships", "labels", "properties")


class Mismatch(Exception):
    """The engine did not do what the scenario says."""


@dataclass(frozen=True)
class Mode:
    optimizer: bool = True
    disk: bool = False  # The graph is checkpointed and reopened before the query.
    batch_rows: int | None = None


def use_main_time_zones() -> None:
    """The kit's Stockholm of 1818 is that of the zone files' main build, as in tzdata."""
    os.environ["TZDIR"] = str(importlib.resources.files("tzdata") / "zoneinfo")


class Run:
    """The steps of a scenario, each a method that STEPS names."""

    def __init__(self, mode: Mode, folder: str | None) -> None:
        self.mode = mode
        self.folder = folder
        self.parameters: dict[str, Any] = {}
        self.procedures: dict[str, Any] = {}
        self.columns: list[str] = []
        self.rows: list[list[Any]] = []
        self.error: gravel.Error | None = None
        self.effects: dict[str, int] = {}
        self.open()

    def open(self) -> None:
        self.database = gravel.Database(self.folder)
        self.connection = self.database.connect()
        if not self.mode.optimizer:
            self.connection.configure(optimizer=False)
        if self.mode.batch_rows:
            self.connection.configure(batch_rows=self.mode.batch_rows)

    def close(self) -> None:
        self.connection.close()
        self.database.close()

    def graph(self) -> dict[str, set[Hashable]]:
        """What the kit counts side effects in. A label counts once, however many nodes have it."""
        nodes = [row[0] for row in self.connection.execute("MATCH (n) RETURN n")]
        relationships = [row[0] for row in self.connection.execute("MATCH ()-[r]->() RETURN r")]
        return {
            "nodes": {node.element_id for node in nodes},
            "relationships": {relationship.element_id for relationship in relationships},
            "labels": {label for node in nodes for label in node.labels},
            "properties": {
                (isinstance(entity, gravel.Node), entity.element_id, key, comparable(value))
                for entity in nodes + relationships
                for key, value in entity.properties.items()
            },
        }

    def start_empty(self, step: Step) -> None:
        pass

    def load_graph(self, step: Step, name: str) -> None:
        folder = kit_folder() / "graphs" / name
        for script in json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))["scripts"]:
            self.connection.execute((folder / f"{script}.cypher").read_text(encoding="utf-8"))

    def prepare(self, step: Step) -> None:
        self.connection.execute(step.document)

    def set_parameters(self, step: Step) -> None:
        self.parameters = {name: read_value(text) for name, text in step.table}

    def add_procedure(self, step: Step, signature: str) -> None:
        rows = [[read_value(cell) for cell in row] for row in step.table[1:]]

        def call(*arguments: Any) -> Iterator[list[Any]]:
            for row in rows:
                if row[: len(arguments)] == list(arguments):
                    yield row[len(arguments) :]

        self.procedures[signature] = call

    def execute_control(self, step: Step) -> None:
        try:
            result = self.connection.execute(step.document, parameters=self.parameters)
            self.columns, self.rows, self.error = result.column_names(), list(result), None
        except gravel.Error as error:
            self.error = error

    def execute(self, step: Step) -> None:
        if self.mode.disk:
            self.connection.execute("CHECKPOINT")
            self.close()
            self.open()
        while self.procedures:
            self.database.register_procedure(*self.procedures.popitem())
        before = self.graph()
        self.execute_control(step)
        after = self.graph()
        added = {f"+{kind}": len(after[kind] - before[kind]) for kind in EFFECT_KINDS}
        removed = {f"-{kind}": len(before[kind] - after[kind]) for kind in EFFECT_KINDS}
        self.effects = added | removed

    def check_empty(self, step: Step) -> None:
        if self.error:
            raise self.error
        if self.rows:
            raise Mismatch(f"expected no rows, got {self.rows}")

    def check_rows(self, step: Step, order: str | None, unordered_lists: str | None) -> None:
        if self.error:
            raise self.error
        columns, *rows = step.table
        if self.columns != columns:
            raise Mismatch(f"expected the columns {columns}, got {self.columns}")
        expected = [
            tuple(comparable(read_value(cell), not unordered_lists) for cell in row) for row in rows
        ]
        actual = [
            tuple(comparable(value, not unordered_lists) for value in row) for row in self.rows
        ]
        missing, extra = Counter(expected) - Counter(actual), Counter(actual) - Counter(expected)
        if missing or extra:
            raise Mismatch(
                f"missing {list(missing.elements())}\nunexpected {list(extra.elements())}"
            )
        if order == "order" and expected != actual:
            raise Mismatch(f"expected the order {expected}\ngot {actual}")

    def check_error(self, step: Step, kind: str, phase: str, detail: str) -> None:
        error = self.error
        if error is None:
            raise Mismatch(f"expected {kind} at {phase}: {detail}, got the rows {self.rows}")
        if (
            error.kind != kind
            or phase not in ("any time", error.phase)
            or detail not in ("*", error.detail)
        ):
            raise Mismatch(f"expected {kind} at {phase}: {detail}, got {describe(error)}")
        self.check_effects(step)

    def check_effects(self, step: Step) -> None:
        expected = {kind: int(count) for kind, count in step.table if int(count)}
        actual = {kind: count for kind, count in self.effects.items() if count}
        if expected != actual:
            raise Mismatch(f"expected the side effects {expected}, got {actual}")


STEPS: list[tuple[str, Any]] = [
    (r"(?:an empty|any) graph", Run.start_empty),
    (r"the (\S+) graph", Run.load_graph),
    (r"having executed:", Run.prepare),
    (r"parameters are:", Run.set_parameters),
    (r"there exists a procedure (.*?) *:", Run.add_procedure),
    (r"executing query:", Run.execute),
    (r"executing control query:", Run.execute_control),
    (r"the result should be empty", Run.check_empty),
    (
        r"the result should be(?:, in (order|any order))?( \(ignoring element order for lists\))?:",
        Run.check_rows,
    ),
    (r"an? (\w+) should be raised at ([\w ]+): (\S+)", Run.check_error),
    (r"no side effects|the side effects should be:", Run.check_effects),
]


def describe(error: gravel.Error) -> str:
    return f"{error.kind} at {error.phase}: {error.detail}: {error}"


def run_step(run: Run, step: Step) -> None:
    for pattern, method in STEPS:
        if found := re.fullmatch(pattern, step.text):
            method(run, step, *found.groups())
            return
    raise ValueError(f"unknown step {step.text!r}")


def run_scenario(scenario: Scenario, mode: Mode) -> str | None:
    """None if it passes."""
    with ExitStack() as stack:
        run = Run(mode, stack.enter_context(tempfile.TemporaryDirectory()) if mode.disk else None)
        stack.callback(run.close)
        query = ""
        for step in scenario.steps:
            query = step.document or query
            try:
                run_step(run, step)
            except Mismatch as mismatch:
                return f"{query}\n{mismatch}"
            except gravel.Error as error:
                return f"{query}\n{describe(error)}"
    return None
