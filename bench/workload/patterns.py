"""Nine subgraph patterns, each counted and then asked again with filters, grouping and top-k.

The shapes are those of LDBC's Labelled Subgraph Query Benchmark. In SQL, `friends` is `knows` in
both directions.
"""

from bench.workload.query import Query, for_graph_peers

_CHAIN = """
    MATCH (country:Country)<-[:isPartOf]-(:City)<-[:livesIn]-(p:Person)<-[:hasMember]-(:Forum)
          <-[:postedIn]-(post:Message)<-[:replyOf]-(reply:Message)-[:hasTag]->(:Tag)
          -[:hasType]->(class:TagClass)"""
_CHAIN_SQL = """
    FROM City JOIN Person p ON p.livesIn = City.id JOIN hasMember ON hasMember.dst = p.id
    JOIN Message post ON post.postedIn = hasMember.src JOIN Message reply ON reply.replyOf = post.id
    JOIN hasTag ON hasTag.src = reply.id JOIN Tag ON Tag.id = hasTag.dst"""

_FRIEND_REPLIES = """
    MATCH (a:Person)-[k:knows]-(b:Person),
          (a)<-[:hasCreator]-(reply:Message)-[:replyOf]->(post:Message)-[:hasCreator]->(b)
    WHERE post.kind = 'post'"""
_FRIEND_REPLIES_SQL = """
    FROM Message reply JOIN Message post ON reply.replyOf = post.id
    JOIN friends k ON k.src = reply.hasCreator AND k.dst = post.hasCreator
    WHERE post.kind = 'post'"""

# Separate clauses, since two of the people may share a city and so its relationship.
_TRIANGLE = """
    MATCH (a:Person)-[:livesIn]->(:City)-[:isPartOf]->(country:Country)
    MATCH (b:Person)-[:livesIn]->(:City)-[:isPartOf]->(country)
    MATCH (c:Person)-[:livesIn]->(:City)-[:isPartOf]->(country)
    MATCH (a)-[:knows]-(b)-[:knows]-(c)-[:knows]-(a)"""
# NeuG and Ladybug plan that badly; joined in this order they are ten or more times faster.
_TRIANGLE_IN_STEPS = """
    MATCH (a:Person)-[:livesIn]->(:City)-[:isPartOf]->(country:Country), (a)-[:knows]-(b:Person),
          (b)-[:livesIn]->(:City)-[:isPartOf]->(second:Country)
    WHERE second.id = country.id {on_a} WITH a, b, country
    MATCH (b)-[:knows]-(c:Person), (c)-[:livesIn]->(:City)-[:isPartOf]->(third:Country)
    WHERE third.id = country.id {on_c} WITH a, b, c, country
    MATCH (c)-[:knows]-(a)"""
_BY_COUNTRY = "RETURN country.name AS place, count(*) AS n ORDER BY n DESC, place LIMIT 10"
_TRIANGLE_SQL = """
    WITH resident AS (SELECT p.*, isPartOf FROM Person p JOIN City ON p.livesIn = City.id),
    near AS MATERIALIZED (
        SELECT src, dst, a.isPartOf, a.gender, a.birthday < b.birthday AS older
        FROM friends JOIN resident a ON a.id = src JOIN resident b ON b.id = dst
        WHERE a.isPartOf = b.isPartOf)
    FROM near ab JOIN near bc ON bc.src = ab.dst
    JOIN near ca ON ca.src = bc.dst AND ca.dst = ab.src"""

_STAR = """
    MATCH (t:Tag)<-[:hasTag]-(m:Message)-[:hasCreator]->(author:Person),
          (m)<-[:likes]-(fan:Person), (m)<-[:replyOf]-(reply:Message)"""
_STAR_SQL = """
    FROM hasTag JOIN Message m ON m.id = hasTag.src JOIN likes ON likes.dst = m.id
    JOIN Message reply ON reply.replyOf = m.id"""

_OTHER_TAG = """
    MATCH (t:Tag)<-[:hasTag]-(m:Message)<-[:replyOf]-(reply:Message)-[:hasTag]->(u:Tag)
    WHERE t.id <> u.id"""
_OTHER_TAG_SQL = """
    FROM hasTag t JOIN Message reply ON reply.replyOf = t.src
    JOIN hasTag u ON u.src = reply.id AND u.dst <> t.dst"""
_NEW_TAG = f"{_OTHER_TAG} AND NOT (reply)-[:hasTag]->(t)"
_NEW_TAG_SQL = f"{_OTHER_TAG_SQL} ANTI JOIN hasTag own ON own.src = reply.id AND own.dst = t.dst"

