"""Proposing a mapping from the data.

A key is a column with no null and no repeat. A foreign key is a column whose values are found in a
key. Small integers are found in any counter, so between those the names must agree as well.
"""

from __future__ import annotations

import dataclasses
import os
import re
from typing import Any

from gravel._support import quoted, require, usage_error
from gravel.importer._folder import Folder
from gravel.importer._mapping import LINK_TABLES, NODE_TABLES
from gravel.importer._sources import Source, Workspace, naming

_SAMPLE = 10_000
_LEAST_SHARE_FOUND = 0.9
_LEAST_UNNAMED_VALUES = 3
_SPARSE = 10  # Integers are sparse if their range is this many times their number.
_KEY_WORDS = ("id", "key", "code", "no", "nr", "uuid", "ref", "fk")
_OWN_TABLE_WORDS = {"parent", "manager", "boss", "supervisor", "reports", "previous", "reply"}
_NAMED, _KEY_LIKE, _UNNAMED = 2, 1, 0


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower())


def _singular(word: str) -> str:
    for ending, replacement in (("ies$", "y"), ("(ss|x|ch|sh)es$", r"\1"), ("([^sui])s$", r"\1")):
        if re.search(ending, word):
            return re.sub(ending, replacement, word)
    return {"people": "person", "children": "child"}.get(word, word)


def _noun(table: str) -> list[str]:
    *first, last = _words(table) or [table]
    return [*first, _singular(last)]


@dataclasses.dataclass(eq=False)
class _Column:
    table: str
    name: str
    position: int
    family: str
    sample: Any  # Of its distinct values.
    keys: Any  # All its values if they are unique, or else None.

    def stem(self) -> list[str]:
        """Its words, less a one-letter prefix and the word that marks it as a key."""
        *first, last = _words(self.name) or [self.name]
        first = first[1:] if first and len(first[0]) == 1 else first
        if last in _KEY_WORDS:
            return first
        return [*first, re.sub("(?<=...)(id|key)$", "", last)]

    def is_key_like(self) -> bool:
        return self.stem()[-1:] != _words(self.name)[-1:]

    def names(self, table: str) -> bool:
        """Whether its name is, ends with or abbreviates the table's."""
        stem, noun = "".join(self.stem()), "".join(_noun(table))
        is_short = self.is_key_like() and len(stem) >= 3 and noun.startswith(stem)
        return is_short or _singular(stem).endswith(noun)

    def is_own_key(self) -> bool:
        is_bare = self.is_key_like() and not self.stem()
        return self.keys is not None and (is_bare or self.names(self.table))

    def is_sparse(self) -> bool:
        if self.family != "integer":
            return True
        bounds = require("pyarrow.compute", "suggest").min_max(self.keys).as_py()
        return bool(bounds["max"] - bounds["min"] > _SPARSE * len(self.keys))


def _survey(source: Source) -> list[_Column]:
    columns = []
    for position, (name, family) in enumerate(source.columns.items()):
        if family not in ("integer", "text", "number") and "uuid" not in family:
            continue
        value = quoted(name)
        if family == "number":
            # pandas writes a column of integers with nulls as floats.
            whole = f"WHERE {value} <> floor({value}) OR abs({value}) > 1e18 RETURN 1 LIMIT 1"
            if source.read(whole):
                continue
        family = "integer" if family == "number" else family
        cast = f"CAST({value} AS {'DECIMAL(38, 0)' if family == 'integer' else 'STRING'}) AS value"
        sample = source.read(f"WHERE {value} IS NOT NULL RETURN DISTINCT {cast} LIMIT {_SAMPLE}")
        if len(sample) > 0:
            keys = source.read(f"RETURN {cast}").to_arrow()[0] if source.is_unique(name) else None
            values = sample.to_arrow()[0].combine_chunks()
            columns.append(_Column(source.table, name, position, family, values, keys))
    return columns


def _evidence(column: _Column, key: _Column) -> int:
    is_same_name = bool(column.stem()) and column.stem()[-len(key.stem()) :] == key.stem()
    if column.table == key.table:
        is_named = is_same_name or bool(_OWN_TABLE_WORDS & set(_words(column.name)))
    else:
        is_named = is_same_name and (key.is_key_like() or key.position == 0)
    if is_named or column.names(key.table):
        return _NAMED
    return _KEY_LIKE if column.is_key_like() else _UNNAMED


