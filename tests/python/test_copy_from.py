"""COPY FROM: columns, keys, endpoints, errors and options, through the log and into segments."""

import csv
import datetime
import decimal
import itertools
import signal
import subprocess
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gravel

# Few rows go through the log; more than a group go into segments.
both_sizes = pytest.mark.parametrize("size", [10, 40_000])


def rows(conn, query, **parameters):
    return list(conn.execute(query, parameters))


def copy(conn, table, options="", **columns):
    query = f"COPY {table} FROM $rows" + (f" ({options})" if options else "")
    return rows(conn, query, rows=pa.table(columns))[0]


def write(path, text):
    path.write_text(text)
    return path


@both_sizes
@pytest.mark.parametrize(
    "key",
    [
        lambda i: i,
        lambda i: 3 * i + i % 2,
        lambda i: i * 7919 % 1_000_003 * 4099,
        lambda i: (i % 32 << 46) + i,
        lambda i: (i * 0x9E3779B97F4A7C15) % 2**64 - 2**63,
        lambda i: f"k{i}",
        lambda i: f"account/{i}/" + "x" * (i % 90),
        lambda i: uuid.UUID(int=i * 104729),
        lambda i: datetime.date(1900, 1, 1) + datetime.timedelta(i),
        lambda i: i / 4,
        lambda i: decimal.Decimal(i) + 10**20,
    ],
)
def test_keys_of_every_type_find_their_nodes(conn, key, size):
    keys = pa.array([key(i) for i in range(size)])
    targets = [i * 31 % size for i in range(size)]
    assert copy(conn, "N", id=keys, i=range(size)) == [size, 0, 0]
    assert copy(conn, "E", "from='N', to='N'", a=keys, b=keys.take(targets)) == [size, 0, 0]
    assert rows(conn, "MATCH (a)-[:E]->(b) RETURN b.i ORDER BY a.i") == [[i] for i in targets]
    assert rows(conn, "MATCH (n:N {id: $key}) RETURN n.i", key=key(7)) == [[7]]
    with pytest.raises(gravel.Error, match="no N has the key"):
        copy(conn, "E", a=keys, b=[key(i + 1) for i in range(size)])


def test_columns_match_by_name_then_by_position(conn, tmp_path):
    conn.execute("CREATE NODE TABLE P(id INT64, name STRING, age INT32 DEFAULT 7, PRIMARY KEY(id))")
    copy(conn, "P", NAME=["a"], Id=[1])
    copy(conn, "P", x=[2], y=["b"], z=[20])
    conn.execute(f"COPY P FROM '{write(tmp_path / 'p.csv', '3,007,30')}' (header=false)")
    copy(conn, "P", id=[4], age=pa.array([None], pa.int8()))
    assert rows(conn, "MATCH (p:P) RETURN p.id, p.name, p.age") == [
        [1, "a", 7],
        [2, "b", 20],
        [3, "007", 30],
        [4, None, None],
    ]


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ("", {"id": [1], "nam": ["a"]}, r"no column nam \(did you mean name\?\)"),
        ("", {"name": ["a"]}, "no column id, the key"),
        ("", {"x": [1]}, "has 2 columns and the source has 1"),
        ("", {"id": [1, None]}, "row 2: the key in column id is null"),
        ("", {"id": [1.0, 1.5]}, "row 2: column id: .*1.5"),
        ("on_conflict='merge'", {"id": [1]}, "on_conflict"),
        ("missing_nodes='skip'", {"id": [1]}, "is for relationships"),
        ("from='P', to='P'", {"id": [1]}, "P is a node table"),
        ("key='name'", {"id": [1], "name": ["a"]}, "key of table P is id"),
        ("resume=true", {"id": [1]}, "needs commit_every"),
        ("commit_every=0", {"id": [1]}, "at least 1"),
    ],
)
def test_a_mismatch_is_explained(conn, options, columns, message):
    conn.execute("CREATE NODE TABLE P(id INT64, name STRING, PRIMARY KEY(id))")
    with pytest.raises(gravel.Error, match=message):
        copy(conn, "P", options, **columns)
    assert rows(conn, "MATCH (p) RETURN count(*)") == [[0]]


@both_sizes
def test_an_inferred_table_gains_columns_and_widens(conn, size):
    copy(conn, "P", id=pa.array(range(size), pa.int32()), v=range(size))
    copy(conn, "P", id=range(2**40, 2**40 + size), v=["text"] * size, w=[0.5] * size)
    assert rows(
        conn, "MATCH (p:P) WHERE p.id IN [3, $far] RETURN p.v, p.w ORDER BY p.id", far=2**40
    ) == [
        [3, None],
        ["text", 0.5],
    ]


