"""Files in, a graph, a query, and Parquet out. Needs nothing but Gravel."""

import pathlib
import tempfile

from gravel import Database

PEOPLE = "id,name,age\n1,Ada,36\n2,Bo,29\n3,Cy,41\n"
KNOWS = "source,target,since\n1,2,2019\n2,3,2021\n1,3,2023\n"


def run(folder: pathlib.Path) -> None:
    files = {name: folder / f"{name}.csv" for name in ("people", "knows")}
    files["people"].write_text(PEOPLE)
    files["knows"].write_text(KNOWS)
    files["out"] = folder / "friends.parquet"

    with Database(folder / "graph") as db, db.connect() as conn:
        conn.execute("COPY Person FROM $people", files)
        conn.execute("COPY KNOWS FROM $knows (from = 'Person', to = 'Person')", files)
        conn.execute(
            """
            COPY (MATCH (a:Person)-[:KNOWS]->(b:Person)
                  WITH a, b ORDER BY b.name
                  RETURN a.name AS name, collect(b.name) AS friends ORDER BY name)
            TO $out
            """,
            files,
        )
        for name, friends in conn.execute("LOAD FROM $out RETURN name, friends", files):
            print(name, "knows", " and ".join(friends))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run(pathlib.Path(temporary))
