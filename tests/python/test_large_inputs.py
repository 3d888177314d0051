"""Queries over enough rows to reach every fast path, against plain Python."""

import collections
import itertools
import operator
from random import Random
from statistics import median_low

import pytest
from samples import grouped, load, rank, ranked, sample

import gravel

COLUMNS = sample(90_000)
OTHERS = sample(700, seed=2)


@pytest.fixture(scope="module")
def conn():
    with gravel.Database(threads=3) as db, db.connect() as conn:
        load(conn, "T", COLUMNS)
        load(conn, "U", OTHERS)
        yield conn


def present(name, rows):
    return [value for row in rows if (value := COLUMNS[name][row]) is not None]


def distinct(name, rows):
    return list({rank(value): value for value in present(name, rows)}.values())


def mean(values):
    return sum(values) / len(values) if values else None


def check_grouping(conn, keys, functions):
    items = [f"t.{key}" for key in keys] + list(functions)
    found = conn.execute(f"MATCH (t:T) RETURN {', '.join(items)}")
    expected = (
        values + [function(rows) for function in functions.values()]
        for values, rows in grouped(COLUMNS, keys)
    )
    assert ranked(found) == ranked(expected)


@pytest.mark.parametrize(
    "keys",
    ["", "kind", "flag small kind", "drift", "city", "era", "batch", "low", "edge digit", "real"],
)
def test_aggregates(conn, keys):
    functions = {
        "count(*)": len,
        "count(t.small)": lambda rows: len(present("small", rows)),
        "sum(t.small)": lambda rows: sum(present("small", rows)),
        "sum(t.wide)": lambda rows: sum(present("wide", rows)),
        "avg(t.digit - 7)": lambda rows: mean([v - 7 for v in present("digit", rows)]),
        "avg(t.small)": lambda rows: mean(present("small", rows)),
        "sum(t.quarter)": lambda rows: sum(present("quarter", rows)),
        "min(t.wide)": lambda rows: min(present("wide", rows)),
        "max(t.edge)": lambda rows: max(present("edge", rows), default=None),
        "min(t.real)": lambda rows: min(present("real", rows), key=rank, default=None),
        "max(t.real)": lambda rows: max(present("real", rows), key=rank, default=None),
        "min(t.city)": lambda rows: min(present("city", rows), default=None),
        "max(t.text)": lambda rows: max(present("text", rows), default=None),
        "percentileDisc(t.wide, 0.5)": lambda rows: median_low(present("wide", rows)),
        "max(t.quarter)": lambda rows: max(present("quarter", rows), default=None),
    }
    check_grouping(conn, keys.split(), functions)


@pytest.mark.parametrize("keys", ["wide drift", "text city"])
def test_many_groups(conn, keys):
    functions = {"count(*)": len, "sum(t.id)": sum}
    check_grouping(conn, keys.split(), functions)


@pytest.mark.parametrize("keys", ["", "flag kind", "city"])
def test_several_distinct_arguments(conn, keys):
    functions = {
        "count(DISTINCT t.id)": len,
        "count(DISTINCT t.text)": lambda rows: len(distinct("text", rows)),
        "count(DISTINCT t.real)": lambda rows: len(distinct("real", rows)),
        "count(*)": len,
        "sum(t.small)": lambda rows: sum(present("small", rows)),
        "sum(DISTINCT t.small)": lambda rows: sum(distinct("small", rows)),
        "collect(DISTINCT t.small)": lambda rows: distinct("small", rows),
    }
    check_grouping(conn, keys.split(), functions)


def test_keys_of_mixed_types(conn):
    key = "CASE t.id % 3 WHEN 0 THEN t.id / 6 WHEN 1 THEN toFloat(t.id / 6) ELSE toString(t.id) END"
    query = f"MATCH (t:T) WITH {key} AS key, count(*) AS n RETURN n, count(*) ORDER BY n"
    assert list(conn.execute(query)) == [[1, 30_000], [4, 15_000]]


def test_distinct_stops_at_its_limit(conn):
    query = "MATCH (t:T) RETURN DISTINCT t.city SKIP 5 LIMIT 20"
    cities = [row[0] for row in conn.execute(query)]
    assert len(set(cities)) == len(cities) == 20
    assert set(cities) <= set(COLUMNS["city"])
    assert len(conn.execute("MATCH (t:T) RETURN DISTINCT t.kind LIMIT 20")) == 3


@pytest.mark.parametrize(
    ("inner", "keys"),
    [("U", k) for k in ["id", "city", "text", "quarter", "real drift", "small flag drift"]]
    + [("T", k) for k in ["id", "wide", "text", "city digit"]],
)
def test_joins(conn, inner, keys):
    keys = keys.split()
    partners = collections.defaultdict(list)
    for values, rows in grouped(OTHERS if inner == "U" else COLUMNS, keys):
        if all(value is not None and value == value for value in values):
            partners[tuple(values)] = rows
    count = products = 0
    for values, rows in grouped(COLUMNS, keys):
        count += len(rows) * len(partners[tuple(values)])
        products += sum(rows) * sum(partners[tuple(values)])
    condition = " AND ".join(
        f"t.{key} + 0 = u.{key}" if key == "id" else f"t.{key} = u.{key}" for key in keys
    )
    query = f"MATCH (t:T), (u:{inner}) WHERE {condition} RETURN count(*), sum(t.id * u.id)"
    assert list(conn.execute(query)) == [[count, products]]


