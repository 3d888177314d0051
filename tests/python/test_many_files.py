"""Globs, folders, lists of files and Hive partitions as one source."""

import datetime
import gzip
import os
import resource

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

import gravel


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    return write_file


def test_columns_are_matched_by_name(query, write):
    write("t/1.parquet", {"a": pa.array([1], pa.int32()), "b": ["x"]})
    write("t/2.parquet", {"B": ["y"], "a": [2**40]})
    write("t/_SUCCESS", "")
    write("t/.1.parquet.crc", "x")
    for source in ["'t'", "'t/*'", "['t/1.parquet', 't/2.parquet']"]:
        assert query(f"LOAD FROM {source} RETURN *") == [[1, "x"], [2**40, "y"]]
        assert query(f"LOAD FROM {source} WHERE a > 1 RETURN b") == [["y"]]


def test_a_column_of_one_partition_is_null_in_the_others(query, write):
    write("t/day=1/f.parquet", {"id": [1]})
    write("t/day=2/f.parquet", {"id": [2], "fee": [0.5]})
    assert query("LOAD FROM 't/*/*.parquet' RETURN *") == [[1, None, 1], [2, 0.5, 2]]
    assert query("LOAD FROM 't' WHERE day = 2 RETURN fee") == [[0.5]]
    assert query("LOAD FROM 't' WHERE fee > 0 RETURN day") == [[2]]
    assert query("LOAD FROM 't/day=1' RETURN *") == [[1]]
    assert query("LOAD FROM 't/day=1' (hive_partitioning=true, filename=true) RETURN *") == [
        [1, 1, "t/day=1/f.parquet"]
    ]


def test_filtered_and_grouped_counts_agree(query, write):
    write("t/k=a/f.csv", "x,y\n1,2\n3,4\n")
    write("t/k=b/f.csv", "y,z\n5,6\n")
    write("t/k=c/f.csv", "z\n7\n8\n9\n")
    grouped = query("LOAD FROM 't' RETURN k, count(*) ORDER BY k")
    assert grouped == [["a", 2], ["b", 1], ["c", 3]]
    for key, count in grouped:
        assert query(f"LOAD FROM 't' WHERE k = '{key}' RETURN count(*)") == [[count]]


def test_a_pruned_partition_is_not_read(query, write):
    write("t/day=1/f.csv", "a,b\n1,2\n3\n4,5\n")
    write("t/day=2/f.csv", "a,b\n6,7\n")
    assert query("LOAD FROM 't' WHERE day >= 2 RETURN a") == [[6]]
    with pytest.raises(gravel.Error, match=r"day=1/f\.csv, line 3"):
        query("LOAD FROM 't' RETURN a")


def test_a_struct_may_gain_a_field(query, write):
    write("t/1.parquet", {"s": [{"x": 1}]})
    write("t/2.parquet", {"s": [{"x": 2, "y": 3}]})
    assert query("LOAD FROM 't' RETURN s.x, s.y") == [[1, None], [2, 3]]


def test_text_types_are_inferred_over_all_files(query, write):
    write("t/zip=815/1.csv", "a,b,c\n815,1,\n")
    write("t/zip=815/2.csv", "")
    write("t/zip=00815/3.csv", "a,b,c\n00815,0.5,7\n")
    assert repr(query("LOAD FROM 't' RETURN *")) == repr(
        [["00815", 0.5, 7, "00815"], ["815", 1.0, None, "815"]]
    )


def test_null_and_its_spellings_stay_distinct_as_partitions(query):
    keys = [None, "NULL", "", "__HIVE_DEFAULT_PARTITION__", "a/b=c %41", "..", "é*"]
    query(
        "COPY (UNWIND range(0, 6) AS id RETURN id, $keys[id] AS k) TO 't' (partition_by='k')",
        keys=keys,
    )
    assert query("LOAD FROM 't' RETURN k ORDER BY id") == [[key] for key in keys]
    assert query("LOAD FROM 't' WHERE k IS NULL RETURN id") == [[0]]


