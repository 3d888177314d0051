"""Applies a stream of changes to customers, while forked workers serve them. Needs pyarrow."""

import multiprocessing
import pathlib
import random
import statistics
import time
from multiprocessing.synchronize import Event

import pyarrow as pa
from job import expect, run, step

import gravel

CHANGES = 500  # In a batch.
POSITION = "MATCH (s:Stream {name: 'customers'}) RETURN s.position"


def seed(conn: gravel.Connection, folder: pathlib.Path, size: int) -> None:
    given = {"size": size, "file": folder / "customers.parquet"}
    conn.execute(
        """COPY (UNWIND range(0, $size - 1) AS id
                 RETURN id, 'c' + id + '@example.org' AS email, 0 AS points) TO $file""",
        given,
    )
    conn.execute("COPY Customer FROM $file", given)
    conn.execute(
        """COPY REFERRED FROM (LOAD FROM $file WHERE id > 0 RETURN id / 3 AS referrer, id)
           (from = 'Customer', to = 'Customer')""",
        given,
    )
    conn.execute("CREATE INDEX FOR (c:Customer) ON (c.email)")
    conn.execute("CREATE (:Stream {name: 'customers', position: 0})")


def read_batch(position: int, size: int) -> tuple[pa.Table, list[int]]:
    """New points, and who has left. In later batches points have halves, and tiers appear."""
    draw = random.Random(position)
    ids = draw.choices(range(size + size // 10), k=CHANGES)
    changes = {"id": ids, "points": [draw.randrange(1, 100) for _ in ids]}
    if position < 10:
        return pa.table(changes), draw.sample(range(size // 2, size), 5)
    later = {"points": [points / 2 for points in changes["points"]], "tier": ["gold"] * CHANGES}
    return pa.table({**changes, **later}), draw.sample(range(size // 2, size), 5)


def apply_next_batch(conn: gravel.Connection, size: int) -> None:
    """The position commits with the changes, so after a crash no batch is lost or applied twice."""
    conn.begin_transaction()
    [position] = conn.execute(POSITION)[0]
    changes, gone = read_batch(position, size)
    conn.execute("COPY Customer FROM $changes (on_conflict = 'update')", {"changes": changes})
    conn.execute("MATCH (c:Customer) WHERE c.id IN $gone DETACH DELETE c", {"gone": gone})
    conn.execute("MATCH (s:Stream {name: 'customers'}) SET s.position = s.position + 1")
    conn.commit()


def serve(path: pathlib.Path, size: int, done: Event) -> None:
    """A forked worker opens the folder for itself, and sees each commit."""
    conn = gravel.Database(path, mode="r").connect()
    while not done.wait(0.005):
        customer = random.randrange(1, size // 2)
        query = "MATCH (:Customer {email: $email})<-[:REFERRED]-(referrer) RETURN referrer.id"
        expect(conn.execute(query, {"email": f"c{customer}@example.org"})[0], [customer // 3])


def check(conn: gravel.Connection, size: int) -> None:
    """Replays the stream in a dict, up to the position that the database has."""
    points: dict[int, float] = dict.fromkeys(range(size), 0)
    for position in range(conn.execute(POSITION)[0][0]):
        changes, gone = read_batch(position, size)
        points.update(zip(changes["id"].to_pylist(), changes["points"].to_pylist(), strict=True))
        for customer in gone:
            points.pop(customer, None)
    query = "MATCH (c:Customer) RETURN count(*), sum(c.points), max(c.tier)"
    expect(conn.execute(query)[0], [len(points), sum(points.values()), "gold"])


def main(folder: pathlib.Path, size: int) -> None:
    db = gravel.Database(folder / "graph", memory_limit="256MB")
    conn = db.connect()
    with step("Seed from Parquet"):
        seed(conn, folder, size)

    processes = multiprocessing.get_context("fork")
    done = processes.Event()
    workers = [
        processes.Process(target=serve, args=(folder / "graph", size, done), daemon=True)
        for _ in range(2)
    ]
    for worker in workers:
        worker.start()
    for quarter in range(1, 5):
        with step(f"Apply quarter {quarter} of the stream"):
            seconds = []
            for _ in range(max(size // CHANGES // 16, 10)):
                start = time.perf_counter()
                apply_next_batch(conn, size)
                seconds.append(time.perf_counter() - start)
        print(f"{'':27}median {statistics.median(seconds):.4f} s a batch, worst {max(seconds):.4f}")

    with step("Back up while the stream goes on"):
        backup = processes.Process(target=back_up, args=(folder / "graph", folder / "backup"))
        backup.start()
        while backup.is_alive():
            apply_next_batch(conn, size)
    done.set()
    for process in (backup, *workers):
        process.join()
        expect(process.exitcode, 0)

    with step("Check the graph and the backup"):
        check(conn, size)
        db.close()
        with gravel.Database(folder / "backup") as restored:
            check(restored.connect(), size)


def back_up(path: pathlib.Path, target: pathlib.Path) -> None:
    gravel.Database(path, mode="r").connect().execute("BACKUP TO $target", {"target": target})


if __name__ == "__main__":
    run(main, __doc__)
