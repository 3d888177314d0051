"""The graph algorithms, against NetworkX."""

import collections
import random

import networkx as nx
import pyarrow as pa
import pytest

import gravel

ALGORITHMS = ["page_rank", "wcc", "scc", "bfs", "sssp", "lcc", "kcore", "cdlp", "louvain"]


def run(conn, name, column, options=None, source=None):
    if source is None:
        query = f"CALL {name}($options) YIELD node, {column} RETURN node.id, {column}"
    else:
        entries = "".join(f", {key}: $options.{key}" for key in options)
        query = f"""MATCH (s {{id: $source}}) CALL {name}({{source: s{entries}}})
                    YIELD node, {column} RETURN node.id, {column}"""
    rows = conn.execute(query, {"options": options, "source": source})
    answer = dict(rows)
    assert len(answer) == len(rows)
    return answer


def groups(numbers):
    found = collections.defaultdict(set)
    for node, number in numbers.items():
        found[number].add(node)
    assert sorted(found) == list(range(len(found)))
    return as_sets(found.values())


def as_sets(partition):
    return {frozenset(part) for part in partition}


def both_ways(graph):
    doubled = graph.copy()
    doubled.add_edges_from((b, a, data) for a, b, data in graph.edges(data=True))
    return doubled


def propagate(graph, order, rounds):
    labels = {node: place for place, node in enumerate(order)}
    edges = both_ways(graph) if graph.is_directed() else graph
    for _ in range(rounds):
        last = dict(labels)
        for node in graph:
            votes = collections.Counter(last[b] for _, b in edges.edges(node) if b != node)
            labels[node] = min(votes, key=lambda label: (-votes[label], label), default=last[node])
    return {frozenset(nodes) for nodes in nx.utils.groups(labels).values()}


def check_ranks(conn, graph, chosen):
    for directed, weight in [(True, None), (False, "w"), (True, "w")]:
        options = {**chosen, "directed": directed, "weight": weight, "damping_factor": 0.7}
        followed = graph if directed else both_ways(graph)
        expected = nx.pagerank(followed, 0.7, weight=weight, tol=1e-14, max_iter=500)
        ranks = run(conn, "page_rank", "rank", {**options, "tolerance": 1e-12})
        assert ranks == pytest.approx(expected, abs=1e-9)


def check_distances(conn, graph, chosen, source):
    for directed in (True, False):
        options = {**chosen, "directed": directed}
        followed = graph if directed else both_ways(graph)
        hops = nx.single_source_shortest_path_length(followed, source)
        assert run(conn, "bfs", "distance", options, source) == hops
        assert run(conn, "sssp", "distance", options, source) == hops
        costs = nx.single_source_dijkstra_path_length(followed, source, weight="w")
        assert run(conn, "sssp", "distance", {**options, "weight": "w"}, source) == costs


def check_communities(conn, graph, chosen):
    directed = chosen.get("directed", True)
    found = run(conn, "cdlp", "community", {**chosen, "max_iterations": 7})
    assert groups(found) == propagate(graph if directed else nx.Graph(graph), list(found), 7)
    seen = nx.MultiDiGraph() if directed else nx.MultiGraph()
    seen.add_nodes_from(graph)
    seen.add_edges_from(graph.edges(data=True))
    found = groups(run(conn, "louvain", "community", {**chosen, "weight": "w"}))
    assert nx.community.is_partition(graph, found)
    if seen.size("w") > 0:
        theirs = nx.community.louvain_communities(seen, "w", seed=1)
        expected = nx.community.modularity(seen, theirs, "w")
        assert nx.community.modularity(seen, found, "w") > expected - 0.04


def check_density(conn, graph, chosen):
    simple = nx.DiGraph(graph) if chosen.get("directed", True) else nx.Graph(graph)
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    assert run(conn, "lcc", "triangles", chosen) == nx.triangles(nx.Graph(simple))
    assert run(conn, "lcc", "lcc", chosen) == pytest.approx(nx.clustering(simple))
    cores = nx.core_number(simple)
    assert run(conn, "kcore", "core", chosen) == cores
    dense = {node: core for node, core in cores.items() if core >= 2}
    assert run(conn, "kcore", "core", {**chosen, "k": 2}) == dense


