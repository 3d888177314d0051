"""What Gravel writes as Parquet, as Gravel and other programs read it."""

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from columnar import assert_same, every_type, export, load, tables
from hypothesis import given, settings
from hypothesis import strategies as st

import gravel


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_every_reader_gets_every_type(conn, tmp_path, codec):
    table = every_type(5000)
    path = export(conn, table, tmp_path / "out.parquet", f"(compression='{codec}')")
    written = pq.ParquetFile(path, page_checksum_verification=True)
    assert_same(written.read(), table)
    assert_same(load(conn, path).to_arrow(), table)
    assert written.metadata.row_group(0).column(0).compression.lower() in (codec, "uncompressed")
    shared = table.drop_columns(["key", "moment"])
    assert_same(polars.read_parquet(path, columns=shared.column_names).to_arrow(), shared)
    assert_same(duckdb.read_parquet(str(path)).to_arrow_table().select(shared.column_names), shared)


def test_the_corpus_exports_with_the_same_types_and_values(conn, corpus, tmp_path):
    for path in sorted((corpus / "parquet").glob("*.parquet")):
        if "corrupt" not in path.name:
            conn.execute(f"COPY (LOAD FROM '{path}' RETURN *) TO '{tmp_path}/out.parquet'")
            loaded = load(conn, path).to_arrow()
            assert_same(load(conn, tmp_path / "out.parquet").to_arrow(), loaded)
            assert_same(pq.read_table(tmp_path / "out.parquet"), loaded)


def test_statistics_are_exact(conn, tmp_path):
    table = every_type(3000).drop_columns(["key", "text", "clock"])
    group = pq.read_metadata(export(conn, table, tmp_path / "out.parquet")).row_group(0)
    for index, column in enumerate(table):
        statistics = group.column(index).statistics
        assert {"min": statistics.min, "max": statistics.max} == pc.min_max(column).as_py()
        assert statistics.null_count == column.null_count


def test_long_strings_get_short_bounds(conn, tmp_path):
    texts = ["a" + "é" * 100, "z" + "語" * 100]
    path = export(conn, pa.table({"text": texts}), tmp_path / "out.parquet")
    statistics = pq.read_metadata(path).row_group(0).column(0).statistics
    assert statistics.min <= texts[0] and texts[1] < statistics.max
    assert len(statistics.max.encode()) <= 64


def test_encodings_suit_the_values(conn, tmp_path):
    table = every_type(5000).select(["id", "word", "text"])

    def encodings(options):
        group = pq.read_metadata(export(conn, table, tmp_path / "out.parquet", options)).row_group(
            0
        )
        return [set(group.column(i).encodings) - {"RLE"} for i in range(3)]

    assert encodings("") == [{"DELTA_BINARY_PACKED"}, {"PLAIN", "RLE_DICTIONARY"}, {"PLAIN"}]
    assert encodings("(dictionary_encoding=false)")[1] == {"PLAIN"}


def test_deltas_of_every_width(conn, tmp_path):
    numbers = [
        (row * 0x9E3779B97F4A7C15 >> 9) % 2**bits for bits in range(64) for row in range(999)
    ]
    narrow = pa.array([number % 2**32 - 2**31 for number in numbers], pa.int32())
    table = pa.table({"wide": numbers, "narrow": narrow})
    options = "(row_group_size=999, dictionary_encoding=false)"
    path = export(conn, table, tmp_path / "out.parquet", options)
    for reader in (pq.read_table, lambda _: load(conn, path).to_arrow()):
        assert_same(reader(path), table)
    assert_same(polars.read_parquet(path).to_arrow(), table)
    assert_same(duckdb.read_parquet(str(path)).to_arrow_table(), table)


@pytest.mark.parametrize("size", [None, 50_000])
def test_rows_keep_their_order_in_groups_of_the_size_asked(conn, tmp_path, size):
    ids = pa.array(range(400_000))
    table = pa.table({"id": ids, "name": pc.cast(pc.divide(ids, 1000), pa.string())})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=7001)
    options = f"(row_group_size={size})" if size else ""
    conn.execute(
        f"COPY (LOAD FROM '{tmp_path}/in.parquet' RETURN *) TO '{tmp_path}/out.parquet' {options}"
    )
    written = pq.ParquetFile(tmp_path / "out.parquet")
    sizes = [written.metadata.row_group(i).num_rows for i in range(written.num_row_groups)]
    assert sizes == ([size] * 8 if size else [131_072] * 3 + [6784])
    assert_same(written.read(), table)


def test_no_rows(conn, tmp_path):
    path = export(conn, every_type(0), tmp_path / "out.parquet")
    assert_same(pq.read_table(path), every_type(0))
    assert_same(load(conn, path).to_arrow(), every_type(0))
    assert polars.read_parquet(path).height == duckdb.read_parquet(str(path)).shape[0] == 0


def test_an_export_larger_than_the_memory_limit(tmp_path):
    path = tmp_path / "out.parquet"
    rows = "UNWIND range(0, 599) AS a UNWIND range(0, 999) AS b WITH a * 1000 + b AS n"
    mixed = "CASE n % 2 WHEN 0 THEN n ELSE 'the odd number that is known to all as ' + n END"
    with gravel.Database(memory_limit="24MB", threads=2) as db:
        db.connect().execute(f"COPY ({rows} RETURN n, {mixed} AS mixed) TO '{path}'")
    written = pq.read_table(path)
    assert written["n"].equals(pa.chunked_array([range(600_000)]))
    assert pc.sum(pc.struct_field(written["mixed"], "$integer")).as_py() == sum(
        range(0, 600_000, 2)
    )


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("RETURN 1 AS a", "(compression='lzo')", "compression"),
        ("RETURN 1 AS a", "(row_group_size=0)", "at least 1"),
        ("RETURN date('+999999999-12-31') AS a", "", "Column `a`.*toString"),
    ],
)
def test_a_refused_export_leaves_nothing(conn, tmp_path, query, options, message):
    with pytest.raises(gravel.Error, match=message):
        conn.execute(f"COPY ({query}) TO '{tmp_path}/out.parquet' {options}")
    assert not list(tmp_path.iterdir())


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(tables(), st.sampled_from([100, 3000, 100_000]))
def test_random_schemas(tmp_path_factory, table, size):
    path = tmp_path_factory.getbasetemp() / "random.parquet"
    with gravel.Database(threads=2) as db:
        export(db.connect(), table, path, f"(row_group_size={size})")
        assert_same(pq.read_table(path), table)
        assert_same(load(db.connect(), path).to_arrow(), table)
