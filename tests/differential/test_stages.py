"""A query that is split into tasks gives the answer that it gives whole."""

import dataclasses
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import gravel
from gravel._stages import PARCELS, Stages

from .queries import Generator
from .test_random_queries import SEEDS, canonical, prepare


def run_in_tasks(connection, query, tasks, parameters=None, connect=None):
    connect = connect or (lambda: connection)
    stages = Stages.of(connection, query, parameters or {})
    count = 1 if stages.is_one_task(0) else tasks
    outputs = [pa.table(stages.scan(connect(), (i, i + 1, count), tasks)) for i in range(count)]
    for stage in range(1, stages.count):
        parcels = pa.concat_tables(output.cast(PARCELS) for output in outputs)
        count = 1 if stages.is_one_task(stage) else tasks
        inputs = [parcels.filter(pc.field("bucket") == i) for i in range(count)]
        assert sum(map(len, inputs)) == len(parcels)
        outputs = [pa.table(stages.resume(connect(), stage, t.to_batches(), tasks)) for t in inputs]
    assert stages.schema is None or all(output.schema == stages.schema for output in outputs)
    return [row for output in outputs for row in rows_of(connection, output)]


def rows_of(connection, table):
    names = [f"c{i}" for i in range(table.num_columns)]
    query = f"LOAD FROM $table RETURN {', '.join(names)}"
    return list(connection.execute(query, {"table": table.rename_columns(names)}))


@pytest.mark.parametrize("seed", SEEDS[:15])
def test_random_queries(conn, seed):
    random = Random(seed)
    prepare(random, conn, random.randint(4, 14), random.choice([0.7, 1.2, 2.5]))
    split = 0
    for _ in range(30):
        query = Generator(random).query()
        conn.configure(distortion=random.randrange(4), batch_rows=random.choice([3, 2048]))
        try:
            expected = conn.execute(query.text(), timeout=0.2)
            rows = run_in_tasks(conn, query.text(), random.randint(1, 5))
        except gravel.Error as error:
            assert error.detail in ("Timeout", "CannotSplit"), query.text()
            continue
        assert canonical(query, rows) == canonical(query, list(expected)), query.text()
        split += 1
    assert split >= 15


@pytest.fixture(scope="module")
def people():
    with gravel.Database(threads=2) as database, database.connect() as connection:
        connection.execute(
            """UNWIND range(0, 4999) AS i CREATE (:P {id: i, g: i % 7,
            name: 'a long name ' + toString(i % 900),
            big: 9223372036854775807 - i, half: i / 2.0, gap: CASE WHEN i % 7 > 0 THEN i END,
            mixed: CASE i % 3 WHEN 0 THEN 1 WHEN 1 THEN 1.0 ELSE 'one' END,
            wait: CASE WHEN i < 9 THEN duration({seconds: i}) END})"""
        )
        connection.execute(
            "MATCH (a:P), (b:P) WHERE b.id = a.id * a.id % 101 CREATE (a)-[:K {w: a.id % 5}]->(b)"
        )
        yield connection


@pytest.mark.parametrize(
    ("query", "stage_count"),
    [
        ("MATCH (p:P) WHERE p.g = 3 RETURN p.id, p.name", 1),
        ("MATCH (p:P) RETURN count(*)", 1),
        ("RETURN 1 + 1", 1),
        ("MATCH (p:P) WHERE id(p) = 3 RETURN p.id", 1),
        ("MATCH (p:P) RETURN count(p.gap), sum(p.id), min(p.name), max(p.half), avg(p.half)", 2),
        ("MATCH (p:P) WHERE p.g > 9 RETURN count(*), sum(p.id), min(p.name), avg(p.id)", 2),
        ("MATCH (p:P) RETURN p.g, avg(p.gap), avg(p.big), sum(p.gap), max(DISTINCT p.id)", 2),
        ("MATCH (p:P) RETURN sum(p.wait), avg(p.wait)", 2),
        ("MATCH (p:P) RETURN p.g, percentileDisc(p.id, 0.5), size(collect(p.name))", 2),
        ("MATCH (p:P) RETURN count(DISTINCT p.name), count(DISTINCT p.g)", 2),
        ("MATCH (p:P) RETURN count(DISTINCT p.mixed)", 3),
        ("MATCH (p:P) RETURN DISTINCT p.name, [p.g]", 2),
        ("MATCH (p:P) WITH DISTINCT p.name AS n SKIP 5 LIMIT 700 RETURN count(*)", 3),
        ("MATCH (p:P) WITH p LIMIT 1500 RETURN count(p)", 2),
        ("MATCH (p:P) WITH p SKIP 4990 RETURN count(p)", 2),
        ("MATCH (p:P) RETURN p.id ORDER BY p.g DESC, p.id SKIP $two LIMIT 5", 2),
        ("MATCH (p:P) RETURN p.name, p.id ORDER BY p.name, p.id", 2),
        ("MATCH (p:P) WITH p.id AS id ORDER BY id DESC LIMIT 9 RETURN collect(id)", 2),
        ("MATCH (p:P) RETURN p.name AS name, count(*) AS n ORDER BY n DESC, name LIMIT 3", 3),
        ("WITH 3 AS g MATCH (p:P) WHERE p.g = g RETURN sum(p.id)", 2),
        ("MATCH (a:P)-[k:K]->(b:P) RETURN b.g, avg(k.w), count(DISTINCT a.g)", None),
        ("MATCH (a:P)-[k:K]->() WITH k ORDER BY a.id LIMIT 3 RETURN k.w, endNode(k).id", None),
        (
            "MATCH (a:P)-[:K]->(b) WITH b, count(*) AS n MATCH (b)-[:K]->(c) RETURN c.g, sum(n)",
            None,
        ),
        ("MATCH (a:P), (b:P) WHERE a.name = b.name RETURN a.g, count(*)", None),
    ],
)
@pytest.mark.parametrize("tasks", [1, 4])
def test_barriers_are_merged(people, query, stage_count, tasks):
    expected = list(people.execute(query, {"two": 2}))
    rows = run_in_tasks(people, query, tasks, {"two": 2})
    if "ORDER BY" not in query:
        rows, expected = (sorted(map(repr, r)) for r in (rows, expected))
    assert rows == expected
    assert stage_count in (None, Stages.of(people, query, {"two": 2}).count)