def check_all(conn, graph, chosen):
    weak = groups(run(conn, "wcc", "component", chosen))
    assert weak == as_sets(nx.weakly_connected_components(graph))
    strong = groups(run(conn, "scc", "component", chosen))
    assert strong == as_sets(nx.strongly_connected_components(graph))
    for options in (chosen, {**chosen, "directed": False}):
        check_density(conn, graph, options)
        check_communities(conn, graph, options)
    if graph:
        check_ranks(conn, graph, chosen)
        check_distances(conn, graph, chosen, max(graph, key=graph.out_degree))


def read_back(conn, chosen):
    graph = nx.MultiDiGraph()
    for key, labels in conn.execute("MATCH (n) RETURN n.id, labels(n)"):
        if "labels" not in chosen or set(labels) & set(chosen["labels"]):
            graph.add_node(key)
    for a, b, kind, weight in conn.execute("MATCH (a)-[r]->(b) RETURN a.id, b.id, type(r), r.w"):
        if a in graph and b in graph and kind in chosen.get("types", [kind]):
            graph.add_edge(a, b, w=weight)
    return graph


def add_edges(conn, draw, nodes, count):
    for kind in "RS":
        weights = [0, 1, 2, 0.25, 7.5, 1e-9 if kind == "R" else 40]
        edges = [
            [draw.randrange(nodes), draw.randrange(nodes), draw.choice(weights)]
            for _ in range(count // 2)
        ]
        edges += [[a, b, 3] for a, b, _ in edges[:4]] + [[b, a, 1] for a, b, _ in edges[2:6]]
        conn.execute(
            f"""UNWIND $edges AS e MATCH (a {{id: e[0]}}), (b {{id: e[1]}})
                CREATE (a)-[:{kind} {{w: e[2]}}]->(b)""",
            {"edges": [*edges, [5, 5, 2], [7, 7, 1]]},
        )


@pytest.mark.parametrize("seed", range(6))
def test_tangled_graphs(tmp_path, seed):
    draw = random.Random(seed)
    nodes = draw.choice([40, 130, 200])
    with gravel.Database(tmp_path / "graph", threads=3) as db:
        conn = db.connect()
        for rest, label in enumerate([":A", ":B", ""]):
            conn.execute(f"UNWIND range({rest}, {nodes}, 3) AS i CREATE ({label} {{id: i}})")
        conn.execute("MATCH (n) WHERE n.id % 5 < 3 SET n:Some")
        add_edges(conn, draw, nodes, nodes * (1 + seed))
        if seed % 2:
            conn.execute("CHECKPOINT")
        conn.begin_transaction()
        add_edges(conn, draw, nodes, 20)
        conn.execute("MATCH (n) WHERE n.id % 17 = 3 DETACH DELETE n")
        conn.execute("MATCH (a)-[r]->(b) WHERE (a.id + b.id) % 13 = 0 AND r.w <> 3 DELETE r")
        if seed % 3:
            conn.commit()
        for chosen in [
            {},
            {"labels": ["A", "B"], "types": ["R"]},
            {"labels": ["Some"]},
            {"labels": ["Some", "B"], "types": ["S", "R"]},
            {"labels": []},
            {"types": []},
        ]:
            check_all(conn, read_back(conn, chosen), chosen)


def load(conn, nodes, sources, targets, weights):
    conn.execute("CREATE NODE TABLE V(id INT64, PRIMARY KEY(id))")
    conn.execute("CREATE REL TABLE E(FROM V TO V, w DOUBLE)")
    conn.execute("COPY V FROM $rows", {"rows": pa.table({"id": range(nodes)})})
    edges = pa.table({"from": sources, "to": targets, "w": pa.array(weights, pa.float64())})
    conn.execute("COPY E FROM $rows", {"rows": edges})


def test_a_graph_large_enough_for_threads(conn):
    draw = random.Random(1)
    ids = draw.sample(range(40_000), 4_000)
    edges = [
        (draw.choice(ids), ids[int(len(ids) * draw.random() ** 3)], draw.randrange(1, 50))
        for _ in range(14_000)
    ]
    load(conn, 40_000, *zip(*edges, strict=True))
    conn.execute("MATCH (n) WHERE NOT (n)--() AND n.id % 50 > 0 DELETE n")
    check_all(conn, read_back(conn, {}), {})
    assert run(conn, "page_rank", "rank") == run(conn, "page_rank", "rank", {"concurrency": 1})


def test_a_long_chain_needs_no_deep_stack(conn):
    size = 200_000
    load(conn, size, range(size - 1), range(1, size), [2] * (size - 1))
    for call, expected in [
        ("scc() RETURN max(component)", size - 1),
        ("wcc() RETURN max(component)", 0),
        ("kcore() RETURN max(core)", 1),
        ("bfs({source: 0}) RETURN max(distance)", size - 1),
        ("sssp({source: 0, weight: 'w'}) RETURN max(distance)", 2 * size - 2),
    ]:
        assert conn.execute(f"CALL {call}")[0][0] == expected


@pytest.fixture
def ring(conn):
    load(conn, 6, range(6), [1, 2, 3, 4, 5, 0], range(6))
    return conn


def test_louvain_finds_planted_communities(conn):
    graph = nx.ring_of_cliques(8, 6)
    load(conn, len(graph), *zip(*graph.edges, strict=True), [1] * graph.size())
    assert run(conn, "louvain", "community") == {node: node // 6 for node in graph}
    assert set(run(conn, "louvain", "community", {"resolution": 0}).values()) == {0}


def test_louvain_heeds_direction(conn):
    """Of all ways to part this graph, these have the greatest modularity."""
    edges = [(0, 1), (2, 3), (2, 4), (0, 2), (0, 2), (1, 2)]
    load(conn, 5, *zip(*edges, strict=True), [1] * len(edges))
    assert groups(run(conn, "louvain", "community")) == as_sets([[0, 1], [2, 3, 4]])
    assert set(run(conn, "louvain", "community", {"directed": False}).values()) == {0}


@pytest.mark.parametrize("types", [["E"], ["E", "F"]])
def test_mutual_edges_without_loops_or_parallels(conn, types):
    graph = nx.gnp_random_graph(60, 0.2, seed=1, directed=True)
    load(conn, len(graph), *zip(*graph.edges, strict=True), [1] * graph.size())
    conn.execute("MATCH (a)-[:E]->(b) WHERE a.id < 9 CREATE (a)-[:F]->(b)")
    check_density(conn, graph, {"types": types})


def test_the_default_source_is_the_first_chosen_node(ring):
    assert run(ring, "bfs", "distance") == {node: node for node in range(6)}
    assert run(ring, "sssp", "distance", {"weight": "w"})[3] == 3
    ring.execute("MATCH (n) WHERE n.id > 2 SET n:Late")
    assert run(ring, "bfs", "distance", {"labels": "Late"}) == {3: 0, 4: 1, 5: 2}


def test_sources(ring):
    assert run(ring, "bfs", "distance", {"source": "4"})[1] == 3
    nearest = run(ring, "bfs", "distance", {"source": [0, 3, 3]})
    assert nearest == {node: node % 3 for node in range(6)}
    assert run(ring, "sssp", "distance", {"source": None}) == {}


def test_rows_feed_the_rest_of_the_query(ring):
    query = "MATCH (a)-->(b) CALL bfs({source: b}) WHERE node = a RETURN collect(distance)"
    assert ring.execute(query)[0][0] == [5] * 6
    query = """MATCH (a) CALL { WITH a CALL sssp({source: a, weight: 'w'})
               RETURN max(distance) AS farthest } RETURN sum(farthest)"""
    assert ring.execute(query)[0][0] == 75
    ring.execute("CALL wcc() YIELD node, component CREATE (:Copy {of: node.id, part: component})")
    ring.execute("CALL wcc({labels: 'Copy'}) YIELD node, component SET node.part = component")
    assert ring.execute("MATCH (c:Copy) RETURN sum(c.part)")[0][0] == 15


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_empty_graph(conn, name):
    assert len(conn.execute(f"CALL {name}()")) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("page_rank({dampingFactor: 0.5})", "Did you mean 'damping_factor'"),
        ("page_rank({damping_factor: 2})", "from 0 to 1, not 2"),
        ("page_rank({tolerance: 0.0 / 0.0})", "finite number"),
        ("cdlp({max_iterations: -1})", "not negative"),
        ("wcc({weight: 'w'})", "Unknown option 'weight'"),
        ("wcc({labels: ['v']})", "no label `v`. Did you mean `V`"),
        ("wcc({types: ['e']})", "no relationship type `e`. Did you mean `E`"),
        ("wcc({labels: [1]})", "a name in quotes"),
        ("wcc({directed: true})", "ignores direction"),
        ("scc({concurrency: 0})", "positive integer"),
        ("bfs({source: 'nobody'})", "None of the chosen nodes has the primary key 'nobody'"),
        ("sssp({source: 0, weight: 'W'})", "is null. Did you mean `w`"),
    ],
)
def test_refusals(ring, call, message):
    with pytest.raises(gravel.Error, match=message):
        ring.execute(f"CALL {call}")


