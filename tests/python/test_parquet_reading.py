"""Reading Parquet as other programs write it."""

import datetime
import random

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from columnar import assert_same, every_type, load, tables
from hypothesis import given, settings
from hypothesis import strategies as st

import gravel

REFUSED = {
    "datapage_v1-corrupt-checksum.parquet": "page checksum",
    "rle-dict-uncompressed-corrupt-checksum.parquet": "page checksum",
    "uniform_encryption.parquet.encrypted": "is encrypted",
}
NOT_AS_PYARROW = {"incorrect_map_schema.parquet", "int96_from_spark.parquet"}


def check(conn, tmp_path, table, **options):
    path = tmp_path / "table.parquet"
    pq.write_table(table, path, **options)
    assert_same(load(conn, path).to_arrow(), table)
    return path


def test_corpus_reads_as_in_pyarrow(conn, corpus):
    paths = [
        path
        for path in sorted((corpus / "parquet").glob("*.parquet"))
        if path.name not in REFUSED.keys() | NOT_AS_PYARROW
    ]
    assert len(paths) > 40
    for path in paths:
        actual = load(conn, path).to_arrow()
        expected = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
        assert_same(actual, expected)


@pytest.mark.parametrize(("name", "reason"), REFUSED.items())
def test_corpus_files_that_are_refused(conn, corpus, name, reason):
    with pytest.raises(gravel.Error, match=f"{name}.*{reason}"):
        load(conn, corpus / "parquet" / name)


def test_map_with_an_optional_key(conn, corpus):
    path = corpus / "parquet" / "incorrect_map_schema.parquet"
    assert list(load(conn, path)) == [
        list(row) for row in duckdb.read_parquet(str(path)).fetchall()
    ]


def test_int96_from_spark(conn, corpus):
    column = load(conn, corpus / "parquet" / "int96_from_spark.parquet").to_arrow()["a"]
    assert column.type == pa.timestamp("us")
    assert column.cast(pa.int64()).to_pylist() == [
        *(1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000),
        *(None, 9089380393200000000),
    ]


def test_int96_keeps_nanoseconds(conn, tmp_path):
    table = pa.table({"t": pa.array([1_700_000_000_000_000_321, None, -1], pa.timestamp("ns"))})
    check(conn, tmp_path, table, use_deprecated_int96_timestamps=True)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_every_type_under_every_codec(conn, tmp_path, codec, version):
    options = {"compression": codec, "data_page_version": version, "write_page_checksum": True}
    check(conn, tmp_path, every_type(3000), data_page_size=2000, **options)


def wide_integers(kind, count):
    generator = random.Random(1)
    least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
    numbers = [7, 3, 11, None, least, least + 2**kind.bit_width - 1]
    for bits in range(kind.bit_width + 1):
        numbers += [least + generator.getrandbits(bits) for _ in range(count)]
    return pa.array(numbers, kind)


@pytest.mark.parametrize("simd", [True, False])
@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"])
@pytest.mark.parametrize("kind", [pa.int32(), pa.int64(), pa.uint32(), pa.uint64()], ids=str)
def test_integer_encodings(conn, tmp_path, kind, encoding, simd):
    conn.configure(simd=simd)
    table = pa.table({"n": wide_integers(kind, 300)})
    try:
        check(conn, tmp_path, table, use_dictionary=False, column_encoding=encoding)
    finally:
        conn.configure(simd=True)


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_string_encodings_over_many_pages(conn, tmp_path, encoding):
    texts = [
        None if row % 9 == 0 else f"a/shared/prefix/{row}"[: row % 31] for row in range(50_000)
    ]
    options = {"use_dictionary": False, "column_encoding": encoding, "data_page_size": 30_000}
    check(conn, tmp_path, pa.table({"s": texts}), compression="none", **options)


@pytest.mark.parametrize("encoding", ["BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"])
def test_fixed_length_encodings(conn, tmp_path, encoding):
    table = every_type(3000).select(["wide", "key"])
    check(conn, tmp_path, table, use_dictionary=False, column_encoding=encoding)


def test_dictionary_strings_stay_with_their_rows(conn, tmp_path):
    names = [None if row % 13 == 0 else f"name number {row // 7}" for row in range(300_000)]
    table = pa.table({"id": range(len(names)), "name": names})
    check(conn, tmp_path, table, data_page_size=4000, dictionary_pagesize_limit=400_000)


def test_long_runs_mixed_with_packed_runs(conn, tmp_path):
    generator = random.Random(2)
    runs = [[generator.choice([1, 5, 9, None])] * generator.choice([1, 2, 90]) for _ in range(900)]
    check(conn, tmp_path, pa.table({"n": pa.array([n for run in runs for n in run], pa.int16())}))


def test_lists_of_strings_are_stored_exactly(conn, tmp_path):
    shapes = [None, [], ["a", None], [f"a longer item {item}" for item in range(60)]]
    table = pa.table(
        {"id": range(5000), "tags": [shapes[row * row % 7 % 4] for row in range(5000)]}
    )
    conn.execute(f"COPY item FROM '{check(conn, tmp_path, table)}'")
    stored = conn.execute("MATCH (i:item) RETURN i.id AS id, i.tags AS tags ORDER BY id")
    assert_same(stored.to_arrow(), table)


