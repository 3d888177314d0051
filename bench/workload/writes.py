"""Durable changes to a copy of the payments graph, on the graph engines."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from bench.data.dataset import Dataset
from bench.data.schema import PAYMENTS
from bench.jobs import GRAVEL, LADYBUG, NEUG, Access, Job, Row, Statement, statements
from bench.workload.loads import Loader

COMMIT_ROW = "write.single_commit"
COMMITS = 300

_TOTALS = statements(
    "MATCH (a:Account) RETURN count(*), sum(a.balance)",
    "MATCH (:Account)-[p:pays]->(:Account) RETURN count(*), sum(p.amount)",
)
_TWO_HOPS = statements(
    "MATCH (a:Account)-[x:pays]->(:Account)-[y:pays]->(:Account)"
    " WHERE a.risk > 0.3 AND y.amount > x.amount RETURN count(*), sum(y.amount)"
)


def _change(*timed: Statement) -> Job:
    return Job(PAYMENTS.name, timed, Access.WRITE, check=_TOTALS)


def _single_commits(_: Loader) -> Job:
    text = "CREATE (:Account {id: $id, holder: 'New holder', balance: $balance})"
    calls = [Statement(text, {"id": f"NEW{n:017}", "balance": n}) for n in range(COMMITS)]
    return replace(_change(*calls), per_call=True)


def _merge_batch(loader: Loader) -> Job:
    """NeuG takes no maps as parameters, and Ladybug is far slower with them than with a file."""
    if loader.engine != GRAVEL:
        source = loader.source("Account_upserts")
        text = (
            f"LOAD FROM {source} MERGE (a:Account {{id: id}})"
            " ON CREATE SET a.balance = balance ON MATCH SET a.balance = balance"
        )
        job = _change(Statement(text))
        return replace(job, remark="merges from a file, not from a parameter")
    batch = loader.data.read("Account_upserts", "id", "balance").to_pylist()
    text = "UNWIND $rows AS r MERGE (a:Account {id: r.id}) SET a.balance = r.balance"
    return _change(Statement(text, {"rows": batch}))


def _bulk_set(_: Loader) -> Job:
    return _change(Statement("MATCH (a:Account) WHERE a.risk < 0.2 SET a.balance = a.balance + 1"))


def _detach_delete(_: Loader) -> Job:
    return _change(Statement("MATCH (a:Account) WHERE a.risk > 0.4 DETACH DELETE a"))


def _query_after_changes(_: Loader) -> Job:
    """Half a percent of the edges are deleted and as many created, with no checkpoint asked for."""
    changes = statements(
        "MATCH (:Account)-[p:pays]->(:Account) WHERE p.amount % 200 = 0 DELETE p",
        "MATCH (a:Account)-[p:pays]->(b:Account) WHERE p.amount % 200 = 1"
        " CREATE (b)-[:pays {amount: p.amount + 1, created: p.created}]->(a)",
    )
    return Job(PAYMENTS.name, _TWO_HOPS, Access.WRITE, setup=changes + _TWO_HOPS)


def _query_before_changes(_: Loader) -> Job:
    return Job(PAYMENTS.name, _TWO_HOPS)


_WRITES: dict[str, Callable[[Loader], Job]] = {
    COMMIT_ROW: _single_commits,
    "write.merge_batch": _merge_batch,
    "write.bulk_set": _bulk_set,
    "write.detach_delete": _detach_delete,
    "write.query_before_changes": _query_before_changes,
    "write.query_after_changes": _query_after_changes,
}


def rows(data: Dataset) -> Iterator[Row]:
    """The write rows."""
    loaders = [Loader(data, engine, "parquet") for engine in (LADYBUG, NEUG, GRAVEL)]
    for name, job in _WRITES.items():
        yield Row(name, {loader.engine: job(loader) for loader in loaders})