@pytest.mark.parametrize("weight", [-1, None, "heavy", float("nan"), float("inf")])
def test_only_chosen_edges_need_good_weights(conn, weight):
    conn.execute(
        "CREATE (:A:In {id: 0})-[:R {w: 2}]->(:A:In {id: 1})-[:R {w: $w}]->(:A)", {"w": weight}
    )
    assert run(conn, "sssp", "distance", {"weight": "w", "labels": "In"}, 0) == {0: 0, 1: 2}
    with pytest.raises(gravel.Error, match="`w` of a `R` relationship is"):
        run(conn, "sssp", "distance", {"weight": "w"}, 0)


def test_weights_that_overflow(conn):
    load(conn, 3, [0, 0, 1], [1, 1, 2], [1e308] * 3)
    for call in ["sssp({source: 0, ", "page_rank({", "louvain({"]:
        with pytest.raises(gravel.Error, match="out of the range of a float"):
            conn.execute(f"CALL {call}weight: 'w'}})")


def test_a_timeout_stops_it(conn):
    load(conn, 3, [0, 1, 2], [1, 0, 0], [1] * 3)
    with pytest.raises(gravel.Error) as caught:
        conn.execute(
            "CALL page_rank({damping_factor: 1, max_iterations: 10000000000})", timeout=0.05
        )
    assert caught.value.detail == "Timeout"