@pytest.mark.parametrize(
    "layout",
    [
        "format='graph-std'",
        "format='graphar', vertex_chunk_size=64,"
        " orderings=['ordered_by_source', 'ordered_by_dest']",
    ],
)
def test_entities_mean_the_same_in_every_mount(conn, tmp_path, layout):
    conn.execute("CREATE NODE TABLE P(id INT64, PRIMARY KEY(id))")
    conn.execute("UNWIND range(0, 299) AS i CREATE (:P {id: i})")
    conn.execute(
        """MATCH (a:P), (b:P) WHERE b.id = a.id * a.id % 31 UNWIND [0, 1] AS copy
        CREATE (a)-[:K {w: a.id * 2 + copy}]->(b)"""
    )
    conn.execute(f"EXPORT DATABASE $path ({layout})", {"path": tmp_path})

    def mount():
        return gravel.Database(tmp_path, mode="r", threads=1).connect()

    for query in [
        "MATCH (b:P)<-[k:K]-(a) WHERE b.id < 2 WITH k, a ORDER BY a.id LIMIT 6 RETURN k.w, a.id",
        "MATCH (:P)-[k:K]-(:P) WITH DISTINCT k RETURN count(*), sum(k.w)",
    ]:
        assert sorted(run_in_tasks(mount(), query, 3, connect=mount)) == sorted(conn.execute(query))


def test_only_partial_results_travel(people):
    for query in ("RETURN p.g, avg(p.id)", "RETURN p.name ORDER BY p.id LIMIT 3"):
        stages = Stages.of(people, f"MATCH (p:P) {query}", {})
        assert pa.table(stages.scan(people, (0, 1, 2), 2))["rows"].nbytes < 1000


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("MATCH (p:P) SET p.g = 1", "it writes"),
        ("DROP TABLE P", "it is a command"),
        ("EXPLAIN MATCH (p:P) RETURN p", "it is a command"),
        ("MATCH (p:P) RETURN p.g AS x UNION MATCH (p:P) RETURN p.id AS x", "it is a UNION"),
        ("CALL show_tables() RETURN name", "it calls a procedure"),
        ("UNWIND [1, 2] AS g MATCH (p:P {g: g}) RETURN p.id", "does not start with a scan"),
        ("WITH rand() AS r MATCH (p:P) RETURN r, count(*)", "does not start with a scan"),
    ],
)
def test_a_query_that_cannot_be_split_says_why(people, query, reason):
    with pytest.raises(gravel.Error, match=reason) as caught:
        Stages.of(people, query, {})
    assert caught.value.detail == "CannotSplit"


def test_tasks_that_do_not_belong_are_refused(people):
    stages = Stages.of(people, "MATCH (p:P) RETURN p.g, count(*)", {})
    other = Stages.of(people, "MATCH (p:P) RETURN p.name, min(p.id), max(p.id)", {})
    with pytest.raises(gravel.Error, match="planned the query differently"):
        dataclasses.replace(stages, fingerprint=other.fingerprint).scan(people, (0, 1, 1), 1)
    with pytest.raises(gravel.Error, match="range within a whole"):
        stages.scan(people, (0, 3, 2), 1)
    with pytest.raises(gravel.Error, match="stage that the query lacks"):
        stages.resume(people, 2, [], 1)
    with pytest.raises(gravel.Error, match="the stage before it gave"):
        list(stages.resume(people, 1, other.scan(people, (0, 1, 1), 1), 1))
