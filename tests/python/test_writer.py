"""conn.writer(): its verbs against a model, waiting links, commits, dry runs and wrong calls."""

import dataclasses
import datetime
import decimal
import pathlib
import random
import runpy
import subprocess
import sys
import threading
import uuid
import zoneinfo

import pytest

import gravel

ROOT = pathlib.Path(__file__).resolve().parents[2]


@gravel.node(key="id")
@dataclasses.dataclass
class Person:
    id: int
    name: str | None = None


def rows(conn, query):
    return list(conn.execute(query))


def count(conn, pattern="(n)"):
    return conn.execute(f"MATCH {pattern} RETURN count(*)")[0][0]


def graph_of(conn):
    nodes = {(*n.labels, n["id"]): dict(n) for (n,) in conn.execute("MATCH (n) RETURN n")}
    query = "MATCH (a)-[r]->(b) RETURN labels(a)[0], a.id, type(r), labels(b)[0], b.id, r"
    links = [(((a, x), t, (b, y)), dict(r)) for a, x, t, b, y, r in conn.execute(query)]
    assert len(links) == len(dict(links))
    return nodes, dict(links)


def without_nulls(row):
    return {name: value for name, value in row.items() if value is not None}


@pytest.mark.parametrize("commit_every", [1, 7, 50, None])
@pytest.mark.parametrize("seed", range(8))
def test_any_calls_give_the_graph_of_making_them_in_order(conn, commit_every, seed):
    draw = random.Random(seed)
    nodes, links = {}, {}
    with conn.writer(commit_every, missing_nodes="skip") as writer:
        if seed % 2:
            # The B nodes then have no key, so COPY cannot load them.
            conn.execute("CREATE (:B {id: 0})")
            nodes[writer.update("B", {"id": 0}, key="id")] = {"id": 0}
        for _ in range(250):
            node, other = ((draw.choice("AB"), draw.randrange(4)) for _ in range(2))
            values = {c: draw.choice([1, 2.5, "x", None]) for c in draw.sample("uvw", 2)}
            row = {"id": node[1], **values}
            link = (node, draw.choice("RS"), other)
            verb = draw.choice(
                ["add", "replace", "try", "update", "remove", "unlink", *["link"] * 3]
            )
            if verb in ("add", "replace"):
                assert writer.add_or_update(node[0], row, "id", replace=verb == "replace") == node
                nodes[node] = row if verb == "replace" else {**nodes.get(node, {}), **row}
            elif verb == "try":
                writer.try_add(node[0], row, key="id")
                nodes.setdefault(node, row)
            elif verb == "update":
                writer.update(node[0], row, key="id")
                nodes.get(node, {}).update(row)
            elif verb == "remove":
                writer.remove(node)
                nodes.pop(node, None)
                links = {k: v for k, v in links.items() if node not in (k[0], k[2])}
            elif verb == "link":
                properties = draw.choice([None, values])
                writer.link(*link, properties)
                links.setdefault(link, {}).update(properties or {})
            else:
                writer.unlink(*link)
                links.pop(link, None)
    assert graph_of(conn) == (
        {node: without_nulls(row) for node, row in nodes.items()},
        {k: without_nulls(v) for k, v in links.items() if k[0] in nodes and k[2] in nodes},
    )
    conn.check()


def test_dataclasses_are_schemas_and_handles(conn):
    @gravel.node(key="code", label="Port of `call`")
    @dataclasses.dataclass(frozen=True, slots=True)
    class Port:
        code: str

    with conn.writer() as writer:
        assert writer.add_or_update(Person(1, "Ada")) == ("Person", 1)
        writer.try_add(Person(1, "Bo"))
        writer.update(Person(2, "Cy"))
        writer.add_or_update(Person(3, "Di"))
        writer.add_or_update(Person(3))
        writer.link(Person(1), "SAILS TO", writer.try_add(Port("l'eau")))
    assert rows(conn, "MATCH (p:Person) RETURN p.id, p.name") == [[1, "Ada"], [3, None]]
    assert rows(conn, "MATCH (p)-[r]->(q) RETURN p.id, type(r), labels(q), q.code") == [
        [1, "SAILS TO", ["Port of `call`"], "l'eau"]
    ]
    assert dataclasses.astuple(writer.counts) == (3, 1, 2, 0, 1, 0)


