"""Reads the kit's Gherkin files, as they are. An outline gives a scenario for each example."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.corpus import CORPUS

STEP = re.compile(r"(?:Given|When|Then|And|But) +(.*)")
HEADING = re.compile(r"(Background|Scenario|Scenario Outline|Examples): *(.*)")
CELL = re.compile(r"((?:\\.|[^|\\])*)\|")
CELL_ESCAPES = {"\\\\": "\\", "\\|": "|", "\\n": "\n"}
QUOTES = '"""'

Table = list[list[str]]


@dataclass
class Step:
    text: str
    document: str = ""
    table: Table = field(default_factory=list)


@dataclass
class Scenario:
    feature: str  # Its file below features/, without the suffix: "clauses/match/Match1".
    title: str
    tags: list[str]
    steps: list[Step] = field(default_factory=list)
    examples: Table = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.feature} {self.title}"

    @property
    def folder(self) -> str:
        return self.feature.rpartition("/")[0]

    @property
    def may_fail(self) -> bool:
        return "@ignore" in self.tags


def kit_folder() -> Path:
    return CORPUS / "tck"


def feature_names() -> list[str]:
    root = kit_folder() / "features"
    return sorted(
        path.relative_to(root).with_suffix("").as_posix() for path in root.rglob("*.feature")
    )


def read_row(line: str) -> list[str]:
    cells = CELL.findall(line[1:])
    return [
        re.sub(r"\\[\\|n]", lambda escape: CELL_ESCAPES[escape[0]], cell.strip()) for cell in cells
    ]


def read_document(lines: Iterator[str], indent: int) -> str:
    text = []
    for line in lines:
        if line.strip() == QUOTES:
            break
        text.append(line[indent:] if line[:indent].isspace() else line.lstrip())
    return "\n".join(text)


def expand(outline: Scenario) -> Iterator[Scenario]:
    if not outline.examples:
        yield outline
        return
    names, *rows = outline.examples
    placeholder = re.compile("<(" + "|".join(map(re.escape, names)) + ")>")

    def fill(text: str, row: list[str]) -> str:
        return placeholder.sub(lambda found: row[names.index(found[1])], text)

    for number, row in enumerate(rows, 1):
        steps = [
            Step(
                fill(step.text, row),
                fill(step.document, row),
                [[fill(cell, row) for cell in cells] for cells in step.table],
            )
            for step in outline.steps
        ]
        yield replace(outline, title=f"{outline.title} #{number}", steps=steps, examples=[])


def read_feature(feature: str) -> list[Scenario]:
    lines = iter(
        (kit_folder() / "features" / f"{feature}.feature").read_text(encoding="utf-8").splitlines()
    )
    scenarios: list[Scenario] = []
    background: list[Step] = []
    steps = background
    table: Table = []
    tags: list[str] = []
    for raw in lines:
        line = raw.strip()
        if line.startswith("|"):
            table.append(read_row(line))
        elif line.startswith("@"):
            tags += line.split()
        elif line == QUOTES:
            steps[-1].document = read_document(lines, raw.index(QUOTES))
        elif step := STEP.fullmatch(line):
            steps.append(Step(step[1]))
            table = steps[-1].table
        elif heading := HEADING.fullmatch(line):
            if heading[1] == "Examples":
                table = scenarios[-1].examples
            elif heading[1] != "Background":
                steps = list(background)
                scenarios.append(Scenario(feature, heading[2], tags, steps))
                tags = []
        elif line and not line.startswith(("#", "Feature:")):
            raise ValueError(f"{feature}: cannot read the line {line!r}")
    return [scenario for outline in scenarios for scenario in expand(outline)]
