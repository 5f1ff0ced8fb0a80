"""Importing the packages that only some features need."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional module, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"This feature needs {package}, which comes with marginensemble's "
            f"'{extra}' extra. In a clone, run: pip install \".[{extra}]\""
        ) from error
