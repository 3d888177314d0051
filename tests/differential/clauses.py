"""Random chains of the clauses that the planner rewrites."""

# Each has the nodes a and b and a value v in scope before and after it. ? marks a choice.
STARTS = [
    "MATCH (a)-[:?T]->(b) WHERE ?C WITH a, b, a.x AS v",
    "MATCH (a:A {id: ?N})-[:?T*?H]-(b) WITH a, b, ?N AS v",
    "MATCH (a)-[:?T*2]-(b) WITH a, b, b.x AS v",
    "MATCH p = (a)-[:?T*?M]->(b) WITH a, b, length(p) AS v",
    "MATCH p = (a)-[:?T*?M]-(b) WHERE none(n IN nodes(p) WHERE n.x = ?N) WITH a, b, 1 AS v",
    "MATCH (a) WITH a ORDER BY a.x, a.id LIMIT 1 MATCH (b) WHERE b.x = a.x WITH a, b, a.id AS v",
    "MATCH (c {x: ?N}) WITH collect(c.id) AS ids MATCH (a)-->(b) WITH ids, a, b, count(*) AS n "
    "WHERE any(i IN ids WHERE i = b.x) WITH DISTINCT ids, a, b WITH a, b, size(ids) AS v",
    "MATCH (c:B) WITH collect(c) AS cs MATCH (a {x: ?N}) WITH cs, max(a.id) AS v "
    "UNWIND cs AS a CALL (a, cs) { MATCH (a)--(b) WITH cs, b, count(*) AS n WHERE NOT b IN cs "
    "RETURN b } WITH a, b, v",
    "MATCH p = (a)-[:R]->()-[r:?T*?M]-(b) WHERE size(r) < 3 WITH a, b, length(p) AS v",
    "MATCH (a)-[r]->(b) WHERE (type(r) IN ['R', 'S'] OR r:?T) AND b:A|X WITH a, b, r.x AS v",
    "MATCH (a)-->(b) WHERE (a)-[:?T]-(:B {x: ?N}) WITH a, b, null AS v",
    "MATCH (a)-->(b) WHERE EXISTS { (b)-[:?T]->(c) WHERE c.id IN [1, 2, ?N] } WITH a, b, 1 AS v",
    "MATCH (c {x: ?N}) WITH collect(c) AS cs, max(c.id) AS v MATCH (a)-->(b) WHERE a IN cs "
    "WITH a, b, v",
    "MATCH (c:B) WITH collect(c.x) AS xs MATCH (a)-[:R]-(b) "
    "WITH a, b, size([x IN xs WHERE x = b.x]) AS v",
    "MATCH (a:A {id: ?N}) WITH a, 'x' AS k MATCH (b) WITH a, b, a[k] + b[k] AS v",
]
STEPS = [
    "WITH a, b, v WHERE ?C",
    "WITH a, b, v WHERE v ?O ?N",
    "WITH a, b, b.x AS v WHERE v ?O ?N AND ?C",
    "WITH DISTINCT a, b, v WHERE ?C",
    "WITH a, b, collect(v) AS vs WITH a, b, size(vs) AS v",
    "WITH a, b, collect(DISTINCT v) AS vs WHERE none(x IN vs WHERE b.x = x) "
    "WITH a, b, size(vs) AS v",
    "WITH a, b, v WHERE NOT b.x IN [a.x, v]",
    "WITH a, b, count(*) AS v WHERE ?C AND v ?O ?N",
    "WITH a, b, v ORDER BY a.id, b.id, v LIMIT 7 WHERE ?C",
    "UNWIND [1, v] AS w WITH a, b, w AS v WHERE ?C",
    "MATCH (b)-[:?T]->(c) WHERE a.x ?O ?N WITH a, c AS b, v",
    "MATCH (c) WHERE c = b WITH a, c AS b, v",
    "OPTIONAL MATCH (b)-[:?T]->(c) WITH a, c AS b, v WHERE ?C",
    "OPTIONAL MATCH (b)-[r:?T]-(c) WHERE c.x ?O a.x WITH a, b, count(r) + count(DISTINCT v) AS v",
    "OPTIONAL MATCH (a)-[:?T]->(c) OPTIONAL MATCH (b)-[r]-(d) WHERE d.x ?O ?N "
    "WITH a, b, count(DISTINCT c) + size(collect(DISTINCT d.x)) + max(r.x) + min(v) AS v",
    "CALL (b) { MATCH (b)--(c) RETURN count(DISTINCT c.x) * count(DISTINCT c.s) AS w } "
    "WITH a, b, w AS v",
    "CALL (a, b) { MATCH (b)--()-[:?T]-() RETURN count(*) + a.id AS w } WITH a, b, w AS v",
    "MATCH (c)-[r]->(d) WHERE (c.id = a.id AND d.x = v) OR (c.id = b.id AND d.x = ?N) "
    "WITH a, d AS b, size(type(r)) AS v",
    "OPTIONAL MATCH p = (b)-[:?T*?M]->() WITH a, b, length(p) AS v",
    "WITH a, b, v WHERE COUNT { (b)-[:?T]->() } ?O ?N",
    "WITH a, b, size([(b)-[:?T]->(c) WHERE c.x ?O ?N | c.x]) AS v",
    "WITH a, b, v WHERE b.id IN COLLECT { MATCH (c)-[:?T]->() RETURN c.id }",
    "WITH a, b, COUNT { MATCH (b)-[:?T]-(c) RETURN DISTINCT c.x } AS v",
    "CALL () { MATCH (c {x: ?N}) RETURN c } WITH a, b, c.id AS v WHERE c.s = a.s",
    "CALL () { MATCH (c)-[:?T]->() RETURN c.x AS x, count(*) AS n } "
    "WITH a, b, n AS v WHERE x = b.x",
    "OPTIONAL CALL (b) { MATCH (b)-[:?T]->() RETURN ?N AS k } WITH a, b, k AS v",
    "CALL (a, b) { MATCH (a)-[:?T*?H]->(c) RETURN c UNION RETURN b AS c } WITH a, c AS b, v",
    "CALL (b, v) { MATCH (b)-[:?T]-(c) RETURN count(*) + count(v) + sum(c.x) + v AS w } "
    "WITH a, b, w AS v",
    "CALL (a, b) { MATCH (b)-[:?T]-(c) "
    "WITH c.x AS x, count(*) AS n RETURN max(n) + a.x AS w } WITH a, b, w AS v",
    "CALL (b) { MATCH (b)-[:?T]-(c) RETURN c ORDER BY c.id DESC SKIP ?N LIMIT 2 } "
    "WITH a, c AS b, v",
    "WITH a, b, head(COLLECT { MATCH (b)--(c) RETURN c.id ORDER BY c.x, c.id }) AS v",
]
ENDS = [
    "RETURN a.id, b.id, v",
    "RETURN DISTINCT b.id",
    "RETURN a.x, count(*), sum(v)",
    "RETURN count(DISTINCT b), max(v)",
]
CHOICES = {
    "?C": [
        "a.id ?O ?N",
        "b.x ?O a.x",
        "b IS NULL",
        "b IS NOT NULL",
        "b:A",
        "b.s STARTS WITH 'a'",
        "NOT b.x IN [?N, null]",
        "(b.id = ?N OR b.id = ?N OR ?N = b.id)",
        "((a.x = ?N AND b.x ?O ?N) OR (a.x = ?N AND b.id ?O ?N))",
    ],
    "?T": ["R", "S", "T"],
    "?N": ["0", "1", "2", "3"],
    "?O": ["=", "<>", "<", "<=", ">", ">="],
    "?H": ["1", "2", "1..2", "0..2"],
    "?M": ["0..2", "1..3", " SHORTEST 0..3", " ALL SHORTEST 1..3", " ACYCLIC 1..2"],
}


def random_chain(random):
    steps = random.choices(STEPS, k=random.randint(0, 3))
    text = " ".join([random.choice(STARTS), *steps, random.choice(ENDS)])
    for mark, choices in CHOICES.items():
        while mark in text:
            text = text.replace(mark, random.choice(choices), 1)
    return text
