"""Values with no fixed type, or with one that Arrow and Parquet lack, on their way out and back."""

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar import load, load_table

COLUMNS = [
    "[1, 'one', 1.0, true, null, [1, 'a', [2.5]], {a: 1}, {b: null}, {}, date('2020-01-01')]",
    "[duration('P1M2DT3.000000004S'), duration('PT24H'), duration('P1D'), null]",
    "[duration('PT-1.5S'), duration('PT36H')]",
    "[time('12:00+01:00'), time('00:00:00.000000001-18:00')]",
    "[datetime('2020-01-01T00:00+05:30'), datetime('2020-07-01T00:00[Europe/Stockholm]')]",
    "[localdatetime('+999999999-12-31T23:59:59.999999999'), localdatetime('1970-01-01T00:00')]",
    "[localdatetime('9999-12-31T23:59:59.000000001')]",
    "[date('-999999999-01-01'), date('2020-01-01'), 5]",
    "[{took: duration('P1Y'), tags: [1, 'a']}, {took: null, tags: []}]",
    "[{`$integer`: 1, `$string`: 'not mixed'}]",
    "[{`$epoch_days`: 1}]",
    "[{}, null]",
    "[[], null, [null]]",
    "[null]",
]


def texts(result):
    return [repr(value) for (value,) in result]


@pytest.mark.parametrize("column", COLUMNS)
def test_values_reload_as_they_were(conn, tmp_path, column):
    query = f"UNWIND {column} AS v RETURN v"
    expected = texts(conn.execute(query))
    table = conn.execute(query).to_arrow()
    table.validate(full=True)
    assert texts(load_table(conn, table)) == expected
    path = tmp_path / "out.parquet"
    conn.execute(f"COPY ({query}) TO '{path}'")
    assert texts(load(conn, path)) == expected
    assert texts(load_table(conn, pq.read_table(path))) == expected
    assert polars.read_parquet(path).height == len(duckdb.read_parquet(str(path)).fetchall())


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("[1, null]", pa.int64()),
        ("[1, 'a']", pa.struct({"$integer": pa.int64(), "$string": pa.string()})),
        ("[[1.5], []]", pa.list_(pa.float64())),
        ("[{b: 1}, {a: 'x', b: 2}]", pa.struct({"b": pa.int64(), "a": pa.string()})),
        ("[datetime('2020-01-01T00:00Z')]", pa.timestamp("us", "UTC")),
        ("[localdatetime('2020-01-01T00:00:00.000000321')]", pa.timestamp("ns")),
        ("[localdatetime('+20000-01-01T00:00')]", pa.timestamp("us")),
    ],
)
def test_types_follow_the_values(conn, tmp_path, column, expected):
    query = f"UNWIND {column} AS v RETURN v"
    conn.execute(f"COPY ({query}) TO '{tmp_path}/out.parquet'")
    assert conn.execute(query).to_arrow()["v"].type == expected
    assert pq.read_table(tmp_path / "out.parquet")["v"].type == expected


def test_a_far_date_goes_to_arrow_and_back(conn):
    table = conn.execute("RETURN date('+999999999-12-31') AS d").to_arrow()
    assert [str(day) for (day,) in load_table(conn, table)] == ["+999999999-12-31"]


def test_a_mixed_column_survives_polars(conn):
    frame = conn.execute("UNWIND [1, 'a', duration('P1M'), null] AS v RETURN v").to_polars()
    assert [str(value) for (value,) in load_table(conn, frame)] == ["1", "a", "P1M", "None"]


def test_many_rare_keys_make_a_map(conn):
    maps = [{f"key {index}": index} for index in range(5000)]
    table = conn.execute("UNWIND $maps AS m RETURN m", {"maps": maps}).to_arrow()
    assert table["m"].type == pa.map_(pa.string(), pa.int64())
    assert [value for (value,) in load_table(conn, table)] == maps


def test_entities_are_structs(conn, tmp_path):
    conn.execute("CREATE (:A {x: 1})-[:T {w: 0.5}]->(:B:C {y: 'two'})")
    query = "MATCH p = (a)-[r]->(b) RETURN a, r, p"
    conn.execute(f"COPY ({query}) TO '{tmp_path}/out.parquet'")
    for table in (conn.execute(query).to_arrow(), pq.read_table(tmp_path / "out.parquet")):
        (row,) = table.to_pylist()
        assert (row["a"]["labels"], row["a"]["properties"]) == (["A"], {"x": 1})
        assert (row["r"]["type"], row["r"]["start"]) == ("T", row["a"]["element_id"])
        assert [node["properties"]["y"] for node in row["p"]["nodes"]] == [None, "two"]
