"""Accounts with string keys, and payments among them with hubs, cycles and parallel edges.

No account pays itself. Beside the graph come the rows that later loads and writes add to it.
"""

import numpy as np
import pyarrow as pa

from bench.data.draw import Array, Draw, joined, timestamps

ACCOUNTS = 300_000
PAYMENTS = 2_000_000
CIRCLE = 24  # accounts that pay each other often
LATER_SHARE = 0.25
UPSERTS = 100_000  # at every scale


def generate(scale: float, seed: int) -> dict[str, pa.Table]:
    """The graph's tables and the batches of changes, by name."""
    draw = Draw(seed, "payments")
    count = max(1, round(ACCOUNTS * scale / CIRCLE)) * CIRCLE
    later_count = max(1, round(count * LATER_SHARE / CIRCLE)) * CIRCLE
    payments = round(PAYMENTS * scale)
    accounts = _accounts(draw, count + later_count + UPSERTS)
    keys = accounts["id"]
    existing = min(count, UPSERTS // 2)
    upserted = np.append(np.arange(existing), np.arange(count, count + UPSERTS - existing))
    return {
        "Account": accounts[:count],
        "pays": _payments(draw, keys[:count], payments),
        "Account_later": accounts[count : count + later_count],
        "pays_later": _payments(draw, keys[: count + later_count], round(payments * LATER_SHARE)),
        "Account_upserts": pa.table({"id": keys.take(upserted), "balance": _cents(draw, UPSERTS)}),
    }


def _cents(draw: Draw, count: int) -> Array:
    return 1 + draw.random.lognormal(9, 1.5, count).astype(np.int64)


def _accounts(draw: Draw, count: int) -> pa.Table:
    countries = draw.common(("DE", "FR", "GB", "ES", "IT", "NL", "PL", "SE"), count)
    banks = draw.common(draw.random.integers(10**5, 10**6, 400), count)
    numbers = 10**9 + draw.random.choice(9 * 10**9, count, replace=False)
    return pa.table(
        {
            "id": joined(countries, draw.random.integers(10, 99, count), banks, numbers, by=""),
            "holder": joined(
                draw.common(draw.names(2_000), count, 0.7),
                draw.common(draw.names(8_000), count, 0.7),
            ),
            "opened": draw.dates(1995, 2010, count),
            "balance": _cents(draw, count),
            "risk": draw.random.beta(1, 6, count).round(4),
        }
    )


def _payments(draw: Draw, keys: pa.ChunkedArray, count: int) -> pa.Table:
    payers = draw.weighted(draw.popularity(len(keys), 0.9), count)
    anyone = draw.weighted(draw.popularity(len(keys), 1.8), count)
    in_circle = (
        payers // CIRCLE * CIRCLE + (payers + draw.random.integers(1, CIRCLE, count)) % CIRCLE
    )
    payees = np.where(draw.chance(0.4, count) | (anyone == payers), in_circle, anyone)
    return pa.table(
        {
            "src": keys.take(payers),
            "dst": keys.take(payees),
            "amount": _cents(draw, count),
            "created": timestamps(draw.times(count)),
        }
    )