def test_more_files_than_may_be_open(query, write):
    for number in range(600):
        write(f"t/{number:04}.csv.gz", gzip.compress(f"id\n{number}\n".encode()))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 190, limits[1]))
    try:
        assert query("LOAD FROM 't' RETURN id") == [[number] for number in range(600)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_formats_are_told_by_content(query, write):
    write("t/a", {"id": [1]})
    write("t/b", gzip.compress(b"id,x\n2,\n"))
    write("t/c", '{"id": 3}\n')
    assert query("LOAD FROM 't' RETURN id") == [[1], [2], [3]]


def test_a_file_without_the_others_header_is_named(query, write):
    write("t/1.csv", "a,b\n1,2\n")
    write("t/2.csv", "3,4\n")
    with pytest.raises(gravel.Error, match=r"2\.csv seems to have no header"):
        query("LOAD FROM 't' RETURN *")


def test_files_on_another_file_system(db, conn, tmp_path):
    db.register_filesystem("lake", pa.fs.SubTreeFileSystem(str(tmp_path), pa.fs.LocalFileSystem()))
    rows = "UNWIND range(0, 199) AS id RETURN id, id % 100 AS k"
    for name in ["parquet", "csv", "jsonl"]:
        conn.execute(f"COPY ({rows}) TO 'lake://{name}' (partition_by='k', format='{name}')")
        assert list(conn.execute(f"LOAD FROM 'lake://{name}' RETURN count(*), sum(k)")) == [
            [200, 9900]
        ]
        assert list(conn.execute(f"LOAD FROM 'lake://{name}' WHERE k = 7 RETURN id")) == [
            [7],
            [107],
        ]


@pytest.fixture
def lake(write):
    """A hundred days, of which the last has a column of its own and the fiftieth is damaged."""
    for n in range(100):
        folders = f"t/day={datetime.date(2025, 1, 1) + datetime.timedelta(n)}/code={n or '007'}"
        columns = {"n": [n], "fee": [0.5]} if n == 99 else {"n": [n]}
        write(f"{folders}/f.parquet", b"damaged" if n == 49 else columns)


@pytest.mark.parametrize(
    ("rest", "rows"),
    [
        ("WHERE day = date('2025-01-03') RETURN n, code", [[2, "2"]]),
        ("WHERE date($text) >= day AND n > 0 RETURN n AS m ORDER BY m DESC", [[2], [1]]),
        ("WHERE $day < day <= date('2025-01-05') WITH sum(n) AS s RETURN s", [[7]]),
        ("WHERE code = '99' RETURN fee", [[0.5]]),
        ("WHERE code = 99 RETURN count(*)", [[0]]),
        ("RETURN n LIMIT 2", [[0], [1]]),
    ],
)
def test_unwanted_files_are_not_opened(query, lake, rest, rows):
    assert query(f"LOAD FROM 't' {rest}", text="2025-01-03", day=datetime.date(2025, 1, 3)) == rows


@pytest.mark.parametrize("where", ["", "WHERE code = '007'"])
def test_a_glance_at_all_columns_says_that_some_may_be_missing(conn, query, lake, where):
    result = conn.execute(f"LOAD FROM 't' {where} RETURN * LIMIT 1")
    assert list(result) == [[0, datetime.date(2025, 1, 1), "007"]]
    assert "of the 100 files were opened" in result.warnings[0]


@pytest.mark.parametrize(
    "rest",
    [
        "WHERE code = '1' RETURN fee",
        "WHERE code = '1' RETURN *",
        "WHERE code = '1' RETURN COUNT { RETURN fee }",
        "WHERE code = '1' OR n = 60 RETURN n",
        "RETURN n LIMIT 17",
    ],
)
def test_all_files_are_opened_if_they_may_matter(query, lake, rest):
    with pytest.raises(gravel.Error, match="code=49"):
        query(f"LOAD FROM 't' {rest}")


def test_folders_rule_nothing_out_if_files_have_that_column(query, write):
    for n in range(70):
        write(f"t/k={n}/f.parquet", {"k": [n // 2], "n": [n]})
    assert query("LOAD FROM 't' WHERE k = 3 RETURN n") == [[6], [7]]
