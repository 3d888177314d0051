"""What survives a kill, a torn log or damage, and what checkpoints cost in space."""

import os
import random
import shutil
import signal
import subprocess
import sys
import textwrap
import time

import pytest

import gravel
from gravel import Database

ROUNDS = int(os.environ.get("GRAVEL_LONG_TESTS", "1"))


def start_child(folder, script):
    """Runs the script in a process of its own, where `run` executes on the folder's database."""
    prelude = (
        "import os, signal, sys\n"
        "from gravel import Database\n"
        "run = Database(sys.argv[1]).connect().execute\n"
    )
    command = [sys.executable, "-u", "-c", prelude + textwrap.dedent(script), str(folder)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def run_then_die(folder, *statements):
    script = "".join(f"run({statement!r})\n" for statement in statements)
    with start_child(folder, script + "os.kill(os.getpid(), signal.SIGKILL)") as child:
        assert child.wait() == -signal.SIGKILL


def ask(folder, query, mode="w"):
    with Database(folder, mode=mode) as db:
        return list(db.connect().execute(query))


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def log_of(folder):
    (log,) = folder.glob("log-*")
    return log


def test_a_large_record_survives_a_kill(tmp_path):
    text = "x" * 8192
    run_then_die(
        tmp_path, "CREATE (:A {n: 1})", "CHECKPOINT", f"CREATE (:A {{n: 2, text: '{text}'}})"
    )
    for mode in ("r", "w", "r"):
        assert ask(tmp_path, "MATCH (a:A) RETURN a.n, a.text ORDER BY a.n", mode) == [
            [1, None],
            [2, text],
        ]


def test_a_commit_after_a_torn_tail_survives(tmp_path):
    run_then_die(tmp_path, "CREATE (:A {n: 1})", "CREATE (:A {n: 2})")
    log = log_of(tmp_path)
    log.write_bytes(log.read_bytes().rstrip(b"\0")[:-3])
    run_then_die(tmp_path, "CREATE (:A {n: 3})")
    assert ask(tmp_path, "MATCH (a:A) RETURN a.n ORDER BY a.n") == [[1], [3]]


def test_damage_before_a_commit_is_an_error_and_destroys_nothing(tmp_path):
    run_then_die(tmp_path, "CREATE (:A {n: 1})", "CREATE (:A {n: 2})")
    log = log_of(tmp_path)
    damaged = bytearray(log.read_bytes())
    damaged[26] ^= 1
    log.write_bytes(damaged)
    with pytest.raises(gravel.Error, match="damaged at byte 0"):
        Database(tmp_path)
    assert log.read_bytes() == damaged


@pytest.mark.parametrize("mode", ["r", "w"])
def test_damage_in_the_last_commit_is_an_error_until_the_log_is_cut(tmp_path, mode):
    run_then_die(tmp_path, "CREATE (:A {n: 1})", "CREATE (:A {text: 'the last'})")
    log = log_of(tmp_path)
    log.write_bytes(log.read_bytes().replace(b"the last", b"the lost"))
    with pytest.raises(gravel.Error, match="damaged at byte") as refusal:
        Database(tmp_path, mode=mode)
    os.truncate(log, int(str(refusal.value).split("byte ")[1].split(",")[0]))
    assert ask(tmp_path, "MATCH (a:A) RETURN a.n", mode) == [[1]]


def test_a_key_deleted_and_created_in_one_transaction_replays(tmp_path):
    run_then_die(
        tmp_path,
        "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING)",
        "CREATE (:P {id: 1, name: 'old'})",
        "CHECKPOINT",
        "BEGIN TRANSACTION",
        "MATCH (p:P {id: 1}) DELETE p",
        "CREATE (:P {id: 1, name: 'new'})",
        "COMMIT",
    )
    assert ask(tmp_path, "MATCH (p:P {id: 1}) RETURN p.name") == [["new"]]


def test_schema_changes_replay(tmp_path):
    run_then_die(
        tmp_path,
        "CREATE NODE TABLE P(junk STRING, id INT64 PRIMARY KEY, born DATE DEFAULT '2000-01-02')",
        "CREATE REL TABLE R(FROM P TO P, MANY_TO_ONE)",
        "CREATE (:P {id: 1})-[:R]->(:P {id: 2})",
        "ALTER TABLE P DROP junk",
        "ALTER TABLE R ADD weight DOUBLE DEFAULT 0.5",
        "ALTER TABLE P RENAME TO Q",
        "CREATE INDEX by_birth FOR (q:Q) ON (q.born)",
        "BEGIN TRANSACTION",
        "DROP TABLE R",
    )
    query = "MATCH (a:Q {id: 1, born: date('2000-01-02')})-[r:R]->(b) RETURN r.weight, b.id"
    assert ask(tmp_path, query) == [[0.5, 2]]


def test_a_kill_during_a_long_delete_leaves_all_or_nothing(tmp_path):
    built = tmp_path / "built"
    ask(built, "UNWIND range(1, 50000) AS i CREATE (:A {i: i})-[:R]->(:B {i: i})")
    for delay in (0, 0.003, 0.01):
        folder = shutil.copytree(built, tmp_path / str(delay))
        with start_child(
            folder, "print(); run('MATCH (n) DETACH DELETE n'); signal.pause()"
        ) as child:
            child.stdout.readline()
            time.sleep(delay)
            child.kill()
        counts = ask(folder, "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN count(n), count(r)")
        assert counts in ([[100000, 50000]], [[0, 0]])


CHAIN_WRITER = """
    [[n]] = run("MATCH (a:Link) RETURN count(a)")
    while True:
        n += 1
        run("MATCH (a:Link {n: $n - 1}) CREATE (a)-[:NEXT {n: $n}]->(:Link {n: $n})", {"n": n})
        print(n)
        if n % 7 == 0:
            run("CHECKPOINT")
"""
CHAIN_COUNTS = """
    MATCH (a:Link) OPTIONAL MATCH ()-[r:NEXT]->(a)
    RETURN count(a), max(a.n), count(r), sum(a.n - r.n)
"""


def start_chain(folder):
    ask(folder, "CREATE NODE TABLE Link(n INT64 PRIMARY KEY)")
    ask(folder, "CREATE (:Link {n: 1})")


def test_kills_at_random_moments_lose_no_acknowledged_commit(tmp_path):
    start_chain(tmp_path)
    chance = random.Random(1)
    for _ in range(10 * ROUNDS):
        with start_child(tmp_path, CHAIN_WRITER) as child:
            first = child.stdout.readline()
            time.sleep(chance.random() * 0.02)
            child.kill()
            acknowledged = int((first + child.stdout.read()).split("\n")[-2])
        [[count, *rest]] = ask(tmp_path, CHAIN_COUNTS, mode="r")
        assert count in (acknowledged, acknowledged + 1)
        assert rest == [count, count - 1, 0]


def test_a_reader_follows_a_writer_in_another_process(tmp_path):
    start_chain(tmp_path)
    with Database(tmp_path, mode="r") as db, start_child(tmp_path, CHAIN_WRITER) as child:
        try:
            old, fresh = db.connect(), db.connect()
            old.execute("BEGIN TRANSACTION READ ONLY")
            before = list(old.execute(CHAIN_COUNTS))
            for _ in range(300):
                acknowledged = int(child.stdout.readline())
                [[count, *rest]] = fresh.execute(CHAIN_COUNTS)
                assert count >= acknowledged
                assert rest == [count, count - 1, 0]
            assert list(old.execute(CHAIN_COUNTS)) == before
        finally:
            child.kill()


def test_a_second_writer_is_refused_until_the_first_has_gone(tmp_path):
    with start_child(tmp_path, "run('CREATE (:A)'); print(); signal.pause()") as child:
        try:
            child.stdout.readline()
            assert ask(tmp_path, "MATCH (a:A) RETURN count(a)", mode="r") == [[1]]
            with pytest.raises(gravel.Error, match="already open for writing") as refusal:
                Database(tmp_path)
            assert refusal.value.detail == "DatabaseLocked"
        finally:
            child.kill()
    assert ask(tmp_path, "MATCH (a:A) RETURN count(a)") == [[1]]


def test_closing_one_handle_leaves_the_others_protected(tmp_path):
    with Database(tmp_path) as writer, Database(tmp_path, mode="r") as reader:
        writer.connect().execute("UNWIND range(1, 100) AS i CREATE (:A {i: i})")
        writer.connect().execute("CHECKPOINT")
        Database(tmp_path, mode="r").close()
        with pytest.raises(gravel.Error, match="already open for writing"):
            Database(tmp_path)
        snapshot = reader.connect()
        snapshot.execute("BEGIN TRANSACTION READ ONLY")
        writer.close()
        run_then_die(tmp_path, "DROP TABLE A", "CHECKPOINT")
        assert not list(tmp_path.glob("data-*"))
        assert list(snapshot.execute("MATCH (a:A) RETURN sum(a.i)")) == [[5050]]


def test_a_forked_child_does_not_keep_the_lock_of_a_dead_parent(tmp_path):
    script = """
        if os.fork() == 0:
            print(os.getpid())
            signal.alarm(20)
            signal.pause()
    """
    with start_child(tmp_path, script + "    signal.pause()") as child:
        orphan = int(child.stdout.readline())
        child.kill()
    try:
        assert ask(tmp_path, "RETURN 1") == [[1]]
    finally:
        os.kill(orphan, signal.SIGKILL)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(gravel.Error, match=r"notes\.txt"):
        Database(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_a_database_that_lost_its_manifest_is_not_started_afresh(tmp_path):
    run_then_die(tmp_path, "CREATE (:A)")
    (tmp_path / "manifest").unlink()
    with pytest.raises(gravel.Error, match="no manifest"):
        Database(tmp_path)


def test_a_later_format_is_refused_by_its_version(tmp_path):
    ask(tmp_path, "CREATE (:A)")
    manifest = (tmp_path / "manifest").read_bytes()
    (tmp_path / "manifest").write_bytes(manifest[:8] + (99).to_bytes(8, "little") + manifest[16:])
    with pytest.raises(gravel.Error, match="format version 99"):
        Database(tmp_path)


def test_a_full_disk_fails_the_commit_and_nothing_else(tmp_path):
    script = """
        import resource
        run("CREATE (:A {n: 1})")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        try:
            run("CREATE (:A {n: 2, text: $text})", {"text": os.urandom(200_000).hex()})
        except RuntimeError as error:
            print(error.kind)
        run("CREATE (:A {n: 3})")
        os.kill(os.getpid(), signal.SIGKILL)
    """
    with start_child(tmp_path, script) as child:
        assert child.stdout.read() == "IOError\n"
    assert ask(tmp_path, "MATCH (a:A) RETURN a.n ORDER BY a.n") == [[1], [3]]


def test_a_backup_is_a_database_of_its_own(tmp_path):
    copy = tmp_path / "copy"
    with Database(tmp_path / "live") as db:
        run = db.connect().execute
        run("CREATE (:A {n: 1})-[:R]->(:A {n: 2})")
        writing = db.connect()
        writing.execute("BEGIN TRANSACTION")
        writing.execute("CREATE (:A {n: 3})")
        run(f"BACKUP TO '{copy}'")
        writing.execute("COMMIT")
        with pytest.raises(gravel.Error, match="new or empty"):
            run(f"BACKUP TO '{copy}'")
    assert ask(copy, "MATCH (a:A) OPTIONAL MATCH (a)-->(b) RETURN a.n, b.n ORDER BY a.n") == [
        [1, 2],
        [2, None],
    ]


def test_many_small_checkpoints_take_no_more_space(tmp_path):
    with Database(tmp_path) as db:
        run = db.connect().execute
        run("UNWIND range(0, 49) AS i CREATE (:A {i: i})")
        for i in range(100 * ROUNDS):
            run(f"MATCH (a:A {{i: $i}}) SET a.p{i % 40} = $i", {"i": i % 50})
            run("CHECKPOINT")
            assert size_of(tmp_path) < 64_000
            assert len(list(tmp_path.iterdir())) < 24


def test_a_checkpoint_writes_only_what_changed(tmp_path):
    with Database(tmp_path) as db:
        run = db.connect().execute
        run("UNWIND range(1, 200000) AS i CREATE (:A {i: i, x: rand(), y: rand()})")
        run("CHECKPOINT")
        before = size_of(tmp_path)
        run("MATCH (a:A {i: 7}) SET a.x = 2.0")
        run("CHECKPOINT")
        assert before < size_of(tmp_path) < before * 1.1


def test_many_upserts_and_a_clean_close(tmp_path):
    with Database(tmp_path) as db:
        run = db.connect().execute
        run("CREATE NODE TABLE P(id INT64 PRIMARY KEY, hits INT64 DEFAULT 0)")
        run("UNWIND range(0, 59999) AS i CREATE (:P {id: i})")
        for first in range(0, 17000, 100):
            run("BEGIN TRANSACTION")
            for i in range(first, first + 100):
                run("MERGE (p:P {id: $id}) SET p.hits = p.hits + 1", {"id": i * 4})
            run("COMMIT")
    assert ask(tmp_path, "MATCH (p:P) RETURN count(p), sum(p.hits)") == [[62000, 17000]]


def test_deleting_one_edge_leaves_the_others_properties(tmp_path):
    ask(
        tmp_path,
        "CREATE (hub:Hub) WITH hub UNWIND range(0, 999) AS i "
        "CREATE (hub)-[:R {text: ['the first of three', 'two', 'the last'][i % 3]}]"
        "->(:A {i: i})",
    )
    query = "MATCH ()-[r:R]->(a) RETURN a.i, r.text ORDER BY a.i"
    before = ask(tmp_path, query)
    ask(tmp_path, "MATCH ()-[r:R]->(a) WHERE a.i IN [0, 999] DELETE r")
    assert ask(tmp_path, query) == before[1:-1]


@pytest.mark.parametrize("reopening", [False, True])
def test_deletes_leave_nothing_behind(tmp_path, reopening):
    script = [
        "UNWIND range(1, 300) AS i CREATE (:A {i: i})-[:R]->(:B {i: i})",
        "MATCH (a:A)-[r]->() WHERE a.i % 2 = 0 DELETE r, a",
        "MATCH (b:B) DETACH DELETE b",
        "MATCH (a:A) DELETE a",
    ]
    for statements in [[statement] for statement in script] if reopening else [script]:
        with Database(tmp_path) as db:
            for statement in statements:
                db.connect().execute(statement)
    assert ask(tmp_path, "MATCH (n) RETURN count(n)") == [[0]]
    assert ask(tmp_path, "MATCH ()-[r]->() RETURN count(r)") == [[0]]


@pytest.mark.parametrize("removal", ["DROP TABLE A", "MATCH (a:A) DELETE a"])
def test_the_space_of_a_removed_table_comes_back(tmp_path, removal):
    with Database(tmp_path) as db:
        run = db.connect().execute
        run(
            "UNWIND range(1, 60000) AS i CREATE (:A {x: rand(), y: rand()}), (:B {i: i, x: rand()})"
        )
        run("CHECKPOINT")
        before = size_of(tmp_path)
        run(removal)
        run("CHECKPOINT")
        assert size_of(tmp_path) < before / 2
    assert ask(tmp_path, "MATCH (n) RETURN count(n), sum(n.i)") == [[60000, 60000 * 60001 // 2]]
