"""What the kept databases hold. `python -m tests.format.contents` stores that in today's format.

Run it when the format's version changes, and never change a database that is kept already.
"""

import datetime
import decimal
import pathlib
import shutil
import sys
import tempfile
import uuid
import zoneinfo

import gravel

FOLDER = pathlib.Path(__file__).parent
ROWS = 600
LONG_ROWS = 17_000  # More than one group.
DELETED = range(0, ROWS, 7)
DAY = datetime.datetime(2020, 1, 1)

# Each column has a type, and values that lead to one of the encodings.
COLUMNS = {
    "constant": ("INT32", lambda i: 7),
    "line": ("INT64", lambda i: 5 + 3 * i),
    "multiples": ("INT64", lambda i: i * i % 97 * 1000),
    "drifting": ("INT64", lambda i: (i // 32) ** 4 * 1000 + i * i % 5),
    "unsigned": ("UINT64", lambda i: 2**63 - 1 - i * i),
    "sparse": ("INT8", lambda i: None if i % 3 else i % 100 - 50),
    "absent": ("STRING", lambda i: None),
    "flag": ("BOOLEAN", lambda i: i % 5 == 0),
    "price": ("DOUBLE", lambda i: i * i % 1000 / 100),
    "ratio": ("DOUBLE", lambda i: 1 / (i + 3)),
    "single": ("FLOAT", lambda i: i / 8),
    "exact": ("DECIMAL(12, 2)", lambda i: decimal.Decimal(i * i).scaleb(-2)),
    "wide": ("DECIMAL(38, 0)", lambda i: decimal.Decimal(10**25 + i) if i < 20 else None),
    "colour": ("STRING", lambda i: ("red", "a shade of green", "blå")[i * i % 3]),
    "short": ("STRING", lambda i: f"{i * 7919 % 4096:x}"),
    "prose": ("STRING", lambda i: f"The entry numbered {i} comes after the one numbered {i - 1}."),
    "bytes": ("BLOB", lambda i: bytes([i % 256, 0, 255])),
    "token": ("UUID", lambda i: uuid.UUID(int=i**20) if i < 20 else None),
    "day": ("DATE", lambda i: DAY.date() + datetime.timedelta(i * i)),
    "moment": ("TIMESTAMP", lambda i: DAY + datetime.timedelta(seconds=i * i)),
    "list": ("INT64[]", lambda i: [i, None][: i % 3]),
    "struct": ("STRUCT(a INT64, b STRING)", lambda i: {"a": i % 4, "b": "b"}),
}
MIXED = [
    1,
    1.5,
    "text",
    [1, "two"],
    datetime.time(1, 2, 3),
    datetime.timedelta(days=1, seconds=2),
    DAY.replace(tzinfo=datetime.timezone.utc),
    DAY.replace(tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")),
]
LINKS = [{"a": i % 50, "b": i * i % ROWS, "w": i} for i in range(1, 900)]


def row(i):
    return {"key": f"key {i}"} | {name: value(i) for name, (_, value) in COLUMNS.items()}


def fill(connection):
    def run(statement, **parameters):
        connection.execute(statement, parameters)

    columns = ", ".join(f"{name} {type_name}" for name, (type_name, _) in COLUMNS.items())
    run(f"CREATE NODE TABLE Item(key STRING PRIMARY KEY, {columns})")
    run("CREATE REL TABLE Link(FROM Item TO Item, w INT64)")
    run("CREATE INDEX by_colour FOR (n:Item) ON (n.colour)")
    run("CREATE CONSTRAINT one_place FOR (n:Loose) REQUIRE n.place IS UNIQUE")
    run("UNWIND $rows AS row CREATE (n:Item) SET n = row", rows=[row(i) for i in range(ROWS)])
    run(
        "UNWIND $links AS l MATCH (a:Item {key: 'key ' + l.a}), (b:Item {key: 'key ' + l.b}) "
        "CREATE (a)-[:Link {w: l.w}]->(b)",
        links=LINKS,
    )
    run(f"COPY Long FROM (UNWIND range(0, {LONG_ROWS - 1}) AS i RETURN 2 * i + i % 2 AS id)")
    run("UNWIND range(0, size($all) - 1) AS i CREATE (:Loose {place: i, v: $all[i]})", all=MIXED)
    run("MATCH (n:Item) WHERE n.flag SET n:Marked")
    delete = "UNWIND $numbers AS i MATCH (n:Item {key: 'key ' + i}) DETACH DELETE n"
    run(delete, numbers=list(DELETED[1:]))
    run("CHECKPOINT")

    # These stay in the log.
    run(delete, numbers=[DELETED[0]])
    run("MATCH ()-[l:Link {w: 2}]->() DELETE l")
    run("MATCH ()-[l:Link {w: 3}]->() SET l.w = -3")
    run("ALTER TABLE Long ADD note STRING")
    run("MATCH (n:Long {id: 3}) SET n.note = 'late', n:Marked CREATE (n)-[:Late {x: [1]}]->()")


def main():
    with tempfile.TemporaryDirectory() as folder, gravel.Database(folder) as database:
        fill(database.connect())
        version = int.from_bytes(pathlib.Path(folder, "manifest").read_bytes()[8:16], "little")
        target = FOLDER / f"version-{version}"
        if target.exists():
            sys.exit(f"{target} is kept already.")
        # Closing would fold the log into the data files.
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns("lock"))


if __name__ == "__main__":
    main()
