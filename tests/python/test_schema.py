"""Tables with and without a schema, DDL, indexes and constraints."""

import datetime

import pytest

import gravel
from gravel import Database


class Session:
    """Runs statements, perhaps making a checkpoint or reopening the database after each."""

    def __init__(self, folder, checkpoints):
        self.folder = folder
        self.checkpoints = checkpoints
        self.db = Database(folder)

    def __call__(self, query, **parameters):
        connection = self.db.connect()
        rows = list(connection.execute(query, parameters))
        if self.checkpoints:
            connection.execute("CHECKPOINT")
        if self.folder:
            self.db.close()
            self.db = Database(self.folder)
        return rows

    def refuses(self, query, detail=None, match=None):
        with pytest.raises(gravel.Error, match=match) as refusal:
            self(query)
        assert detail is None or refusal.value.detail == detail


@pytest.fixture(params=["memory", "checkpoints", "reopened"])
def run(request, tmp_path):
    session = Session(
        tmp_path if request.param == "reopened" else None, request.param == "checkpoints"
    )
    yield session
    session.db.close()


def test_a_column_takes_values_of_any_type_and_alters_none(run):
    values = [1, 1.0, "one", [1, 2], [1.5, "x"], [], True, datetime.date(2020, 1, 2), 2**62, b"\0"]
    for i, value in enumerate(values):
        run("CREATE (:A {i: $i, v: $v})-[:R {v: $v}]->()", i=i, v=value)
    rows = run("MATCH (a:A)-[r]->() RETURN a.v, r.v ORDER BY a.i")
    assert repr(rows) == repr([[value, value] for value in values])


def test_a_removal_counts_only_where_there_was_a_value():
    with Database(None) as db:
        execute = db.connect().execute
        execute("CREATE (:A {x: 1}), (:A {x: 2}), (:A)")
        result = execute("UNWIND [1, 2] AS i MATCH (a:A) REMOVE a.x")
        assert result.counters["properties_set"] == 2


def test_maps_and_entities_are_not_properties(run):
    run.refuses("CREATE (:A {v: {x: 1}})", "InvalidPropertyType")
    run.refuses("CREATE (:A {v: [[{x: 1}]]})", "InvalidPropertyType")
    run.refuses("CREATE (a:A) SET a.v = [a]", "InvalidPropertyType")
    run("CREATE NODE TABLE S(id INT64 PRIMARY KEY, v STRUCT(x INT64)[])")
    assert run("CREATE (s:S {id: 1, v: [{x: 1}]}) RETURN s.v") == [[[{"x": 1}]]]
    assert run("MATCH (n) RETURN count(n)") == [[1]]


def test_labels_change_without_moving_a_node(run):
    [[identity]] = run("CREATE (n:A:B {i: 1}), (:B:A {i: 2}), (:B {i: 3}), ({i: 4}) RETURN id(n)")
    run("MATCH (n {i: 1}) REMOVE n:A SET n:C")
    run("MATCH (n {i: 4}) SET n:A")
    labelled = {name: run(f"MATCH (n:{name}) RETURN n.i ORDER BY n.i") for name in "ABC"}
    assert labelled == {"A": [[2], [4]], "B": [[1], [2], [3]], "C": [[1]]}
    assert run("MATCH (n:C) RETURN id(n)") == [[identity]]


def test_declared_columns_cast_or_refuse(run):
    run("CREATE NODE TABLE P(id INT8 PRIMARY KEY, score DOUBLE, name STRING DEFAULT 'nobody')")
    run("CREATE (:Extra:P {id: 1.0, score: 2})")
    assert repr(run("MATCH (p:P:Extra) RETURN p.id, p.score, p.name")) == "[[1, 2.0, 'nobody']]"
    run.refuses("CREATE (:P {id: 300})", match="P.id")
    run.refuses("CREATE (:P {id: 2.5})", match="P.id")
    run.refuses("MATCH (p:P) SET p.nmae = 'x'", "ColumnNotFound", "Did you mean 'name'")
    assert run("MATCH (p:P) RETURN count(p)") == [[1]]


def test_keys_are_present_and_unique_when_a_statement_ends(run):
    run("CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING)")
    run("CREATE (:P {id: 1, name: 'a'}), (p:P {name: 'b'}) SET p.id = 2")
    run.refuses("CREATE (:P {name: 'c'})", "NullKey")
    run.refuses("MATCH (p:P {id: 1}) REMOVE p.id", "NullKey")
    run.refuses("CREATE (:P {id: 2})", "DuplicateKey", "id = 2")
    run.refuses("UNWIND range(1, 100000) AS i CREATE (:P {id: 7})", "DuplicateKey")
    run.refuses("MATCH (p:P {id: 1}) SET p.id = 2", "DuplicateKey")
    run("MATCH (p:P) SET p.id = 3 - p.id")
    assert run("MATCH (p:P {id: 1}) RETURN p.name") == [["b"]]
    assert run("MATCH (p:P {id: 2.0}) RETURN p.name") == [["a"]]
    assert run("MATCH (p:P {id: '2'}) RETURN p.name") == []


