"""A seeded table with a column of each kind, and Cypher's relations between values in Python."""

import math

import numpy as np
import pyarrow as pa

EDGE_FLOATS = [math.nan, -0.0, 0.0, math.inf, -math.inf, 1.5, -1.5]
EDGE_WORDS = [-(2**63), 2**63 - 1, -(2**63) + 1, 2**63 - 2, 0]


def sample(count, seed=1):
    """The columns, as lists."""
    random = np.random.default_rng(seed)
    rows = np.arange(count)

    def draw(limit):
        return random.integers(0, limit, count).tolist()

    def holes(values):
        return [v if k else None for v, k in zip(values, draw(9), strict=True)]

    return {
        "id": rows.tolist(),
        "flag": holes([v == 1 for v in draw(2)]),
        "small": holes([v - 3 for v in draw(7)]),
        "digit": draw(10),
        "drift": (rows // 50 + draw(20)).tolist(),
        "wide": [v * 1_000_003 - 2**45 for v in draw(count)],
        "low": holes([EDGE_WORDS[2 * v] for v in draw(2)]),
        "edge": holes([EDGE_WORDS[v] for v in draw(len(EDGE_WORDS))]),
        "real": holes([EDGE_FLOATS[v] for v in draw(len(EDGE_FLOATS))]),
        "quarter": holes([v / 4 - 100 for v in draw(1000)]),
        "kind": [["post", "comment", "a rather long kind of thing"][v] for v in draw(3)],
        "city": holes([f"city number {v}" for v in draw(3000)]),
        "era": [f"{row // 9000 + v}" for row, v in zip(rows, draw(4), strict=True)],
        "batch": [f"batch {row // 16384} of {v}" for row, v in zip(rows, draw(1500), strict=True)],
        "text": holes([f"{'common start ' * (v % 3)}{v}" for v in draw(count)]),
    }


def load(conn, label, columns):
    conn.execute(f"COPY {label} FROM $table", {"table": pa.table(columns)})


def rank(value):
    """Equal for equivalent values of one type, and in the order of ORDER BY."""
    if value is None:
        return (2, 0)
    if isinstance(value, list):
        return (0, sorted(map(rank, value)))
    return (1, 0) if value != value else (0, value)


def ranked(rows):
    return sorted([rank(value) for value in row] for row in rows)


def grouped(columns, keys):
    """The rows of each group, by its keys."""
    groups = {}
    for row in range(len(columns["id"])):
        values = [columns[key][row] for key in keys]
        groups.setdefault(tuple(map(rank, values)), (values, []))[1].append(row)
    return groups.values()
