"""What the package's modules share: raising its errors, and importing its extras."""

import importlib
from typing import Any

from gravel._gravel import UsageError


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
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: run `pip install {package}`", name=package
        ) from error