def test_declared_endpoints_and_multiplicities_hold(run):
    for name in "ABC":
        run(f"CREATE NODE TABLE {name}(id INT64 PRIMARY KEY)")
        run(f"CREATE (:{name} {{id: 1}})")
    run("CREATE REL TABLE R(FROM A TO B, w INT64 DEFAULT 5, MANY_TO_ONE)")
    run("MATCH (a:A), (b:B) CREATE (a)-[:R]->(b)")
    to_c = "MATCH (a:A), (c:C) CREATE (a)-[:R]->(c)"
    run.refuses(to_c, "EndpointsNotDeclared", "ALTER TABLE R ADD FROM A TO C")
    run("ALTER TABLE R ADD FROM A TO C")
    run.refuses(to_c, "MultiplicityViolated")
    run("MATCH (a:A)-[r]->(), (c:C) CREATE (a)-[:R]->(c) DELETE r")
    assert run("MATCH (:A)-[r]->(n) RETURN r.w, labels(n)") == [[5, ["C"]]]


@pytest.mark.parametrize("count", [10, 70000])
def test_an_added_column_has_its_default_in_existing_rows(run, count):
    run("CREATE NODE TABLE P(id INT64 PRIMARY KEY)")
    run("CREATE REL TABLE R(FROM P TO P)")
    run(
        "CREATE (hub:P {id: 0}) WITH hub UNWIND range(1, $n) AS i CREATE (hub)-[:R]->(:P {id: i})",
        n=count,
    )
    run("ALTER TABLE P ADD rank INT32 DEFAULT 2")
    run("ALTER TABLE R ADD note STRING DEFAULT 'a text that is not short'")
    run.refuses("ALTER TABLE P ADD rank STRING", "ColumnExists")
    run("ALTER TABLE P ADD IF NOT EXISTS rank STRING")
    assert run("MATCH ()-[r]->(p) RETURN r.note, sum(p.rank)") == [
        ["a text that is not short", 2 * count]
    ]


def test_dropped_and_renamed_columns(run):
    run("CREATE NODE TABLE P(a STRING, id INT64 PRIMARY KEY, b STRING)")
    run("CREATE INDEX by_b FOR (p:P) ON (p.b)")
    run("CREATE (:P {a: 'a', id: 1, b: 'b'})")
    run.refuses("ALTER TABLE P DROP id", "ColumnInUse")
    run.refuses("ALTER TABLE P DROP b", "IndexInTheWay", "by_b")
    run.refuses("ALTER TABLE P RENAME id TO a", "ColumnExists")
    run("ALTER TABLE P DROP a")
    run("ALTER TABLE P DROP IF EXISTS a")
    run("ALTER TABLE P RENAME id TO key")
    run("ALTER TABLE P ADD a STRING")
    assert run("MATCH (p:P {key: 1}) RETURN properties(p)") == [[{"key": 1, "b": "b"}]]
    assert run("MATCH (p:P {b: 'b'}) RETURN p.key") == [[1]]


def test_a_dropped_tables_rows_do_not_return_with_its_name(run):
    for _ in range(2):
        run("CREATE NODE TABLE P(id INT64 PRIMARY KEY)")
        assert run("MATCH (p:P) RETURN count(p)") == [[0]]
        run("CREATE (:P {id: 1})")
        run.refuses("CREATE NODE TABLE P(id STRING PRIMARY KEY)", "TableExists")
        run("CREATE NODE TABLE IF NOT EXISTS P(id STRING PRIMARY KEY)")
        run("DROP TABLE P")
    run.refuses("DROP TABLE P", "TableNotFound")
    run("DROP TABLE IF EXISTS P")


def test_endpoint_tables_are_dropped_after_their_relationships(run):
    run("CREATE (:A {x: 1})-[:R]->(:B)")
    run.refuses("DROP TABLE B", "TableInUse", "DROP TABLE R")
    for name in "RBA":
        run(f"DROP TABLE {name}")
    run("CREATE NODE TABLE A(name STRING PRIMARY KEY)")
    run("CREATE (a:A {name: 'a'})-[:R]->(a)")
    run("ALTER TABLE R RENAME TO S")
    assert run("MATCH (a)-[r]->() RETURN properties(a), type(r)") == [[{"name": "a"}, "S"]]


