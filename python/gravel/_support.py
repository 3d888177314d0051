"""What the package's modules share: raising its errors, and importing its extras."""

import importlib
from typing import Any

from gravel._gravel import Error, UsageError


def engine_error(kind: str, detail: str, message: str) -> Error:
    error = Error(message)
    error.kind = kind
    error.detail = detail
    return error


def usage_error(detail: str, message: str) -> UsageError:
    error = UsageError(message)
    error.kind = "UsageError"
    error.detail = detail
    return error


def require(module: str, purpose: str) -> Any:
    """Imports an optional package, or says how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        name = "pyyaml" if package == "yaml" else package
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: run `pip install {name}`", name=package
        ) from error


def quoted(name: str) -> str:
    """A label, a type or a property, as Cypher's text."""
    return "`" + name.replace("`", "``") + "`"
