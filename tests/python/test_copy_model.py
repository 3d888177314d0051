"""Seeded sequences of COPYs and ordinary writes, checked against dictionaries."""

import random

import pyarrow as pa
import pytest

import gravel

COLUMNS = {
    "n": (pa.int64(), lambda draw: draw.randrange(3)),
    "s": (pa.string(), lambda draw: "text " * draw.randrange(5) + str(draw.randrange(999))),
    "l": (pa.list_(pa.float64()), lambda draw: [0.5] * draw.randrange(3)),
}
SIZES = [3, 300, 3000, 25_000]


def random_properties(draw, names):
    return {name: COLUMNS[name][1](draw) if draw.random() < 0.9 else None for name in names}


def run_copy(conn, table, keys, records, names, options):
    columns = keys | {
        name: pa.array([r[name] for r in records], COLUMNS[name][0]) for name in names
    }
    source = pa.Table.from_batches(pa.table(columns).to_batches(1700))
    return next(iter(conn.execute(f"COPY {table} FROM $rows ({options})", {"rows": source})))


def apply(matches, properties, mode, counts):
    counts[2 if mode == "skip" else 1] += 1
    for match in matches if mode != "skip" else []:
        if mode == "replace":
            match.clear()
        match.update(properties)


def copy_nodes(conn, draw, key, nodes):
    mode = draw.choice(["update", "replace", "skip"])
    names = draw.sample(list(COLUMNS), draw.randrange(4))
    keys = [key(draw.randrange(40_000)) for _ in range(draw.choice(SIZES))]
    records = [random_properties(draw, names) for _ in keys]
    counts = [0, 0, 0]
    for each, properties in zip(keys, records, strict=True):
        if each in nodes:
            apply([nodes[each]], properties, mode, counts)
        else:
            nodes[each] = dict(properties)
            counts[0] += 1
    steps = draw.choice(["", "", f", commit_every={len(keys) // 3 + 1}"])
    assert (
        run_copy(conn, "N", {"id": keys}, records, names, f"on_conflict='{mode}'{steps}") == counts
    )


def copy_edges(conn, draw, nodes, edges):
    mode = draw.choice([None, None, "update", "replace", "skip"])
    names = draw.sample(list(COLUMNS), draw.randrange(4))
    keyed = mode and "n" in names and draw.random() < 0.7
    known = list(nodes)
    spread = draw.choice([known[:20], known])
    pairs = [(draw.choice(spread), draw.choice(known[:30])) for _ in range(draw.choice(SIZES))]
    pairs = [pair[::-1] for pair in pairs] if draw.random() < 0.5 else pairs
    records = [random_properties(draw, names) for _ in pairs]
    counts = [0, 0, 0]
    for pair, properties in zip(pairs, records, strict=True):
        parallels = edges.setdefault(pair, [])
        matches = (
            [e for e in parallels if not keyed or e.get("n") == properties["n"]] if mode else []
        )
        if matches:
            apply(matches, properties, mode, counts)
        else:
            parallels.append(dict(properties))
            counts[0] += 1
    options = (
        "from='N', to='N'"
        + (f", on_conflict='{mode}'" if mode else "")
        + (", key='n'" if keyed else "")
    )
    ends = dict(zip("ab", zip(*pairs, strict=True), strict=True))
    assert run_copy(conn, "E", ends, records, names, options) == counts


def delete_some(conn, draw, nodes, edges):
    doomed = set(draw.sample(list(nodes), len(nodes) // 50))
    conn.execute(
        "UNWIND $keys AS key MATCH (n:N {id: key}) DETACH DELETE n", {"keys": list(doomed)}
    )
    conn.execute("MATCH ()-[e:E {n: 2}]->() DELETE e")
    for key in doomed:
        del nodes[key]
    for pair, parallels in edges.items():
        parallels[:] = [e for e in parallels if doomed.isdisjoint(pair) and e.get("n") != 2]


def assert_same(conn, nodes, edges):
    def values(properties):
        return [properties.get(name) for name in COLUMNS]

    stored = conn.execute("MATCH (x:N) RETURN x.id, x.n, x.s, x.l")
    assert {row[0]: row[1:] for row in stored} == {key: values(p) for key, p in nodes.items()}
    found = {}
    for source, target, *rest in conn.execute(
        "MATCH (a)-[x:E]->(b) RETURN a.id, b.id, x.n, x.s, x.l"
    ):
        found.setdefault((source, target), []).append(rest)
    assert found == {
        pair: [values(e) for e in parallels] for pair, parallels in edges.items() if parallels
    }
    conn.check()


@pytest.mark.parametrize("seed", range(6))
def test_copies_agree_with_a_model(tmp_path, seed):
    draw = random.Random(seed)
    key = [int, "node number {}".format, lambda i: i * i * 977][seed % 3]
    nodes, edges = {}, {}
    for _ in range(2):
        with gravel.Database(tmp_path / "db", threads=1 + seed % 4) as db, db.connect() as conn:
            for _ in range(2):
                copy_nodes(conn, draw, key, nodes)
                copy_edges(conn, draw, nodes, edges)
                delete_some(conn, draw, nodes, edges)
                copy_edges(conn, draw, nodes, edges)
            assert_same(conn, nodes, edges)