_TWO_HOPS = """
    MATCH (a:Person)-[:knows]-(b:Person)-[:knows]-(c:Person)-[:hasInterest]->(t:Tag)
    WHERE a.id <> c.id"""
_STRANGERS = f"{_TWO_HOPS} AND NOT (a)-[:knows]-(c)"
_TWO_HOPS_SQL = "FROM friends ab JOIN friends bc ON bc.src = ab.dst AND bc.dst <> ab.src"
_STRANGERS_SQL = f"{_TWO_HOPS_SQL} ANTI JOIN friends ac ON ac.src = ab.src AND ac.dst = bc.dst"
_INTERESTS_SQL = """
    JOIN (SELECT src, count(*) AS n FROM hasInterest GROUP BY src) i ON i.src = bc.dst
    SELECT sum(i.n)"""
_PEERS_BY_TAG = """
    AND a.birthday >= date('1995-01-01') AND c.browser = 'Safari' AND a.gender <> c.gender
    RETURN t.name AS tag, count(*) AS n ORDER BY n DESC, tag LIMIT 20"""
_PEERS_BY_TAG_SQL = """
    JOIN Person a ON a.id = ab.src JOIN Person c ON c.id = bc.dst
    JOIN hasInterest i ON i.src = c.id JOIN Tag t ON t.id = i.dst
    SELECT t.name, count(*) AS n
    WHERE a.birthday >= '1995-01-01' AND c.browser = 'Safari' AND a.gender <> c.gender
    GROUP BY t.name ORDER BY n DESC, t.name LIMIT 20"""

_TAGGED = "MATCH (t:Tag)<-[:hasTag]-(m:Message)-[:hasCreator]->(author:Person)"
_OPTIONAL_REACTIONS = """
    OPTIONAL MATCH (m)<-[:likes]-(fan:Person)
    OPTIONAL MATCH (m)<-[:replyOf]-(reply:Message)"""
_OPTIONAL_STAR_SQL = """
    FROM hasTag JOIN Message m ON m.id = hasTag.src LEFT JOIN likes ON likes.dst = m.id
    LEFT JOIN Message reply ON reply.replyOf = m.id"""

