// Steps as in workload.cypher, on several threads and with more data than their share of memory holds. Those
// marked as spilling must make a scratch file. Every node and relationship has a `v`.

COPY N FROM (UNWIND range(0, 299) AS a UNWIND range(0, 99) AS b WITH a * 100 + b AS i
    RETURN 'the node that has the number ' + i AS id, i AS v, i % 97 AS k, [i] AS list)
/* spills */ COPY E FROM (MATCH (n:N) UNWIND [1, 2, 3] AS j RETURN n.id AS a,
    'the node that has the number ' + (n.v * j + 1) % 30000 AS b, j AS v, n.k AS k) (from='N', to='N')

/* spills */ MATCH (n:N) WITH reduce(s = n.id, i IN [1, 2, 3] | s + s) AS text, n.v AS v ORDER BY v % 1000, text SKIP 29990 RETURN *
/* spills */ MATCH (n:N) WITH reduce(s = n.id, i IN [1, 2, 3] | s + s) AS text, count(*) AS c, max(n.list) AS l RETURN count(text), sum(c + l[0])
/* spills */ MATCH (n:N) WITH DISTINCT reduce(s = n.id, i IN [1, 2, 3] | s + s) AS text, n.list AS l RETURN count(text), sum(l[0])
/* spills */ MATCH (n:N) RETURN n.k % 3, count(DISTINCT reduce(s = n.id, i IN [1, 2, 3] | s + s))
/* spills */ MATCH (a:N), (b:N) WHERE reduce(s = a.id, i IN [1, 2, 3] | s + s) = reduce(s = b.id, i IN [1, 2, 3] | s + s) RETURN sum(a.v + b.k), max(a.id), max(b.id)
MATCH (a:N)-[e:E]->(b)-[:E]->(c) WHERE a.k < c.k RETURN e.v, count(*), sum(c.v)
MATCH (a:N {k: 1})-[:E*1..3]->(b) RETURN count(DISTINCT b)
CALL wcc() YIELD component RETURN count(DISTINCT component)

COPY (MATCH (n:N) RETURN n.id AS id, n.v + 1 AS v, n.id + n.id AS more) TO 'nodes.parquet'
COPY (MATCH (n:N) RETURN n.id AS id, n.v AS v) TO 'nodes.csv'
/* spills */ COPY (MATCH (n:N) RETURN reduce(s = n.id, i IN [1, 2, 3] | s + s) AS id, n.id AS again, n.v % 3 AS part) TO 'parts' (partition_by='part', format='csv')
/* spills */ COPY (MATCH (n:N) UNWIND [1, 2] AS j RETURN CASE j WHEN 1 THEN n.v ELSE reduce(s = n.id, i IN [1, 2, 3] | s + s) END AS mixed) TO 'mixed.parquet'
LOAD FROM 'nodes.csv' RETURN sum(v), max(id)
BACKUP TO 'backup'
EXPORT DATABASE 'export.zip' (shard_size='1MB')

/* spills */ COPY N FROM 'nodes.parquet' (on_conflict='update')
/* spills */ COPY E FROM (MATCH (n:N) RETURN n.id AS a, 'the node that has the number ' + (n.v * 2 - 1) AS b, 2 AS v,
    n.k AS k) (on_conflict='replace', key='v', missing_nodes='create')
/* spills */ MATCH (n:N) WHERE n.k >= 0 WITH n, reduce(s = n.id, i IN [1, 2, 3] | s + s) AS text ORDER BY text SKIP 29000 SET n.v = size(text)
MATCH (n:N) UNWIND [1, 2] AS j CREATE (n)-[:F {v: j}]->(n)
CHECKPOINT
