"""Query scripts: statements with the rows or the errors that they must give.

    == A case, on a new database and in a new current folder
    # A comment.
    @file people.csv            writes a file, from the lines that follow
    | id,name
    | 1,Ada
    > COPY Person FROM 'people.csv'
    1 | 0 | 0
    @parameters {"id": 1}       JSON, for the next statement
    > MATCH (p:Person {id: $id})
      RETURN p.name, p          an indented line goes on with the statement
    'Ada' | (:Person {id: 1, name: 'Ada'})
    > MATCH (p:Persn) RETURN p
    ~ Person                    a warning holds this text
    > RETURN x
    ! SyntaxError UndefinedVariable: `x`    a kind; optionally a detail and part of the message
    @reopen                     closes the database and opens it again

Every row must be listed, as `render` writes it. Order counts if the statement has ORDER BY.
"""

import dataclasses
import datetime
import decimal
import json
import re
import uuid

import gravel


@dataclasses.dataclass
class Step:
    place: str
    kind: str  # "statement", "file" or "reopen".
    text: str = ""
    parameters: dict | None = None
    lines: list[str] = dataclasses.field(default_factory=list)  # Rows, or a file's contents.
    warnings: list[str] = dataclasses.field(default_factory=list)
    error: str | None = None


@dataclasses.dataclass
class Case:
    name: str
    steps: list[Step] = dataclasses.field(default_factory=list)


def read_cases(path):
    cases = []
    parameters = None
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        place = f"{path.name}:{number}"
        mark, _, rest = line.partition(" ")
        if not line.strip() or mark == "#":
            continue
        if mark == "==":
            cases.append(Case(f"{path.stem}: {rest}"))
            continue
        steps = cases[-1].steps
        if mark == "@parameters":
            parameters = json.loads(rest)
        elif mark == ">":
            steps.append(Step(place, "statement", rest, parameters))
            parameters = None
        elif mark in ("@file", "@reopen"):
            steps.append(Step(place, mark[1:], rest))
        elif mark == "":
            steps[-1].text += "\n" + line
        elif mark == "!":
            steps[-1].error = rest
        elif mark == "~":
            steps[-1].warnings.append(rest)
        else:
            steps[-1].lines.append(rest if mark == "|" else line)
    return cases


def _render_entity(names, properties):
    text = "".join(f":{name}" for name in names)
    return f"{text} {render(dict(properties))}".strip() if len(properties) else text


def _render_path(path):
    text = render(path.start_node)
    for before, relationship, after in zip(path.nodes, path, path.nodes[1:], strict=False):
        arrow = "-{}->" if relationship.start_node == before else "<-{}-"
        text += arrow.format(render(relationship)) + render(after)
    return f"<{text}>"


def render(value):
    """Like a Cypher literal, with keys and labels sorted, and with temporal values in ISO 8601."""
    match value:
        case None | bool():
            return json.dumps(value)
        case str():
            return "'" + json.dumps(value, ensure_ascii=False)[1:-1].replace('\\"', '"') + "'"
        case list():
            return "[" + ", ".join(map(render, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{key}: {render(value[key])}" for key in sorted(value)) + "}"
        case gravel.Node():
            return f"({_render_entity(sorted(value.labels), value)})"
        case gravel.Relationship():
            return f"[{_render_entity([value.type], value)}]"
        case gravel.Path():
            return _render_path(value)
        case gravel.Temporal() | decimal.Decimal() | uuid.UUID():
            return str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return f"P{value.days}DT{value.seconds + value.microseconds / 1e6:g}S"
        case _:
            return repr(value)


def check_statement(connection, step):
    where = f"{step.place}: {step.text}"
    try:
        result = connection.execute(step.text, step.parameters)
    except gravel.Error as error:
        if step.error is None:
            raise AssertionError(f"{where}\nfailed: {error.kind} {error.detail}: {error}") from None
        names, _, fragment = step.error.partition(": ")
        assert names in (error.kind, f"{error.kind} {error.detail}"), (
            f"{where}\nfailed with {error.kind} {error.detail}: {error}"
        )
        assert fragment in str(error), f"{where}\nfailed with: {error}"
        return
    assert step.error is None, f"{where}\ndid not fail"
    rows = [" | ".join(map(render, row)) for row in result]
    arrange = list if re.search(r"\bORDER\s+BY\b", step.text, re.IGNORECASE) else sorted
    assert arrange(rows) == arrange(step.lines), f"{where}\ngave:\n" + "\n".join(rows[:50])
    for fragment in step.warnings:
        assert any(fragment in text for text in result.warnings), f"{where}\n{result.warnings}"
