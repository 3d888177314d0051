"""Closing in any order, threads, interrupts and forks."""

import gc
import itertools
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import gravel

ENDLESS = (
    "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b UNWIND range(1, 100000) AS c "
    "WITH a + b + c AS sum WHERE sum % 7 = 9 RETURN count(*)"
)
LONG_TEXT = "a string that is too long to be held inline, number "


def run_python(code, *arguments):
    command = [sys.executable, "-c", f"import gravel, os, sys\n{code}", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_threads(count, function):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["db", "conn", "result"])), ids="-".join
)
@pytest.mark.parametrize("close", [True, False], ids=["closed", "dropped"])
def test_any_order_of_ending(tmp_path, order, close):
    held = {"db": gravel.Database(tmp_path)}
    held["conn"] = held["db"].connect()
    held["conn"].execute("CREATE (:A {text: $text})", {"text": LONG_TEXT})
    held["conn"].execute("CHECKPOINT")
    held["result"] = held["conn"].execute("MATCH (a:A) RETURN a.text")
    table = held["result"].to_arrow()
    for name in order:
        if close:
            held[name].close()
        del held[name]
        gc.collect()
        if "result" in held:
            assert list(held["result"]) == [[LONG_TEXT]]
            assert held["result"].to_arrow() == table
    assert table.to_pylist() == [{"a.text": LONG_TEXT}]
    gravel.Database(tmp_path).close()


def test_what_is_closed_says_so(db, conn):
    result = conn.execute("RETURN 1")
    rows = iter(result)
    result.close()
    db.close()
    db.close()
    assert not conn.is_open
    for use in (lambda: next(rows), result.to_arrow, db.connect, lambda: conn.execute("RETURN 1")):
        with pytest.raises(gravel.Error, match="closed"):
            use()


def test_closing_rolls_back_and_frees_the_writer(db, conn):
    conn.begin_transaction()
    conn.execute("CREATE (:Lost)")
    conn.close()
    assert list(db.connect().execute("CREATE (:Kept) WITH 1 AS one MATCH (n) RETURN count(n)")) == [
        [1]
    ]


def test_strings_outlive_the_files_that_they_came_from(tmp_path):
    columns = ", ".join(f"c{i}: $text + toString(id * {i})" for i in range(8))
    with gravel.Database(tmp_path, threads=3) as db:
        conn = db.connect()
        conn.execute(f"UNWIND range(0, 39999) AS id CREATE (:A {{{columns}}})", {"text": LONG_TEXT})
        conn.execute("CHECKPOINT")
        result = conn.execute("MATCH (a:A) RETURN " + ", ".join(f"a.c{i}" for i in range(8)))
        conn.execute("MATCH (a:A) DELETE a")
    assert list(result) == [[f"{LONG_TEXT}{row * i}" for i in range(8)] for row in range(40000)]


def test_threads_share_one_connection(conn):
    def insert(thread):
        for key in range(thread * 50, thread * 50 + 50):
            parameters = {"key": key, "text": f"{LONG_TEXT}{key}"}
            conn.execute("CREATE (:A {key: $key, text: $text})", parameters)

    in_threads(16, insert)
    rows = conn.execute("MATCH (a:A) RETURN a.key, a.text ORDER BY a.key")
    assert list(rows) == [[key, f"{LONG_TEXT}{key}"] for key in range(800)]


def test_threads_open_and_close_their_own_databases(tmp_path):
    def cycle(thread):
        for _ in range(10):
            with gravel.Database(tmp_path / str(thread)) as db:
                count = db.connect().execute("CREATE () WITH 1 AS one MATCH (n) RETURN count(n)")
        return count[0][0]

    assert in_threads(4, cycle) == [10] * 4


def test_threads_scan_arrow_streams_made_in_python(db):
    def scan(thread):
        batches = (pa.record_batch({"x": [thread] * 100}) for _ in range(50))
        reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches)
        return db.connect().execute("LOAD FROM $rows RETURN sum(x)", {"rows": reader})[0][0]

    assert in_threads(6, scan) == [5000 * thread for thread in range(6)]


def test_a_timeout_stops_a_query_and_spares_the_connection(conn):
    with pytest.raises(gravel.Error) as caught:
        conn.execute(ENDLESS, timeout=0.05)
    assert (caught.value.kind, caught.value.detail) == ("Interrupted", "Timeout")
    assert list(conn.execute("RETURN 1")) == [[1]]


