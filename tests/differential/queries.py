"""Random queries. Each piece has its Cypher text and a meaning in plain Python."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field

from .graphs import LABELS, TYPES

COMPARISONS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


@dataclass
class Term:
    text: str
    value: Callable


@dataclass
class Edge:
    name: str
    left: str
    right: str
    types: list
    arrow: str
    hops: tuple = None
    mode: str = ""
    rel_limit: int = None
    node_limit: int = None

    def text(self, labels):
        inside = self.name + (":" + "|".join(self.types) if self.types else "")
        if self.hops:
            inside += f"* {self.mode} {self.hops[0]}..{self.hops[1]}"
            tests = [f"r.x <= {self.rel_limit}"] * (self.rel_limit is not None)
            tests += [f"n.x <= {self.node_limit}"] * (self.node_limit is not None)
            inside += f" (r, n | WHERE {' AND '.join(tests)})" if tests else ""
        before, after = "<-" if self.arrow == "<" else "-", "->" if self.arrow == ">" else "-"
        left, right = node_text(self.left, labels), node_text(self.right, labels)
        return f"{left}{before}[{inside}]{after}{right}"


@dataclass
class Match:
    optional: bool
    nodes: list = field(default_factory=list)
    labels: dict = field(default_factory=dict)
    edges: list = field(default_factory=list)
    conditions: list = field(default_factory=list)
    separator: str = ""

    def text(self):
        joined = {name for edge in self.edges for name in (edge.left, edge.right)}
        parts = [edge.text(self.labels) for edge in self.edges]
        parts += [node_text(name, self.labels) for name in self.nodes if name not in joined]
        where = (
            " WHERE " + " AND ".join(test.text for test in self.conditions)
            if self.conditions
            else ""
        )
        return "OPTIONAL " * self.optional + "MATCH " + ", ".join(parts) + self.separator + where


@dataclass
class Query:
    matches: list
    keys: list
    aggregates: list
    distinct: bool
    descending: list
    window: tuple

    def text(self):
        items = [f"{term.text} AS c{i}" for i, term in enumerate(self.keys + self.aggregates)]
        text = " ".join(match.text() for match in self.matches)
        text += " RETURN " + "DISTINCT " * self.distinct + ", ".join(items)
        if self.descending:
            text += " ORDER BY " + ", ".join(
                f"c{i}" + " DESC" * down for i, down in enumerate(self.descending)
            )
        return text + (" SKIP {} LIMIT {}".format(*self.window) if self.window else "")


def node_text(name, labels):
    return f"({name}:{labels[name]})" if name in labels else f"({name})"


def property_of(name, key):
    return Term(
        f"{name}.{key}", lambda row, _: None if row[name] is None else row[name].properties[key]
    )


def constant(value):
    return Term(repr(value), lambda *_: value)


def variable(name):
    return Term(name, lambda row, _: row[name])


def compare(symbol, left, right):
    def value(row, oracle):
        a, b = left.value(row, oracle), right.value(row, oracle)
        return None if a is None or b is None else COMPARISONS[symbol](a, b)

    return Term(f"{left.text} {symbol} {right.text}", value)


def aggregate(function, term, distinct):
    def value(rows, oracle):
        values = [found for row in rows if (found := term.value(row, oracle)) is not None]
        values = set(values) if distinct else values
        if function in ("min", "max"):
            return {"min": min, "max": max}[function](values, default=None)
        return sum(values) if function == "sum" else len(values)

    text = f"{function}({'DISTINCT ' * distinct}{term.text})"
    return Term(f"size({text})" if function == "collect" else text, value)


class Generator:
    def __init__(self, random):
        self.random = random
        self.nodes = []
        self.rels = []
        self.terms = []
        self.names = 0

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def plain_edge(self, name, left, right):
        types = self.random.sample(TYPES, self.random.choice([0, 1, 1, 1, 1, 2]))
        return Edge(name, left, right, types, self.random.choice("<>>-"))

    def add_edge(self, match, left, right):
        edge = self.plain_edge(self.name("e"), left, right)
        match.edges.append(edge)
        if not self.chance(0.2) or any(other.hops for other in match.edges):
            self.rels.append(edge.name)
            return
        edge.mode = self.random.choice(
            ["", "", "", "ACYCLIC", "SHORTEST", "ALL SHORTEST", "ALL WSHORTEST(w)"]
        )
        least = 1 if "SHORTEST" in edge.mode else self.random.randint(0, 2)
        edge.hops = (least, self.random.randint(max(least, 1), 3))
        if self.chance(0.1):
            edge.mode = "WSHORTEST(w)"
            edge.hops = (1, edge.hops[1])
        edge.rel_limit = self.random.randrange(4) if self.chance(0.2) else None
        edge.node_limit = self.random.randrange(4) if self.chance(0.2) else None
        if "W" in edge.mode:
            self.terms.append(
                Term(f"cost({edge.name})", lambda row, _: row[edge.name] and weigh(row[edge.name]))
            )
        else:
            self.terms.append(
                Term(
                    f"size({edge.name})",
                    lambda row, _: None if row[edge.name] is None else len(row[edge.name]),
                )
            )

    def subquery(self):
        """A pattern from one bound node, to another or to any."""
        left = self.random.choice(self.nodes)
        right = self.random.choice(self.nodes) if self.chance(0.6) else self.name("n")
        match = Match(False, [left, right], edges=[self.plain_edge(self.name("e"), left, right)])
        if right not in self.nodes and self.chance(0.5):
            match.nodes.append(self.name("n"))
            match.edges.append(self.plain_edge(self.name("e"), right, match.nodes[-1]))
        return match

    def condition(self):
        kind = self.random.randrange(8)
        first, second = self.random.choice(self.nodes), self.random.choice(self.nodes)
        symbol = self.random.choice(list(COMPARISONS))
        if kind == 0:
            return compare("<>", variable(first), variable(second))
        if kind == 1:
            return compare(
                self.random.choice(["<>", "=", "<"]),
                property_of(first, "id"),
                property_of(second, "id"),
            )
        if kind == 2:
            if self.chance(0.3):
                function = self.random.choice(["id", "elementId"])
                same = compare("=", variable(first), variable(second))
                return Term(f"{function}({first}) = {function}({second})", same.value)
            return compare("=", property_of(first, "id"), constant(self.random.randrange(8)))
        if kind in (3, 4):
            match, negated = self.subquery(), self.chance(0.7)
            return Term(
                "NOT " * negated + f"EXISTS {{ {match.text()} }}",
                lambda row, oracle: any(True for _ in oracle.matches(match, row)) != negated,
            )
        if kind == 5:
            key = self.random.choice("xs")
            return compare(symbol, property_of(first, key), property_of(second, key))
        entities = self.nodes + self.rels
        other = (
            constant(self.random.randrange(4))
            if kind == 6
            else property_of(self.random.choice(entities), "x")
        )
        return compare(symbol, property_of(self.random.choice(entities), "x"), other)

    def match(self, optional, edges):
        match = Match(optional)
        for _ in range(edges):
            left = (
                self.random.choice(self.nodes)
                if self.nodes and self.chance(0.93)
                else self.name("n")
            )
            right = (
                self.random.choice(self.nodes)
                if self.nodes and self.chance(0.3)
                else self.name("n")
            )
            self.add_edge(match, *self.random.sample([left, right], 2))
            for name in (left, right):
                self.nodes += [name] * (name not in self.nodes)
                match.nodes += [name] * (name not in match.nodes)
        if edges == 0 or self.chance(0.1):
            match.nodes.append(self.name("n"))
            self.nodes.append(match.nodes[-1])
        match.labels = {
            name: self.random.choice([*LABELS, "X"]) for name in match.nodes if self.chance(0.25)
        }
        match.conditions = [self.condition() for _ in range(self.random.choice([0, 0, 1, 1, 2]))]
        match.separator = " WITH *" if not optional and self.chance(0.15) else ""
        return match

    def number(self):
        if self.terms and self.chance(0.3):
            return self.random.choice(self.terms)
        if self.chance(0.08):
            match = self.subquery()
            return Term(
                f"COUNT {{ {match.text()} }}",
                lambda row, oracle: sum(1 for _ in oracle.matches(match, row)),
            )
        return property_of(
            self.random.choice(self.nodes * 2 + self.rels), self.random.choice(["id", "x"])
        )

    def aggregate(self):
        if self.chance(0.45):
            return Term("count(*)", lambda rows, _: len(rows))
        if self.chance(0.4):
            return aggregate(
                "count", variable(self.random.choice(self.nodes + self.rels)), self.chance(0.5)
            )
        function = self.random.choice(["count", "sum", "sum", "min", "max", "collect"])
        return aggregate(function, self.number(), self.chance(0.25))

    def query(self):
        matches = [self.match(False, self.random.choice([0, 1, 1, 2, 2, 3, 3, 4]))]
        while len(self.rels) < 4 and len(self.nodes) < 5 and self.chance(0.4):
            matches.append(self.match(self.chance(0.6), self.random.choice([1, 1, 2])))
        aggregates = [self.aggregate() for _ in range(self.random.choice([0, 1, 1, 1, 2]))]
        keys = [
            property_of(self.random.choice(self.nodes), "s") if self.chance(0.2) else self.number()
            for _ in range(self.random.choice([0, 0, 1, 1, 2]) or int(not aggregates))
        ]
        descending = [self.chance(0.5) for _ in keys + aggregates] if self.chance(0.4) else []
        window = (
            (self.random.randrange(3), self.random.randrange(6))
            if descending and self.chance(0.6)
            else None
        )
        return Query(
            matches, keys, aggregates, not aggregates and self.chance(0.6), descending, window
        )


def weigh(path):
    return sum(rel.properties["w"] for rel in path)
