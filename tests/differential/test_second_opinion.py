"""Random statements on random graphs give what they give in Neo4j.

Neo4j spends most of its time planning, so each text runs on several graphs, with other parameters.
Gravel gets those as literals half the time, and varies its indexes and its way of running.
"""

import os
import re
from collections import Counter
from random import Random

import pytest

import gravel

from .graphs import random_graph
from .statements import Writer, random_parameters, with_literals
from .test_random_queries import DEFAULTS

ROUNDS = int(os.environ.get("GRAVEL_LONG_TESTS", "1"))
QUERIES, UPDATES, GRAPHS = 40, 10, 20
MODES = [{}, {}, {"optimizer": False}, {"batch_rows": 2}, {"distortion": 1}, {"distortion": 2}]
# What Neo4j 5.26 refuses or gets wrong, as patterns in a statement or in its error.
NEO4J_FAULTS = [
    r"'' is not a valid token name",  # It takes the key in `map['']` for a property's name.
    r"Invalid call signature for Truncate",  # It cannot truncate a null.
    r"Mixing variable-length relationships",  # It refuses `*` in the WHERE of a MATCH with `{2}`.
    r"OPTIONAL MATCH v\d+ = \(v\d+\) WHERE",  # A path of one bound node is never null.
    r"properties\((v\d+)\).*\1 \{\.x, k: \1\.x",  # Beside properties(n), it loses `.x`.
]
COUNTERS = ["nodes_created", "nodes_deleted", "relationships_created", "relationships_deleted"]
CONTENTS = "MATCH (a) OPTIONAL MATCH (a)-[r]->(b) RETURN a, r, b"
CLEAR = "MATCH (n) DETACH DELETE n"
FILL = [
    *(f"UNWIND ${label} AS row CREATE (n:{label}) SET n = row" for label in "ABC"),
    *(
        f"UNWIND ${name} AS row MATCH (a {{id: row.a}}), (b {{id: row.b}}) "
        f"CREATE (a)-[r:{name}]->(b) SET r = row.properties"
        for name in "RST"
    ),
]


def graph_parameters(random):
    graph = random_graph(random, random.randint(4, 9), random.choice([0.7, 1.2, 1.7]))
    parameters = {name: [] for name in "ABCRST"}
    for node in graph.nodes:
        parameters[min(node.labels)].append(node.properties)
    for rel in graph.rels:
        ends = {"a": rel.source.properties["id"], "b": rel.target.properties["id"]}
        parameters[rel.type].append(ends | {"properties": rel.properties})
    return parameters


def spell(value):
    """Text that is equal for equal values of one type, whichever driver made them."""
    if hasattr(value, "relationships"):
        return f"path{spell([list(value.nodes), list(value.relationships)])}"
    if hasattr(value, "element_id"):
        return spell(
            [sorted(value.labels) if hasattr(value, "labels") else value.type, dict(value)]
        )
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, dict):
        return str({key: spell(value[key]) for key in sorted(value)})
    return repr(value + 0.0 if isinstance(value, float) else value)


def ask_gravel(connection, text, parameters):
    try:
        result = connection.execute(text, parameters)
    except gravel.Error as error:
        return error
    return [spell(row) for row in result], [result.counters.get(name, 0) for name in COUNTERS]


def ask_neo4j(session, text, parameters):
    from neo4j.exceptions import Neo4jError

    try:
        # It would plan again for parameters of other types or sizes, and when the graph changes.
        result = session.run("CYPHER replan=skip " + text.replace("$", "$all."), all=parameters)
        rows = [spell(list(record)) for record in result]
    except Neo4jError as error:
        return error
    counters = result.consume().counters
    return rows, [getattr(counters, name) for name in COUNTERS]


class Pair:
    def __init__(self, connection, session):
        self.connection = connection
        self.session = session
        self.tally = Counter()

    def compare(self, text, parameters, ordered=False, as_literals=False):
        own_text = with_literals(text, parameters) if as_literals else text
        ours = ask_gravel(self.connection, own_text, parameters)
        theirs = ask_neo4j(self.session, text, parameters)
        failures = [isinstance(answer, Exception) for answer in (ours, theirs)]
        if not any(failures) and not ordered:
            ours[0].sort()
            theirs[0].sort()
        if ours != theirs and any(re.search(fault, f"{text} {theirs}") for fault in NEO4J_FAULTS):
            return "beyond Neo4j"
        assert all(failures) or ours == theirs, f"{own_text}\n{parameters}"
        return "refused by both" if all(failures) else "with rows" if ours[0] else "without rows"

    def run(self, random):
        queries = [Writer(random).query() for _ in range(QUERIES)]
        updates = [(Writer(random).update(), None) for _ in range(UPDATES)]
        for label, name in random.sample([("A", "x"), ("A", "id"), ("B", "s"), ("M", "x")], 2):
            self.connection.execute(f"CREATE INDEX FOR (n:{label}) ON (n.{name})")
        for _ in range(GRAPHS):
            self.connection.configure(**DEFAULTS | random.choice(MODES))
            graph = graph_parameters(random)
            self.session.run(CLEAR).consume()
            self.connection.execute(CLEAR)
            for text in FILL:
                self.compare(text, graph)
            for text, ordered in random.sample(queries + updates, QUERIES + UPDATES):
                outcome = self.compare(
                    text, random_parameters(random), ordered, random.random() < 0.5
                )
                self.tally["update" if ordered is None else outcome] += 1
                if ordered is None:
                    self.compare(CONTENTS, {})
                if random.random() < 0.05:
                    self.connection.execute("CHECKPOINT")


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.xdist_group("neo4j")
def test_neo4j_agrees(conn, neo4j_driver, seed):
    with neo4j_driver.session(notifications_min_severity="OFF") as session:
        pair = Pair(conn, session)
        pair.run(Random(seed))
    print(dict(pair.tally))
    assert pair.tally["refused by both"] < pair.tally.total() / 10
