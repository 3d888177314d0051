"""Writing in batches leaves the graph that writing one row at a time does."""

from random import Random

import pytest

import gravel

from .graphs import create, random_graph
from .test_random_queries import SEEDS

CHANGES = [
    "{a}.x = {b}.x + 1",
    "{a}.x = coalesce({a}.x, 0) * 2 + k",
    "{a}.y = k",
    "{a}.x = null",
    "{a}.y = {b}.x",
    "{a} += {{y: k, x: {a}.y}}",
    "{a} = {{id: {a}.id, y: k}}",
    "{a}:X",
    "{a}.y = COUNT {{ ({a})--(:X) }}",
]
MERGES = [
    "(m:M {x: k})",
    "(m:M {x: coalesce(a.x, 9), y: k})",
    "(m:A {x: k})",
    "(a)-[m:R]->(b)",
    "(a)-[m:U {x: k}]->(b)",
    "(a)-[m:U]-(b)",
    "(a)-[:U]->(m:M {x: k})",
]


def changes(random, names):
    chosen = random.choices(CHANGES, k=random.randint(1, 2))
    return ", ".join(text.format(a=random.choice(names), b=random.choice(names)) for text in chosen)


def random_update(random):
    rows = (
        "MATCH (a)-[r:R|S]->(b) UNWIND [1, 2, 1] AS k WITH a, b, r, k ORDER BY r.id % 3, r.id, k "
    )
    if random.random() < 0.5:
        return rows + "SET " + changes(random, random.choice(["a", "ab"]))
    merge = random.choice(MERGES)
    actions = ["m.n = coalesce(m.n, 0) * 2 + k", "m.x = k + 1", "m.y = a.x", "a.x = k"]
    for event in ("CREATE", "MATCH"):
        merge += f" ON {event} SET {random.choice(actions)}" if random.random() < 0.6 else ""
    return rows + "MERGE " + merge


def contents(connection):
    nodes = connection.execute("MATCH (n) RETURN labels(n), properties(n)")
    rels = connection.execute("MATCH (a)-[r]->(b) RETURN type(r), properties(r), a.id, b.id")
    return sorted(
        repr([sorted(row[0]), sorted(row[1].items()), *row[2:]]) for row in (*nodes, *rels)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_batches_write_what_single_rows_do(seed):
    random = Random(seed)
    graph = random_graph(random, 8, 1.5)
    for update in [random_update(random) for _ in range(8)]:
        outcomes = []
        for mode in ({"optimizer": False}, {}, {"batch_rows": 5}):
            with gravel.Database(None) as database, database.connect() as connection:
                create(connection, graph, keyed=False)
                connection.configure(**mode)
                connection.execute(update)
                outcomes.append(contents(connection))
        assert outcomes[1] == outcomes[0], update
        assert outcomes[2] == outcomes[0], update
