"""The `gravel` command, both the native one and the Python package's."""

import json
import os
import pathlib
import pty
import select
import subprocess
import sys

import pytest

import gravel
from tests.python.archives import ALL_EDGES, graph_of, rewrite, write_icebug

PACKAGES = pathlib.Path(gravel.__file__).absolute().parents[1]
NATIVE = PACKAGES.parent / "gravel"
IN_PYTHON = [sys.executable, "-m", "gravel"]


@pytest.fixture(params=["native", "python"])
def shell(request, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGES))
    if request.param == "native" and not NATIVE.is_file():
        pytest.skip(f"{NATIVE} is not built")
    command = [NATIVE] if request.param == "native" else IN_PYTHON

    def run(*arguments, stdin="", status=0):
        done = subprocess.run(
            [*command, *arguments], input=stdin, capture_output=True, encoding="utf-8", cwd=tmp_path
        )
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stderr

    return run


def test_an_archive_is_queried_and_checked(shell, tmp_path):
    write_icebug(tmp_path / "archive", graph_of(3, [(0, 2)]))
    assert shell("archive", "--format", "csv", "-c", ALL_EDGES) == "a.id,b.id,e.w\n3,17,0\n"
    assert shell("check", "archive") == "archive is sound\n"
    rewrite(tmp_path / "archive/indices_E.parquet", "target", lambda _: [3])
    assert "indices_E.parquet: row 1" in shell("check", "archive", status=1)


def test_a_table_is_aligned_and_shows_control_characters(shell):
    assert shell(
        "-c", r"UNWIND [['日本', 1], ['a\nb\u001B', 200]] AS r RETURN r[0] AS text, r[1] AS n"
    ) == (
        "┌────────────┬─────┐\n"
        "│ text       │ n   │\n"
        "├────────────┼─────┤\n"
        "│ 日本       │   1 │\n"
        "│ a\\nb\\u001B │ 200 │\n"
        "└────────────┴─────┘\n"
    )


def test_formats(shell):
    query = "UNWIND [1, 2] AS n RETURN n, 'a,b' AS text"
    rows = [{"n": 1, "text": "a,b"}, {"n": 2, "text": "a,b"}]
    assert shell("--format", "csv", "-c", query) == 'n,text\n1,"a,b"\n2,"a,b"\n'
    assert json.loads(shell("--format", "json", "-c", query)) == rows
    assert json.loads(shell("--format", "json", "-c", "MATCH (n) RETURN n")) == []
    assert list(map(json.loads, shell("--format=jsonl", "-c", query).splitlines())) == rows


def test_scripts_run_in_order_and_last(shell, tmp_path):
    (tmp_path / "script.cypher").write_text("\ufeffCREATE (:A {x: ';'});;\n// Done; really.\n")
    shell("graph", "-f", "script.cypher", "-c", "CREATE (:A {x: 'y'})")
    output = shell("graph", "-r", "--format=csv", stdin="MATCH (a:A)\nRETURN a.x AS x ORDER BY x")
    assert output.replace('"', "").split() == ["x", ";", "y"]
    assert "sound" in shell("check", "graph")


def test_a_script_stops_at_its_first_failure(shell):
    errors = shell("graph", stdin="CREATE (:A);\n\nRETURN nothing;\nCREATE (:B);", status=1)
    assert "SyntaxError" in errors
    assert "line 3 of standard input" in errors
    assert shell("graph", "--format=csv", "-c", "MATCH (n) RETURN count(n) AS n") == "n\n1\n"


def test_failures_exit_with_1(shell, tmp_path):
    assert "rolled back" in shell("-c", "BEGIN TRANSACTION; CREATE ()", status=1)
    assert "nowhere" in shell("-f", "nowhere", status=1)
    assert "nowhere" in shell("check", "nowhere", status=1)
    assert not (tmp_path / "nowhere").exists()


@pytest.mark.parametrize(
    "arguments",
    [["--what"], ["-c"], ["--format", "xml"], ["--threads", "0"], ["a", "b"], ["check"]],
)
def test_wrong_usage_exits_with_2(shell, arguments):
    assert "--help" in shell(*arguments, status=2)


def test_the_demo_makes_its_files(shell, tmp_path):
    assert "triangles" in shell("demo", "sample")
    assert (tmp_path / "sample" / "young.parquet").is_file()
    shell("demo", "sample", status=1)


def test_the_prompt_completes_and_remembers_all_but_secrets(tmp_path):
    history = tmp_path / "history"
    terminal, other_end = pty.openpty()
    environment = {**os.environ, "GRAVEL_HISTORY": str(history), "TERM": "xterm"}
    process = subprocess.Popen(
        IN_PYTHON, stdin=other_end, stdout=other_end, stderr=other_end, env=environment
    )

    def converse(typed, expected):
        os.write(terminal, typed.encode())
        seen = b""
        while expected.encode() not in seen or not seen.endswith(b"> "):
            assert select.select([terminal], [], [], 20)[0], seen
            seen += os.read(terminal, 4096)

    try:
        converse("", "gravel> ")
        converse("CREATE (:Starship {registry: 1701});\n", "nodes_created: 1")
        converse("MATCH (s:Stars\t)\n", "...> ")
        converse("RETURN s.regi\t;\n", "1701")
        converse(f".draw {tmp_path}/the result.html\n", "Wrote")
        converse(f".draw_schema {tmp_path}/schema.html\n", "Wrote")
        converse("LOAD FROM 'nothing://x' (BEARER_TOKEN='hunter2') RETURN *;\n", "IOError")
        os.write(terminal, b".quit\n")
        assert process.wait(20) == 0
    finally:
        process.kill()
        os.close(terminal)
        os.close(other_end)
    assert ">1701</td>" in (tmp_path / "the result.html").read_text()
    assert ">Starship</td>" in (tmp_path / "schema.html").read_text()
    assert "Starship" in history.read_text()
    assert "hunter2" not in history.read_text()
