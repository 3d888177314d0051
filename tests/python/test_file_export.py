"""COPY TO in the text formats, and into folders."""

import csv
import datetime
import gzip
import json
import os
import random
import struct

import pyarrow.dataset
import pytest

import gravel

NUMBERS = "UNWIND range(0, 299999) AS id RETURN id, id % 3 AS k, 'row ' + toString(id) AS text"
TEXTS = [
    "",
    " ",
    "a",
    "é",
    ",",
    ";",
    "\t",
    '"',
    "\\",
    "\n",
    "\r",
    "\r\n",
    "#",
    "0",
    "1",
    ".5",
    "true",
    "2024-01-31",
]
MAKERS = [
    lambda generator: "".join(generator.choices(TEXTS, k=generator.randrange(4))),
    lambda generator: generator.getrandbits(64) - 2**63 >> generator.randrange(64),
    lambda generator: struct.unpack("d", struct.pack("Q", generator.getrandbits(62)))[0],
    lambda generator: generator.uniform(-1, 1) * 10 ** generator.randrange(18),
    lambda generator: generator.random() < 0.5,
]
TEMPORAL_MAKERS = [
    lambda generator: datetime.date.fromordinal(generator.randrange(1, 3_000_000)),
    lambda generator: (
        datetime.datetime(1900, 1, 1) + datetime.timedelta(minutes=generator.random() * 1e8)
    ),
]


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "json", "jsonl.zst"])
def test_random_tables_come_back_as_they_were(query, suffix):
    generator = random.Random(suffix)
    makers = MAKERS if "json" in suffix else MAKERS + TEMPORAL_MAKERS
    for _ in range(60):
        columns = generator.choices(makers, k=generator.randint(1, 4))
        rows = [
            [make(generator) if generator.random() < 0.8 else None for make in columns]
            for _ in range(generator.randint(1, 8))
        ]
        items = ", ".join(f"row[{index}] AS c{index}" for index in range(len(columns)))
        query(f"COPY (UNWIND $rows AS row RETURN {items}) TO 'out.{suffix}'", rows=rows)
        assert repr(query(f"LOAD FROM 'out.{suffix}' RETURN *")) == repr(rows)


def test_python_reads_what_is_written(query, tmp_path):
    texts = ["a\nb", "a\rb", "a\r\nb", 'say "hi", ok', "", "\x01"]
    items = "text, [1, {a: 'b'}] AS nested, datetime('2024-01-31T12:00Z') AS at"
    for name in ["out.csv", "out.json", "out.jsonl.gz"]:
        query(f"COPY (UNWIND $texts AS text RETURN {items}) TO '{name}'", texts=texts)
    with open(tmp_path / "out.csv", newline="") as file:
        assert list(csv.reader(file))[1:] == [
            [text, '[1,{"a":"b"}]', "2024-01-31T12:00:00Z"] for text in texts
        ]
    objects = [
        {"text": text, "nested": [1, {"a": "b"}], "at": "2024-01-31T12:00:00Z"} for text in texts
    ]
    assert json.loads((tmp_path / "out.json").read_text()) == objects
    with gzip.open(tmp_path / "out.jsonl.gz") as file:
        assert [json.loads(line) for line in file] == objects


def test_csv_options_are_honoured(query, tmp_path):
    options = "(delim='|', quote=\"'\", escape='\\\\', header=false, null_strings=['NULL'])"
    query(
        f"COPY (RETURN $text AS a, null AS b, 'NULL' AS c) TO 'out.csv' {options}", text="l'eau|\\"
    )
    assert (tmp_path / "out.csv").read_text() == "'l\\'eau|\\\\'|NULL|'NULL'\n"
    assert query(f"LOAD FROM 'out.csv' {options} RETURN *") == [["l'eau|\\", None, "NULL"]]


@pytest.mark.parametrize("suffix", ["csv", "json.gz"])
def test_parts_are_written_in_order(query, tmp_path, suffix):
    text = "id,text\n" + "".join(f"{key},row {key:020}\n" for key in range(400_000))
    (tmp_path / "in.csv").write_text(text)
    query(f"COPY (LOAD FROM 'in.csv' RETURN *) TO 'out.{suffix}'")
    query(f"COPY (LOAD FROM 'out.{suffix}' RETURN *) TO 'again.csv'")
    assert (tmp_path / "again.csv").read_text() == text


@pytest.mark.parametrize(("suffix", "content"), [("csv", "a\n"), ("json", "[]\n"), ("jsonl", "")])
def test_no_rows_make_a_valid_file(query, tmp_path, suffix, content):
    query(f"COPY (UNWIND [] AS a RETURN a) TO 'out.{suffix}'")
    assert (tmp_path / f"out.{suffix}").read_text() == content


