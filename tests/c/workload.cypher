// Every kind of statement and operator, for the fault sweeps and as seeds for fuzzing. A step starts at the
// margin, applies whole or not at all, and has one answer up to the order of its rows.

// Archives
BEGIN; CREATE NODE TABLE X(id INT64 PRIMARY KEY, s STRING); CREATE REL TABLE Y(FROM X TO X, w DOUBLE); COMMIT
CREATE (a:X {id: 1, s: 'a text of some length'})-[:Y {w: 1.5}]->(:X {id: 2})-[:Y {w: 2}]->(a)
EXPORT DATABASE 'graphar' (format='graphar', file_type='csv', orderings='unordered_by_dest')
EXPORT DATABASE 'std' (format='graph-std')
EXPORT DATABASE 'std' (format='graph-std', overwrite=true)
EXPORT DATABASE 'icebug.tar' (format='icebug')
EXPORT DATABASE 'lossless.zip' (shard_size='1MB')
BEGIN; DROP TABLE Y; DROP TABLE X; COMMIT
MOUNT 'graphar'
MATCH (a:X {id: 1})-[y:Y]-(b) RETURN a, y, b
UNMOUNT 'graphar'
MOUNT 'icebug.tar'
MATCH (a:X)<-[y:Y]-(b) RETURN a.s, y.w, b.id
UNMOUNT 'icebug.tar'
IMPORT DATABASE 'std'
BEGIN; DROP TABLE Y; DROP TABLE X; COMMIT
IMPORT DATABASE 'lossless.zip'
BEGIN; DROP TABLE Y; DROP TABLE X; COMMIT

// Definitions and writes
CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING DEFAULT 'nobody in particular', age INT32, tags STRING[],
    home STRUCT(city STRING, zip INT64), born DATE, cash DECIMAL(12, 2))
CREATE REL TABLE K(FROM P TO P, w DOUBLE, note STRING)
UNWIND range(0, 29) AS i CREATE (:P {id: i, name: 'the person numbered ' + i, age: i % 7, tags: ['a', 'b' + i],
    home: {city: 'a city with a long name', zip: i}, born: date('2000-01-01') + duration({days: i}), cash: i})
MATCH (a:P), (b:P) WHERE b.id IN [(a.id + 1) % 30, (a.id * 7) % 30, (a.id + 2) % 30]
    CREATE (a)-[:K {w: 1 + a.id % 3, note: 'from the one numbered ' + a.id}]->(b)
CREATE p = (:A:B {x: 1, l: [1, 2]})-[:R {x: 'one'}]->(:A {x: 'mixed types in a column'})<-[:S]-() RETURN p
CREATE INDEX by_age FOR (n:P) ON (n.age)
CREATE INDEX by_weight FOR ()-[k:K]-() ON (k.w)
CREATE CONSTRAINT one_link FOR ()-[l:L]-() REQUIRE l.k IS UNIQUE
CREATE CONSTRAINT one_name FOR (n:M) REQUIRE n.k IS UNIQUE
UNWIND [1, 2, 1, 3] AS k MERGE (m:M {k: k}) ON CREATE SET m.n = 1 ON MATCH SET m.n = m.n + 1 RETURN m.k
MATCH (a:P {id: 1}), (m:M) MERGE (a)-[r:L {k: m.k}]->(m) ON CREATE SET r.fresh = true
MATCH (m:M) MERGE (m)-[:Q]-(:Leaf {k: m.k})-[:Q]->(:Leaf)
CHECKPOINT
MATCH (m:M) SET m += {s: 'a text that is not short', n: null}, m:Tagged
MATCH (a:A) SET a = {y: [1.5, 2.5], t: datetime('2020-01-01T00:00[Europe/Oslo]')} REMOVE a:B, a.x
MATCH (a:P)-[k:K]->() WHERE a.age = 2 SET k.w = k.w + 1, a.age = 8
FOREACH (i IN [1, 2] | CREATE (n:F {i: i}) SET n.j = i FOREACH (j IN [1] | MERGE (:G {j: j})))
MATCH (m:M) CALL (m) { CREATE (m)-[:R]->(:A {x: m.k}) }
MATCH (:P {id: 3})-[k:K]->() DELETE k
MATCH (a:P {id: 20}) DETACH DELETE a
MATCH p = (:Leaf)-[:Q]->(:Leaf) DETACH DELETE p
BEGIN; CREATE (:T {i: 1}); CREATE NODE TABLE U(id STRING PRIMARY KEY); CREATE (:U {id: 'u'}); COMMIT
BEGIN; MATCH (n:T) DELETE n; ROLLBACK
ALTER TABLE P ADD rank INT64 DEFAULT 5
ALTER TABLE K ADD FROM P TO U
ALTER TABLE P RENAME rank TO grade
ALTER TABLE U RENAME TO V

