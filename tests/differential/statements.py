"""Random statements for which another engine, rather than a model, knows the answer.

Expressions are typed, so that few statements fail. Nothing depends on the order in which an engine
meets its rows. The parameters $i, $j, $f, $s and $l let one text run with many values.
"""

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
    ],
    "float": [
        *("(<float> + <num>)", "(<num> - <float>)", "(<float> * <num>)", "(<num> / 4.0)"),
        *("toFloat(<int>)", "floor(<float>)", "ceil(<float>)", "round(<float>)", "abs(<float>)"),
        *("(<int> ^ 2)", "toFloat(<text>)", "(<float> % 2)", "round(<float>, 1)"),
    ],
    "text": [
        *("(<text> + <text>)", "toUpper(<text>)", "toLower(<text>)", "trim(<text>)"),
        *("ltrim(<text>)", "reverse(<text>)", "toString(<int>)", "toString(<bool>)"),
        *("substring(<text>, 1)", "substring(<text>, 1, 2)", "left(<text>, 2)", "right(<text>, 3)"),
        *("replace(<text>, 'a', <text>)", "(<text> + <int>)", "head(split(<text>, ','))"),
        *("toString(<date>)", "toString(<span>)"),
    ],
    "bool": [
        *("(<bool> AND <bool>)", "(<bool> OR <bool>)", "(<bool> XOR <bool>)", "(NOT <bool>)"),
        *("(<num> = <num>)", "(<num> < <num>)", "(<int> <= <int> < <int>)", "(<num> <> <num>)"),
        *("(<text> >= <text>)", "(<any> = <any>)", "(<any> <> <any>)", "(<scalar> < <scalar>)"),
        *("(<any> IS NULL)", "(<any> IS NOT NULL)", "(<int> IN <ints>)", "(<any> IN <list>)"),
        *("(<text> STARTS WITH <text>)", "(<text> ENDS WITH <text>)", "(<text> CONTAINS <text>)"),
        *("(<text> =~ '(?i)a.*')", "(<ints> = <ints>)", "(<ints> < <ints>)", "(<date> < <date>)"),
        *(f"{name}([[int]] IN <ints> WHERE <bool>)" for name in ("all", "any", "none")),
        *("toBoolean(<text>)", "isEmpty(<ints>)"),
    ],
    "ints": [
        *("[<int>, <int>]", "[<int>, <int>, <int>]", "range(0, coalesce(<int> % 4, 0))"),
        *("(<ints> + <ints>)", "tail(<ints>)", "reverse(<ints>)", "<ints>[<int>..]"),
        *("<ints>[<int>..<int>]", "[[[int]] IN <ints> WHERE <bool> | <int>]"),
    ],
    "list": ["[<any>, <any>]", "<ints>", "split(<text>, ' ')", "[[[int]] IN <ints> | <any>]"],
    "map": ["{a: <any>}", "{a: <int>, b: <any>}"],
    "date": ["(<date> + <span>)", "(<date> - <span>)", "date.truncate('week', <date>)"],
    "span": ["duration.between(<date>, <date>)", "(<span> + <span>)", "(<span> * 2)"],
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
    ],
    "text": ["<name:node>.s", "<name:node>.s", "type(<name:rel>)"],
    "bool": [
        *("(<name:node>:A)", "(<name:node>:B|X)", "(<name:node> = <name:node>)"),
        *("(<name:rel> <> <name:rel>)", "EXISTS { (<name:node>)-[:S|T]->(<name:node>) }"),
        *("(<name:node>.x < <int>)", "(<name:rel>.x = <int>)", "(<name:node> IS NULL)"),
        "EXISTS { MATCH (<name:node>)<--(o) WHERE o.x >= $i }",
        "(<name:node> IN nodes(<name:path>))",
    ],
    "ints": ["[o IN nodes(<name:path>) | o.id]", "[o IN relationships(<name:path>) | o.x]"],
    "map": ["properties(<name:node>)", "<name:node> {.x, k: <int>}", "properties(<name:rel>)"],
    "scalar": ["<name:node>.y"],
}
LEAVES = {
    "int": ["$i", "$j", "$i", *(f"({number})" for number in INTEGERS[:5])],
    "float": ["$f", "0.5", "2.0"],
    "text": ["$s", "$s", "'a'", "''"],
    "bool": ["true", "false", "($i < $j)", "($j = 1)"],
    "ints": ["$l", "$l", "[1, 2]", "[1, null]"],
    "list": ["[]", "$l"],
    "map": ["{}", "{a: $i}"],
    "date": ["date('2020-01-31')", "(date('2023-12-30') + duration({days: coalesce($i, 0)}))"],
    "span": ["duration('P1M2D')", "duration({months: coalesce($j, 0), days: -3})"],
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
        *("percentileDisc(<int>, 0.5)", "count(DISTINCT <ints>)"),
    ],
    "text": ["min(<text>)", "max(<text>)"],
    "ints": ["max(<ints>)"],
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
]
RETURNED = [kind for kind in FORMS if kind not in ("date", "span")]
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