@pytest.mark.parametrize("count", [100, 70000])
def test_an_index_follows_every_write(run, count):
    run("UNWIND range(1, $n) AS i CREATE (:A {i: i, v: i % 50})", n=count)
    run("CREATE INDEX by_v FOR (a:A) ON (a.v)")
    run.refuses("CREATE INDEX FOR (a:A) ON (a.v)", "IndexExists", "by_v")
    run("CREATE INDEX IF NOT EXISTS FOR (a:A) ON (a.v)")
    run("MATCH (a:A {i: 7}) SET a.v = 'seven'")
    run("MATCH (a:A {i: 8}) SET a.v = 7.0")
    run("MATCH (a:A {i: 57}) DELETE a")
    run("CREATE (b:B {i: 0, v: 7}) SET b:A")
    expected = [[0], [8]] + [[i] for i in range(107, count + 1, 50)]
    assert run("MATCH (a:A {v: 7}) RETURN a.i ORDER BY a.i") == expected
    assert run("MATCH (a:A {v: 'seven'}) RETURN a.i") == [[7]]
    run.refuses("DROP INDEX by_w", "IndexNotFound", "by_v")
    run("DROP INDEX by_v")
    assert run("MATCH (a:A {v: 7}) RETURN a.i ORDER BY a.i") == expected


def test_a_constraint_covers_its_label_in_every_table(run):
    run("CREATE CONSTRAINT one_mail FOR (u:User) REQUIRE u.mail IS UNIQUE")
    run("CREATE (:Guest {mail: 'a'}), (:Guest {mail: 'a'}), (:User {mail: 'a'}), (:User), (:User)")
    run.refuses("CREATE (:User {mail: 'a'})", "DuplicateValue", "one_mail")
    run.refuses("CREATE (:Guest:User {mail: 'a'})", "DuplicateValue")
    run.refuses("MATCH (g:Guest) WITH g LIMIT 1 SET g:User", "DuplicateValue")
    run.refuses("MATCH (u:User) SET u.mail = 'b'", "DuplicateValue")
    run.refuses("COPY Staff FROM (RETURN 1 AS id, 'a' AS mail) (labels=['User'])", "DuplicateValue")
    run("MATCH (u:User {mail: 'a'}) REMOVE u:User")
    run("CREATE (:Guest:User {mail: 'a'})")
    run.refuses("DROP INDEX one_mail", match="DROP CONSTRAINT")
    run("DROP CONSTRAINT one_mail")
    run("CREATE (:User {mail: 'a'})")
    run.refuses("CREATE CONSTRAINT FOR (u:User) REQUIRE u.mail IS UNIQUE", "DuplicateValue")
    assert run("SHOW CONSTRAINTS") == []


def test_a_constraint_on_several_properties(run):
    run("CREATE CONSTRAINT FOR (s:Seat) REQUIRE (s.row, s.number) IS UNIQUE")
    run("UNWIND range(0, 9999) AS i CREATE (:Seat {row: i % 2, number: i / 2})")
    run("CREATE (:Seat {row: 1}), (:Seat {row: 1})")
    run.refuses(
        "CREATE (:Seat {row: 1.0, number: 3})", "DuplicateValue", "row = 1.0 and number = 3"
    )


@pytest.mark.parametrize("count", [5, 70_000])
def test_an_index_of_relationships_follows_every_write(run, count):
    def found(key):
        rows = run("MATCH (a)-[r:R {k: $k}]->(b) RETURN a.id, b.id ORDER BY a.id, b.id", k=key)
        both = run("MATCH (a)-[r:R]-(b) WHERE r.k IN [$k, $k] RETURN a.id, b.id", k=key)
        assert sorted(both) == sorted(rows + [[b, a] for a, b in rows])
        return rows

    run("COPY N FROM (UNWIND range(0, $n) AS id RETURN id)", n=count)
    load = "COPY R FROM (UNWIND range(1, $n) AS i RETURN i / 2, i, i + $add AS k)"
    run(f"{load} (from='N', to='N')", n=count, add=0)
    run("CREATE INDEX by_k FOR ()-[r:R]-() ON (r.k)")
    assert "of a relationship" in str(run("EXPLAIN MATCH ()-[r:R {k: 3}]->() RETURN r"))
    assert found(3) == found(3.0) == [[1, 3]]
    run(load, n=count, add=1)
    assert found(3) == [[1, 2], [1, 3]]
    run("MATCH (a:N {id: 4}) CREATE (a)-[:R {k: 3}]->(:M {id: -1})")
    run("MATCH (:N {id: 1})-[r:R {k: 3}]->(:N {id: 2}) SET r.k = 'moved'")
    assert (found(3), found("moved")) == ([[1, 3], [4, -1]], [[1, 2]])
    run("MATCH (n:N {id: 1}) DETACH DELETE n")
    assert (found(3), found("moved"), found(None)) == ([[4, -1]], [], [])
    run.db.connect().check()
    run.refuses("ALTER TABLE R DROP k", "IndexInTheWay")
    run.refuses("ALTER TABLE R RENAME TO S", "IndexInTheWay")
    run("DROP INDEX by_k")
    assert found(3) == [[4, -1]]