// Patterns
MATCH (a:P {id: 4}) RETURN a, a.home.city, labels(a), keys(a), properties(a), a {.name, n: 1, .*}, a['age']
MATCH (a:P {age: 3})-[k:K]-(b) WHERE b.name STARTS WITH 'the' RETURN k, type(k), startNode(k).id, b.tags[1]
MATCH (a:P)-[:K]->(b)-[:K]->(c)<-[:K]-(a) RETURN a.id, b.id, c.id
MATCH (a:P)-[:K]->(b)-[:K]->(c)-[:K]->(d), (b)<-[:K]-(e) RETURN a.age, count(*)
MATCH (a:P)-[:K]->(b)-[:K]->(a) RETURN count(*)
MATCH (a:P), (b:P) WHERE a.age = b.id RETURN a.name, b.name
MATCH (a:M), (b:F) RETURN a, b
MATCH (a:P) OPTIONAL MATCH (a)-[l:L]->(m) WHERE m.k > 1 RETURN a.id, l, m.k
MATCH (n:A|M&!B)-[r]-(o) RETURN n, r, o
MATCH ()-[k:K]->() RETURN count(k)
MATCH (a)-[k:K {w: 2}]->() RETURN a.id, k
MATCH (a:Pp)-[:Kk]->() RETURN a.nam
MATCH p = (:P {id: 1})-[e:K*0..3]->(b) RETURN p, length(p), nodes(p)[0], size(e)
MATCH (:P {id: 1})-[:K*]->(b) RETURN count(DISTINCT b)
MATCH (:P {id: 1})-[e:K* ACYCLIC 1..3 (r, n | WHERE r.w < 3 AND n.age < 6)]-(b) RETURN properties(e, 'w')
MATCH p = shortestPath((:P {id: 1})-[*]-(:P {id: 17})) RETURN length(p)
MATCH p = allShortestPaths((:P {id: 1})-[:K*]->(:P)) WHERE all(n IN nodes(p) WHERE n.age < 6) RETURN p
MATCH (:P {id: 1})-[e:K* WSHORTEST(w)]->(b:P) RETURN b.id, cost(e)
MATCH (:P {id: 1})-[e:K* ALL WSHORTEST(w) 1..4]->(b:P) RETURN b.id, cost(e)
MATCH (a:P) WHERE NOT (a)-[:L]->() AND EXISTS { (a)-->(b) WHERE b.age > a.age }
    RETURN COUNT { (a)--() }, [(a)-->(b) | b.id], COLLECT { MATCH (a)<--(c) RETURN c.name ORDER BY c.id LIMIT 2 }
MATCH (a:P) WHERE a.id < 4 CALL (a) { MATCH (a)-->(b) RETURN max(b.id) AS x UNION RETURN 1 AS x } RETURN a.id, x
CALL page_rank({labels: ['P']}) YIELD node, rank RETURN node.id, round(rank, 6)
CALL wcc() YIELD component RETURN count(DISTINCT component)
CALL scc() YIELD component RETURN count(DISTINCT component)
MATCH (s:P {id: 1}) CALL bfs({source: s}) YIELD node, distance RETURN node.id, distance
MATCH (s:P {id: 1}) CALL sssp({source: s, types: ['K'], weight: 'w'}) YIELD node, distance RETURN node.id, distance
CALL lcc() YIELD triangles RETURN sum(triangles)
CALL kcore() YIELD core RETURN sum(core)
CALL cdlp() YIELD community RETURN count(DISTINCT community)
CALL louvain() YIELD community RETURN count(DISTINCT community)

// Grouping and order
MATCH (a:P) RETURN a.age, count(*), sum(a.cash), avg(a.id), min(a.name), max(a.tags), collect(a.home),
    count(DISTINCT a.born), stDev(a.id), percentileCont(a.id, 0.5), percentileDisc(a.id, 0.5)
MATCH (n) RETURN DISTINCT labels(n), n.x, n.name
MATCH (a:P) RETURN a.name, a.tags ORDER BY a.age DESC, a.name SKIP 2 LIMIT 5
MATCH (n) WITH n ORDER BY n.x, n.tags, n.k, n.i RETURN collect(DISTINCT n.x)
RETURN 1 AS x UNION ALL MATCH (m:M) RETURN m.s AS x
UNWIND range(1, 9000) AS i WITH 'a key of some length ' + i % 4000 AS k, sum(i) AS s ORDER BY s, k
    RETURN count(k), max(s)

