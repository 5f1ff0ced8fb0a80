"""Checking a saved state while it is loaded."""

from typing import Any


def require(condition: Any, name: str) -> None:
    """Refuse a saved state in which the entry `name` does not fit the others."""
    if not condition:
        raise ValueError(f"{name} is inconsistent")