class Writer:
    """Writes one statement."""

    def __init__(self, random):
        self.random = random
        self.scope = {}
        self.names = 0
        self.hops = 0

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
        label = self.random.choice([""] * 9 + [":A", ":B", ":A|C", ":!X", ":!B"])
        return f"({self.declare('node')}{label}{' {x: $i}' * self.chance(0.05)})"

    def relationship(self):
        self.hops += 1
        types = self.random.choice(["", "", ":R", ":S", ":R|T"])
        if self.chance(0.2):
            self.hops += 1
            inside = types + self.random.choice(["*0..1", "*1..2", "*2", "*0..2"])
        else:
            inside = self.declare("rel") + types
        return self.random.choice(["-[{}]->", "<-[{}]-", "-[{}]-"]).format(inside)

    def where(self, probability):
        return f" WHERE {self.expression('bool')}" if self.chance(probability) else ""

    def match(self):
        optional = "OPTIONAL " * self.chance(0.5 if self.scope else 0.1)
        pattern = self.node(0.95)
        for _ in range(self.random.choice([0, 1, 1, 1, 2]) if self.hops < 3 else 0):
            pattern += self.relationship() + self.node(0.08)
        path = f"{self.declare('path')} = " if self.chance(0.2) else ""
        return f"{optional}MATCH {path}{pattern}{self.where(0.25)}"

    def shortest(self):
        first, last = self.declare("node"), self.declare("node")
        arrow = self.random.choice(["-[*]->", "-[:R|S*..3]-", "<-[:R*]-"])
        return (
            f"MATCH ({first}:A), ({last}) WHERE {first} <> {last} "
            f"MATCH {self.declare('path')} = allShortestPaths(({first}){arrow}({last}))"
        )

    def unwind(self):
        items = self.expression("ints", 1)
        return f"UNWIND {items} AS {self.declare('int')}"

    def subquery(self):
        outer = dict(self.scope)
        body = f"{self.match()} RETURN {self.projection(keeps=False)}"
        self.scope |= outer
        return f"{'OPTIONAL ' * self.chance(0.2)}CALL ({', '.join(outer)}) {{ {body} }}"

    def projection(self, keeps):
        grouping = self.chance(0.4)
        kept = [name for name in self.scope if keeps and self.chance(0.4 if grouping else 0.8)]
        items = [(name, self.scope[name]) for name in kept]
        kinds = RETURNED if not keeps and not grouping else ["int", "int", "text", "bool", "ints"]
        count = self.random.randint(0, 1) if grouping else self.random.randint(1, 3)
        for kind in self.random.choices(kinds, k=count):
            items.append((self.expression(kind, self.random.randint(0, 3)), kind))
        for kind in self.random.choices(["int", "int", "int", "text", "ints"], k=2 * grouping):
            items.append((self.fill(self.random.choice(self.possible(AGGREGATES[kind])), 1), kind))
        self.scope = {}
        columns = ", ".join(f"{text} AS {self.declare(kind)}" for text, kind in items)
        is_plain = set(self.scope.values()) <= {"int", "text", "bool", "ints"}
        distinct = "DISTINCT " * (is_plain or keeps) * self.chance(0.3)
        return distinct + columns + (self.order() if is_plain and self.chance(0.5) else "")

    def order(self):
        keys = ", ".join(name + " DESC" * self.chance(0.5) for name in self.scope)
        return f" ORDER BY {keys}" + self.random.choice(["", " LIMIT 3", " SKIP 1 LIMIT 2"])

    def carry_on(self):
        return f"WITH {self.projection(keeps=True)}{self.where(0.2)}"

    def query(self):
        """Its text, and whether the order of its rows is defined."""
        first = self.random.choices([self.match, self.unwind, self.shortest], [12, 3, 1])[0]
        later = [self.match, self.match, self.unwind, self.carry_on, self.carry_on, self.subquery]
        clauses = [first()]
        clauses += [step() for step in self.random.choices(later, k=self.random.randrange(3))]
        last = self.projection(keeps=False)
        return f"{' '.join(clauses)} RETURN {last}", " ORDER BY " in last

    def update(self):
        rows = self.match()
        return f"{rows} {self.fill(self.random.choice(self.possible(UPDATES)), 1)}"
