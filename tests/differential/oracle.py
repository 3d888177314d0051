"""Answers a random query by trying everything, in the order in which it is written."""

from collections import defaultdict

from .queries import weigh


class TooMuchWorkError(Exception):
    pass


def passes(entity, limit):
    return limit is None or (entity.properties["x"] is not None and entity.properties["x"] <= limit)


def sort_key(value):
    return (value is None, value)


class Oracle:
    def __init__(self, graph, budget):
        self.graph = graph
        self.budget = budget
        self.incident = defaultdict(list)
        for rel in graph.rels:
            self.incident[rel.source, ">"].append((rel, rel.target))
            self.incident[rel.target, "<"].append((rel, rel.source))
            self.incident[rel.source, "-"].append((rel, rel.target))
            if rel.source is not rel.target:
                self.incident[rel.target, "-"].append((rel, rel.source))

    def spend(self):
        self.budget -= 1
        if self.budget < 0:
            raise TooMuchWorkError

    def hops(self, edge, node):
        return [
            (rel, far)
            for rel, far in self.incident[node, edge.arrow]
            if rel.type in (edge.types or [rel.type])
        ]

    def trails(self, edge, nodes, rels):
        self.spend()
        if len(rels) >= edge.hops[0]:
            yield rels, nodes[-1]
        if len(rels) == edge.hops[1] or (rels and not passes(nodes[-1], edge.node_limit)):
            return
        for rel, far in self.hops(edge, nodes[-1]):
            if passes(rel, edge.rel_limit) and rel not in rels and not (edge.mode and far in nodes):
                yield from self.trails(edge, [*nodes, far], [*rels, rel])

    def follow(self, edge, node):
        if not edge.hops:
            return self.hops(edge, node)
        paths = list(self.trails(edge, [node], []))
        if "SHORTEST" not in edge.mode:
            return paths
        measure = weigh if "W" in edge.mode else len
        by_end = defaultdict(list)
        for path, end in paths:
            by_end[end].append(path)
        best = []
        for end, found in by_end.items():
            ties = [(path, end) for path in found if measure(path) == min(map(measure, found))]
            best += ties if "ALL" in edge.mode else ties[:1]
        return best

    def bind(self, match, row, name, candidates):
        for node in candidates:
            self.spend()
            fits = node is not None and match.labels.get(name) in (None, *node.labels)
            if fits and row.get(name, node) is node:
                yield {**row, name: node}

    def bind_any(self, match, row, name):
        return self.bind(match, row, name, [row[name]] if name in row else self.graph.nodes)

    def extend(self, match, row, edges, nodes, used):
        if edges:
            edge = edges[0]
            for started in self.bind_any(match, row, edge.left):
                for found, far in self.follow(edge, started[edge.left]):
                    rels = (
                        set() if "SHORTEST" in edge.mode else set(found if edge.hops else [found])
                    )
                    for ended in self.bind(
                        match, started, edge.right, [] if rels & used else [far]
                    ):
                        yield from self.extend(
                            match, {**ended, edge.name: found}, edges[1:], nodes, used | rels
                        )
        elif nodes:
            for bound in self.bind_any(match, row, nodes[0]):
                yield from self.extend(match, bound, edges, nodes[1:], used)
        elif all(condition.value(row, self) for condition in match.conditions):
            yield row

    def matches(self, match, row):
        return self.extend(match, row, match.edges, match.nodes, set())

    def rows(self, query):
        rows = [{}]
        for match in query.matches:
            nulls = dict.fromkeys(match.nodes + [edge.name for edge in match.edges])
            rows = [
                found
                for row in rows
                for found in list(self.matches(match, row)) or [nulls | row] * match.optional
            ]
        return rows

    def answer(self, query):
        groups = defaultdict(list, {} if query.keys else {(): []})
        for row in self.rows(query):
            groups[tuple(key.value(row, self) for key in query.keys)].append(row)
        result = []
        for key, rows in groups.items():
            times = 1 if query.aggregates or query.distinct else len(rows)
            result += [[*key, *(term.value(rows, self) for term in query.aggregates)]] * times
        for column, descending in reversed(list(enumerate(query.descending))):
            result.sort(key=lambda row, column=column: sort_key(row[column]), reverse=descending)
        return result[query.window[0] : sum(query.window)] if query.window else result
