"""One node table of sixty properties, whose numbers of distinct values differ widely."""

import pyarrow as pa

from bench.data.draw import Draw, timestamps
from bench.data.schema import READING

ROWS = 200_000


def generate(scale: float, seed: int) -> dict[str, pa.Table]:
    """The table, by name."""
    draw = Draw(seed, "wide")
    count = max(1, round(ROWS * scale))
    columns = {"id": pa.array(draw.sparse_keys(count))}
    for number, column in enumerate(READING.columns[1:]):
        magnitude = 1 + number % 7
        match column.type:
            case "INT64":
                values = pa.array(draw.random.integers(0, 10**magnitude, count))
            case "DOUBLE":
                values = pa.array(draw.random.normal(50, 20, count).round(magnitude))
            case "TIMESTAMP":
                values = timestamps(draw.times(count))
            case _:
                values = draw.common(draw.names(4**magnitude), count)
        columns[column.name] = values
    return {READING.name: pa.table(columns)}
