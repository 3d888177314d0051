"""Operators and functions, and their evaluation over batches."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

import gravel


def column(conn, query, **parameters):
    return [row[0] for row in conn.execute(query, parameters)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[-7 / 2, -7 % 2, 7 % -1, 2 ^ 10, 7.5 % 2]", [-3, -1, 0, 1024.0, 1.5]),
        ("toDecimal('0.1') + toDecimal('0.20')", Decimal("0.30")),
        ("toDecimal('1.5') * toDecimal('-1.5') - 1", Decimal("-3.25")),
        ("toDecimal('1') / 4", 0.25),
        ("toDecimal('19.99') = 19.99", True),
        (
            "[round(2.5), round(-2.5), round(0.49999999999999994), floor(-0.5), ceil(1)]",
            [3.0, -2.0, 0.0, -1.0, 1.0],
        ),
        (
            "[round(2.675, 2), round(-1.25, 1), round(1250, -2, 'HALF_EVEN'), "
            "round(1e-30, 2, 'UP')]",
            [2.68, -1.3, 1200.0, 0.01],
        ),
        (
            "[round(toDecimal('2.345'), 2), floor(toDecimal('-2.1'))]",
            [Decimal("2.35"), Decimal("-3")],
        ),
        ("'a' + 1 + 1.5 + true", "a11.5true"),
        ("[size('né😀'), size(blob('né'))]", [3, 3]),
        (
            "[substring('né😀x', 1, 2), left('é😀', 1), right('é😀', 1), substring('a', 5)]",
            ["é😀", "é", "😀", ""],
        ),
        (
            "[toUpper('straße é and more'), toLower('@AZ[ AND SOME MORE'), reverse('né😀')]",
            ["STRASSE É AND MORE", "@az[ and some more", "😀én"],
        ),
        (r"[trim('\u2003 a b\t'), ltrim('xyax', 'yx'), rtrim(' a ')]", ["a b", "ax", " a"]),
        (
            "[replace('aaa', 'aa', 'b'), replace('éb', '', '-'), replace('', '', '-')]",
            ["ba", "-é-b-", "-"],
        ),
        (
            "[split('a,,b,', ','), split('éb', ''), split('a-b+c', ['+', '-']), split('', ',')]",
            [["a", "", "b", ""], ["é", "b"], ["a", "b", "c"], [""]],
        ),
        (r"[size(normalize('e\u0301')), size(normalize('é', 'NFD'))]", [1, 2]),
        (
            "['ab' =~ 'a|ab', 'ab' =~ 'a', 'É' =~ '(?iu)é', 1 =~ 'a', regexp_matches('ab', 'b')]",
            [True, False, True, None, True],
        ),
        ("range(9223372036854775806, 9223372036854775807)", [2**63 - 2, 2**63 - 1]),
        (
            "[coll.sort([2, null, 'a', 1.5]), coll.distinct([2, 1, 2.0, null, null])]",
            [["a", 1.5, 2, None], [2, 1, None]],
        ),
        (
            "toIntegerList([' 12 ', '9007199254740993.7', 'x', [], 1e30, true])",
            [12, 2**53 + 1, None, None, None, 1],
        ),
        ("toStringList([1e15, 1e16, -0.0, 1e-7])", ["1000000000000000.0", "1e16", "-0.0", "1e-07"]),
        ("valueType([1, null, [2.0]])", "LIST<INTEGER | LIST<FLOAT NOT NULL>> NOT NULL"),
        ("uuid('00000000-0000-0000-0000-00000000002a')", UUID(int=42)),
        ("[nullIf(1, 1.0), nullIf(1, null)]", [None, 1]),
        ("{a: 1 + 1, b: 2, a: 1 + 2}", {"a": 3, "b": 2}),
        ("reduce(s = 0, x IN range(1, 100000) | s + x)", 5000050000),
        ("size(reduce(s = [], x IN range(1, 3000) | s + x))", 3000),
        (
            "size([x IN range(1, 5000) WHERE any(y IN range(1, 3) WHERE x % 1000 = y) | -x])",
            15,
        ),
    ],
)
def test_value(conn, expression, expected):
    assert repr(column(conn, f"RETURN {expression}")) == repr([expected])


@pytest.mark.parametrize(
    ("expression", "detail"),
    [
        ("9223372036854775807 + x", "IntegerOverflow"),
        ("4611686018427387904 * (x + 1)", "IntegerOverflow"),
        ("-9223372036854775808 / -x", "IntegerOverflow"),
        ("abs(-9223372036854775807 - x)", "IntegerOverflow"),
        ("toInteger(1e19 * x)", "IntegerOverflow"),
        ("toDecimal('1e37') * 10 * x", "IntegerOverflow"),
        ("1 % (x - 1)", "DivisionByZero"),
        ("left('a', -x)", "NumberOutOfRange"),
        ("toString(x) =~ '('", "InvalidArgumentValue"),
        ("CAST(x + 0.5 AS INT64)", "InvalidArgumentValue"),
        ("range(x, 9223372036854775807)", "ListTooLong"),
        ("reduce(s = [], y IN range(x, 100000) | [s])", "NestingTooDeep"),
    ],
)
def test_error(conn, expression, detail):
    with pytest.raises(gravel.Error) as raised:
        conn.execute(f"UNWIND [0, 1] AS x WITH x WHERE x > 0 RETURN {expression}")
    assert raised.value.detail == detail


def test_rows_that_are_ruled_out_raise_no_error(conn):
    rows = "UNWIND [0, 2, null] AS x"
    assert column(
        conn, f"{rows} RETURN CASE WHEN x = 0 THEN -1 WHEN x > 5 THEN 1 / 0 ELSE 4 / x END"
    ) == [-1, 2, None]
    assert column(conn, f"{rows} RETURN x <> 0 AND 4 / x = 2") == [False, True, None]
    assert column(conn, f"{rows} WITH x WHERE x = 0 OR 4 / x = 2 RETURN x") == [0, 2]
    assert column(conn, f"{rows} RETURN coalesce(x, 'none', 1 / 0)") == [0, 2, "none"]


def test_properties_of_mixed_tables_and_values(conn):
    conn.execute("CREATE (:A {v: 1})-[:R {v: 2.5}]->(:B {v: 'b'})")
    things = "MATCH (a)-[r]->(b) UNWIND [a, r, null, {v: true}, b, a] AS x"
    expected = [1, 2.5, None, True, "b", 1]
    assert column(conn, f"{things} RETURN x.v") == expected
    assert column(conn, f"{things} RETURN x['v']") == expected
    assert column(conn, f"{things} RETURN x {{.*, w: 0}}") == [
        v and {"v": v, "w": 0} for v in expected
    ]


def test_subqueries_see_the_items_of_a_comprehension(conn):
    conn.execute(
        "UNWIND range(0, 2999) AS i CREATE (n:N {i: i}) "
        "FOREACH (j IN range(1, i % 3) | CREATE (n)-[:R]->())"
    )
    query = """MATCH (n:N) WITH collect(n) AS ns
        RETURN [n IN ns WHERE (n)-->() | [n.i, COUNT { (n)-->() }]]"""
    assert sorted(column(conn, query)[0]) == [[i, i % 3] for i in range(3000) if i % 3]


def test_parallel_relationships_have_different_ids(conn):
    conn.execute(
        "CREATE (a), (b) FOREACH (i IN range(1, 40000) | CREATE (a)-[:R]->(b)) CREATE (b)-[:S]->(a)"
    )
    assert column(
        conn, "MATCH ()-[r]->() RETURN [count(DISTINCT id(r)), count(DISTINCT elementId(r))]"
    ) == [[40001, 40001]]


COLUMNS = {
    "i": lambda draw: draw.randrange(-5, 5),
    "f": lambda draw: draw.randrange(-10, 10) / 2,
    "d": lambda draw: Decimal(draw.randrange(-300, 300)).scaleb(-2),
    "s": lambda draw: draw.choice(["", "ab", "Abé", "a string that is not inline", "12"]),
    "day": lambda draw: date(1969, 12, 1) + timedelta(days=draw.randrange(60)),
    "t": lambda draw: datetime(1969, 12, 30) + timedelta(hours=draw.randrange(99)),
    "l": lambda draw: [draw.randrange(3) for _ in range(draw.randrange(3))],
}
ATOMS = [
    "#i > 0",
    "#i % 2 = 1",
    "#i <= #f",
    "#i IN [1, 2.0, null]",
    "#i IN #l",
    "#f < 1",
    "#d >= 1.005",
    "#d * #i + 1 < #d",
    "#s CONTAINS 'b'",
    "#s STARTS WITH 'a str'",
    "toLower(#s) ENDS WITH 'bé'",
    "#s IN ['ab', '12']",
    "#s IN []",
    "#s < 'b'",
    "toInteger(#s) > #i",
    "size(#s) = 3",
    "#s IS NULL",
    "#day.year = 1970",
    "#day + duration('P3D') > date('1970-01-01')",
    "#t < localdatetime('1970-01-01T00:00:00.000000001')",
    "#t.day = 31",
    "#t.hour > 9",
    "#t = #day",
    "any(x IN #l WHERE x > #i)",
    "reduce(a = #i, x IN #l | a + x) > 1",
    "[x IN #l WHERE x <> #i | #s] = [#s]",
    "coalesce(#i, #f, #s) = 1",
]
SHAPES = [
    "({} AND {} AND {})",
    "({} OR {} OR {})",
    "({} XOR {})",
    "(NOT {})",
    "CASE WHEN {} THEN {} WHEN {} THEN {} END",
]


def random_condition(draw, depth):
    if depth == 0:
        return f"({draw.choice(ATOMS)})"
    return draw.choice(SHAPES).format(
        *(random_condition(draw, draw.randrange(depth)) for _ in range(4))
    )


def test_batches_agree_with_single_rows(conn):
    """A batch goes through kernels and dictionaries, and parameters through the scalars."""
    draw = random.Random(1)
    samples = [
        {name: make(draw) if draw.random() < 0.8 else None for name, make in COLUMNS.items()}
        for _ in range(40)
    ]
    rows = [{"id": number, **samples[number % len(samples)]} for number in range(3000)]
    conn.execute("COPY T FROM $rows", {"rows": pa.Table.from_pylist(rows)})
    for condition in ATOMS + [random_condition(draw, 3) for _ in range(100)]:
        single = [
            column(conn, f"RETURN {condition.replace('#', '$')}", **sample)[0] for sample in samples
        ]
        expected = [single[number % len(samples)] for number in range(len(rows))]
        text = condition.replace("#", "n.")
        assert column(conn, f"MATCH (n:T) RETURN {text} ORDER BY n.id") == expected, text
        passed = column(conn, f"MATCH (n:T) WHERE {text} RETURN n.id ORDER BY n.id")
        assert passed == [number for number, truth in enumerate(expected) if truth], text
