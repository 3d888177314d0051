"""Moves a graph from CSV in the form of neo4j-admin to Parquet and GraphAr. Needs pyarrow."""

import gzip
import pathlib
from collections.abc import Iterable

from job import expect, run, step

import gravel

NOTES = ['""', "", '"Said ""hello"",\nand left"', "plain"]  # An empty string, then a null.
CONTENTS = [
    "MATCH (n) RETURN coll.sort(labels(n)), n.id, n.name, n.note, n.tags, n.born ORDER BY n.name",
    "MATCH (a)-[r]->(b) RETURN a.name, type(r), b.name, r.number ORDER BY r.number",
]


def write(path: pathlib.Path, header: str, lines: Iterable[str]) -> None:
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write(header + "\n")
        file.writelines(line + "\n" for line in lines)


def write_export(folder: pathlib.Path, size: int) -> None:
    """People and companies have the same ids, in spaces of their own. One edge in 1,000 dangles."""
    people, companies = size // 10, size // 100
    write(
        folder / "people.csv.gz",
        "id:ID(Person),name,note,tags:string[],born:date,:LABEL",
        (
            f"{i:08},Person {i},{NOTES[i % 4]},a;b{i % 3},{1950 + i % 50}-02-03,"
            + ("Person" if i % 10 else "Person;Manager")
            for i in range(people)
        ),
    )
    write(
        folder / "companies.csv.gz",
        "id:ID(Company),name,:LABEL",
        (f"{i:08},Company {i},Company" for i in range(companies)),
    )
    write(
        folder / "to_people.csv.gz",
        ":START_ID(Person),:END_ID(Person),number:long,:TYPE",
        (
            f"{i % people:08},{(i + 1 + i // people // 2) % people if i % 1000 else people:08},{i},"
            + ("KNOWS" if i < size // 2 else "FOLLOWS")
            for i in range(size)
        ),
    )
    write(
        folder / "to_companies.csv.gz",
        ":START_ID(Person),:END_ID(Company),number:long,:TYPE",
        (f"{i:08},{i % companies:08},{size + i},FOLLOWS" for i in range(0, people, 2)),
    )


def main(folder: pathlib.Path, size: int) -> None:
    people = size // 10
    with step("Write the export"):
        write_export(folder, size)
    conn = gravel.Database(folder / "graph").connect()

    with step("Load the nodes, with their labels"):
        for table, name in {"Person": "people", "Company": "companies"}.items():
            conn.execute(f"COPY {table} FROM $file", {"file": folder / f"{name}.csv.gz"})
        conn.execute("MATCH (p:Person) WHERE 'Manager' IN split(p.label, ';') SET p:Manager")
        for table in ("Person", "Company"):
            conn.execute(f"ALTER TABLE {table} DROP label")
        expect(conn.execute("MATCH (n:Person:Manager) RETURN count(*)")[0], [people // 10])
        expect(conn.execute("MATCH (n {id: '00000007'}) RETURN count(*)")[0], [2])

    with step("Load the relationships, a type at a time, and report those that dangle"):
        for table, name in {"Person": "to_people", "Company": "to_companies"}.items():
            file = {"file": folder / f"{name}.csv.gz"}
            for (kind,) in conn.execute("LOAD FROM $file RETURN DISTINCT type", file):
                conn.execute(
                    f"""COPY `{kind}` FROM (LOAD FROM $file WHERE type = $kind
                                            RETURN start_id, end_id, number)
                        (from = 'Person', to = '{table}',
                         missing_nodes = 'skip', rejects = $report)""",
                    {**file, "kind": kind, "report": folder / f"dangling-{kind}-{table}.csv"},
                )
        dangling = conn.execute(
            "LOAD FROM $reports RETURN reason", {"reports": folder / "dangling-*"}
        )
        expect(len(dangling), size // 1000)

    with step("Run the old queries"):
        for query, answer in {
            "MATCH (p:Person) RETURN count(p.note), count(CASE p.note WHEN '' THEN 1 END)": [
                people * 3 // 4,
                people // 4,
            ],
            "MATCH (p:Person) WHERE p.note <> 'plain' RETURN count(*)": [people // 2],
            "MATCH (c:Company)-[r]->() RETURN sum(r.number), avg(r.number), collect(c)": [
                0,
                None,
                [],
            ],
            # Two parallel relationships make two ways there and back, as neither is used twice.
            "MATCH (a:Person {id: '00000001'})-[:KNOWS]->(b {id: '00000002'})-[:KNOWS]-(a) "
            "RETURN count(*)": [2],
            "MATCH p = shortestPath((:Person {id: '00000001'})-[*]->(:Person {id: '00000011'})) "
            "RETURN length(p)": [2],
        }.items():
            expect(conn.execute(query)[0], answer)

    with step("Export one snapshot in two formats"):
        conn.begin_transaction(read_only=True)
        for layout in ("parquet", "graphar"):
            conn.execute(
                "EXPORT DATABASE $to (format = $layout)", {"to": folder / layout, "layout": layout}
            )
        conn.commit()

    for layout in ("parquet", "graphar"):
        with step(f"Reload from {layout}, and compare"), gravel.Database() as db:
            copy = db.connect()
            copy.execute("IMPORT DATABASE $archive", {"archive": folder / layout})
            for query in CONTENTS:
                expect(copy.execute(query).to_arrow().equals(conn.execute(query).to_arrow()), True)


if __name__ == "__main__":
    run(main, __doc__)
