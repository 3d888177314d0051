"""Results, errors, streams and data frames."""

import gc

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gravel


@pytest.fixture
def numbers(conn):
    conn.execute("UNWIND range(0, 199999) AS x CREATE (:N {x: x})")
    conn.execute("CHECKPOINT")
    return conn


def test_a_result_is_a_sequence_of_lists(conn):
    result = conn.execute("UNWIND [1, 2, 3] AS x RETURN x, x * 2 AS twice")
    assert result.column_names() == ["x", "twice"]
    assert list(result) == list(result) == [[1, 2], [2, 4], [3, 6]]
    assert (len(result), result[-1], result[::2], next(result)) == (
        3,
        [3, 6],
        [[1, 2], [3, 6]],
        [1, 2],
    )
    with pytest.raises(IndexError):
        result[3]


def test_rows_keep_their_order_on_many_threads(numbers):
    result = numbers.execute("MATCH (n:N) WHERE n.x % 3 = 0 RETURN n.x")
    assert [x for (x,) in result] == list(range(0, 200000, 3))
    assert result[40000] == [120000]


def test_counters(conn):
    counters = conn.execute("CREATE (:A {x: 1})-[:T]->()").counters
    assert {name: count for name, count in counters.items() if count} == {
        "nodes_created": 2,
        "relationships_created": 1,
        "properties_set": 1,
        "labels_added": 1,
    }


def test_the_second_argument_is_parameters_or_an_access_mode(conn):
    assert conn.execute("RETURN $x", {"x": 1})[0] == [1]
    assert conn.execute("RETURN $x", "read", {"x": 1})[0] == [1]
    assert conn.execute(query="RETURN $x", access_mode="", parameters={"x": 1}, timeout=None)[
        0
    ] == [1]
    with pytest.raises(gravel.Error, match="only reading"):
        conn.execute("CREATE ()", "r")


@pytest.mark.parametrize(
    "call",
    [
        lambda conn: conn.execute(),
        lambda conn: conn.execute("RETURN 1\0 DELETE"),
        lambda conn: conn.execute("RETURN 1", [1]),
        lambda conn: conn.execute("RETURN 1", "sometimes"),
        lambda conn: conn.execute("RETURN 1", params={}),
        lambda conn: conn.execute("RETURN 1", timeout=-1),
        lambda _: gravel.Database(mode="x"),
        lambda _: gravel.Database(memory_limit="plenty"),
        lambda _: gravel.Database(threads=-1),
    ],
)
def test_wrong_arguments_are_refused(conn, call):
    with pytest.raises(gravel.UsageError):
        call(conn)


def test_an_error_has_a_kind_a_phase_a_detail_and_a_place(conn):
    with pytest.raises(gravel.Error) as caught:
        conn.execute("WITH 1 AS one\nRETURN 'é', two")
    error = caught.value
    assert (error.kind, error.phase, error.detail) == (
        "SyntaxError",
        "compile time",
        "UndefinedVariable",
    )
    assert (error.line, error.column) == (2, 13)
    assert str(error).endswith("\n  RETURN 'é', two\n              ^")


@pytest.mark.parametrize(
    "query",
    [
        "LOAD FROM 's3://b/k' (S3_SECRET_ACCESS_KEY='hunter2') RETURN )",
        "LOAD FROM 'nothing://b/k' (BEARER_TOKEN='hunter2') RETURN *",
        "COPY (RETURN 1) TO 'x.csv' (OSS_ACCESS_KEY_SECRET='hunter2')",
        "LOAD FROM 'nothing://me:hunter2@host/k' RETURN )",
    ],
)
def test_no_message_shows_a_credential(conn, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gravel.Error) as caught:
        conn.execute(query)
    assert "hunter2" not in str(caught.value)


def test_explain_runs_nothing_and_profile_does(conn):
    assert conn.execute("EXPLAIN CREATE (:A)").column_names() == ["plan"]
    assert conn.execute("MATCH (a) RETURN count(a)")[0] == [0]
    assert len(conn.execute("PROFILE CREATE (:A)")) > 0
    assert conn.execute("MATCH (a) RETURN count(a)")[0] == [1]


def test_a_result_too_large_for_the_limit_fails_cleanly_and_can_be_streamed():
    conn = gravel.Database(memory_limit="32MB").connect()
    query = "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN a * b"
    with pytest.raises(gravel.Error, match="memory_limit"):
        conn.execute(query)
    assert sum(batch.num_rows for batch in conn.stream(query)) == 9_000_000


