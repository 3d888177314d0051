"""The graph algorithms beside igraph's and NetworKit's, on graphs that each has already loaded."""

import argparse
import dataclasses
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import igraph
import networkit as nk
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import gravel
from bench.system import describe_machine

_EDGES_A_NODE = 16
_COMMUNITY_SIZE = 100
_TOLERANCE = 1e-10  # igraph's, which cannot be changed.
_ROUNDS = 10
_PATIENCE = 5.0  # Seconds after which a call is not repeated.

_Ids = NDArray[np.int64]


def _kronecker(scale: int, random: np.random.Generator) -> tuple[_Ids, _Ids]:
    """Skewed degrees, with the probabilities of Graph500."""
    ends = np.zeros((2, _EDGES_A_NODE << scale), np.int64)
    for bit in range(scale):
        quadrant = np.searchsorted([0.57, 0.76, 0.95], random.random(ends.shape[1]))
        ends[0] |= (quadrant >> 1) << bit
        ends[1] |= (quadrant & 1) << bit
    return ends[0], ends[1]


def _communities(scale: int, random: np.random.Generator) -> tuple[_Ids, _Ids]:
    """Even degrees, with four edges in five inside a community."""
    sources, anywhere = random.integers(1 << scale, size=(2, _EDGES_A_NODE << scale))
    nearby = (sources - sources % _COMMUNITY_SIZE + anywhere % _COMMUNITY_SIZE) % (1 << scale)
    return sources, np.where(random.random(len(sources)) < 0.8, nearby, anywhere)


_SHAPES = {"kronecker": _kronecker, "communities": _communities}


class Graphs:
    """One graph in every engine: shuffled, and without the loops and repeats that peers refuse."""

    def __init__(self, shape: str, scale: int, connection: gravel.Connection) -> None:
        random = np.random.default_rng(1)
        size = 1 << scale
        shuffle = random.permutation(size)
        sources, targets = (shuffle[end] for end in _SHAPES[shape](scale, random))
        pairs = np.minimum(sources, targets) * size + np.maximum(sources, targets)
        kept = np.sort(np.unique(pairs, return_index=True)[1])
        kept = kept[sources[kept] != targets[kept]]
        kept = kept[np.lexsort((targets[kept], sources[kept]))]
        sources, targets = sources[kept], targets[kept]
        weights = random.integers(1, 256, len(kept)).astype(float)
        self.source = int(np.bincount(sources).argmax())
        self.description = f"{shape}: {size:,} nodes, {len(kept):,} edges"

        connection.execute("CREATE NODE TABLE V(id INT64, PRIMARY KEY(id))")
        connection.execute("CREATE REL TABLE E(FROM V TO V, w DOUBLE)")
        connection.execute("COPY V FROM $rows", {"rows": pa.table({"id": np.arange(size)})})
        rows = pa.table({"from": sources, "to": targets, "w": weights})
        connection.execute("COPY E FROM $rows", {"rows": rows})

        edges = np.column_stack([sources, targets])
        self.igraph = igraph.Graph(size, edges, directed=True, edge_attrs={"w": weights.tolist()})
        self.igraph_undirected = igraph.Graph(size, edges)
        self.networkit = nk.GraphFromCoo((sources, targets), size, directed=True)
        self.networkit_undirected = nk.GraphFromCoo((sources, targets), size)
        self.networkit_weighted = nk.GraphFromCoo(
            (weights, (sources, targets)), size, weighted=True, directed=True
        )


@dataclasses.dataclass
class Case:
    name: str
    column: str
    options: dict[str, object]
    igraph: Callable[[Any], Any]
    networkit: Callable[[], Any]
    # Turns igraph's answer into Gravel's. Without it, communities are compared by modularity.
    expected: Callable[[Any], Any] | None = None

    @property
    def is_directed(self) -> bool:
        return self.name in ("page_rank", "scc", "bfs", "sssp")


def _numbered_in_order(clustering: Any) -> list[int]:
    numbers: dict[int, int] = {}
    return [numbers.setdefault(group, len(numbers)) for group in clustering.membership]


def _reached(distances: list[list[float]]) -> list[float]:
    return [distance for distance in distances[0] if math.isfinite(distance)]


def _networkit_page_rank(graph: Any) -> Any:
    sinks = nk.centrality.SinkHandling.DistributeSinks
    ranking = nk.centrality.PageRank(graph, tol=_TOLERANCE, distributeSinks=sinks)
    ranking.norm = nk.centrality.Norm.L1_NORM
    return ranking.run()


