"""Random statements for which another engine, rather than a model, knows the answer.

Expressions are typed, so that few statements fail. Nothing depends on the order in which an engine
meets its rows. The parameters $i, $j, $f, $s and $l let one text run with many values.
"""

import json
import re

INTEGERS = [0, 1, 2, 3, -1, -2, 7, 100]
FLOATS = [0.0, 1.0, 0.5, -1.5, 2.25, 1024.0]
TEXTS = ["", "a", "b", "A b", " a ", "12", "1.5", "true", "é", "a rather long text", "a,b,,c"]

# In a form, <kind> is another expression and <name:kind> a variable in scope. [[kind]] declares a
# loop's variable, which <@> names, and <=> is an expression of the form's own kind.
FORMS = {
    "int": [
        *("(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(-<int>)", "abs(<int>)"),
        *("(<int> / 2)", "(<int> % 3)", "(<int> / nullIf(<int>, 0))", "sign(<num>)"),
        *("size(<text>)", "size(<ints>)", "size(<list>)", "toInteger(<text>)", "toInteger(<bool>)"),
        *("toInteger(<float>)", "head(<ints>)", "last(<ints>)", "<ints>[<int>]", "{k: <int>}.k"),
        "reduce(t = <int>, [[int]] IN <ints> | t + <@>)",
        *("<date>.day", "<date>.week", "<date>.dayOfWeek", "<span>.days", "<span>.months"),
        *(
            "<date>.quarter",
            "<date>.ordinalDay",
            "<date>.weekYear",
            "<span>.hours",
            "<moment>.hour",
        ),
        *("<moment>.offsetMinutes", "(<moment>.epochSeconds % 100000)", "<span>.monthsOfYear"),
        *("toIntegerOrNull(<mixed>)", "char_length(<text>)", "size(keys(<map>))"),
        *("{a: <int>, b: <int>}[<text>]", "nullIf(<int>, <int>)"),
    ],
    "float": [
        *("(<float> + <num>)", "(<num> - <float>)", "(<float> * <num>)", "(<num> / 4.0)"),
        *("toFloat(<int>)", "floor(<float>)", "ceil(<float>)", "round(<float>)", "abs(<float>)"),
        *("(<int> ^ 2)", "toFloat(<text>)", "(<float> % 2)", "round(<float>, 1)"),
        *("sqrt(abs(<num>))", "round(<float>, 0, 'HALF_EVEN')", "toFloatOrNull(<mixed>)"),
    ],
    "text": [
        *("(<text> + <text>)", "toUpper(<text>)", "toLower(<text>)", "trim(<text>)"),
        *("ltrim(<text>)", "reverse(<text>)", "toString(<int>)", "toString(<bool>)"),
        *("substring(<text>, 1)", "substring(<text>, 1, 2)", "left(<text>, 2)", "right(<text>, 3)"),
        *("replace(<text>, 'a', <text>)", "(<text> + <int>)", "head(split(<text>, ','))"),
        *("toString(<date>)", "toString(<span>)", "rtrim(<text>)", "btrim(<text>, 'a ')"),
        *("toString(<int> / 4.0)", "toStringOrNull(<mixed>)", "<moment>.timezone"),
        "reduce(t = '', [[int]] IN <ints> | t + <@>)",
    ],
    "bool": [
        *("(<bool> AND <bool>)", "(<bool> OR <bool>)", "(<bool> XOR <bool>)", "(NOT <bool>)"),
        *("(<num> = <num>)", "(<num> < <num>)", "(<int> <= <int> < <int>)", "(<num> <> <num>)"),
        *("(<text> >= <text>)", "(<any> = <any>)", "(<any> <> <any>)", "(<scalar> < <scalar>)"),
        *("(<any> IS NULL)", "(<any> IS NOT NULL)", "(<int> IN <ints>)", "(<any> IN <list>)"),
        *("(<text> STARTS WITH <text>)", "(<text> ENDS WITH <text>)", "(<text> CONTAINS <text>)"),
        *("(<text> =~ '(?i)a.*')", "(<ints> = <ints>)", "(<ints> < <ints>)", "(<date> < <date>)"),
        *(f"{name}([[int]] IN <ints> WHERE <bool>)" for name in ("all", "any", "none", "single")),
        *("toBoolean(<text>)", "isEmpty(<ints>)", "isEmpty(<text>)", "(<moment> <= <moment>)"),
        *("(<mixed> = <mixed>)", "(<mixed> >= <mixed>)", "(<span> = <span>)", "(<map> = <map>)"),
        *("(<text> IN [<text>, 'a'])", "(<int> IN [0, 2, 7])", "toBooleanOrNull(<mixed>)"),
    ],
    "ints": [
        *("[<int>, <int>]", "[<int>, <int>, <int>]", "range(0, coalesce(<int> % 4, 0))"),
        *("(<ints> + <ints>)", "tail(<ints>)", "reverse(<ints>)", "<ints>[<int>..]"),
        *("<ints>[<int>..<int>]", "[[[int]] IN <ints> WHERE <bool> | <int>]"),
        *("<ints>[..<int>]", "range(3, coalesce(<int> % 4, 0), -2)", "toIntegerList([<mixed>])"),
    ],
    "list": [
        *("[<any>, <any>]", "<ints>", "split(<text>, ' ')", "[[[int]] IN <ints> | <any>]"),
        *("(<list> + [<any>])", "toStringList(<ints>)", "toFloatList([<mixed>, <text>])"),
    ],
    # Of another type on each row. No float equals an integer, so none ties with one in an order.
    "mixed": ["[<int>, <text>, <bool>, <ints>, <int> + 0.5][<int> % 5]"],
    "map": ["{a: <any>}", "{a: <int>, b: <any>}"],
    "date": [
        *("(<date> + <span>)", "(<date> - <span>)", "date(<moment>)"),
        *("date.truncate('week', <date>)", "date.truncate('quarter', <date>)"),
    ],
    "moment": ["(<moment> + <span>)", "(<moment> - <span>)", "datetime.truncate('day', <moment>)"],
    "span": [
        *("duration.between(<date>, <date>)", "(<span> + <span>)", "(<span> * 2)"),
        *("duration.between(<moment>, <moment>)", "duration.inDays(<date>, <date>)"),
        *("duration.inSeconds(<moment>, <moment>)", "(<span> - <span>)"),
    ],
}
FOR_EVERY_KIND = [
    "coalesce(<=>, <=>)",
    "CASE WHEN <bool> THEN <=> ELSE <=> END",
    "CASE <int> WHEN 1 THEN <=> WHEN 2 THEN <=> END",
]
ON_ENTITIES = {
    "int": [
        *("<name:node>.x", "<name:node>.id", "<name:rel>.x", "<name:rel>.w") * 3,
        *("length(<name:path>)", "size(keys(<name:node>))", "size(labels(<name:node>))"),
        *("COUNT { (<name:node>)-[:R]-() }", "size([(<name:node>)-->(o) WHERE o.x > 0 | o])"),
        *("startNode(<name:rel>).id", "endNode(<name:rel>).x", "last(nodes(<name:path>)).id"),
        *("size(<name:rels>)", "head(<name:rels>).w", "<name:node>['x']"),
        "reduce(t = 0, o IN <name:rels> | t + o.w)",
        "COUNT { MATCH (<name:node>)-->()<--(o) RETURN DISTINCT o }",
    ],
    "text": ["<name:node>.s", "<name:node>.s", "type(<name:rel>)"],
    "bool": [
        *("(<name:node>:A)", "(<name:node>:B|X)", "(<name:node> = <name:node>)"),
        *("(<name:rel> <> <name:rel>)", "EXISTS { (<name:node>)-[:S|T]->(<name:node>) }"),
        *("(<name:node>.x < <int>)", "(<name:rel>.x = <int>)", "(<name:node> IS NULL)"),
        "EXISTS { MATCH (<name:node>)<--(o) WHERE o.x >= $i }",
        "(<name:node> IN nodes(<name:path>))",
        *("(<name:node>.s STARTS WITH 'a')", "(<name:node>.id IN $l)", "(<name:node>.s = $s)"),
        *("(<name:node>.x = <name:node>.x)", "(<name:node>.id < <name:node>.id)"),
        *("(<name:rel>:R|T)", "(<name:node>:A&!X)", "exists((<name:node>)-[:R*1..2]->(:B))"),
        *("all(o IN <name:rels> WHERE o.w > 1)", "(<name:rel> IN relationships(<name:path>))"),
        "(NOT EXISTS { (<name:node>)--(o) WHERE EXISTS { (o)-[:T]->(<name:node>) } })",
    ],
    "ints": [
        *("[o IN nodes(<name:path>) | o.id]", "[o IN relationships(<name:path>) | o.x]"),
        "[o IN <name:rels> | o.id]",
        "COLLECT { MATCH (<name:node>)--(o) RETURN o.x ORDER BY o.x LIMIT 3 }",
    ],
    "map": ["properties(<name:node>)", "<name:node> {.x, k: <int>}", "properties(<name:rel>)"],
    "scalar": ["<name:node>.y"],
}
LEAVES = {
    "int": ["$i", "$j", "$i", *(f"({number})" for number in INTEGERS[:5])],
    "float": ["$f", "0.5", "2.0"],
    "mixed": ["$s", "$i", "1.5"],
    "text": ["$s", "$s", "'a'", "''"],
    "bool": ["true", "false", "($i < $j)", "($j = 1)"],
    "ints": ["$l", "$l", "[1, 2]", "[1, null]"],
    "list": ["[]", "$l"],
    "map": ["{}", "{a: $i}"],
    "date": ["date('2020-01-31')", "(date('2023-12-30') + duration({days: coalesce($i, 0)}))"],
    "span": [
        "duration('P1M2D')",
        "duration({months: coalesce($j, 0), days: -3})",
        "duration('PT36H')",
    ],
    "moment": [
        "datetime('2021-03-27T02:30[Europe/Oslo]')",
        "(datetime('2021-10-31T00:30-04:00') + duration({hours: coalesce($j, 0)}))",
    ],
}
UNIONS = {
    "num": ["int", "int", "float"],
    "scalar": ["int", "float", "text", "bool"],
    "any": ["int", "int", "float", "text", "bool", "ints", "list", "map"],
}
AGGREGATES = {
    "int": [
        *("count(*)", "count(<any>)", "count(DISTINCT <text>)", "sum(<int>)", "min(<int>)"),
        *("sum(DISTINCT <int>)", "max(<int>)", "size(collect(<any>))", "count(<name:node>)"),
        *("count(DISTINCT <name:node>)", "count(DISTINCT <name:rel>)", "(count(*) + sum(<int>))"),
        *("percentileDisc(<int>, 0.5)", "count(DISTINCT <ints>)", "count(DISTINCT <mixed>)"),
        *("count(DISTINCT <name:path>)", "size(collect(DISTINCT <int>))", "count(DISTINCT <map>)"),
        "toInteger(round(avg(<int> % 7) * 10 + 0.013))",
        "toInteger(round(percentileCont(<int> % 7, 0.25) * 10 + 0.013))",
        "toInteger(round(stDevP(coalesce(<int> % 7, 0)) * 10 + 0.013))",
        "reduce(t = 0, o IN collect(<int>) | t + o)",
    ],
    "text": ["min(<text>)", "max(<text>)"],
    "ints": ["max(<ints>)"],
    "mixed": ["min(<mixed>)", "max(<mixed>)"],
}
UPDATES = [
    "SET <name:node>.x = $i",
    "SET <name:node>.y = <constant>",
    "SET <name:node> += {y: $l, s: $s}",
    "SET <name:node>:X",
    "SET <name:rel>.x = $j",
    "WITH DISTINCT <name:node> AS n SET n.x = n.id % 3 + n.x % 2",
    "WITH DISTINCT <name:node> AS n SET n = {id: n.id, s: $s}",
    "WITH <name:node> AS n, count(*) AS c SET n.y = c",
    "REMOVE <name:node>.s",
    "REMOVE <name:node>:X",
    "DELETE <name:rel>",
    "WITH <name:node> AS n WHERE n.id % 3 = $i DETACH DELETE n",
    "WITH DISTINCT <name:node> AS n WHERE NOT (n)--() DELETE n",
    "WITH DISTINCT <name:node> AS n WHERE n.x = $i CREATE (n)-[:R {x: $j}]->(:B {x: n.id, s: $s})",
    "WITH <int> % 3 AS k WHERE k IS NOT NULL MERGE (m:A {x: k}) ON CREATE SET m.s = $s",
    "WITH <int> % 2 AS k WHERE k IS NOT NULL MERGE (m:M {x: k}) "
    "ON CREATE SET m.w = 0 ON MATCH SET m.w = coalesce(m.w, 0) + 1",
    "WITH <name:node> AS a, <name:node> AS b WHERE a.id <= b.id AND b.x = $i MERGE (a)-[:S]->(b)",
    "WITH <name:node> AS a, <name:node> AS b WHERE a.id < b.id MERGE (a)-[r:T]-(b) SET r.x = $i",
    "WITH <name:node> AS a WHERE a.x = $j MERGE (a)-[:R]->(:C {x: 1})",
    "WITH DISTINCT <name:node> AS n FOREACH (k IN $l | SET n.y = k)",
    "WITH DISTINCT <name:node> AS n CALL (n) { MATCH (n)-[r:R]->() SET r.w = n.x }",
    "SET <name:rel> += {x: null, w: $i}",
    "REMOVE <name:rel>.x",
    "FOREACH (o IN nodes(<name:path>) | SET o:X)",
    "FOREACH (o IN <name:rels> | SET o.x = $i)",
    "WITH <name:path> AS p WHERE length(p) = 2 AND $i = 0 DETACH DELETE p",
    "WITH DISTINCT <name:rel> AS r WHERE r.x = $i WITH r, startNode(r) AS a, endNode(r) AS b "
    "CREATE (b)-[:T {w: r.w}]->(a) DELETE r",
    "WITH <name:node> AS a WHERE a.id = $i WITH DISTINCT a UNWIND $l AS k "
    "MERGE (a)<-[:S {x: k}]-(:M {x: k})",
]
# What follows an update must see all of it.
AFTER_UPDATES = [
    "WITH count(*) AS rows MATCH (o) RETURN rows, count(o), sum(o.x), count(o.s)",
    "WITH 1 AS one MATCH (:A)-[o]->() RETURN count(o), sum(o.x)",
    "WITH 1 AS one MATCH (o:X) RETURN DISTINCT o.id",
]
RETURNED = [kind for kind in FORMS if kind not in ("date", "span", "moment")]
ORDERED = ["int", "int", "int", "text", "bool", "ints", "mixed"]
PLACEHOLDER = re.compile(r"<(name:)?([a-z]+|=|@)>|\[\[(int)\]\]")


