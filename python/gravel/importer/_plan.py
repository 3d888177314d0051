"""What a mapping means for the tables at hand: nodes, relationships and indexes, in the graph's
names. Every target carries out this plan, and none reads the mapping."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping

from gravel._support import quoted
from gravel.importer._mapping import (
    LINK_TABLES,
    NODE_TABLES,
    Configuration,
    ForeignKeyMapping,
    ManyToManyMapping,
    OneToManyMapping,
    mapping_error,
    unknown_name,
)
from gravel.importer._result import ImportResult, TableCounts
from gravel.importer._sources import Source

# CSV has no types: 12 is an integer in one file and text in another that also has A7.
_AS_TEXT = "toString({0})"
_AS_INTEGER = "CASE WHEN toString(toInteger({0})) = {0} THEN toInteger({0}) ELSE {0} END"


@dataclasses.dataclass(frozen=True)
class Referent:
    """The nodes that a foreign key refers to."""

    label: str
    property: str
    conversion: str = "{0}"
    same_family: bool = False

    def match(self, variable: str, value: str) -> str:
        wanted = self.conversion.format(value)
        return f"MATCH ({variable}:{quoted(self.label)} {{{quoted(self.property)}: {wanted}}})"


@dataclasses.dataclass(frozen=True)
class NodeSet:
    source: Source
    label: str
    properties: dict[str, str]  # By column.


@dataclasses.dataclass(frozen=True)
class Reference:
    """A relationship for each node `a` with the label and each `b` that its property refers to."""

    table: str = dataclasses.field(compare=False)
    label: str
    property: str
    referent: Referent
    type: str
    is_reversed: bool

    def pattern(self) -> str:
        ends = "ba" if self.is_reversed else "ab"
        return f"({ends[0]})-[:{quoted(self.type)}]->({ends[1]})"


@dataclasses.dataclass(frozen=True)
class LinkSet:
    """A relationship for each row and each pair of nodes that its two columns refer to."""

    source: Source
    type: str
    columns: tuple[str, str]
    ends: tuple[Referent, Referent]
    properties: dict[str, str]


def property_map(names: Iterable[str], values: Iterable[str]) -> str:
    return "{" + ", ".join(f"{quoted(n)}: {v}" for n, v in zip(names, values, strict=True)) + "}"


class Plan:
    """`has_label` tells whether the target has such nodes and will keep them."""

    def __init__(
        self,
        configuration: Configuration,
        sources: Mapping[str, Source],
        has_label: Callable[[str], bool],
    ) -> None:
        self._configuration = configuration
        self._names = configuration.names
        self._has_label = has_label
        self.sources = sources
        self.warnings = [
            *configuration.warnings,
            *(w for s in sources.values() for w in s.warnings),
        ]
        for table, source in sources.items():
            place = f"name_mappings.{table}.column_names_mapping"
            for column in configuration.renamings.get(table, {}).get("column_names_mapping", ()):
                self._check_column(source, column, place)
        self.nodes = [
            NodeSet(source, self._names.get_label(table), self._properties(source, source.columns))
            for table in configuration.nodes
            if not (source := sources[table]).is_blank
        ]
        references = (
            self._reference(table, relation, f"{NODE_TABLES}.{table}[{i}].foreign_key")
            for table, relations in configuration.nodes.items()
            for i, relation in enumerate(relations)
        )
        self.references = list(dict.fromkeys(references))
        links = (self._link_set(table, link) for table, link in configuration.links.items())
        self.links = [link for link in links if not link.source.is_blank]
        self.referents = [reference.referent for reference in self.references]
        self.referents += [end for link in self.links for end in link.ends]
        # Those that were asked for, and one wherever foreign keys are looked up.
        indexes = [(referent.label, referent.property) for referent in self.referents]
        indexes += [
            self._property(table, column, f"indices.{table}")
            for table, columns in configuration.indices.items()
            for column in columns
        ]
        self.indexes = list(dict.fromkeys(indexes))
        self.labels = list(dict.fromkeys(nodes.label for nodes in self.nodes))

    def new_result(self) -> ImportResult:
        return ImportResult({table: TableCounts() for table in self.sources}, list(self.warnings))

    @staticmethod
    def _check_column(source: Source, column: str, place: str) -> None:
        if column not in source.columns and not source.is_blank:
            what = f"the table {source.table} has no column"
            raise unknown_name(place, what, column, source.columns)

    def _property(self, table: str, column: str, place: str) -> tuple[str, str]:
        if table in self._configuration.nodes:
            self._check_column(self.sources[table], column, place)
        return self._names.get_label(table), self._names.get_property_name(table, column)

    def _properties(self, source: Source, columns: Iterable[str]) -> dict[str, str]:
        by_name: dict[str, str] = {}
        for column in columns:
            name = self._names.get_property_name(source.table, column)
            if by_name.setdefault(name, column) != column:
                raise mapping_error(
                    f"name_mappings.{source.table}.column_names_mapping",
                    f"the columns {by_name[name]!r} and {column!r} would both be {name!r}",
                )
        return {column: name for name, column in by_name.items()}

    def _referent(self, source: Source, key: ForeignKeyMapping, place: str) -> Referent:
        self._check_column(source, key.column_name, f"{place}.column_name")
        table = key.reference_table
        referent = Referent(*self._property(table, key.reference_key, f"{place}.reference_key"))
        if table not in self._configuration.nodes:
            if self._has_label(referent.label):
                return referent
            what = f"{NODE_TABLES} does not list the table"
            raise unknown_name(f"{place}.reference_table", what, table, self._configuration.nodes)
        other = self.sources[table]
        families = source.columns.get(key.column_name), other.columns.get(key.reference_key)
        if set(families) == {"integer", "text"}:
            if source.is_csv and other.is_csv:
                conversion = _AS_TEXT if families[0] == "integer" else _AS_INTEGER
                return dataclasses.replace(referent, conversion=conversion)
            self.warnings.append(
                f"{source.table}.{key.column_name} is {families[0]} and {table}.{key.reference_key}"
                f" is {families[1]}, so they match nowhere"
            )
        same_family = families[0] == families[1] and families[0] in ("integer", "text")
        return dataclasses.replace(referent, same_family=same_family)

    def _reference(self, table: str, relation: OneToManyMapping, place: str) -> Reference:
        referent = self._referent(self.sources[table], relation.foreign_key, place)
        label, name = self._property(table, relation.foreign_key.column_name, place)
        return Reference(table, label, name, referent, relation.label, relation.from_entity)

    def _link_set(self, table: str, link: ManyToManyMapping) -> LinkSet:
        source, place = self.sources[table], f"{LINK_TABLES}.{table}"
        for column in link.properties or ():
            self._check_column(source, column, f"{place}.properties")
        return LinkSet(
            source,
            link.label,
            (link.foreign_key_from.column_name, link.foreign_key_to.column_name),
            (
                self._referent(source, link.foreign_key_from, f"{place}.foreign_key_from"),
                self._referent(source, link.foreign_key_to, f"{place}.foreign_key_to"),
            ),
            self._properties(source, link.properties or ()),
        )