// Expressions
UNWIND [1, 2.5, 'three and then some', null, [4], {a: 5}, true] AS v RETURN v, valueType(v), v = 1, v IN [1, [4]],
    toStringOrNull(v), CASE v WHEN 1, 2.5 THEN 'number' WHEN true THEN [v] ELSE coalesce(v, 0) END
UNWIND ['Straße und Plätze, überall', ' b '] AS s RETURN toUpper(s), split(s, ' '), replace(s, 'e', 'ee'), trim(s),
    reverse(s), substring(s, 1), normalize(s, 'NFD'), s =~ '(?i)str.*', s + s CONTAINS 'b', blob(s) + blob(s)
WITH range(1, 9) AS l RETURN [x IN l WHERE x % 2 = 0 | [x, toString(x)]], reduce(s = '', x IN l | s + x + x),
    any(x IN l WHERE x > 8), l[2..-1] + l + 1, coll.sort(reverse(l)), coll.distinct(l + l), toStringList(l), tail(l)
RETURN CAST('[1, 2]' AS INT64[]), CAST({a: '1'} AS STRUCT(a INT8)), toDecimal('1.25') * 3, round(2.675, 2),
    toString(duration.between(date('2020-01-31'), localdatetime('2021-03-01T12:00'))), date.truncate('month', date('2020-02-02'))
CALL show_tables() RETURN *
CALL table_info('P') RETURN *
CALL db.labels() YIELD label RETURN label
SHOW INDEXES
SHOW CONSTRAINTS
SHOW FUNCTIONS YIELD name RETURN count(*) > 0
EXPLAIN MATCH (a:P)-[:K*1..2]->(b) WHERE a.age > 1 AND EXISTS { (b)-->() } RETURN b.name, count(*) ORDER BY b.name

// Files
COPY (MATCH (a:P) RETURN a.id + 100 AS id, a.name AS name, a.age AS age, a.tags AS tags, a.home AS home,
    a.born AS born, a.cash AS cash) TO 'people.parquet'
COPY (MATCH (a:P)-[k:K]->(b:P) RETURN a.id + 100 AS a, b.id AS b, k.w AS w, k.note AS note) TO 'knows.csv.gz'
COPY (MATCH (n) RETURN n.name AS name, n.x AS x, n.home AS home, labels(n) AS labels) TO 'nodes.jsonl'
COPY (MATCH (n)-[r:R]->(m) RETURN n, r, m.x AS x) TO 'mixed.parquet' (compression='zstd')
COPY (MATCH (a:P) RETURN a.id AS id, a.name AS name, a.age % 3 AS part) TO 'parts' (partition_by='part', format='parquet')
LOAD FROM 'people.parquet' WHERE id > 110 RETURN *
LOAD FROM 'mixed.parquet' RETURN x
LOAD FROM 'knows.csv.gz' MATCH (p:P {id: b}) RETURN p.name, w, note
LOAD CSV WITH HEADERS FROM 'knows.csv.gz' AS row RETURN row
LOAD FROM 'nodes.jsonl' RETURN *
LOAD FROM 'parts' (filename=true) WHERE part = 1 RETURN id, name
COPY P FROM 'people.parquet'
COPY K FROM 'knows.csv.gz' (from='P', to='P')
COPY P FROM 'people.parquet' (on_conflict='replace')
COPY W FROM (UNWIND range(0, 99) AS i RETURN 'the word numbered ' + i % 80 AS id, [i] AS l) (on_conflict='update')
COPY E FROM (UNWIND range(0, 99) AS i RETURN 'the word numbered ' + i AS a, i % 9 AS b, i AS v)
    (from='W', to='P', missing_nodes='create')
COPY V FROM (UNWIND ['x', null, 'y'] AS id RETURN id) (ignore_errors=true)
MATCH (w:W)-[e:E]->(p) WHERE e.v % 2 = 0 DETACH DELETE w
BACKUP TO 'backup'
EXPORT DATABASE 'lossless'
EXPORT DATABASE 'converted-graphar' (format='graphar', unsupported='convert')
EXPORT DATABASE 'converted-std' (format='graph-std', unsupported='convert')

// Removals
ALTER TABLE P DROP tags
DROP INDEX by_age
DROP INDEX by_weight
DROP CONSTRAINT one_name
DROP TABLE E
DROP TABLE W
CHECKPOINT
