"""Explores a GraphAr archive where it lies, and shares a part of it. Needs pyarrow."""

import pathlib

import pyarrow as pa
from job import expect, run, step

import gravel


def publish(location: pathlib.Path, size: int) -> None:
    """Each paper after the tenth cites ten earlier ones, and every hundredth cites the first."""
    conn = gravel.Database().connect()
    given = {"papers": size // 10, "to": location}
    conn.execute(
        """COPY Paper FROM (UNWIND range(0, $papers - 1) AS id
                            RETURN id, 'Paper ' + id AS title, 1990 + 35 * id / $papers AS year)""",
        given,
    )
    conn.execute(
        """COPY CITES FROM (UNWIND range(10, $papers - 1) AS id UNWIND range(1, 10) AS n
                            RETURN id, CASE WHEN n = 1 AND id % 100 = 0 THEN 0
                                            ELSE 1 + (id * id % 999983 + n * 7919) % (id - 1) END)
           (from = 'Paper', to = 'Paper')""",
        given,
    )
    conn.execute(
        """EXPORT DATABASE $to
           (format = 'graphar', name = 'papers',
            orderings = ['ordered_by_source', 'ordered_by_dest'])""",
        given,
    )


def main(folder: pathlib.Path, size: int, site: str | None, url: str | None) -> None:
    papers = size // 10
    published = pathlib.Path(site or folder) / "papers"
    with step("Publish an archive"):
        publish(published, size)
    conn = gravel.Database(folder / "notes").connect()

    with step("Mount it, and list its tables"):
        conn.execute("MOUNT $archive", {"archive": f"{url}/papers" if url else published})
        tables = dict(map(tuple, conn.execute("SHOW TABLES YIELD name, count")))
        expect(tables, {"Paper": papers, "CITES": size - 100})

    with step("Expand a hub both ways"):
        hub = conn.execute(
            """MATCH (hub:Paper {id: 0})
               RETURN COUNT { (hub)<-[:CITES]-() }, COUNT { (hub)-[:CITES]->() }"""
        )
        expect(hub[0], [(papers - 1) // 100, 0])

    with step("Join local annotations"):
        notes = pa.table({"paper": [100, 200, 201], "remark": ["read", "skimmed", "read"]})
        conn.execute("COPY Note FROM $notes", {"notes": notes})
        read = conn.execute(
            """MATCH (note:Note {remark: 'read'}),
                     (paper:Paper {id: note.paper})-[:CITES]->(:Paper {id: 0})
               RETURN paper.title"""
        )
        expect(list(read), [["Paper 100"]])

    with step("Rank the papers, and find a shortest path"):
        ranked = conn.execute(
            """CALL page_rank({labels: 'Paper'}) YIELD node, rank
               RETURN node.id ORDER BY rank DESC LIMIT 1"""
        )
        expect(ranked[0][0] < 10, True)
        ends = {"start": papers - 1, "end": ranked[0][0]}
        path = conn.execute(
            """MATCH p = shortestPath((:Paper {id: $start})-[*]->(:Paper {id: $end}))
               RETURN length(p)""",
            ends,
        )
        hops = conn.execute(
            """CALL bfs({labels: 'Paper', source: $start}) YIELD node, distance WHERE node.id = $end
               RETURN distance""",
            ends,
        )
        expect(path[0], hops[0])

    with step("Stop a query that would never end, as Ctrl-C does"):
        try:
            conn.execute("MATCH p = (:Paper {id: 0})-[*]-() RETURN max(length(p))", timeout=0.2)
        except gravel.Error as error:
            expect(error.kind, "Interrupted")

    with step("Share the recent papers, streamed into an archive of their own"):
        nodes = "MATCH (p:Paper) WHERE p.year >= 2020 RETURN p.id AS id, p.title AS title"
        edges = """MATCH (a:Paper)-[:CITES]->(b) WHERE a.year >= 2020 AND b.year >= 2020
                   RETURN a.id, b.id"""
        part = gravel.Database().connect()
        part.execute("COPY Paper FROM $rows", {"rows": conn.stream(nodes)})
        part.execute(
            "COPY CITES FROM $rows (from = 'Paper', to = 'Paper')", {"rows": conn.stream(edges)}
        )
        part.execute("EXPORT DATABASE $to (format = 'graph-std')", {"to": folder / "recent"})
        shared = gravel.Database(folder / "recent", mode="r").connect()
        expect(shared.execute("MATCH ()-->() RETURN count(*)")[0], [len(conn.execute(edges))])

    with step("Validate the whole archive"):
        conn.check()


if __name__ == "__main__":
    run(
        main,
        __doc__,
        site="the folder to publish in; by default a temporary one",
        url="where a web server offers that folder; by default it is read from the disk",
    )
