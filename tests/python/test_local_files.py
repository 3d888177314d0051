"""Which local files a location names, and how an export replaces one."""

import os
import pathlib

import pytest

import gravel

FILES = ["a.csv", "b.csv", "[b].csv", "d/c.csv", "d/e/f.csv", "d[1]/g.csv"]
CLUTTER = [".hidden.csv", "d/_SUCCESS", "d/c.csv.crc", "d/_temporary/0.csv", "d/.git/x.csv"]


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in map(pathlib.Path, FILES + CLUTTER):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"name,n\n{path},1\n")
    pathlib.Path("d/e/loop").symlink_to("..")


@pytest.mark.parametrize(
    ("location", "names"),
    [
        ("*.csv", ["[b].csv", "a.csv", "b.csv"]),
        ("?.csv", ["a.csv", "b.csv"]),
        ("[ab].csv", ["a.csv", "b.csv"]),
        ("[b].csv", ["[b].csv"]),
        (".*.csv", [".hidden.csv"]),
        ("d", ["d/c.csv", "d/e/f.csv"]),
        ("d/**", ["d/c.csv", "d/e/f.csv"]),
        ("d*/?.csv", ["d/c.csv", "d[1]/g.csv"]),
        ("d[1]/*.csv", ["d[1]/g.csv"]),
        ("**/[af].csv", ["a.csv", "d/e/f.csv"]),
    ],
)
def test_a_location_names_files_in_order(conn, location, names):
    for prefix in ("", f"{os.getcwd()}/", f"file://{os.getcwd()}/"):
        rows = conn.execute("LOAD FROM $from RETURN name", {"from": prefix + location})
        assert [name for (name,) in rows] == names


def test_no_match_and_a_pipe_are_errors(conn):
    os.mkfifo("pipe.csv")
    for location, message in (("*.parquet", "No file matches"), ("pipe.csv", "a pipe")):
        with pytest.raises(gravel.Error, match=message):
            conn.execute(f"LOAD FROM '{location}' RETURN *")


def test_an_export_replaces_a_file_whole_and_keeps_its_link_and_permissions(conn):
    target = pathlib.Path("a.csv")
    target.chmod(0o600)
    pathlib.Path("link.csv").symlink_to(target)
    before = (sorted(os.listdir()), target.read_text())
    with pytest.raises(gravel.Error):
        conn.execute("COPY (UNWIND [1, 0] AS x RETURN 1 / x) TO 'link.csv'")
    assert (sorted(os.listdir()), target.read_text()) == before
    conn.execute("COPY (RETURN 1 AS x) TO 'link.csv'")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("x\n1\n", 0o600)
