"""What an import did."""

from __future__ import annotations

import dataclasses


@dataclasses.dataclass
class TableCounts:
    """`unmatched` counts foreign keys that found no node, and link rows that joined nothing."""

    nodes: int = 0
    relationships: int = 0
    unmatched: int = 0


@dataclasses.dataclass
class ImportResult:
    tables: dict[str, TableCounts]
    warnings: list[str]

    @property
    def nodes(self) -> int:
        return sum(counts.nodes for counts in self.tables.values())

    @property
    def relationships(self) -> int:
        return sum(counts.relationships for counts in self.tables.values())

    @property
    def unmatched(self) -> int:
        return sum(counts.unmatched for counts in self.tables.values())

    def __str__(self) -> str:
        rows: list[tuple[str, ...]] = [("table", "nodes", "relationships", "unmatched")]
        rows += [(table, *dataclasses.astuple(counts)) for table, counts in self.tables.items()]
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{t:<{width}}  {n:>10}  {r:>13}  {u:>9}" for t, n, r, u in rows)
