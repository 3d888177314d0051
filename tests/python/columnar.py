"""What the Parquet and Arrow tests share: comparing tables, and making random ones."""

import datetime
import decimal
import math
import uuid

import pyarrow as pa
from hypothesis import strategies as st


def load(conn, path, rest="RETURN *", **parameters):
    return conn.execute(f"LOAD FROM '{path}' {rest}", parameters=parameters)


def load_table(conn, table):
    return conn.execute("LOAD FROM $rows RETURN *", parameters={"rows": table})


def export(conn, table, path, options=""):
    query = f"COPY (LOAD FROM $rows RETURN *) TO '{path}' {options}"
    conn.execute(query, parameters={"rows": table})
    return path


def plain_type(kind):
    """The type with every choice of layout that does not affect its values undone."""
    types = pa.types
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return plain_type(kind.value_type)
    if types.is_large_string(kind) or types.is_string_view(kind) or isinstance(kind, pa.JsonType):
        return pa.string()
    if types.is_large_binary(kind) or types.is_binary_view(kind):
        return pa.binary()
    if types.is_decimal(kind):
        return pa.decimal128(min(kind.precision, 38), kind.scale)
    if types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type)) for field in kind])
    return pa.list_(plain_type(kind.value_type)) if types.is_nested(kind) else kind


def exact(value):
    """A form in which NaN equals NaN and the two zeros differ."""
    if isinstance(value, float):
        return "nan" if math.isnan(value) else value.hex()
    if isinstance(value, list | tuple):
        return [exact(item) for item in value]
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    return value


def assert_same(actual, expected):
    actual.validate(full=True)
    assert actual.column_names == expected.column_names
    for name, ours, theirs in zip(actual.column_names, actual, expected, strict=True):
        assert plain_type(ours.type) == plain_type(theirs.type), name
        if pa.types.is_struct(ours.type):
            assert ours.is_null().equals(theirs.is_null()), name
            assert_same(pa.table({name: ours}).flatten(), pa.table({name: theirs}).flatten())
        elif not ours.equals(theirs):
            assert exact(ours.to_pylist()) == exact(theirs.to_pylist()), name


def _integers(kind):
    if pa.types.is_signed_integer(kind):
        return st.integers(-(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1)
    return st.integers(0, 2**kind.bit_width - 1)


def _decimals(kind):
    bound = 10**kind.precision - 1
    return st.integers(-bound, bound).map(lambda digits: decimal.Decimal(f"{digits}E-{kind.scale}"))


_INTEGER_TYPES = [getattr(pa, f"{u}int{bits}")() for u in ("", "u") for bits in (8, 16, 32, 64)]
_DECIMAL_TYPES = [pa.decimal128(5, 2), pa.decimal128(18, 0), pa.decimal128(38, 10)]
_TICKS = st.integers(-(2**42), 2**42)
SCALARS = {
    pa.bool_(): st.booleans(),
    **{kind: _integers(kind) for kind in _INTEGER_TYPES},
    **{kind: _decimals(kind) for kind in _DECIMAL_TYPES},
    pa.float16(): st.floats(width=16),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.string(): st.text(max_size=80),
    pa.binary(): st.binary(max_size=80),
    pa.binary(3): st.binary(min_size=3, max_size=3),
    pa.binary(20): st.binary(min_size=20, max_size=20),
    pa.date32(): st.dates(),
    pa.time32("ms"): st.integers(0, 86_399_999),
    pa.time64("us"): st.times(),
    pa.timestamp("ms"): _TICKS,
    pa.timestamp("us", "UTC"): _TICKS,
    pa.timestamp("ns"): _TICKS.map(lambda ticks: ticks * 1000),
    pa.null(): st.none(),
}
_KEYS = [pa.string(), pa.int32(), pa.binary()]

types = st.recursive(
    st.sampled_from(list(SCALARS)),
    lambda inner: (
        st.builds(pa.list_, inner)
        | st.builds(pa.map_, st.sampled_from(_KEYS), inner)
        | st.dictionaries(st.sampled_from(["a", "b", "A", "é é"]), inner, min_size=1).map(pa.struct)
    ),
    max_leaves=6,
)


def values(kind):
    if pa.types.is_map(kind):
        pairs = st.dictionaries(SCALARS[kind.key_type], values(kind.item_type), max_size=3)
        present = pairs.map(lambda entries: list(entries.items()))
    elif pa.types.is_list(kind):
        present = st.lists(values(kind.value_type), max_size=4)
    elif pa.types.is_struct(kind):
        present = st.fixed_dictionaries({field.name: values(field.type) for field in kind})
    else:
        present = SCALARS[kind]
    return st.one_of(present, st.none(), present)


@st.composite
def tables(draw):
    """A few random values in each column, repeated at random over as many as several batches."""
    rows = draw(st.sampled_from([0, 1, 7, 300, 4500]))
    random = draw(st.randoms(use_true_random=True))
    columns = {}
    for index, kind in enumerate(draw(st.lists(types, min_size=1, max_size=3))):
        choices = pa.array(draw(st.lists(values(kind), min_size=1, max_size=8)), kind)
        run = random.choice([1, 1, 50])
        picks = [pick for pick in random.choices(range(len(choices)), k=rows) for _ in range(run)]
        columns[f"c{index}"] = choices.take(pa.array(picks[:rows], pa.int32()))
    return pa.table(columns)


def every_type(rows):
    """A table with a column of each flat type, with nulls."""
    numbers = range(rows)
    day = datetime.date(2020, 1, 1)

    def column(make, kind):
        return pa.array([None if row % 7 == 3 else make(row) for row in numbers], kind)

    return pa.table(
        {
            "id": pa.array(numbers),
            "flag": column(lambda row: row % 3 == 0, pa.bool_()),
            "tiny": column(lambda row: row % 256 - 128, pa.int8()),
            "unsigned": column(lambda row: 2**32 - 1 - row * 7919, pa.uint32()),
            "huge": column(lambda row: 2**63 - 5 + row, pa.uint64()),
            "single": column(lambda row: row / 4 - 9, pa.float32()),
            "real": column(lambda row: row / 7, pa.float64()),
            "money": column(lambda row: decimal.Decimal(row - 50) / 100, pa.decimal128(9, 2)),
            "wide": column(lambda row: decimal.Decimal((row - 9) * 10**20), pa.decimal128(30, 1)),
            "word": column(lambda row: f"wörd {row % 11}", pa.string()),
            "text": column(
                lambda row: f"the text of row {row:07}" + "!" * (row % 150), pa.string()
            ),
            "blob": column(lambda row: row.to_bytes(5, "little"), pa.binary()),
            "key": column(lambda row: uuid.UUID(int=row * 2**100 + 1).bytes, pa.uuid()),
            "day": column(lambda row: day + datetime.timedelta(row), pa.date32()),
            "clock": column(lambda row: row * 1001, pa.time64("ns")),
            "moment": column(
                lambda row: 1_700_000_000_000_000_321 + row, pa.timestamp("ns", "UTC")
            ),
        }
    )