def test_tables_of_other_libraries(conn):
    big = 2**60 + 1
    result = conn.execute(f"UNWIND [{big}, null] AS x RETURN x, [x, null] AS list, 'a' AS text")
    expected = {"x": [big, None], "list": [[big, None], [None, None]], "text": ["a", "a"]}
    assert result.to_arrow().to_pydict() == expected
    assert result.to_polars().to_dict(as_series=False) == expected
    assert duckdb.sql("SELECT max(x) FROM result").fetchall() == [(big,)]
    frame = result.to_pandas()
    assert pa.Table.from_pandas(frame).to_pydict() == expected
    assert frame["x"][0] == frame["list"][0][0] == big
    assert list(frame.columns) == list(expected)


def test_to_networkx(conn):
    conn.execute("CREATE (a:A {name: 'a'})-[:T {w: 1}]->(b:B), (a)-[:T {w: 2}]->(b)")
    graph = conn.execute("MATCH p = ()-->() RETURN collect(p)").to_networkx()
    assert [data for _, data in graph.nodes(data=True)] == [
        {"_labels": {"A"}, "name": "a"},
        {"_labels": {"B"}},
    ]
    assert sorted(w for _, _, w in graph.edges(data="w")) == [1, 2]


@pytest.mark.parametrize(
    "make",
    [
        pa.table,
        pl.DataFrame,
        pl.LazyFrame,
        lambda data: pd.DataFrame(data, index=[7, 3]),
        lambda data: pd.DataFrame(data).set_index("id"),
        lambda data: duckdb.from_arrow(pa.table(data)),
    ],
)
def test_a_table_is_a_source(conn, make):
    rows = make({"id": [1, 2], "name": ["l'eau", None]})
    assert list(conn.execute("COPY Item FROM $rows", parameters={"rows": rows})) == [[2, 0, 0]]
    items = conn.execute("MATCH (i:Item) RETURN properties(i) ORDER BY i.id")
    assert list(items) == [[{"id": 1, "name": "l'eau"}], [{"id": 2}]]


def test_a_table_is_not_a_value(conn):
    query = "UNWIND $rows AS row RETURN row"
    assert list(conn.execute(query, {"rows": None})) == []
    with pytest.raises(gravel.Error, match=r"LOAD FROM \$rows"):
        conn.execute(query, {"rows": pa.table({"x": [1]})})


def test_a_stream_keeps_its_order_and_its_snapshot(numbers):
    stream = numbers.stream("MATCH (n:N) WHERE n.x >= $least RETURN n.x AS x", {"least": 5})
    numbers.execute("MATCH (n:N) WHERE n.x > 100 DELETE n")
    assert pa.Table.from_batches(stream)["x"].to_pylist() == list(range(5, 200000))


def test_a_stream_feeds_a_copy_on_its_own_connection(numbers):
    rows = numbers.stream("MATCH (n:N) RETURN n.x AS id")
    assert numbers.execute("COPY M FROM $rows", {"rows": rows})[0] == [200000, 0, 0]


def test_a_stream_sees_its_transaction_and_may_write(conn):
    conn.begin_transaction()
    assert pa.table(conn.stream("CREATE (a {x: 1}) RETURN a.x AS x")).to_pylist() == [{"x": 1}]
    assert pa.table(conn.stream("MATCH (a) RETURN a.x AS x")).to_pylist() == [{"x": 1}]


def test_a_stream_reports_errors_early_and_late(numbers):
    with pytest.raises(gravel.Error, match="nothing"):
        numbers.stream("RETURN nothing")
    with pytest.raises(gravel.Error) as caught:
        list(numbers.stream("MATCH (n:N) RETURN 1 / (n.x - 70000)"))
    assert caught.value.kind == "ArithmeticError"


@pytest.mark.parametrize("how", ["interrupt", "close", "close_database"])
def test_an_open_stream_can_be_stopped(db, conn, how):
    stream = conn.stream("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN a + b")
    next(stream)
    {"interrupt": conn.interrupt, "close": conn.close, "close_database": db.close}[how]()
    with pytest.raises(gravel.Error, match="interrupted"):
        list(stream)


def test_rows_are_the_same_whether_or_not_the_reader_keeps_them(numbers):
    rows = iter(numbers.execute("MATCH (n:N) RETURN n.x"))
    kept = [next(rows) for _ in range(1000)]
    assert sum(next(rows)[0] for _ in range(1000)) == sum(range(1000, 2000))
    assert kept + list(rows) == [[x] for x in range(200000) if not 1000 <= x < 2000]
    assert gc.isenabled()


@pytest.mark.parametrize("query", ["COPY Item FROM $rows", "LOAD FROM $rows RETURN count(*)"])
def test_a_source_that_fails_fails_the_statement_whichever_worker_asks_first(conn, query):
    def batches():
        raise ValueError("the source broke")
        yield

    for _ in range(500):
        rows = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
        with pytest.raises(gravel.Error, match="the source broke"):
            conn.execute(query, {"rows": rows})