def test_a_constraint_covers_its_type_in_every_table(run):
    link = "MATCH (a:A {id: 1}) CREATE (a)-[:R {%s}]->(:%s)"
    run("COPY A FROM (UNWIND range(1, 3000) AS id RETURN id)")
    run("CREATE CONSTRAINT one FOR ()-[r:R]-() REQUIRE r.k IS UNIQUE")
    run("CREATE (:R {k: 1}), (:R {k: 1})")
    for properties in ("k: 1", "k: 2", "", "", "k: 0.0 / 0.0", "k: 0.0 / 0.0"):
        run(link % (properties, "B"))
    for label in "BC":
        run.refuses(link % ("k: 1.0", label), "DuplicateValue", "Two :R relationships have k = 1")
    run.refuses("UNWIND [7, 7] AS k CREATE (:C)-[:R {k: k}]->(:C)", "DuplicateValue")
    run.refuses("MATCH ()-[r:R {k: 2}]->() SET r.k = 1", "DuplicateValue")
    run("MATCH ()-[r:R]->() WHERE r.k < 3 SET r.k = 3 - r.k")
    run("MATCH (a)-[r:R {k: 2}]->(b) DELETE r CREATE (b)-[:R {k: 2}]->(a)")
    load = "COPY R FROM (UNWIND range(%d, 3000) AS i RETURN i, i + 0, i AS k) (from='A', to='A')"
    run.refuses(load % 2, "DuplicateValue", "k = 2")
    run(load % 3)
    run.refuses(link % ("k: 3000", "B"), "DuplicateValue")
    run("DROP CONSTRAINT one")
    run(link % ("k: 3000", "B"))
    run.refuses("CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.k IS UNIQUE", "DuplicateValue")
    run.db.connect().check()


def test_a_constraint_on_several_properties_of_relationships(run, tmp_path_factory):
    run("CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE (r.a, r.b) IS UNIQUE")
    run("UNWIND [1, 1, 2] AS a CREATE (:A)-[:R {a: a}]->(:A)")
    run.refuses("ALTER TABLE R ADD b INT64 DEFAULT 0", "DuplicateValue", "a = 1 and b = 0")
    run("MATCH (s)-[r:R]->() SET r.b = id(s)")
    run.refuses("MATCH ()-[r:R]->() SET r.b = 5", "DuplicateValue")
    archive = str(tmp_path_factory.mktemp("archive"))
    run("EXPORT DATABASE $to", to=archive)
    imported = Session(None, False)
    imported("IMPORT DATABASE $path", path=archive)
    assert imported("SHOW CONSTRAINTS") == run("SHOW CONSTRAINTS")
    imported.refuses("MATCH ()-[r:R]->() SET r.b = 5", "DuplicateValue")


def test_a_hub_takes_and_loses_relationships_in_any_order(run):
    run("CREATE (:Hub) WITH 1 AS one UNWIND range(0, 4999) AS i CREATE (:A {i: i})")
    run("MATCH (h:Hub), (a:A) WITH h, a ORDER BY a.i * 7919 % 5000 MERGE (h)-[:R {i: a.i}]->(a)")
    run("MATCH (h:Hub)-[r]->(a) WHERE a.i % 3 = 0 DELETE r CREATE (h)-[:R {i: -a.i}]->(a)")
    run("MATCH (a:A) WHERE a.i % 2 = 0 DETACH DELETE a")
    expected = [[i, -i if i % 3 == 0 else i] for i in range(1, 5000, 2)]
    assert run("MATCH (:Hub)-[r]->(a) RETURN a.i, r.i ORDER BY a.i") == expected


def test_a_rollback_undoes_ddl_and_loads_with_the_rest(tmp_path):
    with Database(tmp_path) as db:
        run = db.connect().execute
        for ending, count in (("ROLLBACK", 0), ("COMMIT", 50001)):
            run("BEGIN TRANSACTION")
            run("CREATE NODE TABLE P(id INT64 PRIMARY KEY, v INT64)")
            run("CREATE (:P {id: 0, v: 0})")
            run("COPY P FROM (UNWIND range(1, 50000) AS i RETURN i AS id, i AS v)")
            run("MATCH (p:P {id: 9}) SET p.v = 0")
            assert list(run("MATCH (p:P {v: 0}) RETURN p.id ORDER BY p.id")) == [[0], [9]]
            run(ending)
            assert list(run("MATCH (p) RETURN count(p)")) == [[count]]
            assert bool(list(tmp_path.glob("data-*"))) == bool(count)
