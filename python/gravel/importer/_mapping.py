"""A mapping's classes, and reading them from its dict. An error names the key that is wrong."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from gravel._gravel import UsageError
from gravel._support import usage_error

NODE_TABLES = "one_to_many_relations"
LINK_TABLES = "many_to_many_relations"


@dataclasses.dataclass(frozen=True)
class ForeignKeyMapping:
    column_name: str
    reference_table: str
    reference_key: str


@dataclasses.dataclass(frozen=True)
class OneToManyMapping:
    """Points from the row that holds the foreign key, or with `from_entity` to it."""

    foreign_key: ForeignKeyMapping
    label: str
    from_entity: bool = False


@dataclasses.dataclass(frozen=True)
class ManyToManyMapping:
    foreign_key_from: ForeignKeyMapping
    foreign_key_to: ForeignKeyMapping
    label: str
    properties: list[str] | None = None


@dataclasses.dataclass
class TableMapping:
    table_name: str
    mapping: list[OneToManyMapping] | ManyToManyMapping | None = None
    indices: list[str] | None = None


@dataclasses.dataclass(frozen=True)
class NameMappings:
    label: str | None = None
    column_names_mapping: dict[str, str] = dataclasses.field(default_factory=dict)

    def get_property_name(self, column_name: str) -> str:
        return self.column_names_mapping.get(column_name, column_name)


class NameMapper:
    """The `name_mappings` section. A table or a column that it lacks keeps its name."""

    def __init__(self, mappings: Mapping[str, Mapping[str, Any]]) -> None:
        self._tables = {table: NameMappings(**names) for table, names in mappings.items()}

    def get_label(self, collection_name: str) -> str:
        return self._tables.get(collection_name, NameMappings()).label or collection_name

    def get_property_name(self, collection_name: str, column_name: str) -> str:
        return self._tables.get(collection_name, NameMappings()).get_property_name(column_name)


def nearest(name: object, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {each.lower(): each for each in valid}
    close = difflib.get_close_matches(str(name).lower(), folded, 1, cutoff)
    return folded[close[0]] if close else None


def mapping_error(place: str, problem: str) -> UsageError:
    return usage_error("InvalidMapping", f"In the mapping, at {place}: {problem}")


def unknown_name(place: str, what: str, name: object, valid: Collection[str]) -> UsageError:
    best = nearest(name, valid, cutoff=0)
    advice = f"Did you mean {best!r}?" if best else "There are none."
    return mapping_error(place, f"{what} {name!r}. {advice}")


def _name(value: object, place: str) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        advice = ". In YAML, put it in quotes" if isinstance(value, int | float) else ""
        raise mapping_error(place, f"expected a name, not {value!r}{advice}")
    return value


def _items(value: object, place: str) -> list[Any]:
    if not isinstance(value, list | tuple | None):
        raise mapping_error(place, f"expected a list, not {type(value).__name__}")
    return list(value or ())


def _names(value: object, place: str) -> list[str]:
    return list(dict.fromkeys(_name(item, place) for item in _items(value, place)))


def _section(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, Mapping | None) and value != []:
        raise mapping_error(place, f"expected names with values, not {type(value).__name__}")
    return {_name(key, place): item for key, item in dict(value or {}).items()}


class Configuration:
    """A whole mapping, checked as far as that is possible without the tables."""

    def __init__(self, given: object) -> None:
        self.warnings: list[str] = []
        optional = (LINK_TABLES, "indices", "name_mappings", "read_options")
        top = self._fields(given, "its top", (NODE_TABLES,), optional)
        self.nodes = {
            table: [
                self._one_to_many(item, f"{NODE_TABLES}.{table}[{i}]")
                for i, item in enumerate(_items(items, f"{NODE_TABLES}.{table}"))
            ]
            for table, items in _section(top[NODE_TABLES], NODE_TABLES).items()
        }
        self.links = {
            table: self._many_to_many(item, f"{LINK_TABLES}.{table}")
            for table, item in _section(top.get(LINK_TABLES), LINK_TABLES).items()
        }
        self.tables = list({**self.nodes, **self.links})
        self.referenced = {key.reference_table for key in self._foreign_keys()}
        self.indices = {
            table: _names(columns, f"indices.{table}")
            for table, columns in self._by_table(top, "indices").items()
        }
        for table in self.indices.keys() & self.links.keys() - self.nodes.keys():
            self.warnings.append(f"indices.{table} is ignored: only nodes have indexes")
            del self.indices[table]
        self.renamings = {
            table: self._name_mappings(item, f"name_mappings.{table}")
            for table, item in self._by_table(top, "name_mappings").items()
        }
        self.names = NameMapper(self.renamings)
        self.read_options = {
            table: self._read_options(item, f"read_options.{table}")
            for table, item in self._by_table(top, "read_options").items()
        }

    def _foreign_keys(self) -> list[ForeignKeyMapping]:
        keys = [relation.foreign_key for each in self.nodes.values() for relation in each]
        for link in self.links.values():
            keys += link.foreign_key_from, link.foreign_key_to
        return keys

    def _known(
        self, given: object, place: str, what: str, valid: Collection[str]
    ) -> dict[str, Any]:
        """A name that looks like a slip is an error. Others, which GQLAlchemy ignores, warn."""
        section = _section(given, place)
        unused = [name for name in valid if name not in section]
        for name in [name for name in section if name not in valid]:
            if nearest(name, unused):
                raise unknown_name(place, f"there is no {what}", name, unused)
            self.warnings.append(f"In the mapping, at {place}: the {what} {name!r} is ignored")
            del section[name]
        return section

    def _by_table(self, top: dict[str, Any], place: str) -> dict[str, Any]:
        return self._known(top.get(place), place, "table", [*self.tables, *self.referenced])

    def _fields(
        self, given: object, place: str, required: tuple[str, ...], optional: tuple[str, ...] = ()
    ) -> dict[str, Any]:
        fields = self._known(given, place, "key", required + optional)
        for name in required:
            if name not in fields:
                raise mapping_error(place, f"the key {name!r} is missing")
        return fields

    def _foreign_key(self, given: object, place: str) -> ForeignKeyMapping:
        fields = self._fields(given, place, ("column_name", "reference_table", "reference_key"))
        return ForeignKeyMapping(**{k: _name(v, f"{place}.{k}") for k, v in fields.items()})

    def _one_to_many(self, given: object, place: str) -> OneToManyMapping:
        fields = self._fields(given, place, ("foreign_key", "label"), ("from_entity",))
        from_entity = fields.get("from_entity")
        if not isinstance(from_entity, bool | None):
            raise mapping_error(f"{place}.from_entity", f"expected true or false: {from_entity!r}")
        return OneToManyMapping(
            self._foreign_key(fields["foreign_key"], f"{place}.foreign_key"),
            _name(fields["label"], f"{place}.label"),
            bool(from_entity),
        )

    def _many_to_many(self, given: object, place: str) -> ManyToManyMapping:
        required = ("foreign_key_from", "foreign_key_to", "label")
        fields = self._fields(given, place, required, ("properties",))
        return ManyToManyMapping(
            self._foreign_key(fields["foreign_key_from"], f"{place}.foreign_key_from"),
            self._foreign_key(fields["foreign_key_to"], f"{place}.foreign_key_to"),
            _name(fields["label"], f"{place}.label"),
            _names(fields.get("properties"), f"{place}.properties"),
        )

    def _name_mappings(self, given: object, place: str) -> dict[str, Any]:
        fields = self._fields(given, place, (), ("label", "column_names_mapping"))
        label = fields.get("label")
        within = f"{place}.column_names_mapping"
        columns = _section(fields.get("column_names_mapping"), within)
        return {
            "label": None if label is None else _name(label, f"{place}.label"),
            "column_names_mapping": {k: _name(v, f"{within}.{k}") for k, v in columns.items()},
        }

    def _read_options(self, given: object, place: str) -> dict[str, Any]:
        options = _section(given, place)
        for name in options:
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise mapping_error(place, f"{name!r} is not the name of an option")
        return {name.lower(): value for name, value in options.items()}