@pytest.mark.parametrize("how", ["interrupt", "close", "close_database"])
def test_another_thread_stops_a_query(db, how):
    running = threading.Event()
    conn = db.connect(progress=lambda *_: running.set())
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(conn.execute, ENDLESS)
        running.wait()
        {"interrupt": conn.interrupt, "close": conn.close, "close_database": db.close}[how]()
        assert outcome.exception().kind == "Interrupted"


def test_an_interrupt_with_nothing_running_is_forgotten(conn):
    conn.interrupt()
    assert list(conn.execute("UNWIND range(1, 10000) AS x RETURN count(x)")) == [[10000]]


def test_ctrl_c_stops_a_query():
    code = f"""
import threading
conn = gravel.Database().connect()
threading.Timer(0.1, os.kill, [os.getpid(), {signal.SIGINT:d}]).start()
try:
    conn.execute({ENDLESS!r})
except KeyboardInterrupt:
    print(list(conn.execute("RETURN 1")))
"""
    assert run_python(code) == "[[1]]\n"


def test_a_thread_does_not_wait_for_ever_behind_its_own_transaction(db, conn):
    conn.begin_transaction()
    with pytest.raises(gravel.Error, match="another connection"):
        db.connect().execute("CREATE ()")


def test_a_forked_child_opens_its_own_database_and_is_refused_the_parents(tmp_path):
    code = """
query = "MATCH (a:A) WHERE a.x % 2 = 0 RETURN count(*)"
db = gravel.Database(sys.argv[1], threads=3)
conn = db.connect()
conn.execute("UNWIND range(1, 100000) AS x CREATE (:A {x: x})")
result = conn.execute(query)
if os.fork() == 0:
    try:
        conn.execute(query)
    except gravel.Error as error:
        print(error.detail, result.to_arrow().num_rows)
    with gravel.Database(sys.argv[1], mode="r", threads=3) as own:
        print(own.connect().execute(query)[0])
    db.close()
    sys.exit()
print(os.wait()[1])
conn.execute("CREATE (:A {x: 0})")
conn.check()
print(conn.execute(query)[0])
"""
    assert run_python(code, tmp_path) == "ForkedProcess 1\n[50000]\n0\n[50001]\n"


def test_closing_one_reader_leaves_another_protected(tmp_path):
    with gravel.Database(tmp_path) as db:
        db.connect().execute("UNWIND range(1, 50000) AS x CREATE (:A {x: x})")
    first, second = (gravel.Database(tmp_path, mode="r") for _ in range(2))
    conn = second.connect()
    conn.begin_transaction()
    first.close()
    run_python("gravel.Database(sys.argv[1]).connect().execute('MATCH (a) SET a.x = 0')", tmp_path)
    assert list(conn.execute("MATCH (a:A) RETURN max(a.x)")) == [[50000]]
    conn.commit()
    assert list(conn.execute("MATCH (a:A) RETURN max(a.x)")) == [[0]]


def test_exit_with_everything_open(tmp_path):
    code = """
conn = gravel.Database(sys.argv[1]).connect()
conn.database.register_procedure("my.rows() :: (x :: INTEGER)", lambda: range(10**9))
stream = conn.stream("CALL my.rows()")
next(stream)
conn.begin_transaction()
conn.execute("CREATE ()")
"""
    run_python(code, tmp_path)
    assert list(gravel.Database(tmp_path).connect().execute("MATCH (n) RETURN n")) == []


def test_a_procedure_that_holds_its_database_does_not_leak_it():
    db = gravel.Database()
    db.register_procedure("my.mode() :: (mode :: STRING)", lambda db=db: [db.mode])
    alive = weakref.ref(db)
    del db
    gc.collect()
    assert alive() is None


def test_memory_is_flat_over_many_statements(db, conn):
    conn.execute("UNWIND range(1, 100) AS x CREATE (:A {x: x})")

    def work():
        for x in range(3000):
            conn.execute(f"MATCH (a:A {{x: $x}}) RETURN a, {x}", {"x": x})
        return db.memory_used

    before = work()
    assert work() <= before * 1.1


def test_importing_loads_nothing_else():
    code = "import sys; old = set(sys.modules); import gravel; print(sorted({*sys.modules} - old))"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "['gravel', 'gravel._gravel']\n"


def test_a_connection_works_while_its_stream_waits(conn):
    query = "UNWIND range(1, 100) AS i RETURN count(DISTINCT i)"
    assert list(conn.execute(query)) == [[100]]
    rows = 0
    for batch in conn.stream("UNWIND range(1, 3000000) AS i RETURN i"):
        rows += batch.num_rows
        assert list(conn.execute(query)) == [[100]]
    assert rows == 3_000_000
