"""Statements longer or deeper than people write get the right answer or a LimitError."""

import pytest

import gravel


def value(conn, query, **parameters):
    ((result,),) = conn.execute(query, parameters)
    return result


@pytest.mark.parametrize("separator", [", ", " CREATE "])
def test_creating_a_long_chain(conn, separator):
    count = 20_000
    steps = (f"(n{i})-[:NEXT]->(n{i + 1}:N {{i: {i + 1}}})" for i in range(count))
    conn.execute("CREATE " + separator.join(steps))
    assert value(conn, "MATCH ()-[:NEXT]->(n) RETURN sum(n.i)") == count * (count + 1) // 2


def test_a_script_of_merges_needs_little_memory():
    count = 1_000
    script = " ".join(f"MERGE (n{i}:N {{i: {i // 2}}})" for i in range(count))
    with gravel.Database(None, memory_limit="128MB") as db, db.connect() as conn:
        assert conn.execute(script).counters["nodes_created"] == count // 2


@pytest.mark.parametrize(
    ("clause", "count"),
    [("UNWIND [abs(x{} + 1)] AS x{}", 3_000), ("WITH x{} + 1 AS x{}", 50_000)],
)
def test_a_long_chain_of_clauses_needs_little_memory(clause, count):
    chain = " ".join(clause.format(i, i + 1) for i in range(count))
    with gravel.Database(None, memory_limit="400MB") as db, db.connect() as conn:
        assert value(conn, f"WITH 0 AS x0 {chain} RETURN x{count}") == count


def test_thousands_of_parameters_in_any_order(conn):
    parameters = {f"p{i}": i for i in reversed(range(20_000))}
    items = ", ".join(f"$p{i}" for i in range(20_000))
    assert value(conn, f"RETURN [{items}]", **parameters) == list(range(20_000))


def test_a_list_of_a_million_literals(conn):
    items = ",".join(map(str, range(1_000_000)))
    assert value(conn, f"UNWIND [{items}] AS x RETURN sum(x)") == sum(range(1_000_000))


@pytest.mark.parametrize("count", [10, 498, 499, 500, 501, 20_000])
def test_long_arithmetic_goes_from_left_to_right(conn, count):
    terms = "".join(f" {'+-'[i % 3 == 0]} x * {i}.1" for i in range(count))
    expected = 0.0
    for i in range(count):
        expected += (-1 if i % 3 == 0 else 1) * 0.3 * float(f"{i}.1")
    assert value(conn, f"UNWIND [0.3] AS x RETURN 0.0{terms}") == expected


def test_thousands_of_conditions(conn):
    conn.execute("UNWIND [-1, 5, 9999] AS i CREATE (:N {i: i})")
    none = " AND ".join(f"n.i <> {i}" for i in range(10_000))
    some = " OR ".join(f"n.i = {i}" for i in range(10_000))
    assert value(conn, f"MATCH (n:N) WHERE {none} RETURN sum(n.i)") == -1
    assert value(conn, f"MATCH (n:N) WHERE {some} RETURN sum(n.i)") == 10_004


def test_thousands_of_columns(conn):
    count = 5_000
    items = ", ".join(f"sum(x + {i}) AS c{i}" for i in range(count))
    (row,) = conn.execute(
        f"UNWIND [1, 2] AS x WITH {items} RETURN {', '.join(f'c{i}' for i in range(count))}"
    )
    assert row == [3 + 2 * i for i in range(count)]


def test_thousands_of_branches(conn):
    count = 1_000
    assert (
        len(conn.execute(" UNION ".join(f"RETURN {i // 2} AS x" for i in range(count))))
        == count // 2
    )
    arms = " ".join(f"WHEN {i} THEN {-i}" for i in range(count))
    assert value(conn, f"RETURN CASE $x {arms} END", x=count - 1) == 1 - count


@pytest.mark.parametrize(
    ("opening", "closing", "depth"),
    [("abs(", ")", 490), ("(0 + ", ")", 490), ("[", "][0]", 120), ("COUNT { RETURN ", " }", 150)],
)
def test_nesting_up_to_the_limit(conn, opening, closing, depth):
    assert value(conn, f"RETURN {opening * depth}$x{closing * depth} AS x", x=1) == 1
    with pytest.raises(gravel.Error) as refusal:
        conn.execute(f"RETURN {opening * 501}1{closing * 501}")
    assert refusal.value.kind == "LimitError"
