"""`gravel import`."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from gravel._gravel import Database, Error
from gravel._support import require, usage_error
from gravel.importer._folder import Folder
from gravel.importer._importers import TableToGraphImporter
from gravel.importer._suggest import suggest

_INTERRUPTED = 130


def _option(text: str) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", text, re.DOTALL)):
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return parts[1].lower(), parts[2]


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gravel import",
        usage="%(prog)s MAPPING SOURCE DATABASE [--replace | --append]\n"
        "       %(prog)s --suggest FOLDER",
        description="Turn relational tables into a graph, in one transaction.",
    )
    add = parser.add_argument
    add("mapping", nargs="?", metavar="MAPPING", help="a YAML file")
    add("source", nargs="?", metavar="SOURCE", help="the folder or the URL that has the tables")
    add("database", nargs="?", metavar="DATABASE", help="a folder, which is made if need be")
    choose = parser.add_mutually_exclusive_group().add_argument
    choose("--replace", action="store_true", help="replace the graph that the database holds")
    choose("--append", action="store_true", help="add to the graph that the database holds")
    choose("--suggest", metavar="FOLDER", help="print a mapping proposed from the folder's tables")
    add(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of LOAD FROM for every table; may be repeated",
    )
    add("--threads", type=int, metavar="COUNT", help="by default, one for each processor")
    add("--memory-limit", metavar="SIZE", help="such as 2GB; by default, 80%% of the machine's")
    return parser


def _read_mapping(path: str) -> Any:
    yaml = require("yaml", "gravel import")
    with open(path, "rb") as file:
        try:
            return yaml.safe_load(file)
        except yaml.YAMLError as error:
            raise usage_error("InvalidMapping", f"The mapping is not YAML: {error}") from None


def _print_suggestion(given: argparse.Namespace) -> None:
    yaml = require("yaml", "gravel import")
    mapping = suggest(given.suggest, **dict(given.option))
    print("# Proposed from the data. Check each relationship, and give it a better label.")
    layout = {"sort_keys": False, "default_flow_style": None, "allow_unicode": True, "width": 120}
    print(yaml.safe_dump(mapping, **layout), end="")


@contextlib.contextmanager
def _removed_on_failure(folder: str) -> Iterator[None]:
    """A failed import leaves no new, empty database behind."""
    try:
        os.mkdir(folder)
    except OSError:
        yield
        return
    try:
        yield
    except BaseException:
        shutil.rmtree(folder)
        raise


def _import(given: argparse.Namespace) -> None:
    mapping = _read_mapping(given.mapping)
    loader: Any = Folder(given.source, dict(given.option))
    with Database(given.database, threads=given.threads, memory_limit=given.memory_limit) as target:
        importer = TableToGraphImporter(loader, mapping, target=target)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                result = importer.translate(given.replace or (False if given.append else None))
        except Error as error:
            if error.detail == "TargetNotEmpty":
                error.args = (f"{given.database} holds data. Give --replace or --append",)
            raise
    for warning in result.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(result)


def main(arguments: list[str]) -> int:
    parser = _make_parser()
    given = parser.parse_intermixed_args(arguments)
    if given.mapping if given.suggest else not given.database:
        parser.error("give MAPPING, SOURCE and DATABASE, or else --suggest FOLDER")
    try:
        if given.suggest:
            _print_suggestion(given)
        else:
            with _removed_on_failure(given.database):
                _import(given)
    except (Error, OSError, ModuleNotFoundError) as error:
        print(f"gravel import: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
