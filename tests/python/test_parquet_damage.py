"""Parquet files that are damaged, or odd in ways that no installed writer gives."""

import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar import every_type, load

import gravel

INT32, REQUIRED, OPTIONAL, REPEATED = 1, 0, 1, 2
PLAIN, RLE, BIT_PACKED = 0, 3, 4


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """The compact type and bytes of an integer, bytes, a list, or a struct as {id: value}."""
    if isinstance(value, int):
        return 6, varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        items = [thrift(item) for item in value]
        return 9, bytes([0xF0 | items[0][0]]) + varint(len(items)) + b"".join(b for _, b in items)
    fields = [(number, *thrift(field)) for number, field in value.items()]
    return 12, b"".join(bytes([kind]) + varint(n << 1) + body for n, kind, body in fields) + b"\0"


def page(count, body, levels=RLE, plain_size=None):
    data = {1: count, 2: PLAIN, 3: levels, 4: levels}
    return thrift({1: 0, 2: plain_size or len(body), 3: len(body), 5: data})[1] + body


def integers(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def packed_levels(bits):
    return struct.pack("<IBB", 2, 3, int(bits[::-1], 2))


def one_column(tmp_path, pages, rows, repetition=REQUIRED, schema=None, column=None):
    metadata = {1: INT32, 4: 0, 5: rows, 6: len(pages), 7: len(pages), 9: 4, **(column or {})}
    schema = schema or [{1: INT32, 3: repetition, 4: b"id"}]
    groups = [{1: [{3: metadata}], 3: rows}]
    footer = thrift({2: [{4: b"root", 5: 1}, *schema], 3: rows, 4: groups})[1]
    path = tmp_path / "made.parquet"
    path.write_bytes(b"PAR1" + pages + footer + struct.pack("<I", len(footer)) + b"PAR1")
    return path


def test_statistics_with_a_null_count_and_no_bounds(conn, tmp_path):
    path = one_column(tmp_path, page(9, integers(*range(1, 10))), 9, column={12: {3: 0}})
    assert list(load(conn, path, "WHERE id = 5 RETURN id")) == [[5]]


def test_levels_in_the_old_bit_order(conn, tmp_path):
    path = one_column(tmp_path, page(4, b"\xd0" + integers(1, 2, 3), BIT_PACKED), 4, OPTIONAL)
    assert list(load(conn, path)) == [[1], [2], [None], [3]]


def test_a_row_that_spans_pages(conn, tmp_path):
    first = page(3, packed_levels("001") + packed_levels("111") + integers(1, 2, 3))
    second = page(3, packed_levels("100") + packed_levels("101") + integers(4, 5))
    path = one_column(tmp_path, first + second, 4, REPEATED, column={5: 6})
    assert list(load(conn, path)) == [[[1]], [[2, 3, 4]], [[]], [[5]]]


@pytest.mark.parametrize(
    ("made", "message"),
    [
        ({"pages": page(1, b"\0\0\0\0", plain_size=2**31 - 1), "column": {4: 1}}, "claims more"),
        ({"pages": page(2**31 - 1, integers(1)), "rows": 2**40}, "values do not match"),
        ({"pages": page(1, integers(1)), "rows": 2}, "fewer values"),
        ({"pages": page(2, integers(1, 2))}, "more values"),
        ({"column": {7: 2**50}}, "lie outside"),
        ({"column": {4: 3}}, "LZO"),
        ({"schema": [{4: b"deep", 5: 1}] * 200 + [{1: INT32, 4: b"id"}]}, "nested more than"),
        ({"schema": [{4: b"wide", 5: 2**30}]}, "schema cannot be read"),
        ({"schema": [{1: INT32, 4: b"id", 6: 15}], "pages": page(1, integers(300))}, "row 1.*300"),
    ],
)
def test_false_claims_are_refused_in_little_memory(tmp_path, made, message):
    path = one_column(tmp_path, **{"pages": page(1, integers(1)), "rows": 1, **made})
    refusal = pytest.raises(gravel.Error, match=f"made.parquet.*{message}")
    with gravel.Database(memory_limit="32MB", threads=1) as db, refusal:
        load(db.connect(), path)


@pytest.mark.parametrize("padding", [b"", b"a" * 168])
def test_text_that_is_not_utf8_names_its_row(conn, tmp_path, padding):
    texts = pa.array([padding, None, b"\xc3", b"\xa9" + padding]).view(pa.string())
    pq.write_table(pa.table({"name": texts}), tmp_path / "bad.parquet", use_dictionary=False)
    with pytest.raises(gravel.Error, match=r"bad.parquet, row 3, column `name`: .*UTF-8"):
        load(conn, tmp_path / "bad.parquet")


def test_a_map_with_a_repeated_key(conn, tmp_path):
    maps = pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8()))
    pq.write_table(pa.table({"m": maps}), tmp_path / "bad.parquet")
    with pytest.raises(gravel.Error, match=r"column `m`: .*repeats"):
        load(conn, tmp_path / "bad.parquet")


def test_truncated_files(conn, tmp_path):
    path = tmp_path / "cut.parquet"
    pq.write_table(every_type(50), path)
    whole = path.read_bytes()
    for size in [0, 3, 4, 11, 12, len(whole) // 2, len(whole) - 8, len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(gravel.Error, match=r"cut.parquet.*truncated"):
            load(conn, path)


def test_random_damage_gives_rows_or_an_error_that_names_the_file(conn, corpus, tmp_path):
    generator = random.Random(3)
    path = tmp_path / "damaged.parquet"
    refusals = 0
    for original in sorted((corpus / "parquet").glob("*.parquet")):
        whole = original.read_bytes()
        for _ in range(25 if len(whole) < 20_000 else 0):
            damaged = bytearray(whole)
            damaged[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
            path.write_bytes(damaged)
            try:
                load(conn, path).to_arrow().validate(full=True)
            except gravel.Error as error:
                assert "damaged.parquet" in str(error), original
                refusals += 1
    assert refusals > 200