@pytest.mark.parametrize("layout", ["graphar", "graph-std"])
def test_a_mounted_archive(conn, tmp_path, layout):
    draw = random.Random(2)
    load(conn, 300, *([draw.randrange(top) for _ in range(900)] for top in (300, 300, 9)))
    conn.execute(f"EXPORT DATABASE '{tmp_path}/archive' (format = '{layout}')")
    with gravel.Database() as other:
        mounted = other.connect()
        mounted.execute(f"MOUNT '{tmp_path}/archive'")
        check_all(mounted, read_back(conn, {}), {})


def test_edges_that_outgrow_the_memory_limit(tmp_path):
    size, degree = 200_000, 24
    with gravel.Database(tmp_path) as db:
        conn = db.connect()
        conn.execute(f"COPY V FROM (UNWIND range(0, {size - 1}) AS id RETURN id)")
        conn.execute(
            f"""COPY E FROM (UNWIND range(0, {size - 1}) AS a UNWIND range(1, {degree}) AS k
                RETURN a, (a + k) % {size} AS b) (from = 'V', to = 'V')"""
        )
    with gravel.Database(tmp_path, threads=2, memory_limit="24MB") as db:
        conn = db.connect()
        query = """MATCH (:V {id: 0})-->(b) WHERE b.id % 8 = 0 CALL page_rank() WHERE node = b
                   RETURN b.id, rank"""
        assert dict(conn.execute(query)) == pytest.approx(dict.fromkeys([8, 16, 24], 1 / size))
        with pytest.raises(gravel.Error) as caught:
            conn.execute("CALL lcc()")
        assert caught.value.kind == "MemoryError"
        assert conn.execute("CALL wcc() RETURN max(component)")[0][0] == 0
