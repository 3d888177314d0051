"""Keeps chunks of documents, and the entities that they mention, for retrieval. Needs pyarrow."""

import concurrent.futures
import itertools
import multiprocessing
import pathlib
import threading
from multiprocessing.queues import SimpleQueue

import pyarrow as pa
from job import expect, run, step

import gravel

BATCH = 1000  # Mentions: five in each chunk, and ten chunks in each document.
DIMENSIONS = 64

MERGE_MENTIONS = """
    UNWIND $mentions AS mention
    MATCH (chunk:Chunk {id: mention.chunk})
    MERGE (entity:Entity {name: mention.name}) SET entity += mention.facts
    MERGE (chunk)-[m:MENTIONS]->(entity)
    ON CREATE SET m.times = 1 ON MATCH SET m.times = m.times + 1"""
RETRIEVE = """
    MATCH (chunk:Chunk {id: $id})
    OPTIONAL MATCH (chunk)-[:MENTIONS]->(entity)
    OPTIONAL MATCH (entity)<-[:MENTIONS]-(other) WHERE other <> chunk
    RETURN chunk.text, count(DISTINCT entity), collect(DISTINCT other.id)[..10]"""


def text_of(chunk: int) -> str:
    return f"Passage {chunk}, with “quotes” and\nlines. " * (25 if chunk % 1000 else 25_000)


def ingest(conn: gravel.Connection, batch: int) -> None:
    """One transaction, so that readers see a document whole or not at all."""
    ids = range(batch * BATCH // 5, (batch + 1) * BATCH // 5)
    chunks = pa.table({"id": ids, "text": [text_of(chunk) for chunk in ids]})
    parts = pa.table({"chunk": ids, "document": [f"doc-{chunk // 10}" for chunk in ids]})
    # Each chunk names its first entity twice, and later batches bring properties that are new.
    mentions = [
        {"chunk": chunk, "name": f"entity-{chunk // 7 + n}", "facts": {f"fact{batch % 8}": chunk}}
        for chunk in ids
        for n in (0, 0, 1, 2, 3)
    ]
    conn.begin_transaction()
    conn.execute("COPY Chunk FROM $chunks", {"chunks": chunks})
    conn.execute(
        "COPY PART_OF FROM $parts (from = 'Chunk', to = 'Document', missing_nodes = 'create')",
        {"parts": parts},
    )
    conn.execute(MERGE_MENTIONS, {"mentions": mentions})
    conn.commit()


def retrieve_until(done: threading.Event, conn: gravel.Connection) -> None:
    while not done.wait(0.01):
        [newest] = conn.execute("MATCH (c:Chunk) RETURN count(*) - 1")[0]
        text, entities, related = conn.execute(RETRIEVE, {"id": newest})[0]
        expect((text, entities, bool(related)), (text_of(newest), 4, True))


def ingest_until_killed(path: pathlib.Path, first: int, committed: "SimpleQueue[int]") -> None:
    conn = gravel.Database(path).connect()
    for batch in itertools.count(first):
        ingest(conn, batch)
        committed.put(batch)


def main(folder: pathlib.Path, size: int) -> None:
    batches, chunks = size // BATCH, size // 5
    db = gravel.Database(folder / "store")
    conn = db.connect()
    conn.execute("CREATE CONSTRAINT FOR (e:Entity) REQUIRE e.name IS UNIQUE")

    with step("Ingest chunks and merge mentions, while two threads retrieve"):
        ingest(conn, 0)
        done = threading.Event()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            readers = [pool.submit(retrieve_until, done, db.connect()) for _ in range(2)]
            try:
                for batch in range(1, batches):
                    ingest(conn, batch)
            finally:
                done.set()
        for reader in readers:
            reader.result()
        query = "MATCH ()-[m:MENTIONS]->() RETURN count(*), sum(m.times)"
        expect(conn.execute(query)[0], [4 * chunks, size])

    with step("Backfill embeddings, which stay null where the model fails"):
        vector = pa.list_(pa.float32(), DIMENSIONS)
        with conn.stream("MATCH (c:Chunk) WHERE c.embedding IS NULL RETURN c.id") as waiting:
            for rows in waiting:
                ids = rows[0].to_pylist()
                vectors = [[chunk % 8 / 8] * DIMENSIONS if chunk % 100 else None for chunk in ids]
                table = pa.table({"id": ids, "embedding": pa.array(vectors, vector)})
                conn.execute("COPY Chunk FROM $table (on_conflict = 'update')", {"table": table})
        query = "MATCH (c:Chunk) RETURN count(c.embedding), max(c.embedding[0])"
        expect(conn.execute(query)[0], [chunks - chunks // 100, 0.875])

    with step("Forget a document, and the entities that only it mentions"):
        forgotten = conn.execute(
            """MATCH (document:Document {id: 'doc-0'})<-[:PART_OF]-(chunk)-[:MENTIONS]->(entity)
               DETACH DELETE document, chunk
               WITH DISTINCT entity WHERE NOT (entity)--() DELETE entity"""
        )
        expect(forgotten.counters["nodes_deleted"], 12)
        expect(len(conn.execute("MATCH (e:Entity {name: 'entity-0'}) RETURN e")), 0)
        db.close()

    with step("Kill an ingestion, and restart"):
        processes = multiprocessing.get_context("spawn")
        committed: SimpleQueue[int] = processes.SimpleQueue()
        child = processes.Process(
            target=ingest_until_killed, args=(folder / "store", batches, committed)
        )
        child.start()
        last = max(committed.get() for _ in range(3))
        child.kill()
        child.join()
        with gravel.Database(folder / "store") as db, db.connect() as conn:
            [kept] = conn.execute("MATCH (c:Chunk) RETURN max(c.id) + 1")[0]
            expect(5 * kept >= (last + 1) * BATCH, True)
            query = "MATCH ()-[m:MENTIONS]->() RETURN sum(m.times)"
            expect(conn.execute(query)[0], [5 * (kept - 10)])
            conn.check()


if __name__ == "__main__":
    run(main, __doc__)
