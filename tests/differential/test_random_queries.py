"""Every way of running a query gives the same answer: on small graphs, that of brute force.

GRAVEL_RANDOM_SEEDS=first:last runs other seeds, or more of them.
"""

import os
from random import Random

import pytest

import gravel

from .clauses import random_chain
from .graphs import change, create, random_graph
from .oracle import Oracle, TooMuchWorkError, sort_key
from .queries import Generator

SEEDS = range(*map(int, os.environ.get("GRAVEL_RANDOM_SEEDS", "0:40").split(":")))
DEFAULTS = {"optimizer": True, "parallel": True, "simd": True, "distortion": 0, "batch_rows": 2048}
MODES = [{}, {"optimizer": False}, {"parallel": False, "simd": False}, {"batch_rows": 3}]
MODES += [{"distortion": seed} for seed in range(1, 7)]


@pytest.fixture
def connection():
    with gravel.Database(None, threads=4) as database, database.connect() as opened:
        yield opened
        opened.configure(**DEFAULTS)


def prepare(random, connection, size, density):
    graph = random_graph(random, size, density)
    create(connection, graph, keyed=random.random() < 0.5)
    if random.random() < 0.5:
        connection.execute("CHECKPOINT")
    if size < 100 and random.random() < 0.5:
        change(random, connection, graph)
    return graph


def canonical(query, rows):
    return (
        rows
        if query.descending
        else sorted(rows, key=lambda row: [sort_key(value) for value in row])
    )


def run(connection, query, mode, timeout=None):
    connection.configure(**DEFAULTS | mode)
    return canonical(query, list(connection.execute(query.text(), timeout=timeout)))


@pytest.mark.parametrize("seed", SEEDS)
def test_small_graphs_agree_with_brute_force(connection, seed):
    random = Random(seed)
    graph = prepare(random, connection, random.randint(4, 14), random.choice([0.7, 1.2, 2.5]))
    checked = 0
    while checked < 40:
        query = Generator(random).query()
        try:
            expected = canonical(query, Oracle(graph, budget=20_000).answer(query))
        except TooMuchWorkError:
            continue
        for mode in MODES:
            assert run(connection, query, mode) == expected, f"{query.text()} with {mode}"
        checked += 1


def is_connected(query):
    """Whether each edge starts from a bound node, so that matching as written is affordable."""
    edges = [edge for match in query.matches for edge in match.edges]
    nodes = {name for match in query.matches for name in match.nodes}
    seen = {edges[0].left} if edges else nodes
    for edge in edges:
        if not seen & {edge.left, edge.right} or (
            seen != {edges[0].left} and edge.left not in seen
        ):
            return False
        seen |= {edge.left, edge.right}
    return (
        seen == nodes
        and len(edges) + sum(edge.hops[1] - 1 for edge in edges if edge.hops) <= 3
        and bool(edges)
    )


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_large_graphs_agree_in_every_mode(connection, seed):
    """These are large enough for threads, partitions, marks and remembered counts."""
    random = Random(seed)
    prepare(random, connection, *random.choice([(40_000, 0.8), (150, 12)]))
    checked = 0
    while checked < 15:
        query = Generator(random).query()
        if not is_connected(query):
            continue
        try:
            expected = run(connection, query, {"optimizer": False, "parallel": False}, timeout=0.1)
        except gravel.Error as error:
            assert error.detail == "Timeout", query.text()
            continue
        for mode in ({}, {"simd": False, "batch_rows": 100}):
            assert run(connection, query, mode) == expected, f"{query.text()} with {mode}"
        checked += 1


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_rewritten_clauses_answer_as_those_written(connection, seed):
    random = Random(seed)
    prepare(random, connection, random.randint(6, 14), random.choice([0.7, 1.2]))
    for _ in range(60):
        query = random_chain(random)
        connection.configure(**DEFAULTS | {"optimizer": False})
        expected = sorted(connection.execute(query), key=repr)
        for mode in MODES[:6]:
            connection.configure(**DEFAULTS | mode)
            assert sorted(connection.execute(query), key=repr) == expected, f"{query} with {mode}"
