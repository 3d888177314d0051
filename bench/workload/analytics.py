"""Scans, grouping, sorting, joins on values, and cycles with conditions between their edges."""

from bench.data.schema import PAYMENTS
from bench.jobs import Output
from bench.workload.query import Query, for_graph_peers

QUERIES = (
    Query(
        "analytic.filter",
        """MATCH (m:Message)
        WHERE m.length > 50 AND m.browser = 'Chrome'
          AND m.created >= localdatetime('2011-06-01T00:00:00')
        RETURN count(*), sum(m.length)""",
        """SELECT count(*), sum(length) FROM Message
        WHERE length > 50 AND browser = 'Chrome' AND created >= '2011-06-01'""",
    ),
    Query(
        "analytic.text_contains",
        "MATCH (m:Message) WHERE m.content CONTAINS 'volcano' RETURN count(*), max(m.length)",
        "SELECT count(*), max(length) FROM Message WHERE contains(content, 'volcano')",
    ),
    Query(
        "analytic.text_prefix",
        "MATCH (m:Message) WHERE m.content STARTS WITH 'music' RETURN count(*), max(m.length)",
        "SELECT count(*), max(length) FROM Message WHERE starts_with(content, 'music')",
    ),
    Query(
        "analytic.few_groups",
        """MATCH (m:Message)
        RETURN m.kind, m.browser, count(*), avg(m.length), max(m.created)""",
        "SELECT kind, browser, count(*), avg(length), max(created) FROM Message GROUP BY ALL",
    ),
    Query(
        "analytic.many_text_groups",
        """MATCH (m:Message)
        RETURN m.content AS content, count(*) AS n ORDER BY n DESC, content LIMIT 10""",
        "SELECT content, count(*) AS n FROM Message GROUP BY ALL ORDER BY n DESC, content LIMIT 10",
    ),
    Query(
        "analytic.many_pair_groups",
        """MATCH (p:Person)<-[:hasCreator]-(m:Message)-[:hasTag]->(t:Tag)
        RETURN p.id AS person, t.id AS tag, sum(m.length) AS written
        ORDER BY written DESC, person, tag LIMIT 10""",
        """SELECT hasCreator, dst, sum(length) AS written FROM Message JOIN hasTag ON src = id
        GROUP BY ALL ORDER BY written DESC, hasCreator, dst LIMIT 10""",
    ),
    Query(
        "analytic.count_distinct",
        "MATCH (m:Message) RETURN count(DISTINCT m.created), count(DISTINCT m.address)",
        "SELECT count(DISTINCT created), count(DISTINCT address) FROM Message",
    ),
    Query(
        "analytic.distinct_by_group",
        """MATCH (p:Person)-[:likes]->(:Message)-[:sentFrom]->(c:Country)
        RETURN c.name, count(DISTINCT p.id)""",
        """SELECT c.name, count(DISTINCT src)
        FROM likes JOIN Message m ON m.id = dst JOIN Country c ON c.id = sentFrom GROUP BY ALL""",
    ),
    Query(
        "analytic.top_k",
        """MATCH (m:Message) RETURN m.id AS id, m.length AS length, m.content AS content
        ORDER BY length DESC, id LIMIT 100""",
        "SELECT id, length, content FROM Message ORDER BY length DESC, id LIMIT 100",
    ),
    Query(
        "analytic.sort",
        "MATCH (m:Message) RETURN m.id AS id, m.created AS created ORDER BY created DESC, id",
        "SELECT id, created FROM Message ORDER BY created DESC, id",
        output=Output.ARROW,
    ),
    Query(
        "analytic.join_on_text",
        """MATCH (p:Person), (m:Message) WHERE m.address = p.address
        RETURN p.gender, count(*), sum(m.length)""",
        """SELECT gender, count(*), sum(length) FROM Person p JOIN Message m USING (address)
        GROUP BY ALL""",
    ),
    Query(
        "analytic.join_on_number",
        """MATCH (a:Account), (b:Account) WHERE a.balance = b.balance AND a.opened < b.opened
        RETURN count(*), max(a.risk + b.risk)""",
        """SELECT count(*), max(a.risk + b.risk)
        FROM Account a JOIN Account b ON a.balance = b.balance AND a.opened < b.opened""",
        PAYMENTS,
    ),
    Query(
        "analytic.edge_totals",
        """MATCH (a:Account)-[p:pays]->(b:Account) WHERE a.risk > 0.1
        RETURN b.id AS id, sum(p.amount) AS total ORDER BY total DESC, id LIMIT 20""",
        """SELECT dst, sum(amount) AS total FROM pays JOIN Account a ON a.id = src
        WHERE risk > 0.1 GROUP BY ALL ORDER BY total DESC, dst LIMIT 20""",
        PAYMENTS,
    ),
    Query(
        "analytic.cycle_in_time_order",
        """MATCH (a:Account)-[x:pays]->(b:Account)-[y:pays]->(c:Account)-[z:pays]->(a)
        WHERE x.created < y.created AND y.created < z.created
        RETURN count(*), sum(x.amount)""",
        """SELECT count(*), sum(x.amount) FROM pays x JOIN pays y ON y.src = x.dst
        JOIN pays z ON z.src = y.dst AND z.dst = x.src
        WHERE x.created < y.created AND y.created < z.created""",
        PAYMENTS,
    ),
    Query(
        "analytic.cycle_of_amounts",
        """MATCH (a:Account)-[w:pays]->(b:Account)-[x:pays]->(c:Account)-[y:pays]->(d:Account)
                 -[z:pays]->(a)
        WHERE w.amount > 50000 AND x.amount < w.amount AND y.amount < x.amount
          AND z.amount < y.amount
          AND x.amount * 4 > w.amount AND y.amount * 4 > w.amount AND z.amount * 4 > w.amount
        RETURN a.id AS id, count(*) AS n ORDER BY n DESC, id LIMIT 20""",
        """SELECT w.src, count(*) AS n FROM pays w JOIN pays x ON x.src = w.dst
        JOIN pays y ON y.src = x.dst JOIN pays z ON z.src = y.dst AND z.dst = w.src
        WHERE w.amount > 50000 AND x.amount < w.amount AND y.amount < x.amount
          AND z.amount < y.amount
          AND x.amount * 4 > w.amount AND y.amount * 4 > w.amount AND z.amount * 4 > w.amount
        GROUP BY ALL ORDER BY n DESC, w.src LIMIT 20""",
        PAYMENTS,
        # As one pattern this is slower in both, and Ladybug's answer is wrong.
        rewritten=for_graph_peers(
            """MATCH (a:Account)-[w:pays]->(b:Account)-[x:pays]->(c:Account)
            WHERE w.amount > 50000 AND x.amount < w.amount AND x.amount * 4 > w.amount
            WITH a, c, w.amount AS opening, x.amount AS second
            MATCH (c)-[y:pays]->(d:Account) WHERE y.amount < second AND y.amount * 4 > opening
            WITH a, d, opening, y.amount AS third
            MATCH (d)-[z:pays]->(a) WHERE z.amount < third AND z.amount * 4 > opening
            RETURN a.id AS id, count(*) AS n ORDER BY n DESC, id LIMIT 20"""
        ),
    ),
)
