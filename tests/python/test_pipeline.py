"""The whole pipeline on public data: a tutorial's script, and the LSQB patterns."""

import pyarrow.parquet as pq
import pytest

import gravel

LSQB = [
    """MATCH (:Country)<-[:isPartOf]-(:City)<-[:isLocatedIn]-(:Person)<-[:hasMember]-(:Forum)
             -[:containerOf]->(:Post)<-[:replyOf]-(:Comment)-[:hasTag]->(:Tag)
             -[:hasType]->(:TagClass)""",
    """MATCH (a:Person)-[:knows]-(b:Person),
             (a)<-[:hasCreator]-(:Comment)-[:replyOf]->(:Post)-[:hasCreator]->(b)""",
    """MATCH (a:Person)-[:isLocatedIn]->(:City)-[:isPartOf]->(country:Country)
       MATCH (b:Person)-[:isLocatedIn]->(:City)-[:isPartOf]->(country)
       MATCH (c:Person)-[:isLocatedIn]->(:City)-[:isPartOf]->(country)
       MATCH (a)-[:knows]-(b)-[:knows]-(c)-[:knows]-(a)""",
    """MATCH (:Tag)<-[:hasTag]-(m:Message)-[:hasCreator]->(:Person),
             (m)<-[:likes]-(:Person), (m)<-[:replyOf]-(:Comment)""",
    "MATCH (s:Tag)<-[:hasTag]-(:Message)<-[:replyOf]-(:Comment)-[:hasTag]->(t:Tag) WHERE s <> t",
    "MATCH (a:Person)-[:knows]-(:Person)-[:knows]-(c:Person)-[:hasInterest]->(:Tag) WHERE a <> c",
    """MATCH (:Tag)<-[:hasTag]-(m:Message)-[:hasCreator]->(:Person)
       OPTIONAL MATCH (m)<-[:likes]-(:Person)
       OPTIONAL MATCH (m)<-[:replyOf]-(:Comment)""",
    """MATCH (s:Tag)<-[:hasTag]-(:Message)<-[:replyOf]-(c:Comment)-[:hasTag]->(t:Tag)
       WHERE s <> t AND NOT (c)-[:hasTag]->(s)""",
    """MATCH (a:Person)-[:knows]-(:Person)-[:knows]-(c:Person)-[:hasInterest]->(:Tag)
       WHERE a <> c AND NOT (a)-[:knows]-(c)""",
]
LSQB_COUNTS = {
    "example": [8, 3, 6, 8, 3, 8, 11, 2, 4],
    "sf0.003": [20608, 281, 0, 3047, 4973, 33201, 7188, 2436, 23669],
}


def load_lsqb(conn, folder):
    for path in sorted(folder.glob("*.csv"), key=lambda path: ("_" in path.stem, path.stem)):
        match path.stem.split("_"):
            case ["Post" | "Comment" as table]:
                conn.execute(f"COPY {table} FROM '{path}' (labels = ['Message'])")
            case [table]:
                conn.execute(f"COPY {table} FROM '{path}'")
            case [source, kind, target]:
                conn.execute(f"COPY {kind} FROM '{path}' (from = '{source}', to = '{target}')")


@pytest.mark.parametrize("data_set", LSQB_COUNTS)
def test_lsqb_counts(corpus, tmp_path, data_set):
    with gravel.Database(tmp_path) as db:
        load_lsqb(db.connect(), corpus / "lsqb" / data_set)
    with gravel.Database(tmp_path, mode="r") as db:
        conn = db.connect()
        for optimizer in (True, False):
            conn.configure(optimizer=optimizer)
            counts = [conn.execute(f"{pattern} RETURN count(*)")[0][0] for pattern in LSQB]
            assert counts == LSQB_COUNTS[data_set]


def test_tutorial(corpus, tmp_path):
    people = corpus / "tutorial" / "vPerson.parquet"
    meets = corpus / "tutorial" / "eMeets.parquet"
    (tmp_path / "graph").mkdir()
    db = gravel.Database(db_path=str(tmp_path / "graph"), mode="w")
    conn = db.connect()
    for command in ("install httpfs", "install parquet", "load httpfs", "load parquet"):
        conn.execute(command)

    assert list(conn.execute(f'LOAD FROM "{people}" RETURN ID, fName, age, isStudent LIMIT 3')) == [
        [0, "Alice", 35, True],
        [2, "Bob", 30, True],
        [3, "Carol", 45, False],
    ]
    conn.execute(f'COPY person FROM (LOAD FROM "{people}" RETURN *)')
    conn.execute(f'COPY meets FROM (LOAD FROM "{meets}" RETURN *) (from="person", to="person")')
    assert list(conn.execute("MATCH (p:person) RETURN count(p)")) == [[8]]
    assert list(conn.execute("MATCH ()-[e:meets]->() RETURN count(e)")) == [[7]]

    by_id = {row["ID"]: row for row in pq.read_table(people).to_pylist()}
    links = [
        (by_id[row["from"]], by_id[row["to"]], row["location"])
        for row in pq.read_table(meets).to_pylist()
    ]
    match = "MATCH (a:person)-[m:meets]->(b:person)"
    older = conn.execute(f"{match} WHERE a.age > 30 RETURN a.fName, b.fName, m.location")
    assert sorted(older) == sorted(
        [a["fName"], b["fName"], location] for a, b, location in links if a["age"] > 30
    )

    out = tmp_path / "young_social.parquet"
    conn.execute(f"""
        COPY ({match} WHERE a.age < 35
              RETURN a.fName AS name, a.age AS age, b.fName AS met_person, m.location) TO '{out}'
    """)
    exported = pq.read_table(out)
    assert exported.column_names == ["name", "age", "met_person", "m.location"]
    assert sorted(list(row.values()) for row in exported.to_pylist()) == sorted(
        [a["fName"], a["age"], b["fName"], location] for a, b, location in links if a["age"] < 35
    )

    table = conn.execute("MATCH (p:person) RETURN p.ID, p.fName, p.age ORDER BY p.ID").to_arrow()
    assert table.column_names == ["p.ID", "p.fName", "p.age"]
    assert table["p.ID"].to_pylist() == sorted(by_id)
    conn.close()
    db.close()


def test_a_truncated_file_is_named_and_changes_nothing(conn, tmp_path):
    path = tmp_path / "cut.parquet"
    conn.execute(f"COPY (UNWIND range(1, 1000) AS id RETURN id) TO '{path}'")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(gravel.Error, match=r"cut\.parquet") as caught:
        conn.execute(f"COPY Item FROM '{path}'")
    assert caught.value.kind == "DataError"
    assert list(conn.execute("SHOW TABLES")) == []
