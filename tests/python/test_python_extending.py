"""Registered procedures, file systems and formats."""

import itertools

import fsspec
import pyarrow as pa
import pyarrow.fs
import pyarrow.orc
import pytest

import gravel

ROWS = "UNWIND range(1, 5) AS id RETURN id, 'n' + toString(id % 2) AS name"
EXPECTED = [[1, "n1"], [2, "n0"], [3, "n1"], [4, "n0"], [5, "n1"]]


def test_a_procedure_yields_rows(db, conn):
    db.register_procedure(
        "my.steps(n :: INTEGER?, by :: FLOAT?) :: (i :: INTEGER?, at :: LIST? OF FLOAT?)",
        lambda n, by: ((i, [i * by]) for i in range(n)),
    )
    rows = conn.execute("UNWIND [1, 2] AS n CALL my.steps(n, 2) YIELD i, at RETURN n, i, at")
    assert list(rows) == [[1, 0, [0.0]], [2, 0, [0.0]], [2, 1, [2.0]]]


def test_a_procedure_takes_entities_and_can_be_replaced(db, conn):
    query = "CREATE (a:A {x: 7}) WITH a CALL my.read(a) YIELD out RETURN out"
    for offset in (0, 1):
        db.register_procedure(
            "my.read(a :: NODE) :: (out :: INTEGER)", lambda a, n=offset: [a["x"] + n]
        )
        assert list(conn.execute(query)) == [[7 + offset]]


def test_a_limit_ends_an_endless_procedure(db, conn):
    db.register_procedure("my.count() :: (n :: INTEGER)", itertools.count)
    assert list(conn.execute("CALL my.count() YIELD n RETURN n LIMIT 2")) == [[0], [1]]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: [(1, 2)], "2 values"),
        (lambda: [1.5], "Output 'n'"),
        (lambda: 1, "not iterable"),
        (lambda: [object()], "no value"),
    ],
)
def test_a_procedures_bad_rows_are_refused(db, conn, function, message):
    db.register_procedure("my.bad() :: (n :: INTEGER)", function)
    with pytest.raises(gravel.Error, match=message):
        conn.execute("CALL my.bad()")


def test_a_procedures_exception_is_the_cause(db, conn):
    db.register_procedure("my.fail() :: ()", lambda: 1 / 0)
    with pytest.raises(gravel.Error, match=r"my\.fail") as caught:
        conn.execute("CALL my.fail()")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_procedure_may_use_any_connection_but_its_own(db, conn):
    db.register_procedure("my.other() :: (n :: INTEGER)", lambda: db.connect().execute("RETURN 1"))
    db.register_procedure("my.own() :: (n :: INTEGER)", lambda: conn.execute("RETURN 1"))
    db.register_procedure("my.close() :: ()", db.close)
    assert list(conn.execute("CALL my.other()")) == [[1]]
    for name in ("own", "close"):
        with pytest.raises(gravel.Error, match="Use another"):
            conn.execute(f"CALL my.{name}()")


@pytest.mark.parametrize(
    "signature", ["", "f(", "f(x)", "f(x :: WHAT)", "f() :: (a :: ANY, a :: ANY)"]
)
def test_a_bad_signature_is_refused(db, signature):
    with pytest.raises(gravel.Error):
        db.register_procedure(signature, list)


@pytest.fixture(params=["fsspec memory", "fsspec local", "pyarrow"])
def lake(request, db, tmp_path):
    """The URL of an empty folder on a registered file system."""
    if request.param == "pyarrow":
        db.register_filesystem(
            "lake", pa.fs.SubTreeFileSystem(str(tmp_path), pa.fs.LocalFileSystem())
        )
        (tmp_path / "bucket").mkdir()
        return "lake://bucket"
    db.register_filesystem("lake", fsspec.filesystem(request.param.split()[1]))
    return f"lake://{tmp_path}"


def test_a_file_system_is_written_listed_and_read(conn, lake):
    conn.execute(f"COPY ({ROWS}) TO '{lake}/one.csv.gz'")
    conn.execute(f"COPY ({ROWS}) TO '{lake}/parts' (format = 'parquet', partition_by = 'name')")
    for source in ("one.csv.gz", "*.gz", "parts", "parts/*/*.parquet", "**/*.parquet"):
        assert (
            list(conn.execute(f"LOAD FROM '{lake}/{source}' RETURN id, name ORDER BY id"))
            == EXPECTED
        )


def test_a_failed_export_to_a_file_system_leaves_nothing(conn, lake):
    with pytest.raises(gravel.Error):
        conn.execute(f"COPY (UNWIND [1, 0] AS x RETURN 1 / x) TO '{lake}/out.csv'")
    for source in ("out.csv", ".*"):
        with pytest.raises(gravel.Error) as caught:
            conn.execute(f"LOAD FROM '{lake}/{source}' RETURN *")
        assert caught.value.detail == "FileNotFound"


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("orc", pa.orc.read_table), ("arrow", lambda path: pa.ipc.open_file(path).read_all())],
)
@pytest.mark.parametrize("count", [0, 150000])
def test_orc_and_arrow_files_both_ways(conn, tmp_path, suffix, read, count):
    path = tmp_path / f"rows.{suffix}"
    rows = f"UNWIND range(1, {count}) AS id RETURN id, [id] AS list"
    conn.execute(f"COPY ({rows}) TO '{path}' (compression = 'zstd')")
    assert read(path)["id"].to_pylist() == list(range(1, count + 1))
    totals = conn.execute(f"LOAD FROM ['{path}', '{path}'] RETURN count(*), sum(list[0])")
    assert totals[0] == [2 * count, count * (count + 1)]


@pytest.mark.parametrize("suffix", ["orc", "feather"])
def test_a_damaged_file_of_a_registered_format_is_named(conn, tmp_path, suffix):
    path = tmp_path / f"damaged.{suffix}"
    path.write_bytes(b"not what its name says")
    with pytest.raises(gravel.Error, match="damaged"):
        conn.execute(f"LOAD FROM '{path}' RETURN *")