def test_values_are_kept_exactly_and_taken_at_the_call(conn):
    row = {
        "id": uuid.uuid4(),
        "price": decimal.Decimal("12345678901234567890.10"),
        "at": datetime.datetime(2024, 3, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")),
        "tags": ["a", None],
        "nested": [{"k": 1}],
        "blob": b"\xff",
        "text": "null",
    }
    expected = dict(row)
    with conn.writer() as writer:
        writer.add_or_update("Thing", row, key="id")
        row["text"] = "changed"
    assert dict(conn.execute("MATCH (n) RETURN n")[0][0]) == expected


def test_a_declared_table_gives_the_key_and_the_types(conn):
    conn.execute("CREATE NODE TABLE Day(day DATE PRIMARY KEY, rain INT8 DEFAULT 3)")
    with conn.writer() as writer:
        first = writer.add_or_update("Day", {"day": "2024-01-01"})
        writer.link(first, "NEXT", ("Day", "2024-01-02"))
        writer.commit()
        writer.add_or_update("Day", {"day": datetime.date(2024, 1, 2), "rain": 1})
        writer.update("Day", {"day": "2024-01-02", "rain": 2})
    assert rows(conn, "MATCH (a)-->(b) RETURN a.rain, b.rain") == [[3, 2]]


def test_a_link_waits_for_its_ends(conn):
    with conn.writer(commit_every=1) as writer:
        writer.link(("Person", 1), "KNOWS", ("Person", 2))
        writer.link(("Person", 1), "KNOWS", ("Person", 3))
        writer.add_or_update(Person(1))
        assert (writer.waiting, count(conn, "()-->()")) == (2, 0)
        writer.add_or_update(Person(2))
        assert (writer.waiting, count(conn, "()-->()")) == (1, 1)
        conn.execute("CREATE (:Person {id: 3})")
    assert count(conn, "()-->()") == 2


@pytest.mark.parametrize(("policy", "nodes", "links"), [("create", 3, 2), ("skip", 1, 0)])
def test_ends_that_never_come_are_created_or_skipped(conn, policy, nodes, links):
    with conn.writer(missing_nodes=policy) as writer:
        writer.link(writer.try_add(Person(1)), "KNOWS", ("Person", 2))
        writer.link(("City", "Oslo"), "HOUSES", ("Person", 2))
    assert (count(conn), count(conn, "()-->()"), writer.counts.skipped) == (nodes, links, 2 - links)


def test_an_end_that_never_comes_is_named(conn):
    writer = conn.writer()
    writer.link(writer.try_add(Person(1)), "KNOWS", ("Person", 2))
    with pytest.raises(gravel.Error, match="No Person has the key 2") as caught:
        writer.close()
    assert (caught.value.detail, count(conn)) == ("MissingEndpoint", 1)


def test_commits_are_automatic_and_an_exception_drops_the_rest(tmp_path):
    with gravel.Database(tmp_path) as db:
        with pytest.raises(KeyError), db.connect().writer(commit_every=10) as writer:
            for i in range(25):
                writer.add_or_update(Person(i))
            raise KeyError
        assert writer.counts.inserted == 20
    assert count(gravel.Database(tmp_path).connect()) == 20


def test_a_failed_commit_changes_nothing_and_closes_the_writer(conn):
    conn.execute("CREATE NODE TABLE P(id INT64 PRIMARY KEY, age INT8)")
    writer = conn.writer()
    writer.add_or_update(Person(1))
    writer.add_or_update("P", {"id": 1, "age": 300})
    with pytest.raises(gravel.Error, match=r"age.*300"):
        writer.commit()
    assert (count(conn), conn.in_transaction, writer.counts.inserted) == (0, False, 0)
    with pytest.raises(gravel.UsageError, match="closed"):
        writer.add_or_update(Person(2))


def test_it_joins_an_open_transaction(conn):
    conn.begin_transaction()
    with conn.writer(commit_every=1) as writer:
        writer.add_or_update(Person(1))
    assert count(conn) == 1
    conn.rollback()
    assert count(conn) == 0


def test_a_dry_run_counts_what_a_real_one_does(conn):
    def run(**options):
        with conn.writer(commit_every=2, **options) as writer:
            for i in range(5):
                writer.link(writer.add_or_update(Person(i, "new")), "KNOWS", ("Person", 0))
            writer.remove(("Person", 9))
        return writer.counts

    conn.execute("COPY Person FROM (UNWIND [0, 9] AS id RETURN id)")
    before = graph_of(conn)
    counts = run(dry_run=True)
    assert graph_of(conn) == before
    assert dataclasses.astuple(counts) == (4, 1, 0, 1, 5, 0)
    assert run() == counts


def test_threads_share_a_writer_and_large_commits_rerun(conn):
    def work(first):
        for i in range(first, 40_000, 4):
            writer.link(writer.add_or_update(Person(i)), "KNOWS", ("Person", 39_999 - i))

    for inserted in (40_000, 0):
        with conn.writer(commit_every=50_000) as writer:
            threads = [threading.Thread(target=work, args=(i,)) for i in range(4)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        assert (writer.counts.inserted, writer.counts.linked) == (inserted, inserted)
    assert count(conn, "(a)-[:KNOWS]->(b) WHERE a.id + b.id = 39999") == 40_000


@dataclasses.dataclass
class Employee(Person):
    salary: int = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.add_or_update("P", {"id": 1}), "which property identifies"),
        (lambda w: w.add_or_update("P", {"ID": 1}, key="id"), "has no 'id'"),
        (lambda w: w.add_or_update("P", {"id": None}, key="id"), "is None"),
        (lambda w: w.add_or_update("P", {"id": [1]}, key="id"), "unhashable"),
        (lambda w: w.add_or_update("P", {"id": 1, 2: 3}, key="id"), "not 2"),
        (lambda w: w.add_or_update("P", [1], key="id"), "dict of properties"),
        (lambda w: w.add_or_update("Person", {"name": "a"}, key="name"), "key of Person is 'id'"),
        (lambda w: w.add_or_update({"id": 1}), "marked @gravel.node"),
        (lambda w: w.add_or_update(Employee(1)), "not Employee"),
        (lambda w: w.link(("P", 1), "", ("P", 1)), "type is a string"),
        (lambda w: w.link(("P", 1), "R", ("P", [1])), "unhashable"),
        (lambda w: w.remove(("P", None)), "is None"),
        (lambda w: gravel.node(key="x")(Employee), "not among the fields"),
        (lambda w: gravel.node(key="x")(int), "not a dataclass"),
    ],
)
def test_a_wrong_call_is_refused_at_once_and_costs_nothing(conn, call, message):
    with conn.writer() as writer:
        writer.add_or_update(Person(1))
        with pytest.raises(TypeError, match=message):
            call(writer)
    assert count(conn) == 1


