"""Questions that an analyst might put to the two graphs, each mixing several kinds of work."""

from bench.data.schema import ACCOUNT, PAYMENTS, PERSON
from bench.jobs import NEUG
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
    Query(
        "pattern.long_replies",
        """MATCH (m:Message)-[:replyOf*1..3]->(post:Message)
        WHERE post.kind = 'post' AND m.length > 120 RETURN post.browser, count(*), max(m.length)""",
        """WITH one AS (SELECT m.length, r.kind, r.browser, r.replyOf FROM Message m
            JOIN Message r ON r.id = m.replyOf WHERE m.length > 120),
        two AS (SELECT one.length, r.kind, r.browser, r.replyOf FROM one
            JOIN Message r ON r.id = one.replyOf),
        three AS (SELECT two.length, r.kind, r.browser, r.replyOf FROM two
            JOIN Message r ON r.id = two.replyOf)
        SELECT browser, count(*), max(length)
        FROM (FROM one UNION ALL FROM two UNION ALL FROM three) WHERE kind = 'post' GROUP BY ALL""",
    ),
    Query(
        "pattern.members_posting",
        """MATCH (f:Forum)-[j:hasMember]->(p:Person)<-[:hasCreator]-(m:Message)-[:postedIn]->(f)
        WHERE j.created < m.created RETURN p.gender, count(*), sum(m.length)""",
        """SELECT p.gender, count(*), sum(m.length) FROM Message m
        JOIN hasMember j ON j.src = m.postedIn AND j.dst = m.hasCreator
        JOIN Person p ON p.id = j.dst WHERE j.created < m.created GROUP BY ALL""",
    ),
    Query(
        "pattern.on_topic",
        """MATCH (m:Message)-[:postedIn]->(:Forum)-[:hasTopic]->(t:Tag)<-[:hasTag]-(m)
        RETURN t.id AS tag, count(*) AS n ORDER BY n DESC, tag LIMIT 10""",
        """SELECT h.dst AS tag, count(*) AS n FROM Message m JOIN hasTag h ON h.src = m.id
        JOIN hasTopic o ON o.src = m.postedIn AND o.dst = h.dst
        GROUP BY ALL ORDER BY n DESC, tag LIMIT 10""",
        # NeuG cannot run this cycle, or the next, as one pattern.
        rewritten={
            NEUG: """MATCH (t:Tag)<-[:hasTag]-(m:Message)-[:postedIn]->(f:Forum) WITH t, f
            MATCH (f)-[:hasTopic]->(t) RETURN t.id AS tag, count(*) AS n
            ORDER BY n DESC, tag LIMIT 10"""
        },
    ),
    Query(
        "pattern.likes_of_interest",
        """MATCH (p:Person)-[:likes]->(:Message)-[:hasTag]->(t:Tag)<-[:hasInterest]-(p)
        WHERE p.birthday < date('1985-01-01') RETURN p.browser, count(*), count(DISTINCT t.id)""",
        """SELECT p.browser, count(*), count(DISTINCT h.dst) FROM Person p
        JOIN likes l ON l.src = p.id JOIN hasTag h ON h.src = l.dst
        JOIN hasInterest i ON i.src = p.id AND i.dst = h.dst
        WHERE p.birthday < '1985-01-01' GROUP BY ALL""",
        rewritten={
            NEUG: """MATCH (p:Person)-[:likes]->(:Message)-[:hasTag]->(t:Tag)
            WHERE p.birthday < date('1985-01-01') WITH p, t MATCH (p)-[:hasInterest]->(t)
            RETURN p.browser, count(*), count(DISTINCT t.id)"""
        },
    ),
    Query(
        "analytic.late_payments",
        """MATCH (:Account)-[p:pays]->(:Account)
        WHERE p.created >= localdatetime('2012-01-01T00:00:00')
        RETURN p.amount % 100 AS cents, count(*), max(p.amount)""",
        """SELECT amount % 100, count(*), max(amount) FROM pays WHERE created >= '2012-01-01'
        GROUP BY ALL""",
        PAYMENTS,
    ),
    Query(
        "analytic.net_flow",
        """MATCH (a:Account)-[p:pays]->(:Account) WITH a, sum(p.amount) AS spent
        MATCH (a)<-[q:pays]-(:Account) WITH a, spent, sum(q.amount) AS earned
        RETURN a.id AS id, earned - spent AS net ORDER BY net DESC, id LIMIT 10""",
        """SELECT src, earned - spent AS net
        FROM (SELECT src, sum(amount) AS spent FROM pays GROUP BY src)
        JOIN (SELECT dst, sum(amount) AS earned FROM pays GROUP BY dst) ON src = dst
        ORDER BY net DESC, src LIMIT 10""",
        PAYMENTS,
    ),
    Query(
        "analytic.busy_addresses",
        """MATCH (m:Message) WHERE m.kind = 'comment'
        WITH m.address AS address, count(*) AS n, min(m.created) AS since WHERE n > 50
        RETURN address, n, since ORDER BY since, address LIMIT 20""",
        """SELECT address, count(*) AS n, min(created) AS since FROM Message WHERE kind = 'comment'
        GROUP BY ALL HAVING n > 50 ORDER BY since, address LIMIT 20""",
    ),
    Query(
        "analytic.likes_by_length",
        """MATCH (m:Message) WHERE m.length < 40 OPTIONAL MATCH (m)<-[:likes]-(p:Person)
        RETURN m.length, count(p.id), max(p.birthday)""",
        """SELECT m.length, count(p.id), max(p.birthday) FROM Message m
        LEFT JOIN (likes l JOIN Person p ON p.id = l.src) ON l.dst = m.id
        WHERE m.length < 40 GROUP BY ALL""",
    ),
    Query(
        "interactive.latest_fans",
        """MATCH (:Person {id: $id})<-[:hasCreator]-(m:Message)<-[l:likes]-(fan:Person)
        RETURN l.created AS liked, fan.id AS who, m.id AS message, fan.lastName AS name
        ORDER BY liked DESC, who, message LIMIT 20""",
        """SELECT l.created, fan.id, m.id, fan.lastName FROM Message m JOIN likes l ON l.dst = m.id
        JOIN Person fan ON fan.id = l.src WHERE m.hasCreator = $id
        ORDER BY l.created DESC, fan.id, m.id LIMIT 20""",
        keys={"id": PERSON},
        calls=30,
    ),
    Query(
        "interactive.money_trail",
        """MATCH (:Account {id: $id})-[x:pays]->(:Account)-[y:pays]->(c:Account)
        WHERE y.created > x.created
        RETURN c.id AS id, sum(y.amount) AS total ORDER BY total DESC, id LIMIT 10""",
        """SELECT y.dst, sum(y.amount) AS total FROM pays x JOIN pays y ON y.src = x.dst
        WHERE x.src = $id AND y.created > x.created
        GROUP BY ALL ORDER BY total DESC, y.dst LIMIT 10""",
        PAYMENTS,
        keys={"id": ACCOUNT},
        calls=50,
    ),
)
