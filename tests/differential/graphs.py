"""Small random graphs with all that makes matching hard: loops, parallels, nulls and hubs."""

from dataclasses import dataclass

LABELS = ["A", "B", "C"]
TYPES = ["R", "S", "T"]


@dataclass(eq=False)
class Node:
    labels: set
    properties: dict


@dataclass(eq=False)
class Rel:
    type: str
    source: Node
    target: Node
    properties: dict


@dataclass
class Graph:
    nodes: list
    rels: list


def maybe(random, value):
    return None if random.random() < 0.15 else value


def random_graph(random, size, density):
    nodes = []
    for number in range(size):
        text = random.choice(["", "a", "b", "a rather long text", "a rather long text too"])
        properties = {
            "id": number,
            "x": maybe(random, random.randrange(4)),
            "s": maybe(random, text),
        }
        nodes.append(Node({random.choice(LABELS)}, properties))
    rels = []
    for name in TYPES:
        loops, parallels, single = (random.random() < 0.5 for _ in range(3))
        taken = set()
        for _ in range(int(size * density)):
            source, target = (
                nodes[int(size * random.random() ** random.choice([1, 3]))] for _ in range(2)
            )
            key = (source,) if single and name == "T" else (source, target)
            if (source is target and not loops) or (
                key in taken and (len(key) == 1 or not parallels)
            ):
                continue
            taken.add(key)
            properties = {
                "id": len(rels),
                "x": maybe(random, random.randrange(4)),
                "w": random.randint(1, 4),
            }
            rels.append(Rel(name, source, target, properties))
    return Graph(nodes, rels)


def create(connection, graph, keyed):
    for label in LABELS:
        if keyed:
            connection.execute(
                f"CREATE NODE TABLE {label}(id INT64 PRIMARY KEY, x INT64, s STRING)"
            )
        rows = [node.properties for node in graph.nodes if label in node.labels]
        connection.execute(
            f"UNWIND $rows AS r CREATE (:{label} {{id: r.id, x: r.x, s: r.s}})", {"rows": rows}
        )
    add_rels(connection, graph.rels)


def add_rels(connection, rels):
    for name in TYPES:
        rows = [
            {**rel.properties, "a": rel.source.properties["id"], "b": rel.target.properties["id"]}
            for rel in rels
            if rel.type == name
        ]
        connection.execute(
            "UNWIND $rows AS r MATCH (a {id: r.a}), (b {id: r.b}) "
            f"CREATE (a)-[:{name} {{id: r.id, x: r.x, w: r.w}}]->(b)",
            {"rows": rows},
        )


def change(random, connection, graph):
    """Deletes a few nodes and relationships, and gives some nodes a second label."""
    for rel in random.sample(graph.rels, len(graph.rels) // 10):
        connection.execute("MATCH ()-[r {id: $id}]->() DELETE r", {"id": rel.properties["id"]})
        graph.rels.remove(rel)
    gone = graph.nodes.pop(random.randrange(len(graph.nodes)))
    graph.rels = [rel for rel in graph.rels if gone not in (rel.source, rel.target)]
    connection.execute("MATCH (n {id: $id}) DETACH DELETE n", {"id": gone.properties["id"]})
    for node in random.sample(graph.nodes, len(graph.nodes) // 4):
        node.labels.add("X")
        connection.execute("MATCH (n {id: $id}) SET n:X", {"id": node.properties["id"]})
