"""Each stated limit is a refusal, never a crash, and it leaves the connection usable."""

import functools
import io
import json
import subprocess
import sys
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gravel

# Each makes a statement of a given depth, whose answer on a graph of one loop is 1.
DEEP = {
    "calls": lambda n: f"RETURN {'abs(' * n}$x{')' * n}",
    "cases": lambda n: f"RETURN {'CASE WHEN $x = 1 THEN ' * n}1{' END' * n}",
    "sums": lambda n: f"UNWIND [0] AS x RETURN 1{' + x' * n}",
    "properties": lambda n: f"WITH null AS a RETURN coalesce(a{'.a' * n}, 1)",
    "counts": lambda n: f"RETURN {'COUNT { RETURN ' * n}$x{' }' * n}",
    "subqueries": lambda n: f"{'CALL () { ' * n}RETURN 1 AS x{' } RETURN x' * n}",
    "loops": lambda n: (
        "".join(f"FOREACH (x{i} IN [1] | " for i in range(n)) + f"MERGE (){')' * n} RETURN 1"
    ),
    "steps": lambda n: f"MATCH (a) {'OPTIONAL MATCH (a)-->(b) WITH b AS a ' * n}RETURN count(a)",
    "wrappings": lambda n: f"WITH $x AS a {'WITH {k: [a]} AS a ' * n}RETURN count(DISTINCT a)",
}


def deepen_until_refused():
    with gravel.Database(threads=1) as database, database.connect() as connection:
        connection.execute("CREATE (a)-[:R]->(a)")
        for name, make in DEEP.items():
            for depth in (5, 14, 30, 60, 120, 240, 490, 990):
                try:
                    assert list(connection.execute(make(depth), {"x": 1})) == [[1]], name
                except gravel.Error as error:
                    assert error.kind == "LimitError" and depth > 5, (name, error)
                    break
    print("done")


@pytest.mark.parametrize("kibibytes", [128, 512, 2048])
def test_no_statement_overflows_a_threads_stack(kibibytes):
    finished = subprocess.run([sys.executable, __file__, str(kibibytes)], capture_output=True)
    assert finished.stdout == b"done\n", finished.stderr


@pytest.mark.parametrize(
    "clause",
    [
        "WITH [a] AS a",
        "WITH {k: a} AS a",
        "WITH collect(a) AS a",
        "WITH COLLECT { RETURN a } AS a",
        "WITH [x IN [1] | head([a, a])] AS a",
        "UNWIND [[a]] AS b WITH b AS a",
        "CALL (a) { RETURN [a] AS b } WITH b AS a",
    ],
)
def test_clauses_cannot_wrap_a_value_without_end(conn, clause):
    assert len(conn.execute(f"WITH 1 AS a {f'{clause} ' * 100}RETURN a")) == 1
    with pytest.raises(gravel.Error) as refusal:
        conn.execute(f"WITH 1 AS a {f'{clause} ' * 501}RETURN a")
    assert refusal.value.detail == "NestingTooDeep"


def test_many_clauses_that_wrap_nothing_twice_are_fine(conn):
    clauses = "WITH [i IN l WHERE i > 0] AS l, [size(l)] AS s " * 600
    assert list(conn.execute(f"WITH [0, 1] AS l {clauses}RETURN l, s")) == [[[1], [1]]]


PAST_A_LIMIT = {
    "length": lambda: "RETURN 1" + " " * (64 << 20),
    "clauses": lambda: "WITH 1 AS a " * 100_001 + "RETURN a",
    "steps": lambda: "WITH 1 AS a " + "WITH DISTINCT a + 1 AS a " * 4097 + "RETURN a",
    "pattern": lambda: "MATCH ()" + "-->()" * 64 + " RETURN 1",
    "lists": lambda: f"RETURN {'[' * 129}{']' * 129}",
    "reduce": lambda: "RETURN reduce(a = [], i IN range(1, 129) | [a])",
    "items": lambda: "RETURN range(0, 2147483647)",
    "type": lambda: f"CREATE NODE TABLE T(id INT64 PRIMARY KEY, x INT64{'[]' * 129})",
    "columns": lambda: "CREATE ({" + ", ".join(f"c{i}: 1" for i in range(16_385)) + "})",
    "indexed properties": lambda: (
        f"CREATE INDEX FOR (n:A) ON ({', '.join(f'n.{c}' for c in 'abcdefghi')})"
    ),
    "nested text": lambda: f"RETURN CAST('{'[' * 200}{']' * 200}' AS ANY[])",
    "partitions": lambda: (
        "COPY (UNWIND range(0, 100000) AS k RETURN k, 1 AS v) TO 'out' (partition_by='k')"
    ),
    "regex length": lambda: f"RETURN 'a' =~ '{'a' * 65_537}'",
    "backtracking": lambda: f"RETURN '{'a' * 60}!b' =~ '(a+)*b'",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_statement_past_a_limit_is_refused(conn, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gravel.Error) as refusal:
        conn.execute(PAST_A_LIMIT[name]())
    assert refusal.value.kind == "LimitError"
    assert list(conn.execute("MATCH (n) RETURN count(n)")) == [[0]]
    assert not list(tmp_path.iterdir())


def test_a_string_past_its_limit_is_refused_before_it_is_made():
    with gravel.Database(memory_limit="32MB") as database, pytest.raises(gravel.Error) as refusal:
        database.connect().execute("RETURN replace($text, 'a', $text)", {"text": "a" * 50_000})
    assert refusal.value.detail == "StringTooLong"


def write_huge_footer(file):
    size = (256 << 20) + 1
    file.write(b"PAR1")
    file.seek(size, io.SEEK_CUR)
    file.write(size.to_bytes(4, "little") + b"PAR1")


def write_deep_parquet(file):
    kind = functools.reduce(lambda inner, _: pa.struct({"a": inner}), range(130), pa.int8())
    pq.write_table(pa.table({"a": pa.nulls(1, kind)}), file, store_schema=False)


FILES_PAST_A_LIMIT = {
    "footer.parquet": write_huge_footer,
    "deep.parquet": write_deep_parquet,
    "wide.csv": lambda file: file.write((b"1," * 65_536 + b"1\n") * 2),
    "wide.json": lambda file: file.write(json.dumps(dict.fromkeys(range(65_537), 1)).encode()),
    "deep.json": lambda file: file.write(b'{"a": ' + b"[" * 129 + b"]" * 129 + b"}"),
}


@pytest.mark.parametrize("name", FILES_PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(conn, tmp_path, name):
    with open(tmp_path / name, "wb") as file:
        FILES_PAST_A_LIMIT[name](file)
    with pytest.raises(gravel.Error, match=name) as refusal:
        conn.execute(f"LOAD FROM '{tmp_path / name}' RETURN *")
    assert refusal.value.kind == "LimitError"


if __name__ == "__main__":
    threading.stack_size(int(sys.argv[1]) * 1024)
    threading.Thread(target=deepen_until_refused).start()
