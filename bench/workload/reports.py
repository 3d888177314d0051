"""Questions that an analyst might put to the two graphs, each mixing several kinds of work."""

from bench.data.schema import PAYMENTS, PERSON
from bench.workload.query import Query

QUERIES = (
    Query(
        "pattern.moderator_posts",
        """MATCH (p:Person)<-[:hasModerator]-(f:Forum)<-[:postedIn]-(m:Message)-[:hasCreator]->(p)
        RETURN p.browser, count(*), max(m.length)""",
        """SELECT p.browser, count(*), max(m.length) FROM Message m
        JOIN Forum f ON f.id = m.postedIn
        JOIN Person p ON p.id = f.hasModerator AND p.id = m.hasCreator GROUP BY ALL""",
    ),
    Query(
        "pattern.liked_by_friends",
        """MATCH (fan:Person)-[:likes]->(m:Message)-[:hasCreator]->(author:Person)-[:knows]->(fan)
        RETURN m.kind, count(*)""",
        """SELECT m.kind, count(*) FROM likes l JOIN Message m ON m.id = l.dst
        JOIN knows k ON k.src = m.hasCreator AND k.dst = l.src GROUP BY ALL""",
    ),
    Query(
        "pattern.shared_interests",
        """MATCH (a:Person)-[:knows]->(b:Person), (a)-[:hasInterest]->(t:Tag)<-[:hasInterest]-(b)
        RETURN t.id AS tag, count(*) AS n ORDER BY n DESC, tag LIMIT 10""",
        """SELECT x.dst AS tag, count(*) AS n FROM knows k JOIN hasInterest x ON x.src = k.src
        JOIN hasInterest y ON y.src = k.dst AND y.dst = x.dst
        GROUP BY ALL ORDER BY n DESC, tag LIMIT 10""",
    ),
    Query(
        "pattern.unanswered_posts",
        """MATCH (m:Message)-[:sentFrom]->(c:Country)
        WHERE m.kind = 'post' AND NOT (m)<-[:replyOf]-(:Message) RETURN c.name, count(*)""",
        """SELECT c.name, count(*) FROM Message m JOIN Country c ON c.id = m.sentFrom
        WHERE m.kind = 'post' AND NOT EXISTS (FROM Message r WHERE r.replyOf = m.id)
        GROUP BY ALL""",
    ),
    Query(
        "pattern.sent_abroad",
        """MATCH (away:Country)<-[:sentFrom]-(:Message)-[:hasCreator]->(:Person)
        -[:livesIn]->(:City)-[:isPartOf]->(home:Country) WHERE away.id <> home.id
        RETURN home.name AS origin, away.name AS place, count(*) AS n
        ORDER BY n DESC, origin, place LIMIT 10""",
        """SELECT home.name AS origin, away.name AS place, count(*) AS n
        FROM Message m JOIN Person p ON p.id = m.hasCreator JOIN City c ON c.id = p.livesIn
        JOIN Country home ON home.id = c.isPartOf JOIN Country away ON away.id = m.sentFrom
        WHERE away.id <> home.id GROUP BY ALL ORDER BY n DESC, origin, place LIMIT 10""",
    ),
    Query(
        "analytic.forum_sizes",
        """MATCH (f:Forum)-[:hasMember]->(p:Person) WITH f.id AS forum, count(*) AS members
        RETURN members, count(*) AS forums ORDER BY forums DESC, members LIMIT 20""",
        """SELECT members, count(*) AS forums FROM (SELECT count(*) AS members FROM hasMember
        GROUP BY src) GROUP BY ALL ORDER BY forums DESC, members LIMIT 20""",
    ),
    Query(
        "analytic.length_classes",
        """MATCH (m:Message) RETURN m.browser,
        CASE WHEN m.length < 20 THEN 'short' WHEN m.length < 100 THEN 'medium' ELSE 'long' END,
        count(*), min(m.created)""",
        """SELECT browser,
        CASE WHEN length < 20 THEN 'short' WHEN length < 100 THEN 'medium' ELSE 'long' END,
        count(*), min(created) FROM Message GROUP BY ALL""",
    ),
    Query(
        "analytic.largest_payments",
        """MATCH (a:Account)-[p:pays]->(b:Account) WHERE b.balance < a.balance
        RETURN a.id AS payer, b.id AS payee, p.amount AS amount
        ORDER BY amount DESC, payer, payee LIMIT 25""",
        """SELECT src, dst, amount FROM pays JOIN Account a ON a.id = src
        JOIN Account b ON b.id = dst WHERE b.balance < a.balance
        ORDER BY amount DESC, src, dst LIMIT 25""",
        PAYMENTS,
    ),
    Query(
        "analytic.paid_back",
        """MATCH (a:Account)-[x:pays]->(b:Account)-[y:pays]->(a) WHERE y.created > x.created
        RETURN count(*), count(DISTINCT a.id), sum(x.amount - y.amount)""",
        """SELECT count(*), count(DISTINCT x.src), sum(x.amount - y.amount)
        FROM pays x JOIN pays y ON y.src = x.dst AND y.dst = x.src WHERE y.created > x.created""",
        PAYMENTS,
    ),
    Query(
        "interactive.own_topics",
        """MATCH (:Person {id: $id})<-[:hasCreator]-(:Message)-[:hasTag]->(t:Tag)
        RETURN t.name AS tag, count(*) AS n ORDER BY n DESC, tag LIMIT 5""",
        """SELECT t.name AS tag, count(*) AS n FROM Message m JOIN hasTag h ON h.src = m.id
        JOIN Tag t ON t.id = h.dst WHERE m.hasCreator = $id
        GROUP BY ALL ORDER BY n DESC, tag LIMIT 5""",
        keys={"id": PERSON},
        calls=30,
    ),
)
