"""Values on their way between Python and the engine."""

import collections
import copy
import datetime as dt
import pickle
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gravel

STOCKHOLM = zoneinfo.ZoneInfo("Europe/Stockholm")
OFFSETS = st.integers(-1080, 1080).map(lambda minutes: dt.timezone(dt.timedelta(minutes=minutes)))
SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.decimals(-(10**20), 10**20, places=6),
    st.text(),
    st.binary(),
    st.uuids(),
    st.dates(),
    st.times(timezones=st.none() | OFFSETS),
    st.datetimes(timezones=st.none() | OFFSETS),
    st.timedeltas(),
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


def echo(conn, value):
    return conn.execute("RETURN $value", {"value": value})[0][0]


def test_values_come_back_as_they_went(conn):
    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(VALUES)
    def check(value):
        returned = echo(conn, value)
        assert returned == value
        assert type(returned) is type(value)

    check()


@pytest.mark.parametrize("fold", [0, 1])
def test_a_named_zone_keeps_its_name_and_its_repeated_hour(conn, fold):
    value = dt.datetime(2023, 10, 29, 2, 30, tzinfo=STOCKHOLM, fold=fold)
    returned = echo(conn, value)
    assert (type(returned), returned.tzinfo, returned.fold) == (dt.datetime, STOCKHOLM, fold)
    assert returned.timestamp() == value.timestamp()


@pytest.mark.parametrize(
    ("function", "text", "kind"),
    [
        ("localdatetime", "2020-01-02T03:04:05.000000321", gravel.DateTime),
        ("datetime", "2020-01-02T03:04:05.000000321+01:00[Europe/Stockholm]", gravel.DateTime),
        ("time", "03:04:05.000000321+02:00", gravel.Time),
        ("date", "+20000-01-02", gravel.Temporal),
        ("datetime", "-0044-03-15T12:00Z", gravel.Temporal),
        ("duration", "P1Y2M3DT4S", gravel.Duration),
        ("duration", "PT36H", gravel.TimeDelta),
        ("duration", "PT-0.000000001S", gravel.TimeDelta),
    ],
)
def test_what_python_cannot_hold_is_kept(conn, function, text, kind):
    value = conn.execute(f"RETURN {function}('{text}')")[0][0]
    assert (type(value), str(value)) == (kind, text)
    for same in (value, pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
        assert same == value
        assert hash(same) == hash(value)
        assert conn.execute(f"RETURN $x = {function}('{text}')", {"x": same})[0] == [True]


def test_nanoseconds_count_in_comparisons(conn):
    early, late = conn.execute(
        "RETURN localtime('10:00:00.000000001'), localtime('10:00:00.000000002')"
    )[0]
    assert dt.time(10) < early < late < dt.time(11)
    assert early != late
    assert early != dt.time(10)
    assert conn.execute("RETURN duration('PT36H')")[0] == [dt.timedelta(hours=36)]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ((1, 2), [1, 2]),
        (range(2), [0, 1]),
        (collections.OrderedDict(a=1), {"a": 1}),
        (bytearray(b"ab"), b"ab"),
        (2**64 - 1, Decimal(2**64 - 1)),
        (np.int32(7), 7),
        (np.bool_(True), True),
        (np.array([[0.5], [1.5]], dtype=np.float32), [[0.5], [1.5]]),
        (np.datetime64("2020-01-02"), dt.date(2020, 1, 2)),
        (np.array(["2020-01-02T03"], dtype="datetime64[ns]"), [dt.datetime(2020, 1, 2, 3)]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pd.NaT, None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_libraries_values_are_read(conn, value, expected):
    assert echo(conn, value) == expected


def test_pandas_nanoseconds_are_kept(conn):
    assert str(echo(conn, pd.Timestamp("2020-01-02 03:04:05.000000321"))).endswith(".000000321")
    assert str(echo(conn, pd.Timedelta(1, "ns"))) == "PT0.000000001S"


def test_what_cypher_cannot_hold_is_refused(conn):
    circular = []
    circular.append(circular)
    for value in (object(), 1j, {1: 2}, "\ud800", 10**40, Decimal("NaN"), circular):
        with pytest.raises(gravel.Error):
            echo(conn, value)


def test_entities_have_the_neo4j_drivers_attributes(conn):
    conn.execute("CREATE (:A:B {x: 1})-[:T {w: 2}]->(:C)")
    r, a, path = conn.execute("MATCH p = (c:C)<-[r]-(a) RETURN r, a, p")[0]
    assert (a.labels, dict(a), a["x"], a.get("y")) == ({"A", "B"}, {"x": 1}, 1, None)
    assert (r.type, dict(r.items()), r.start_node) == ("T", {"w": 2}, a)
    assert r.start_node.labels == {"A", "B"}
    assert (len(path), list(path), path.end_node, path.nodes[0]) == (1, [r], a, r.end_node)
    assert conn.execute("MATCH (a:A) RETURN elementId(a)")[0] == [a.element_id]
    assert conn.execute("MATCH ()-[r]->() RETURN r")[0][0].nodes == r.nodes
    assert pickle.loads(pickle.dumps(path)) == path