@pytest.mark.parametrize("indexed", [False, True])
def test_one_large_row_group_is_shared_among_threads(conn, tmp_path, indexed):
    ids = pa.array(range(800_000))
    offsets = pa.array([row * 2 // 3 for row in range(len(ids) + 1)], pa.int32())
    names = pc.cast(pc.divide(ids, 5), pa.string())
    table = pa.table({"id": ids, "name": names, "list": pa.ListArray.from_arrays(offsets, ids)})
    check(conn, tmp_path, table, row_group_size=len(ids), write_page_index=indexed)


def test_files_from_duckdb_and_polars(conn, tmp_path):
    table = every_type(5000).drop_columns(["key", "moment", "clock"])
    polars.from_arrow(table).write_parquet(tmp_path / "polars.parquet")
    assert_same(load(conn, tmp_path / "polars.parquet").to_arrow(), table)
    for version in ("V1", "V2"):
        path = tmp_path / f"{version}.parquet"
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' (PARQUET_VERSION {version})")
        assert_same(load(conn, path).to_arrow(), table)


def test_intervals(conn, tmp_path):
    path = tmp_path / "interval.parquet"
    duckdb.sql(f"COPY (SELECT INTERVAL '14 months 3 days 4.5 seconds' AS i) TO '{path}'")
    assert list(load(conn, path, "RETURN toString(i)")) == [["P1Y2M3DT4.5S"]]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_that_arrow_stored_as_integers(conn, tmp_path, unit):
    kind = pa.duration(unit)
    nested = pa.struct({"n": pa.int64(), "spans": pa.map_(pa.string(), pa.list_(kind))})
    span = datetime.timedelta(seconds=90)
    deep = pa.array([{"n": 1, "spans": [("a", [span])]}, None], nested)
    pq.write_table(
        pa.table({"flat": pa.array([span, None], kind), "deep": deep}), tmp_path / "t.pq"
    )
    polars.read_parquet(tmp_path / "t.pq", columns=["flat"]).write_parquet(tmp_path / "polars.pq")
    expected = [[span, {"n": 1, "spans": {"a": [span]}}], [None, None]]
    assert list(load(conn, tmp_path / "t.pq")) == expected
    assert list(load(conn, tmp_path / "polars.pq")) == [[span], [None]]


def test_thousands_of_small_files_take_little_memory(tmp_path):
    pq.write_table(pa.table({"id": range(3000)}), tmp_path / "0.parquet")
    for number in range(1, 2000):
        (tmp_path / f"{number}.parquet").hardlink_to(tmp_path / "0.parquet")
    with gravel.Database(memory_limit="32MB", threads=2) as db:
        assert list(load(db.connect(), tmp_path, "RETURN count(id)")) == [[6_000_000]]


@pytest.fixture(scope="module")
def prunable(tmp_path_factory):
    """The same rows in files that offer different ways to skip them."""
    folder = tmp_path_factory.mktemp("prunable")
    table = every_type(3000)
    small = {"row_group_size": 700, "data_page_size": 300, "write_batch_size": 50}
    pq.write_table(table, folder / "none.parquet", write_statistics=False)
    pq.write_table(table, folder / "groups.parquet", **small)
    pq.write_table(table, folder / "pages.parquet", write_page_index=True, **small)
    filters = {name: {"ndv": 700} for name in table.column_names if name != "flag"}
    pq.write_table(table, folder / "bloom.parquet", bloom_filter_options=filters, **small)
    with gravel.Database() as db:
        source = f"LOAD FROM '{folder}/none.parquet' RETURN *"
        db.connect().execute(f"COPY ({source}) TO '{folder}/ours.parquet' (row_group_size=100)")
    return folder


@pytest.mark.parametrize("column", every_type(0).column_names)
def test_pruning_drops_no_match(conn, prunable, column):
    whole = prunable / "none.parquet"
    for (value,) in load(conn, whole, f"WHERE id IN [0, 4, 699, 1501, 2999] RETURN {column}"):
        for comparison in ("=", "<>", "<", "<=", ">", ">="):
            rest = f"WHERE {column} {comparison} $value RETURN count(*), sum(id), max(text)"
            expected = list(load(conn, whole, rest, value=value))
            for name in ("groups", "pages", "bloom", "ours"):
                assert list(load(conn, prunable / f"{name}.parquet", rest, value=value)) == expected


def test_pruning_compares_numbers_of_different_kinds(conn, prunable):
    for name in ("pages", "bloom"):
        for condition in ("id = 14.0", "real = 2", "id > 13.5 AND id < 14.5", "single = -5.5"):
            found = load(conn, prunable / f"{name}.parquet", f"WHERE {condition} RETURN id")
            assert list(found) == [[14]], condition


def test_nan_is_not_pruned_by_bounds_that_leave_it_out(conn, tmp_path):
    path = check(conn, tmp_path, pa.table({"x": [1.0, float("nan"), 1.0]}), write_page_index=True)
    assert list(load(conn, path, "WHERE x <> 1.0 RETURN count(*)")) == [[1]]


def test_timestamps_keep_their_utc_meaning(conn, tmp_path):
    noon = datetime.datetime(2024, 5, 1, 12)
    table = pa.table({"local": [noon], "utc": pa.array([noon], pa.timestamp("ms", "UTC"))})
    path = check(conn, tmp_path, table)
    assert list(load(conn, path)) == [[noon, noon.replace(tzinfo=datetime.UTC)]]


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(tables(), st.sampled_from(["1.0", "2.0"]), st.booleans(), st.booleans())
def test_random_schemas(tmp_path_factory, table, version, dictionary, compliant):
    options = {"data_page_version": version, "use_dictionary": dictionary, "data_page_size": 900}
    with gravel.Database(threads=2) as db:
        folder = tmp_path_factory.getbasetemp()
        check(db.connect(), folder, table, use_compliant_nested_type=compliant, **options)