@pytest.mark.parametrize("limit", [None, 7, 3000])
@pytest.mark.parametrize(
    "keys", ["-wide", "text", "-real -city", "kind -quarter", "-id", "-edge flag wide", "city era"]
)
def test_sorting_is_stable(conn, keys, limit):
    rows = list(COLUMNS["id"])
    for key in reversed(keys.split()):
        rows.sort(key=list(map(rank, COLUMNS[key.lstrip("-")])).__getitem__, reverse=key[0] == "-")
    order = ", ".join(f"t.{key[1:]} DESC" if key[0] == "-" else f"t.{key}" for key in keys.split())
    query = f"MATCH (t:T) RETURN t.id ORDER BY {order} SKIP 3" + (
        f" LIMIT {limit}" if limit else ""
    )
    assert [row[0] for row in conn.execute(query)] == rows[3:][:limit]


@pytest.mark.parametrize("name", ["city", "era", "batch"])
def test_dictionaries_that_grow_from_segment_to_segment(conn, name):
    query = f"MATCH (t:T) WHERE t.{name} ENDS WITH '7' RETURN t.{name}, size(t.{name})"
    expected = [[value, len(value)] for value in COLUMNS[name] if value and value.endswith("7")]
    assert list(conn.execute(query)) == expected


@pytest.mark.parametrize("simd", [True, False])
def test_searching_compressed_text(simd):
    random = Random(3)
    syllables = ["ka", "lo", "mé", "ri", "stu", "x", "volcano", "é", "on"]
    words = ["".join(random.choices(syllables, k=random.randint(1, 4))) for _ in range(300)]
    texts = [" ".join(random.choices(words, k=random.randint(0, 9))) for _ in range(20_000)]
    for row in random.sample(range(len(texts)), 300):
        cut = random.randint(0, len(texts[row]))
        texts[row] = texts[row][:cut] + chr(random.randint(1, 900)) + texts[row][cut:]
    patterns = []
    for text in random.sample(texts, 30) + [t for t in texts if max(t, default="") > "ÿ"][:20]:
        start = random.randint(0, len(text))
        patterns += [text, text[: random.randint(1, 12)], text[start:][: random.randint(1, 40)]]
    stored = [text if row % 11 else None for row, text in enumerate(texts)]
    tests = {
        "STARTS WITH": str.startswith,
        "ENDS WITH": str.endswith,
        "CONTAINS": str.__contains__,
        "=": str.__eq__,
    }
    with gravel.Database(threads=1) as db, db.connect() as conn:
        load(conn, "T", {"id": list(range(len(texts))), "text": stored})
        conn.configure(simd=simd)
        for pattern, (symbol, holds) in itertools.product(patterns, tests.items()):
            query = f"MATCH (t:T) WHERE t.text {symbol} $pattern RETURN sum(t.id + 1)"
            rows = [i + 1 for i, t in enumerate(stored) if t is not None and holds(t, pattern)]
            assert list(conn.execute(query, {"pattern": pattern})) == [[sum(rows)]], pattern
        conn.configure(simd=True)


@pytest.mark.parametrize(
    ("name", "constants"),
    [
        ("small", [-4, -3, 0, 3, 4, 2**63 - 1, -(2**63), 0.5]),
        ("wide", [COLUMNS["wide"][5], COLUMNS["wide"][5] + 1, -(2**45), 2**63 - 1, -(2**63)]),
        ("low", [-(2**63), -(2**63) + 1, 0]),
        ("edge", [0, 2**63 - 1]),
        ("drift", [900]),
        ("kind", ["", "comment", "d", "post", "z", "a rather long kind of thing"]),
        ("era", ["3", "10", "45"]),
    ],
)
def test_comparing_stored_values(conn, name, constants):
    symbols = {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
    for constant, (symbol, method) in itertools.product(constants, symbols.items()):
        holds = getattr(operator, method)
        values = [(row, v) for row, v in enumerate(COLUMNS[name]) if v is not None]
        for condition, rows in [
            (f"t.{name} {symbol} $c", [row for row, v in values if holds(v, constant)]),
            (
                f"$c {symbol} t.{name} AND t.digit < 10",
                [r for r, v in values if holds(constant, v)],
            ),
        ]:
            query = f"MATCH (t:T) WHERE {condition} RETURN count(*), sum(t.id)"
            assert list(conn.execute(query, {"c": constant})) == [[len(rows), sum(rows)]]
