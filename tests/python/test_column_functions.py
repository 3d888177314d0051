"""Functions give the same answers on whole columns as Python does on each value."""

import random
from datetime import datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal

import pyarrow as pa
import pytest

import gravel

EPOCH = datetime(1970, 1, 1)
UTC = timezone.utc


def apply(conn, expression, column):
    table = pa.table({"v": column})
    return [value for (value,) in conn.execute(f"LOAD FROM $t RETURN {expression}", {"t": table})]


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("date(v)", datetime.date),
        ("datetime(v)", lambda v: v.replace(tzinfo=UTC)),
        ("localdatetime(date(v))", lambda v: datetime(v.year, v.month, v.day)),
        ("[v.year, v.hour, v.minute, v.second]", lambda v: [v.year, v.hour, v.minute, v.second]),
        ("[v.millisecond, v.microsecond]", lambda v: [v.microsecond // 1000, v.microsecond]),
        ("datetime(v).epochSeconds", lambda v: (v - EPOCH) // timedelta(seconds=1)),
        ("datetime.fromepochmillis(datetime(v).epochMillis)", lambda v: v.replace(tzinfo=UTC)),
        ("date.truncate('week', v)", lambda v: v.date() - timedelta(v.weekday())),
        ("date.truncate('day', v)", datetime.date),
        ("localdatetime.truncate('month', v)", lambda v: datetime(v.year, v.month, 1)),
        ("localdatetime.truncate('hour', v)", lambda v: datetime(v.year, v.month, v.day, v.hour)),
    ],
)
def test_timestamps(conn, unit, expression, function):
    generator = random.Random(1)
    steps = [generator.randrange(-(10**12), 10**12) for _ in range(200)]
    moments = [EPOCH + timedelta(milliseconds=step) for step in steps]
    column = pa.array([*moments, None], pa.timestamp(unit))
    assert apply(conn, expression, column)[:-1] == list(map(function, moments))


@pytest.mark.parametrize("expression", ["date.truncate('hour', v)", "v.epochMillis", "v.hours"])
def test_a_column_is_refused_what_a_value_is(conn, expression):
    with pytest.raises(gravel.Error):
        apply(conn, expression, [EPOCH] * 200)


@pytest.mark.parametrize("places", [1, 2, 6])
def test_floats_round_as_they_print(conn, places):
    generator = random.Random(places)
    reals = [round(generator.uniform(-1, 1) * 10 ** (n % 14), places + n % 3) for n in range(5000)]
    step = Decimal(1).scaleb(-places)
    expected = [float(Decimal(repr(real)).quantize(step, ROUND_HALF_UP)) for real in reals]
    assert apply(conn, f"round(v, {places})", reals) == expected


def test_casts_of_integers_lose_nothing(conn):
    assert apply(conn, "CAST(v AS DECIMAL(4, 2))", [-99, None, 7]) == [-99, None, 7]
    assert apply(conn, "CAST(v AS DOUBLE)", [2**53, None, -(2**60)]) == [2**53, None, -(2**60)]
    for column_type, integer in [("DECIMAL(4, 2)", 100), ("DOUBLE", 2**53 + 1)]:
        with pytest.raises(gravel.Error, match="without loss"):
            apply(conn, f"CAST(v AS {column_type})", [1, integer])


def test_regular_expressions_count_against_the_memory_limit():
    words = "|".join(f"w{number}x" for number in range(2500))
    patterns = [f"{words}|p{number}" for number in range(16)]
    tests = " OR ".join(f"regexp_matches($text, p + '{number}')" for number in range(12))
    query = f"UNWIND $patterns AS p WITH p WHERE {tests} RETURN count(*)"
    parameters = {"patterns": patterns, "text": "." * 3000}
    with gravel.Database(memory_limit="16MB", threads=1) as db:
        with pytest.raises(gravel.Error, match="memory"):
            db.connect().execute(query, parameters)
        assert list(db.connect().execute(query, parameters | {"patterns": patterns[:1]})) == [[0]]