def test_wrong_settings_and_a_forgotten_close_are_reported(conn):
    for settings in ({"commit_every": 0}, {"missing_nodes": "wait"}):
        with pytest.raises(gravel.UsageError, match=next(iter(settings))):
            conn.writer(**settings)
    with pytest.warns(RuntimeWarning, match="1 of its calls"):
        conn.writer().add_or_update(Person(1))


def test_it_is_imported_on_demand_and_needs_no_pyarrow():
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import gravel
        assert "gravel._writer" not in sys.modules
        with gravel.Database().connect().writer() as writer:
            node = writer.add_or_update("P", {"id": 1}, key="id")
            writer.link(node, "R", node)
        assert writer.counts.linked == 1
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_example_gives_one_answer_both_ways():
    command = [sys.executable, ROOT / "examples" / "transactions.py"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    cents = sum(i * 7 % 10_000 for i in range(1, 25_001))
    assert [line.partition(": ")[2] for line in printed.splitlines()] == [
        f"25000 transactions, {cents} cents, the last at 2023-11-15 05:10:00+00:00"
    ] * 2


def test_the_example_gives_equal_nodes_both_ways(conn, tmp_path):
    example = runpy.run_path(str(ROOT / "examples" / "transactions.py"))
    conn.execute(example["SAMPLE"].replace("25000", "50"), {"path": tmp_path / "t.parquet"})
    query = "MATCH (t:Transaction) RETURN properties(t), toString(t.occurred_at)"
    example["as_one_copy"](conn, tmp_path / "t.parquet")
    copied = rows(conn, query)
    example["row_by_row"](conn, tmp_path / "t.parquet")
    assert (len(copied), rows(conn, query), count(conn, "()-[:MADE]->()")) == (50, copied, 50)
