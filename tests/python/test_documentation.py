"""The examples in the README and the manual.

A page's `python` and `cypher` blocks run in order, in a folder of sample files, with `db`, `conn`
and a data frame called `frame` at hand. A `text output` block is what the block before it prints.
A block that has a URL, or is marked `no-run`, needs something that is not here and is not run.
"""

import gzip
import pathlib
import re

import pandas as pd
import pytest

import gravel

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?s:.*?))^```$", re.MULTILINE)


def write_samples(folder):
    people = pd.DataFrame(
        {
            "id": range(40, 46),
            "name": ["Ada", "Bo", "Cy", "Di", "Ed", "Flo"],
            "age": [36, 25, 41, 19, 52, 30],
            "city": ["Oslo", "Lima"] * 3,
        }
    )
    people.to_parquet(folder / "people.parquet")
    people.to_csv(folder / "people.csv", index=False)
    people.assign(age=people.age + 1).to_parquet(folder / "changes.parquet")
    knows = pd.DataFrame({"source": [42, 43, 43, 40], "target": [43, 44, 40, 42]})
    knows.to_parquet(folder / "knows.parquet")
    for name, content in {
        "cities.csv": b"code,name,population\nOSL,Oslo,700000\n",
        "posts/1.csv": b"id,text\n1,Hello\n",
        "payments/year=2024/1.jsonl.gz": gzip.compress(b'{"id": 1, "day": "2024-05-01"}\n'),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return people


def run_cypher(conn, script):
    for statement in re.split(r";[ \t]*(?://.*)?\n", script):
        if statement.strip():
            for row in conn.execute(statement):
                print(row)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, db, conn, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"gravel": gravel, "db": db, "conn": conn, "frame": write_samples(tmp_path)}
    text = page.read_text()
    for block in BLOCK.finditer(text):
        language, mark, code = block.groups()
        printed = capsys.readouterr().out
        runs = mark != "no-run" and "://" not in code
        if not names["conn"].is_open:
            names.update(db=db, conn=conn)
        if language == "python":
            padding = "\n" * text.count("\n", 0, block.start(3))
            compiled = compile(padding + code, page, "exec")
            if runs:
                exec(compiled, names)
        elif language == "cypher" and runs:
            run_cypher(names["conn"], code)
        elif mark == "output":
            assert printed == code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