@both_sizes
def test_labels_are_added_and_counted(conn, size):
    result = conn.execute(
        "COPY Post FROM $rows (labels=['Message'])", {"rows": pa.table({"id": range(size)})}
    )
    counters = result.counters
    assert (counters["nodes_created"], counters["labels_added"]) == (size, 2 * size)
    assert counters["properties_set"] == size
    copy(conn, "Post", id=range(size, 2 * size))
    copy(conn, "Comment", "labels=['Message', 'Post2']", id=range(size))
    copy(conn, "Post", "labels=['Seen'], on_conflict='update'", id=range(1, size + 1))
    counts = [
        rows(conn, f"MATCH (n:{label}) RETURN count(*)")[0][0]
        for label in ("Post", "Message", "Seen")
    ]
    assert counts == [2 * size, 2 * size, size]


@both_sizes
def test_a_duplicate_names_its_key_and_line_and_changes_nothing(conn, tmp_path, size):
    lines = [f"k{i},{i}\n" for i in range(size)]
    good = write(tmp_path / "good.csv", "".join(["id,v\n", *lines]))
    bad = write(tmp_path / "bad.csv", "".join(["id,v\n", *lines, "k5,0\n", "k2,0\n"]))
    with pytest.raises(gravel.Error, match=f"bad.csv, line {size + 2}: duplicate key: P.id 'k5'"):
        conn.execute(f"COPY P FROM '{bad}'")
    conn.execute(f"COPY P FROM '{good}'")
    for _ in range(2):
        with pytest.raises(gravel.Error, match=r"good.csv, line 2: .*'k0' already exists"):
            conn.execute(f"COPY P FROM '{good}'")
    assert rows(conn, "MATCH (p:P) RETURN count(*), sum(p.v)") == [[size, sum(range(size))]]


@both_sizes
def test_a_second_copy_is_the_exact_union_after_reopening(tmp_path, size):
    expected = [[f"key-{i}", f"value {i % 3}"] for i in range(2 * size)]
    for half in (expected[:size], expected[size:]):
        pq.write_table(pa.table(list(zip(*half, strict=True)), ["id", "v"]), tmp_path / "p.parquet")
        with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
            conn.execute(f"COPY P FROM '{tmp_path}/p.parquet'")
    with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
        assert rows(conn, "MATCH (p:P) RETURN p.id, p.v") == expected
        conn.check()


