"""Imports the libraries that only some features need."""

from importlib import import_module
from typing import Any


def require(module: str, *, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module}; {how_to_install(extra)}") from error


def how_to_install(extra: str) -> str:
    """The package is in no index, so pip cannot find its extras by name."""
    return f'install it, or run pip install ".[{extra}]" in a clone of bnpfast'
