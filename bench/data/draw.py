"""Vectorised random columns: keys, skewed choices, times, names and text."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

DAY_MS = 86_400_000
FIRST_MS = 1_262_304_000_000  # 2010-01-01
LAST_MS = FIRST_MS + 3 * 365 * DAY_MS

_SYLLABLES = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"] + ["é", "ø"]
_VOCABULARY_SIZE = 30_000
_SEARCHED_WORDS = {3: "about", 40: "music", 900: "volcano"}  # by rank of frequency
_TEXT_CHUNK_ROWS = 500_000  # keeps a chunk's bytes within 32-bit offsets


def zipf(count: int, exponent: float = 1.0) -> Array:
    """Weights that fall with rank."""
    return np.arange(1, count + 1) ** -exponent


def timestamps(milliseconds: Array) -> pa.Array:
    """A column of local times."""
    return pa.array(milliseconds, pa.timestamp("ms"))


def joined(*parts: Any, by: str = " ") -> pa.Array:
    """Columns and constants, as one text for each row."""
    texts = [part if isinstance(part, str) else pa.array(part).cast(pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, by)


def distinct_pairs(sources: Array, targets: Array) -> tuple[Array, Array]:
    """The pairs of row numbers without repeats."""
    packed = np.sort(sources.astype(np.int64) << 32 | targets)
    packed = packed[np.diff(packed, prepend=-1) != 0]
    return packed >> 32, packed & 0xFFFFFFFF


class Draw:
    """A seeded source of columns. Each `stream` is independent of the others."""

    def __init__(self, seed: int, stream: str) -> None:
        self.random = np.random.default_rng([seed, *stream.encode()])

    def chance(self, probability: float, count: int) -> Array:
        """A mask in which each row is set with `probability`."""
        return self.random.random(count) < probability

    def popularity(self, count: int, spread: float) -> Array:
        """Heavy-tailed weights, unrelated to row order."""
        return self.random.lognormal(0, spread, count)

    def weighted(self, weights: Array, count: int) -> Array:
        """Row numbers, chosen in proportion to `weights`."""
        times_chosen = self.random.multinomial(count, weights / weights.sum())
        return self.random.permutation(np.repeat(np.arange(len(weights)), times_chosen))

    def related(self, owners: Array, members: Array, wanted: Array) -> Array:
        """For each of `wanted`, a member paired with it, or itself if it has none."""
        order = np.argsort(owners, kind="stable")
        sizes = np.bincount(owners, minlength=wanted.max() + 1)
        starts = np.cumsum(sizes) - sizes
        places = starts[wanted] + (self.random.random(len(wanted)) * sizes[wanted]).astype(np.int64)
        return np.where(sizes[wanted] > 0, members[order].take(places, mode="clip"), wanted)

    def sparse_keys(self, count: int) -> Array:
        """Distinct keys: a bucket in the high bits, and a counter with gaps in the low."""
        counter = np.cumsum(self.random.integers(1, 16, count))
        return self.random.permutation(self.random.integers(0, 32, count) << 40 | counter)

    def times(self, count: int) -> Array:
        """Milliseconds over three years, denser towards their end."""
        return FIRST_MS + (self.random.power(1.5, count) * (LAST_MS - FIRST_MS)).astype(np.int64)

    def after(self, times: Array, mean_days: float) -> Array:
        """A later time for each of `times`."""
        delays = self.random.exponential(mean_days * DAY_MS, len(times))
        later: Array = times + 1 + delays.astype(np.int64)
        return later

    def dates(self, first_year: int, last_year: int, count: int) -> pa.Array:
        """Dates from the start of one year to about the start of the other."""
        days = self.random.integers((first_year - 1970) * 365, (last_year - 1970) * 365, count)
        return pa.array(days.astype(np.int32), pa.date32())

    def words(self, count: int) -> list[str]:
        """Distinct made-up words of two to four syllables."""
        found: dict[str, None] = {}
        while len(found) < count:
            picks = self.random.choice(_SYLLABLES, (count, 4)).tolist()
            sizes = self.random.integers(2, 5, count).tolist()
            found.update(("".join(p[:size]), None) for p, size in zip(picks, sizes, strict=True))
        return list(found)[:count]

    def names(self, count: int) -> pa.Array:
        """Distinct capitalised names."""
        return pc.utf8_capitalize(pa.array(self.words(count)))

    def common(self, values: Any, count: int, exponent: float = 1.0) -> pa.Array:
        """Choices among `values`, the first of which are the most frequent."""
        return pa.array(values).take(self.weighted(zipf(len(values), exponent), count))

    def addresses(self, count: int) -> pa.Array:
        """Dotted network addresses."""
        return joined(*self.random.integers(1, 255, (4, count)), by=".")

    def text(self, word_counts: Array) -> pa.ChunkedArray:
        """Texts of the given numbers of words, whose frequencies follow Zipf's law."""
        vocabulary = self.words(_VOCABULARY_SIZE)
        for rank, word in _SEARCHED_WORDS.items():
            vocabulary[rank] = word
        chunks = []
        for start in range(0, len(word_counts), _TEXT_CHUNK_ROWS):
            ends = np.cumsum(word_counts[start : start + _TEXT_CHUNK_ROWS])
            words = self.common(vocabulary, int(ends[-1]))
            lists = pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), words)
            chunks.append(pc.binary_join(lists, " "))
        return pa.chunked_array(chunks)

    def shuffled(self, table: pa.Table) -> pa.Table:
        """The rows in random order."""
        order = self.random.permutation(len(table))
        wide = [
            f.with_type(pa.large_string()) if f.type == pa.string() else f for f in table.schema
        ]
        return table.cast(pa.schema(wide)).take(order)