@both_sizes
def test_the_key_can_be_chosen_or_left_out(conn, size):
    columns = {"kind": [None, 1] * (size // 2), "code": range(size)}
    assert copy(conn, "A", "key='code', on_conflict='skip'", **columns) == [size, 0, 0]
    assert copy(conn, "A", "on_conflict='skip'", **columns) == [0, 0, size]
    for options in ("key=''", "key=''", ""):
        assert copy(conn, "B", options, **columns) == [size, 0, 0]
    assert rows(conn, "MATCH (b:B) RETURN count(*), count(b.kind)") == [[3 * size, 3 * size // 2]]
    with pytest.raises(gravel.Error, match="no primary key"):
        copy(conn, "B", "on_conflict='skip'", **columns)
    with pytest.raises(gravel.Error, match="key of table A is code"):
        copy(conn, "A", "key=''", **columns)


def test_keys_of_any_length_are_skipped_once(conn):
    keys = ["k" * length for length in range(201)]
    assert copy(conn, "P", "on_conflict='skip'", id=keys * 2) == [201, 0, 201]
    assert copy(conn, "P", "on_conflict='skip'", id=keys * 20) == [0, 0, 4020]
    assert rows(conn, "MATCH (p:P) RETURN p.id") == [[key] for key in keys]


def test_a_quoted_empty_key_is_kept(conn, tmp_path):
    path = write(tmp_path / "p.csv", 'id,v\na,1\n"",2\n')
    conn.execute(f"COPY P FROM '{path}'")
    assert rows(conn, "MATCH (p:P {id: ''}) RETURN p.v") == [[2]]


@both_sizes
def test_a_query_is_a_source(conn, size):
    conn.execute(f"COPY P FROM (UNWIND range(1, {size}) AS x RETURN x AS id, x AS v)")
    conn.execute(f"COPY P FROM (MATCH (p:P) RETURN p.id + {size} AS id, [p.v, 'a'][p.v % 2] AS v)")
    conn.execute("COPY E FROM (MATCH (p:P) RETURN p.id, 1, {k: [p.v]} AS m) (from='P', to='P')")
    assert rows(conn, "MATCH (p:P)-[e]->({id: 1}) RETURN count(*)") == [[2 * size]]
    assert rows(conn, f"MATCH (p:P)-[e]->() WHERE p.id = {size + 1} RETURN p.v, e.m") == [
        ["a", {"k": ["a"]}]
    ]
    with pytest.raises(gravel.Error, match="cannot hold a NODE"):
        conn.execute("COPY Q FROM (MATCH (p:P) RETURN p.id, p)")


def test_a_query_can_be_committed_in_steps(conn):
    conn.execute("COPY P FROM (UNWIND range(1, 9000) AS id RETURN id)")
    options = "commit_every=2000, on_conflict='skip'"
    query = f"COPY P FROM (MATCH (p:P) RETURN p.id + 4500 AS id) ({options})"
    assert rows(conn, query) == [[4500, 0, 4500]]
    assert rows(conn, "MATCH (p:P) RETURN p.id") == [[i] for i in range(1, 13501)]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_many_files_keep_their_order_after_rows_that_exist(conn, tmp_path, suffix):
    copy(conn, "P", id=["first"], at=[-1])
    ends = [0, 5, 5, 20_000, 20_001, 70_000]
    for index, (start, end) in enumerate(itertools.pairwise(ends)):
        query = f"UNWIND range({start}, {end - 1}) AS at RETURN 'k' + at AS id, at"
        conn.execute(f"COPY ({query}) TO '{tmp_path}/{index}.{suffix}'")
    assert rows(conn, f"COPY P FROM '{tmp_path}/*.{suffix}'") == [[70_000, 0, 0]]
    assert rows(conn, "MATCH (p:P) RETURN p.at") == [[at] for at in range(-1, 70_000)]


def test_an_empty_source_makes_a_table_that_takes_rows_later(conn):
    assert rows(conn, "COPY P FROM (UNWIND [] AS x RETURN x AS id)") == [[0, 0, 0]]
    copy(conn, "P", id=["a"])
    assert rows(conn, "MATCH (p:P {id: 'a'}) RETURN count(*)") == [[1]]


@both_sizes
def test_missing_endpoints(conn, size):
    copy(conn, "N", id=range(size))
    edges = {"a": range(size), "b": [size + i % 3 if i >= 5 else i for i in range(size)]}
    with pytest.raises(gravel.Error, match=f"row 6: no N has the key {size + 2}, which column b"):
        copy(conn, "E", "from='N', to='N'", **edges)
    assert copy(conn, "E", "from='N', to='N', missing_nodes='skip'", **edges) == [5, 0, size - 5]
    assert copy(conn, "E", "missing_nodes='create'", **edges) == [size, 0, 0]
    assert rows(conn, "MATCH (n:N) RETURN count(*)") == [[size + 3]]
    assert copy(conn, "F", "from='X', to='Y', missing_nodes='create'", **edges) == [size, 0, 0]
    assert rows(conn, "MATCH (:X)-[:F]->(y:Y) RETURN count(*), count(DISTINCT y.id)") == [[size, 8]]


@both_sizes
def test_pairs_extend_an_inferred_type_and_later_nodes_take_edges(conn, size):
    for table in "AB":
        copy(conn, table, id=range(size))
    for ends in ("from='A', to='B'", "from='B', to='B'"):
        copy(conn, "E", ends, s=range(size), t=range(size))
    with pytest.raises(gravel.Error, match="Say which node tables"):
        copy(conn, "E", s=[1], t=[1])
    copy(conn, "E", "from='A'", s=[1], t=[2])
    conn.execute("MATCH (b:B {id: 2}) CREATE (:A {id: -1})-[:E]->(b)")
    assert rows(conn, "MATCH (n)-[:E]->(:B {id: 2}) RETURN n.id ORDER BY n.id") == [
        [-1],
        [1],
        [2],
        [2],
    ]


@both_sizes
def test_multiplicity_holds_across_pairs(conn, size):
    for table in "AB":
        conn.execute(f"CREATE NODE TABLE {table}(id INT64 PRIMARY KEY)")
        copy(conn, table, id=range(size))
    conn.execute("CREATE REL TABLE E(FROM A TO B, FROM A TO A, MANY_TO_ONE)")
    with pytest.raises(gravel.Error, match=r"(more than|at most) one"):
        copy(conn, "E", "to='B'", s=[*range(size), 3], t=[0] * (size + 1))
    copy(conn, "E", "to='B'", s=range(size), t=[0] * size)
    with pytest.raises(gravel.Error, match=r"(more than|at most) one"):
        copy(conn, "E", "to='A'", s=range(size), t=[0] * size)


@both_sizes
def test_indexes_and_constraints_follow_a_copy(conn, size):
    copy(conn, "P", id=[-1], mail=["root"])
    conn.execute("CREATE CONSTRAINT FOR (p:P) REQUIRE p.mail IS UNIQUE")
    copy(conn, "P", id=range(size), mail=[f"m{i}" for i in range(size)])
    copy(conn, "P", "on_conflict='update'", id=range(size), mail=[f"n{i}" for i in range(size)])
    assert rows(conn, "UNWIND ['m3', 'n4'] AS mail MATCH (p:P {mail: mail}) RETURN p.id") == [[4]]
    with pytest.raises(gravel.Error, match="n2"):
        copy(conn, "P", id=range(size, 2 * size), mail=[f"n{2 + i * size}" for i in range(size)])


@both_sizes
def test_rejects_keep_each_bad_row_with_its_reason(conn, tmp_path, size):
    conn.execute("CREATE NODE TABLE P(id INT64, v INT8, PRIMARY KEY(id))")
    good = "".join(f"{i},1\n" for i in range(size))
    source = write(tmp_path / "p.csv", f"id,v\n-1,300\n{good},1\n4,2\n")
    with pytest.raises(gravel.Error, match=r"p.csv, line 2.*v"):
        conn.execute(f"COPY P FROM '{source}'")
    assert rows(conn, f"COPY P FROM '{source}' (rejects='{tmp_path}/bad.csv')") == [[size, 0, 3]]
    with (tmp_path / "bad.csv").open() as file:
        unreadable, null, repeated = csv.DictReader(file)
    assert (unreadable["row"], null["row"], repeated["row"]) == ("-1,300", "null, 1", "4, 2")
    assert "line 2" in unreadable["reason"]
    assert null["place"].endswith(f"p.csv, line {size + 3}")
    assert repeated["place"].endswith(f"p.csv, line {size + 4}")
    assert "duplicate key" in repeated["reason"]
    assert rows(conn, f"COPY P FROM '{source}' (ignore_errors=true)") == [[0, 0, size + 3]]
    assert rows(conn, "MATCH (p:P) RETURN sum(p.v)") == [[size]]


def test_skipped_edges_can_be_kept_as_rejects(conn, tmp_path):
    copy(conn, "N", id=[0])
    options = f"from='N', to='N', missing_nodes='skip', rejects='{tmp_path}/bad.parquet'"
    assert copy(conn, "E", options, a=[0] * 5000, b=range(5000)) == [1, 0, 4999]
    assert pq.read_table(tmp_path / "bad.parquet")["row"].to_pylist() == [
        f"0, {i}" for i in range(1, 5000)
    ]


@both_sizes
@pytest.mark.parametrize("from_file", [True, False])
def test_a_failed_load_resumes_where_it_stopped(tmp_path, size, from_file):
    step = size // 5

    def load(conn, last, options=""):
        edges = pa.table({"a": [*range(size - 1), last], "b": [0] * size, "w": range(size)})
        path = tmp_path / f"{last}.parquet"
        if not path.exists():
            pq.write_table(edges, path)
        query = f"COPY E FROM $rows (from='N', to='N', commit_every={step}{options})"
        return rows(
            conn, query, rows=str(path) if from_file else edges if last >= 0 else edges.slice(1)
        )

    with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
        copy(conn, "N", id=range(size))
        with pytest.raises(gravel.Error, match=f"row {size}: no N"):
            load(conn, size)
    with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
        assert rows(conn, "MATCH ()-[e]->() RETURN count(*)") == [[4 * step]]
        conn.execute(f"CREATE (:N {{id: {size}}})")
        with pytest.raises(gravel.Error, match="source has changed"):
            load(conn, -1, ", resume=true")
        assert load(conn, size, ", resume=true") == [[step, 0, 0]]
        assert load(conn, size, ", resume=true") == [[0, 0, 0]]
        assert rows(conn, "MATCH ()-[e]->() RETURN e.w ORDER BY e.w") == [[i] for i in range(size)]


LOAD_IN_STEPS = """
import os, signal, sys
import gravel
import pyarrow as pa

def batches():
    for start in range(0, 400_000, 20_000):
        if start == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
        at = range(start, start + 20_000)
        yield pa.record_batch({"a": [i % 999 for i in at], "b": [i % 7 for i in at], "at": at})

stream = pa.RecordBatchReader.from_batches(next(batches()).schema, batches())
options = "from='N', to='N', missing_nodes='create', commit_every=50000, resume=true"
connection = gravel.Database(sys.argv[1], threads=2).connect()
print(next(iter(connection.execute(f"COPY E FROM $rows ({options})", {"rows": stream})))[0])
"""


def test_a_killed_load_ends_in_the_same_graph(tmp_path):
    def run(fatal_row):
        command = [sys.executable, "-c", LOAD_IN_STEPS, tmp_path, str(fatal_row)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert run(380_000).returncode == -signal.SIGKILL
    assert 0 < int(run(-1).stdout) < 400_000
    with gravel.Database(tmp_path) as db, db.connect() as conn:
        query = "MATCH (a)-[e]->(b) WHERE a.id = e.at % 999 RETURN count(*), count(DISTINCT e.at)"
        assert rows(conn, query) == [[400_000, 400_000]]
        conn.check()


@both_sizes
def test_a_copy_belongs_to_its_transaction(conn, size):
    conn.execute("BEGIN TRANSACTION")
    copy(conn, "P", id=range(size))
    copy(conn, "E", "from='P', to='P'", a=range(size), b=range(size))
    assert rows(conn, "MATCH ()-->() RETURN count(*)") == [[size]]
    conn.execute("ROLLBACK")
    assert rows(conn, "MATCH (p) RETURN count(*)") == [[0]]
    conn.execute("BEGIN TRANSACTION")
    with pytest.raises(gravel.Error, match="inside a transaction"):
        copy(conn, "P", "commit_every=5", id=[1])


@pytest.mark.parametrize("key", [lambda i: i, lambda i: i * 7919, lambda i: f"k{i}"])
def test_a_series_of_loads_sees_nodes_change_between_them(tmp_path, key):
    keys = [key(i) for i in range(40_000)]
    with gravel.Database(tmp_path / "db") as db:
        conn, other = db.connect(), db.connect()
        copy(conn, "N", id=keys)

        def link(table, ends):
            return copy(conn, table, "from='N', to='N', missing_nodes='skip'", a=ends, b=ends)[0]

        assert link("first", keys) == link("second", keys) == len(keys)
        other.execute("MATCH (n:N {id: $id}) DETACH DELETE n", {"id": keys[5]})
        assert link("third", keys) == len(keys) - 1
        other.execute("MATCH (n:N {id: $id}) SET n.id = $new", {"id": keys[6], "new": keys[5]})
        assert link("fourth", [keys[5]] * len(keys)) == len(keys)
        copy(conn, "N", id=[keys[6]])
        assert link("fifth", keys) == len(keys)
        assert rows(conn, "MATCH (n)-[:fourth]->(n) RETURN DISTINCT n.id") == [[keys[5]]]


@pytest.mark.parametrize("size", [10, 5000])
@pytest.mark.parametrize(("table", "keys"), [("A", "i AS id"), ("R", "i AS a, i AS b")])
def test_properties_are_counted_alike_in_the_log_and_in_segments(conn, size, table, keys):
    def counted(table, columns, options="ignore_errors=false"):
        rows = f"UNWIND range(1, {size}) AS i RETURN {columns}"
        result = conn.execute(f"COPY {table} FROM ({rows}) ({options})")
        return result.counters["properties_set"] / size

    columns = "x INT64, y INT64, d INT64 DEFAULT 1"
    conn.execute(f"CREATE NODE TABLE A(id INT64 PRIMARY KEY, {columns})")
    conn.execute(f"CREATE REL TABLE R(FROM A TO A, {columns})")
    assert counted("A", "i AS id, 1 AS x, 2 AS y") == 3
    assert counted("R", "i AS a, i AS b, 1 AS x, 2 AS y") == 2
    assert counted(table, f"{keys}, 5 AS x", "on_conflict='replace'") == 3
    assert counted(table, f"{keys}, null AS x", "on_conflict='update'") == 1
    assert counted(table, f"{keys}, null AS x", "on_conflict='update'") == 0