QUERIES = (
    Query("pattern.q1", f"{_CHAIN} RETURN count(*)", f"SELECT count(*) {_CHAIN_SQL}"),
    Query(
        "pattern.q2",
        f"{_FRIEND_REPLIES} RETURN count(*)",
        f"SELECT count(*) {_FRIEND_REPLIES_SQL}",
    ),
    Query(
        "pattern.q3",
        f"{_TRIANGLE} RETURN count(*)",
        f"{_TRIANGLE_SQL} SELECT count(*)",
        rewritten=for_graph_peers(_TRIANGLE_IN_STEPS.format(on_a="", on_c="") + " RETURN count(*)"),
    ),
    Query("pattern.q4", f"{_STAR} RETURN count(*)", f"SELECT count(*) {_STAR_SQL}"),
    Query("pattern.q5", f"{_OTHER_TAG} RETURN count(*)", f"SELECT count(*) {_OTHER_TAG_SQL}"),
    Query("pattern.q6", f"{_TWO_HOPS} RETURN count(*)", f"{_TWO_HOPS_SQL} {_INTERESTS_SQL}"),
    Query(
        "pattern.q7",
        f"{_TAGGED} {_OPTIONAL_REACTIONS} RETURN count(*)",
        f"SELECT count(*) {_OPTIONAL_STAR_SQL}",
    ),
    Query("pattern.q8", f"{_NEW_TAG} RETURN count(*)", f"SELECT count(*) {_NEW_TAG_SQL}"),
    Query("pattern.q9", f"{_STRANGERS} RETURN count(*)", f"{_STRANGERS_SQL} {_INTERESTS_SQL}"),
    Query(
        "pattern.q1_filtered",
        f"""{_CHAIN} WHERE p.birthday >= date('1990-01-01') AND reply.length > 40
        RETURN country.name AS place, class.name AS topic, count(*) AS n
        ORDER BY n DESC, place, topic LIMIT 20""",
        f"""SELECT Country.name AS place, TagClass.name AS topic, count(*) AS n {_CHAIN_SQL}
        JOIN Country ON Country.id = City.isPartOf JOIN TagClass ON TagClass.id = Tag.hasType
        WHERE p.birthday >= '1990-01-01' AND reply.length > 40
        GROUP BY ALL ORDER BY n DESC, place, topic LIMIT 20""",
    ),
    Query(
        "pattern.q2_filtered",
        f"""{_FRIEND_REPLIES} AND k.created < post.created AND reply.length > 20
        RETURN a.id AS person, count(*) AS n, sum(reply.length) AS written
        ORDER BY n DESC, person LIMIT 20""",
        f"""SELECT k.src AS person, count(*) AS n, sum(reply.length)
        {_FRIEND_REPLIES_SQL} AND k.created < post.created AND reply.length > 20
        GROUP BY ALL ORDER BY n DESC, person LIMIT 20""",
    ),
    Query(
        "pattern.q3_filtered",
        f"{_TRIANGLE} WHERE a.gender = 'female' AND b.birthday < c.birthday {_BY_COUNTRY}",
        f"""{_TRIANGLE_SQL} JOIN Country ON Country.id = ab.isPartOf
        SELECT Country.name AS place, count(*) AS n WHERE ab.gender = 'female' AND bc.older
        GROUP BY ALL ORDER BY n DESC, place LIMIT 10""",
        rewritten=for_graph_peers(
            f"{_TRIANGLE_IN_STEPS} {_BY_COUNTRY}".format(
                on_a="AND a.gender = 'female'", on_c="AND b.birthday < c.birthday"
            )
        ),
    ),
    Query(
        "pattern.q4_filtered",
        f"""{_STAR} WHERE m.created >= localdatetime('2012-01-01T00:00:00')
        AND fan.browser = reply.browser
        RETURN t.name AS tag, count(*) AS n, max(reply.length) AS longest
        ORDER BY n DESC, tag LIMIT 20""",
        f"""SELECT t.name, count(*) AS n, max(reply.length) {_STAR_SQL}
        JOIN Person fan ON fan.id = likes.src JOIN Tag t ON t.id = hasTag.dst
        WHERE m.created >= '2012-01-01' AND fan.browser = reply.browser
        GROUP BY ALL ORDER BY n DESC, t.name LIMIT 20""",
    ),
    Query(
        "pattern.q5_filtered",
        f"""{_OTHER_TAG} AND reply.length > m.length
        RETURN t.id AS tag, u.id AS other, count(*) AS n ORDER BY n DESC, tag, other LIMIT 20""",
        f"""SELECT t.dst, u.dst, count(*) AS n {_OTHER_TAG_SQL}
        JOIN Message m ON m.id = t.src WHERE reply.length > m.length
        GROUP BY ALL ORDER BY n DESC, t.dst, u.dst LIMIT 20""",
    ),
    Query(
        "pattern.q6_filtered",
        f"{_TWO_HOPS} {_PEERS_BY_TAG}",
        f"{_TWO_HOPS_SQL} {_PEERS_BY_TAG_SQL}",
    ),
    Query(
        "pattern.q7_filtered",
        f"""{_TAGGED} WHERE m.length > 60 AND author.gender = 'female' {_OPTIONAL_REACTIONS}
        RETURN author.id AS person, count(*) AS n, count(fan) AS liked, count(reply) AS replied
        ORDER BY n DESC, person LIMIT 20""",
        f"""SELECT author.id, count(*) AS n, count(likes.src), count(reply.id) {_OPTIONAL_STAR_SQL}
        JOIN Person author ON author.id = m.hasCreator
        WHERE m.length > 60 AND author.gender = 'female'
        GROUP BY ALL ORDER BY n DESC, author.id LIMIT 20""",
    ),
    Query(
        "pattern.q8_filtered",
        f"""{_NEW_TAG} AND m.kind = 'post' AND reply.created < localdatetime('2012-01-01T00:00:00')
        RETURN u.name AS tag, count(*) AS n, sum(m.length) AS written
        ORDER BY n DESC, tag LIMIT 20""",
        f"""SELECT Tag.name, count(*) AS n, sum(m.length) {_NEW_TAG_SQL}
        JOIN Message m ON m.id = t.src JOIN Tag ON Tag.id = u.dst
        WHERE m.kind = 'post' AND reply.created < '2012-01-01'
        GROUP BY ALL ORDER BY n DESC, Tag.name LIMIT 20""",
    ),
    Query(
        "pattern.q9_filtered",
        f"{_STRANGERS} {_PEERS_BY_TAG}",
        f"{_STRANGERS_SQL} {_PEERS_BY_TAG_SQL}",
    ),
)
