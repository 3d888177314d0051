"""A long table of balances, and a batch of upserts of which half are new."""

import numpy as np
import pyarrow as pa

from bench.data.draw import Draw, timestamps

ROWS = 10_000_000
UPSERT_SHARE = 0.1
UPSERTS = "Balance_upserts"


def generate(scale: float, seed: int) -> dict[str, pa.Table]:
    """The table and the batch, by name. Both are in random order already."""
    draw = Draw(seed, "ledger")
    count = max(1, round(ROWS * scale))
    half = max(1, round(count * UPSERT_SHARE / 2))
    keys = draw.sparse_keys(count + half)
    old = draw.random.choice(keys[:count], half, replace=False)
    batch = draw.random.permutation(np.append(old, keys[count:]))
    return {
        name: pa.table(
            {
                "id": ids,
                "amount": draw.random.integers(0, 10**7, len(ids)),
                "created": timestamps(draw.times(len(ids))),
            }
        )
        for name, ids in (("Balance", keys[:count]), (UPSERTS, batch))
    }