@pytest.mark.parametrize("target", ["'old.csv'", "'new.json'", "'folder' (partition_by='id')"])
def test_a_failed_query_leaves_nothing(query, tmp_path, target):
    (tmp_path / "old.csv").write_text("old")
    with pytest.raises(gravel.Error, match="zero"):
        query(f"COPY (UNWIND range(0, 9999) AS id RETURN id, 1 / (id - 9000) AS x) TO {target}")
    assert os.listdir(tmp_path) == ["old.csv"]
    assert (tmp_path / "old.csv").read_text() == "old"


def test_a_failure_while_writing_keeps_the_old_folder(query, tmp_path):
    query("COPY (RETURN 1 AS id, 'a' AS k) TO 'out' (partition_by='k')")
    with pytest.raises(gravel.Error):
        query(
            "COPY (UNWIND $keys AS k RETURN 2 AS id, k) TO 'out' "
            "(partition_by='k', overwrite=true)",
            keys=["a", "b", "c", "too long for a folder" * 20],
        )
    assert os.listdir(tmp_path / "out") == ["k=a"]
    assert query("LOAD FROM 'out' RETURN *") == [[1, "a"]]


def test_partitions_are_read_by_pyarrow(query, tmp_path):
    query(f"COPY ({NUMBERS}) TO 'out' (partition_by=['k'])")
    assert files_in(tmp_path / "out") == [f"k={key}/part-000000.parquet" for key in range(3)]
    table = pyarrow.dataset.dataset(tmp_path / "out", partitioning="hive").to_table()
    assert table["id"].to_pylist() == [key for rest in range(3) for key in range(rest, 300_000, 3)]
    assert table["k"].to_pylist() == [0] * 100_000 + [1] * 100_000 + [2] * 100_000


@pytest.mark.parametrize("format_name", ["parquet", "csv"])
def test_files_are_about_the_size_asked_for(query, tmp_path, format_name):
    query(f"COPY ({NUMBERS}) TO 'out' (file_size='200KB', format='{format_name}')")
    sizes = [(tmp_path / "out" / name).stat().st_size for name in files_in(tmp_path / "out")]
    assert len(sizes) > 3
    assert all(100_000 < size < 250_000 for size in sizes[:-1])
    assert query("LOAD FROM 'out' RETURN id") == [[key] for key in range(300_000)]


def test_a_folder_is_replaced_only_when_asked(query, tmp_path):
    export = "COPY (UNWIND $keys AS k RETURN 0 AS id, k) TO 'out' (partition_by='k', format='csv'"
    query(export + ")", keys=[1, 2])
    with pytest.raises(gravel.Error, match=r"not empty.*overwrite=true"):
        query(export + ")", keys=[2, 3])
    query(export + ", overwrite=true)", keys=[2, 3])
    assert sorted(os.listdir(tmp_path / "out")) == ["k=2", "k=3"]
    assert query("LOAD FROM 'out' RETURN k") == [[2], [3]]


def test_many_partitions_need_little_memory(tmp_path):
    with gravel.Database(None, memory_limit="64MB") as database:
        connection = database.connect()
        rows = "UNWIND range(0, 299) AS k UNWIND range(0, 999) AS id RETURN id, k"
        connection.execute(f"COPY ({rows}) TO '{tmp_path}/out' (partition_by='k')")
        counts = connection.execute(
            f"LOAD FROM '{tmp_path}/out' RETURN count(*), count(DISTINCT k)"
        )
        assert list(counts) == [[300_000, 300]]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("'out'", "which format"),
        ("'out.csv' (format='xml')", "one of .*csv"),
        ("'out' (partition_by='kee')", "nearest is key"),
        ("'out' (partition_by='key', delim=';')", "delim"),
        ("'out.parquet.gz'", "compression"),
    ],
)
def test_wrong_options_are_refused(query, tmp_path, target, message):
    with pytest.raises(gravel.Error, match=message):
        query(f"COPY (RETURN 1 AS id, 2 AS key) TO {target}")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["orc", "feather"])
def test_python_formats_make_and_read_folders(query, name):
    query(f"COPY ({NUMBERS} LIMIT 9) TO 'out' (partition_by='k', format='{name}')")
    rows = query("LOAD FROM 'out' WHERE k > 0 RETURN id, text, k ORDER BY id")
    assert rows == [[key, f"row {key}", key % 3] for key in range(9) if key % 3]


def test_overwriting_spares_what_a_link_leads_to_unless_it_writes_there(query, tmp_path):
    for name, link in [("papers", "shortcut"), ("disk", "k=1")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "old.csv").write_text("v\n0\n")
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out" / link).symlink_to(tmp_path / name)
    query("COPY (RETURN 1 AS k, 2 AS v) TO 'out' (partition_by='k', overwrite=true)")
    assert query("LOAD FROM 'out' RETURN v, k") == [[2, 1]]
    assert files_in(tmp_path / "papers") == ["old.csv"]