def _score(column: _Column, key: _Column) -> tuple[Any, ...] | None:
    """Higher for a likelier reference, and None for none."""
    if key is column or key.family != column.family:
        return None
    evidence = _evidence(column, key)
    is_first_key = column.keys is not None and column.position == 0
    is_primary = key.is_own_key() or key.position == 0
    if is_first_key and evidence < _NAMED:
        return None
    # Of two tables that start with the same key, the smaller refers to the larger.
    if is_first_key and not key.is_own_key() and len(column.keys) >= len(key.keys):
        return None
    if not (is_primary or key.is_key_like() or evidence == _NAMED) or (
        evidence == _UNNAMED and (len(column.sample) < _LEAST_UNNAMED_VALUES or not key.is_sparse())
    ):
        return None
    compute = require("pyarrow.compute", "suggest")
    found = compute.sum(compute.is_in(key.keys, value_set=column.sample)).as_py()
    share = found / len(column.sample)
    if share < (_LEAST_SHARE_FOUND if evidence == _NAMED else 1):
        return None
    return evidence, share, key.is_own_key(), is_primary, found / len(key.keys)


def _references(columns: list[_Column]) -> dict[_Column, _Column]:
    keys = [column for column in columns if column.keys is not None]
    references: dict[_Column, _Column] = {}
    for column in columns:
        if not column.is_own_key():
            scored = [(score, key) for key in keys if (score := _score(column, key))]
            scored = [(score, key) for score, key in scored if references.get(key) is not column]
            if scored:
                references[column] = max(scored, key=lambda pair: pair[0])[1]
    return references


def _foreign_key(column: _Column, key: _Column) -> dict[str, str]:
    return {"column_name": column.name, "reference_table": key.table, "reference_key": key.name}


def _relation(column: _Column, key: _Column) -> dict[str, Any]:
    is_plain = "".join(_noun(key.table)).startswith("".join(column.stem()))
    words = _noun(key.table) if is_plain else column.stem()
    return {"foreign_key": _foreign_key(column, key), "label": "_".join(["has", *words]).upper()}


def suggest(folder: str | os.PathLike[str], **read_options: Any) -> dict[str, Any]:
    """A mapping for the tables in a local folder, to be read over before it is used."""
    loader = Folder(os.fspath(folder), read_options)
    names: dict[str, list[str]] = {}
    columns: list[_Column] = []
    with Workspace() as workspace:
        for table in loader.list_tables():
            with naming(table):
                source = loader._open_source(workspace, table, False, {})
                if source.is_csv:
                    source.stage()
                names[table] = list(source.columns)
                columns += _survey(source)
    if not names:
        raise usage_error("InvalidArgument", f"There are no tables in {os.fspath(folder)}")
    return _mapping(names, columns, _references(columns))


def _mapping(
    names: dict[str, list[str]], columns: list[_Column], references: dict[_Column, _Column]
) -> dict[str, Any]:
    mapping: dict[str, Any] = {"indices": {}, "name_mappings": {}, NODE_TABLES: {}, LINK_TABLES: {}}
    for table in names:
        own = [column for column in columns if column.table == table]
        foreign = [column for column in own if column in references]
        referenced = [column for column in own if column in references.values()]
        keys = [c for c in own if c.keys is not None and c not in foreign]
        keys = [c for c in keys if c.is_own_key() or c.position == 0]
        others = [name for name in names[table] if name not in [c.name for c in foreign]]
        is_entity = referenced or (keys and len(others) > 1)
        if len(foreign) == 2 and not is_entity:
            mapping[LINK_TABLES][table] = {
                "foreign_key_from": _foreign_key(foreign[0], references[foreign[0]]),
                "foreign_key_to": _foreign_key(foreign[1], references[foreign[1]]),
                "label": "_".join(_words(table)).upper() or table,
                "properties": others,
            }
            continue
        if indexed := list(dict.fromkeys(column.name for column in keys[:1] + referenced)):
            mapping["indices"][table] = indexed
        mapping["name_mappings"][table] = {"label": "".join(map(str.capitalize, _noun(table)))}
        mapping[NODE_TABLES][table] = [_relation(c, references[c]) for c in foreign]
    return mapping