def random_parameters(random):
    def pick(values):
        return None if random.random() < 0.08 else random.choice(values)

    numbers = [random.choice(INTEGERS) for _ in range(random.randrange(4))]
    return {
        "i": pick(INTEGERS[:4]),
        "j": pick(INTEGERS),
        "f": pick(FLOATS),
        "s": pick(TEXTS),
        "l": pick([numbers]),
    }


def with_literals(text, parameters):
    return re.sub(r"\$(\w+)", lambda found: f"({json.dumps(parameters[found[1]])})", text)


class Writer:
    """Writes one statement."""

    def __init__(self, random):
        self.random = random
        self.scope = {}
        self.names = 0
        self.hops = 0
        self.quantifies = self.chance(
            0.3
        )  # Neo4j refuses both spellings of a repetition in one MATCH.

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def named(self, kind):
        return [name for name, its_kind in self.scope.items() if its_kind == kind]

    def possible(self, forms):
        return [form for form in forms if all(map(self.named, re.findall(r"<name:(\w+)>", form)))]

    def fill(self, form, depth, own_kind=None):
        outer = dict(self.scope)
        loop = {}

        def replace(found):
            if found[3]:
                loop.update(name=self.fresh(), kind=found[3])
                return loop["name"]
            if found[1]:
                return self.random.choice(self.named(found[2]))
            if found[2] == "constant":
                return self.random.choice(["$i", "$f", "$s", "$l", "$i > 1"])
            kind = own_kind if found[2] == "=" else found[2]
            text = loop["name"] if kind == "@" else self.expression(kind, depth)
            if loop:
                self.scope[loop["name"]] = loop["kind"]
            return text

        text = PLACEHOLDER.sub(replace, form)
        self.scope = outer
        return text

    def expression(self, kind, depth=2):
        on_entities = self.possible(ON_ENTITIES.get(kind, []))
        if on_entities and self.chance(0.25 if depth else 0.6):
            return self.fill(self.random.choice(on_entities), 0)
        if kind in UNIONS:
            return self.expression(self.random.choice(UNIONS[kind]), depth)
        if depth == 0 or self.chance(0.15):
            return self.random.choice(LEAVES[kind] + self.named(kind) * 6)
        forms = FOR_EVERY_KIND if self.chance(0.1) else FORMS[kind]
        return self.fill(self.random.choice(forms), depth - 1, kind)

    def declare(self, kind):
        name = self.fresh()
        self.scope[name] = kind
        return name

    def node(self, reuse):
        if self.named("node") and self.chance(reuse):
            return f"({self.random.choice(self.named('node'))})"
        name = self.declare("node")
        label = self.random.choice([""] * 12 + [":A", ":B", ":A|C", ":!X", ":!B", ":%", ":!(A&X)"])
        condition = self.random.choice(
            [""] * 20 + [" {x: $i}", " {id: $i}", f" WHERE {name}.x > 0"]
        )
        return f"({name}{label}{condition})"

    def relationship(self):
        self.hops += 1
        arrow = self.random.choice(["-[{}]->", "<-[{}]-", "-[{}]-"])
        types = self.random.choice(["", "", ":R", ":S", ":R|T"])
        if self.chance(0.8):
            name = self.declare("rel")
            condition = self.random.choice([""] * 12 + [" {w: 2}", f" WHERE {name}.x <> $i"])
            return arrow.format(name + (types or ":!S" * self.chance(0.2)) + condition)
        self.hops += 1
        name = self.declare("rels") if self.chance(0.4) else ""
        least, most = self.random.choice([(0, 1), (1, 2), (2, 2), (0, 2)])
        if self.quantifies:
            condition = f" WHERE {name}.w > 1" if name and self.chance(0.5) else ""
            return arrow.format(name + types + condition) + f"{{{least},{most}}}"
        return arrow.format(f"{name}{types}*{least}..{most}{' {w: 2}' * self.chance(0.1)}")

    def where(self, probability):
        return f" WHERE {self.expression('bool')}" if self.chance(probability) else ""

    def chain(self, reuse_first, reuse_later):
        pattern = self.node(reuse_first)
        for _ in range(self.random.choice([0, 1, 1, 1, 2]) if self.hops < 3 else 0):
            pattern += self.relationship() + self.node(reuse_later)
        return f"{self.declare('path')} = {pattern}" if self.chance(0.2) else pattern

    def match(self):
        optional = "OPTIONAL " * self.chance(0.5 if self.scope else 0.1)
        pattern = self.chain(0.9, 0.08)
        pattern += f", {self.chain(0.8, 0.5)}" if self.chance(0.2) else ""
        return f"{optional}MATCH {pattern}{self.where(0.3)}"

    def shortest(self):
        first, last = self.declare("node"), self.declare("node")
        arrow = self.random.choice(["-[*]->", "-[:R|S*..3]-", "<-[:R*]-"])
        ends = (
            f"MATCH ({first}:A), ({last}) WHERE {first} <> {last} {'OPTIONAL ' * self.chance(0.3)}"
        )
        if self.chance(0.3):
            length = f"WITH {first}, {last}, length(p) AS {self.declare('int')}"
            return f"{ends}MATCH p = shortestPath(({first}){arrow}({last})) {length}"
        path = self.declare("path")
        if self.chance(0.3):
            return f"{ends}MATCH {path} = ALL SHORTEST ({first})-[:R|T]->+({last})"
        condition = f" WHERE all(o IN relationships({path}) WHERE o.w > 1)" * self.chance(0.3)
        return f"{ends}MATCH {path} = allShortestPaths(({first}){arrow}({last})){condition}"

    def unwind(self):
        if self.named("path") and self.chance(0.6):
            return self.fill("UNWIND nodes(<name:path>) AS ", 0) + self.declare("node")
        if self.chance(0.2):
            items = self.fill("[<mixed>, <text>, <int>, <bool>]", 1)
            return f"UNWIND {items} AS {self.declare('mixed')}"
        items = self.expression("ints", 1)
        return f"UNWIND {items} AS {self.declare('int')}"

    def union(self):
        outer, name, kind = self.scope, self.fresh(), self.random.choice(ORDERED)
        branches = []
        for _ in range(2):
            self.scope = dict(outer)
            branches.append(f"{self.match()} RETURN {self.expression(kind, 1)} AS {name}")
        self.scope = {name: kind}
        return self.random.choice([" UNION ", " UNION ALL "]).join(branches)

    def subquery(self):
        outer = dict(self.scope)
        if self.chance(0.3):
            body = self.union()
        else:
            body = f"{self.match()} RETURN {self.projection(keeps=False)}"
        self.scope |= outer
        return f"{'OPTIONAL ' * self.chance(0.2)}CALL ({', '.join(outer)}) {{ {body} }}"

    def projection(self, keeps):
        grouping = self.chance(0.4)
        kept = [name for name in self.scope if keeps and self.chance(0.4 if grouping else 0.8)]
        items = [(name, self.scope[name]) for name in kept]
        kinds = RETURNED if not keeps and not grouping else ORDERED
        count = self.random.randint(0, 1) if grouping else self.random.randint(1, 3)
        for kind in self.random.choices(kinds, k=count):
            items.append((self.expression(kind, self.random.randint(0, 3)), kind))
        for kind in self.random.choices(["int"] * 5 + list(AGGREGATES), k=2 * grouping):
            items.append((self.fill(self.random.choice(self.possible(AGGREGATES[kind])), 1), kind))
        self.scope = {}
        columns = ", ".join(f"{text} AS {self.declare(kind)}" for text, kind in items)
        is_plain = set(self.scope.values()) <= set(ORDERED)
        distinct = "DISTINCT " * (is_plain or keeps) * self.chance(0.3)
        return distinct + columns + (self.order() if is_plain and self.chance(0.5) else "")

    def order(self):
        keys = ", ".join(name + " DESC" * self.chance(0.5) for name in self.scope)
        return f" ORDER BY {keys}" + self.random.choice(["", " LIMIT 3", " SKIP 1 LIMIT 2"])

    def carry_on(self):
        return f"WITH {self.projection(keeps=True)}{self.where(0.2)}"

    def query(self):
        """Its text, and whether the order of its rows is defined."""
        if self.chance(0.04):
            return self.union(), False
        first = self.random.choices([self.match, self.unwind, self.shortest], [12, 3, 1])[0]
        later = [self.match, self.match, self.unwind, self.carry_on, self.carry_on, self.subquery]
        clauses = [first()]
        clauses += [step() for step in self.random.choices(later, k=self.random.randrange(3))]
        last = self.projection(keeps=self.chance(0.2))
        return f"{' '.join(clauses)} RETURN {last}", bool(re.search(r" ORDER BY v\d", last))

    def update(self):
        rows = self.match()
        change = self.fill(self.random.choice(self.possible(UPDATES)), 1)
        if self.chance(0.6):
            return f"{rows} {change}"
        if change.startswith(("WITH", "DELETE")) or ".y" in change:
            return f"{rows} {change} {self.random.choice(AFTER_UPDATES)}"
        return f"{rows} {change} RETURN {self.projection(keeps=False)}"