def _cases(graphs: Graphs) -> Iterator[Case]:
    source = graphs.source
    yield Case(
        "page_rank",
        "rank",
        {"tolerance": _TOLERANCE, "max_iterations": 1000},
        lambda graph: graph.pagerank(),
        lambda: _networkit_page_rank(graphs.networkit),
        list,
    )
    yield Case(
        "wcc",
        "component",
        {},
        lambda graph: graph.connected_components(),
        lambda: nk.components.ConnectedComponents(graphs.networkit_undirected).run(),
        _numbered_in_order,
    )
    yield Case(
        "scc",
        "component",
        {},
        lambda graph: graph.connected_components(),
        lambda: nk.components.StronglyConnectedComponents(graphs.networkit).run(),
        _numbered_in_order,
    )
    yield Case(
        "bfs",
        "distance",
        {"source": source},
        lambda graph: graph.distances(source),
        lambda: nk.distance.BFS(graphs.networkit, source, storePaths=False).run(),
        _reached,
    )
    yield Case(
        "sssp",
        "distance",
        {"source": source, "weight": "w"},
        lambda graph: graph.distances(source, weights="w", algorithm="dijkstra"),
        lambda: nk.distance.Dijkstra(graphs.networkit_weighted, source, storePaths=False).run(),
        _reached,
    )
    yield Case(
        "lcc",
        "lcc",
        {},
        lambda graph: graph.transitivity_local_undirected(mode="zero"),
        lambda: nk.centrality.LocalClusteringCoefficient(graphs.networkit_undirected, True).run(),
        # With direction, two neighbours can be joined in two ways, and here they never are.
        lambda coefficients: [coefficient / 2 for coefficient in coefficients],
    )
    yield Case(
        "kcore",
        "core",
        {},
        lambda graph: graph.coreness(),
        lambda: nk.centrality.CoreDecomposition(graphs.networkit_undirected).run(),
        list,
    )
    yield Case(
        "cdlp",
        "community",
        {"max_iterations": _ROUNDS},
        lambda graph: graph.community_label_propagation(),
        lambda: nk.community.PLP(graphs.networkit_undirected, maxIterations=_ROUNDS).run(),
    )
    yield Case(
        "louvain",
        "community",
        {},
        lambda graph: graph.community_multilevel(),
        lambda: nk.community.PLM(graphs.networkit_undirected).run(),
    )


def _time(
    call: Callable[[], Any],
    clock: Callable[[], float],
    runs: int,
    prepare: Callable[[], object] = list,
) -> tuple[list[float], Any]:
    times: list[float] = []
    while len(times) < runs and sum(times) < _PATIENCE:
        answer = None
        prepare()
        start = clock()
        answer = call()
        times.append(clock() - start)
    return times, answer


def _compare(case: Case, graphs: Graphs, ours: Any, answers: list[Any]) -> str:
    if case.expected:
        np.testing.assert_allclose(ours, case.expected(answers[0]), rtol=1e-4, err_msg=case.name)
        return "equal"
    partitions = [ours.tolist(), answers[0].membership, answers[1].getPartition().getVector()]
    scores = (graphs.igraph_undirected.modularity(partition) for partition in partitions)
    return "modularity " + ", ".join(f"{score:.3f}" for score in scores)


def _measure(case: Case, graphs: Graphs, folder: str, arguments: argparse.Namespace) -> str:
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    query = f"CALL {case.name}($options) YIELD {case.column} RETURN {case.column}"
    with gravel.Database(folder, threads=arguments.threads) as database:
        connection = database.connect()
        ours, result = _time(
            lambda: connection.execute(query, {"options": case.options}), clock, arguments.runs + 1
        )
        values = pa.table(result).column(0).to_numpy()
    # An igraph that knows it is connected answers without looking, so each run gets a copy.
    original = graphs.igraph if case.is_directed else graphs.igraph_undirected
    copies: list[Any] = []
    peers = [
        _time(
            lambda: case.igraph(copies[-1]),
            clock,
            arguments.runs,
            lambda: copies.append(original.copy()),
        ),
        _time(case.networkit, clock, arguments.runs),
    ]
    best = [min(ours), *(min(times) for times, _ in peers)]
    cells = [f"{seconds * 1000:,.1f}" for seconds in (ours[0], *best)]
    verdict = _compare(case, graphs, values, [answer for _, answer in peers])
    return f"| `{case.name}` | {' | '.join(cells)} | {min(best[1:]) / best[0]:.1f}x | {verdict} |"


def main(command_line: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.algorithms", description=__doc__)
    parser.add_argument("--scale", type=int, default=18, help="2 to this power is the node count")
    parser.add_argument("--shapes", nargs="+", choices=_SHAPES, default=list(_SHAPES))
    parser.add_argument("--only", nargs="+", metavar="ALGORITHM")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, on one thread")
    arguments = parser.parse_args(command_line)
    if arguments.cpu_time:
        arguments.threads = 1
    nk.setNumberOfThreads(arguments.threads)
    print(f"{describe_machine()}; igraph {igraph.__version__}, NetworKit {nk.__version__}")
    print(f"Milliseconds of {'CPU' if arguments.cpu_time else 'wall'} time")
    print(f"Threads: {arguments.threads}")
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            with gravel.Database(folder) as database:
                graphs = Graphs(shape, arguments.scale, database.connect())
            print(f"\n{graphs.description}\n")
            print("| Algorithm | First call | Gravel | igraph | NetworKit | Lead | Answers |")
            print("|---|--:|--:|--:|--:|--:|---|")
            for case in _cases(graphs):
                if not arguments.only or case.name in arguments.only:
                    print(_measure(case, graphs, folder, arguments), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
