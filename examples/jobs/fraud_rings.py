"""Finds rings of transfers in a lake of partitioned Parquet, and publishes alerts there.

For a lake on S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and if need be AWS_SESSION_TOKEN
and AWS_ENDPOINT_URL. For a role that must be renewed, set AWS_PROFILE instead: the profile is read
again whenever a request is refused.
"""

import datetime
import pathlib
from decimal import Decimal

from job import expect, run, step

import gravel

FIRST_DAY = datetime.date(2025, 1, 1)
DAYS = 10

# One in a thousand goes to an account that does not exist.
EVERYDAY = """
    UNWIND range(0, $size - 1) AS id
    WITH id, date('2025-01-01') + duration({days: id * 10 / $size}) AS day
    RETURN id * 7919 % $accounts AS payer,
           CASE WHEN id % 1000 = 0 THEN -1 - id ELSE id * id % 999983 % $accounts END AS payee,
           id, toDecimal('0.01') * (id % 100000) AS amount,
           localdatetime({date: day}) + duration({seconds: id % 86400}) AS at,
           day, id / 1000 % ($size / 10000) AS branch"""
# Four large transfers in a circle. Only in the even rings does each follow the one before.
RINGS = """
    UNWIND range(0, $size / 1000 - 1) AS ring UNWIND range(0, 3) AS hop
    RETURN 4 * ring + hop AS payer, 4 * ring + (hop + 1) % 4 AS payee,
           $size + 4 * ring + hop AS id, toDecimal('9000.01') AS amount,
           localdatetime('2025-01-10T12:00') + duration({hours: hop * (1 - ring % 2 * 2)}) AS at,
           date('2025-01-10') AS day, 0 AS branch, 'wire' AS channel"""

FIND_RINGS = """
    MATCH ring = (a:Account)-[hops:PAID*3..5 (t, n | WHERE t.amount >= 9000)]->(a)
    WHERE all(i IN range(1, size(hops) - 1) WHERE hops[i - 1].at < hops[i].at)
    RETURN a.id AS account, [n IN nodes(ring) | n.id] AS members, a.component AS component,
           reduce(total = 0, t IN hops | total + t.amount) AS total, hops[0].day AS day"""


def fill_lake(lake: str, size: int) -> None:
    """A file for each thousand transfers. Only the wire feed has the column `channel`."""
    conn = gravel.Database().connect()
    numbers = {"size": size, "accounts": size // 10}
    for feed, rows in {"card": EVERYDAY, "wire": RINGS}.items():
        conn.execute(
            f"COPY ({rows}) TO $to (partition_by = ['day', 'branch'])",
            {**numbers, "to": f"{lake}/transfers/feed={feed}"},
        )
    conn.execute(
        """COPY (UNWIND range(0, $accounts - 1) AS id RETURN id, 'Holder ' + id AS holder)
           TO $to""",
        {**numbers, "to": f"{lake}/accounts.parquet"},
    )


def main(folder: pathlib.Path, size: int, lake: str | None) -> None:
    lake = lake or str(folder / "lake")
    rings = unknown = size // 1000
    at = {name: f"{lake}/{name}" for name in ("accounts.parquet", "transfers", "alerts")}
    places = {"transfers": at["transfers"], "rejects": f"{lake}/quarantine.csv"}
    with step("Fill the lake"):
        fill_lake(lake, size)
    db = gravel.Database(folder / "graph", memory_limit="512MB")
    conn = db.connect()

    with step("Preview the files"):
        expect(len(conn.execute("LOAD FROM $transfers RETURN * LIMIT 5", places)), 5)
    with step("Count one day"):
        query = "LOAD FROM $transfers WHERE day = $day RETURN count(*)"
        expect(conn.execute(query, {**places, "day": FIRST_DAY})[0], [size // DAYS])

    with step("Backfill, and quarantine the transfers to unknown accounts"):
        conn.execute("COPY Account FROM $file", {"file": at["accounts.parquet"]})
        counts = conn.execute(
            """COPY PAID FROM $transfers
               (from = 'Account', to = 'Account', missing_nodes = 'skip', rejects = $rejects)""",
            places,
        )
        expect(counts[0], [size - unknown + 4 * rings, 0, unknown])
        expect(conn.execute("LOAD FROM $rejects RETURN count(*)", places)[0], [unknown])

    with step("Replay a corrected day, this time creating its unknown accounts"):
        total = "MATCH (:Account)-[t:PAID]->(b) WHERE b.id >= 0 RETURN sum(t.amount)"
        [before] = conn.execute(total)[0]
        inserted, updated, _ = conn.execute(
            """COPY PAID FROM (LOAD FROM $transfers WHERE day = $day
                               RETURN payer, payee, id, at, day,
                                      amount + toDecimal('0.01') AS amount)
               (key = 'id', on_conflict = 'update', missing_nodes = 'create')""",
            {**places, "day": FIRST_DAY},
        )[0]
        expect(inserted + updated, size // DAYS)
        expect(conn.execute(total)[0], [before + Decimal("0.01") * updated])

    with step("Find components"):
        conn.execute("CALL wcc() YIELD node, component SET node.component = component")
    with step("Find rings in order of time"):
        found = conn.execute(FIND_RINGS, timeout=600)
        expect(sorted(row[0] for row in found), list(range(0, 4 * rings, 8)))

    with step("Publish the alerts"):
        conn.execute(
            "COPY (LOAD FROM $found RETURN *) TO $to (partition_by = 'day', overwrite = true)",
            {"found": found, "to": at["alerts"]},
        )
        published = conn.execute("LOAD FROM $alerts RETURN sum(total)", {"alerts": at["alerts"]})
        expect(published[0], [len(found) * Decimal("36000.04")])

    with step("Expire old transfers, a day at a time"):
        space = disk_space(folder / "graph")
        for age in range(DAYS - 2):
            day = FIRST_DAY + datetime.timedelta(age)
            conn.execute("MATCH ()-[t:PAID]->() WHERE t.day = $day DELETE t", {"day": day})
        conn.execute("CHECKPOINT")
        oldest = conn.execute("MATCH ()-[t:PAID]->() RETURN min(t.day)")
        expect(oldest[0], [FIRST_DAY + datetime.timedelta(DAYS - 2)])
        expect(disk_space(folder / "graph") < space / 2, True)
    db.close()


def disk_space(folder: pathlib.Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


if __name__ == "__main__":
    run(main, __doc__, lake="an empty folder, such as s3://bucket/fraud; by default a local one")
