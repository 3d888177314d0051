"""Arrow data as a source and as a result."""

import datetime
import decimal
import zoneinfo

import polars
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from columnar import assert_same, every_type, load_table, tables
from hypothesis import given, settings
from hypothesis import strategies as st

import gravel

WORDS = ["a", None, "", "a string longer than twelve bytes", "é", "a", "a"] * 500
LISTS = [[1, None], None, [], [4, 5, 6]] * 700
PRICES = [decimal.Decimal("-1.25"), None, decimal.Decimal("99.00")]
LAYOUTS = {
    "large string": pa.array(WORDS, pa.large_string()),
    "string view": pa.array(WORDS, pa.string_view()),
    "binary view": pa.array(WORDS, pa.binary_view()),
    "dictionary": pa.array(WORDS).dictionary_encode(),
    "dictionary with a null": pa.array(WORDS).dictionary_encode(null_encoding="encode"),
    "dictionary of nothing": pa.array([None] * 5, pa.string()).dictionary_encode(),
    "dictionary of lists": pa.DictionaryArray.from_arrays([3, None, 1, 0, 3], pa.array(LISTS)),
    "runs": pc.run_end_encode(pa.array(WORDS)),
    "large list": pa.array(LISTS, pa.large_list(pa.int8())),
    "list view": pa.ListViewArray.from_arrays([2, 0, 1, 0], [2, 3, 0, 1], pa.array([1, 2, 3, 4])),
    "fixed list": pa.array([[1, 2], None, [None, 4]] * 900, pa.list_(pa.float32(), 2)),
    "decimal32": pa.array(PRICES, pa.decimal32(4, 2)),
    "decimal64": pa.array(PRICES, pa.decimal64(12, 2)),
    "decimal256": pa.array(PRICES, pa.decimal256(60, 2)),
    "seconds": pa.array([0, None, 86_399], pa.time32("s")),
    "timestamp in seconds": pa.array([-1, None, 2**33], pa.timestamp("s")),
    "named zone": pa.array([0, None, 1], pa.timestamp("ns", "Europe/Berlin")),
    "offset": pa.array([0, None, -1], pa.timestamp("us", "-03:30")),
    "duration": pa.array([0, -1, None, 2**62 + 1], pa.duration("ns")),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_with_and_without_an_offset(conn, name):
    for start in (0, 1):
        table = pa.table({"c": LAYOUTS[name].slice(start)})
        assert_same(load_table(conn, table).to_arrow(), table)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([86_400_000, None], pa.date64()), [datetime.date(1970, 1, 2), None]),
        (pa.array([1, 0, None], pa.int8()).view(pa.bool8()), [True, False, None]),
        (pa.array([decimal.Decimal(1200)], pa.decimal128(4, -2)), [decimal.Decimal(1200)]),
        (pa.array([(0, 2, 3000)], pa.month_day_nano_interval()), [datetime.timedelta(2, 0, 3)]),
        (
            pa.UnionArray.from_sparse(
                pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, None]), pa.array(["a", "b", "c"])]
            ),
            [1, "b", None],
        ),
        (
            pa.UnionArray.from_dense(
                pa.array([0, 1, 1, 0], pa.int8()),
                pa.array([0, 0, 1, 1], pa.int32()),
                [pa.array([1.5, 2.5]), pa.array([[1], []])],
            ).slice(1),
            [[1], [], 2.5],
        ),
    ],
)
def test_types_that_become_others(conn, array, expected):
    assert [value for (value,) in load_table(conn, pa.table({"c": array}))] == expected


def test_a_dictionary_whose_entries_repeat_groups_by_value(conn):
    words = pa.DictionaryArray.from_arrays([0, 1, 2] * 100, ["a", "b", "a"])
    query = "LOAD FROM $rows RETURN w, count(*) ORDER BY w"
    assert list(conn.execute(query, {"rows": pa.table({"w": words})})) == [["a", 200], ["b", 100]]


def test_large_and_small_arrays_keep_their_order(conn):
    ids = pa.array(range(600_000))
    chunks = [ids.slice(start, 10) for start in range(0, 1000, 10)] + [ids[:0], ids[1000:]]
    table = pa.table({"id": pa.chunked_array(chunks)})
    result = load_table(conn, table).to_arrow()
    assert_same(result, table)
    assert min(map(len, result["id"].chunks[:-1])) >= 4096


def test_a_result_outlives_its_database():
    with gravel.Database() as db:
        result = load_table(db.connect(), every_type(5000)).to_arrow()
    assert_same(result, every_type(5000))


def test_a_null_embedding_is_valid_for_polars(conn):
    conn.execute("CREATE NODE TABLE doc(id INT64 PRIMARY KEY, embedding FLOAT[3])")
    conn.execute("CREATE (:doc {id: 1})")
    table = conn.execute("MATCH (d:doc) RETURN d.embedding AS e").to_arrow()
    table.validate(full=True)
    assert table["e"].type == pa.list_(pa.float32(), 3)
    assert polars.from_arrow(table)["e"].to_list() == [None]


def test_an_apostrophe_from_a_frame(conn):
    conn.execute("COPY word FROM $rows", {"rows": polars.DataFrame({"name": ["l'eau"]})})
    assert list(conn.execute("MATCH (w:word) RETURN w.name")) == [["l'eau"]]


def test_a_named_zone_is_kept(conn):
    noon = datetime.datetime(2024, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    found = conn.execute("LOAD FROM $rows RETURN toString(t)", {"rows": pa.table({"t": [noon]})})
    assert list(found) == [["2024-07-01T12:00+02:00[Europe/Berlin]"]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (pa.array([b"ok", b"\xc3", b"\xa9"]).view(pa.string()), "row 2, column `c`: .*UTF-8"),
        (pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False), "row 2.*out of bounds"),
        (pa.array([decimal.Decimal(10**40)], pa.decimal256(50)), "row 1.*38 digits"),
        (pa.array([1]).view(pa.date64()), "whole day"),
        (pa.StructArray.from_arrays([[1], [2]], ["a", "a"]), "two fields of one name"),
    ],
)
def test_bad_values_are_refused(conn, array, message):
    with pytest.raises(gravel.Error, match=message):
        load_table(conn, pa.RecordBatch.from_arrays([array], ["c"]))


def test_a_stream_that_fails(conn):
    def batches():
        yield pa.record_batch({"id": [1]})
        raise ValueError("the well ran dry")

    stream = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
    with pytest.raises(gravel.Error, match="the well ran dry"):
        load_table(conn, stream)


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(tables(), st.integers(0, 9))
def test_random_schemas(table, start):
    table = table.slice(min(start, len(table)))
    with gravel.Database(threads=2) as db:
        assert_same(load_table(db.connect(), table).to_arrow(), table)


@pytest.mark.parametrize("every", [1, 3, 50])
def test_a_large_result_is_whole_in_arrow_after_it_is_closed(conn, every):
    count = 150_000
    table = pa.table(
        {
            "id": range(count),
            "text": [None if i % 7 == 0 else f"{i}é" * (i % 9) for i in range(count)],
            "real": [None if i % 11 == 0 else i / 4 for i in range(count)],
        }
    )
    conn.execute("COPY T FROM $rows", {"rows": table})
    query = "MATCH (t:T) WHERE t.id % $every = 0 RETURN t.id AS id, t.text AS text, t.real AS real"
    with conn.execute(query, {"every": every}) as result:
        assert [row[1] for row in result] == table["text"].to_pylist()[::every]
        exported = result.to_arrow()
    exported.validate(full=True)
    assert exported.equals(table.take(list(range(0, count, every))))
