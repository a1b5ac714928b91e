"""The errors that a user can fix. Each message names the file, the place and the remedy."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Bad input, bad usage or a stage out of order. The command exits with status 2."""


def list_briefly(names: Iterable[object], most: int = 8) -> str:
    """List names in a message without flooding it.

    >>> list_briefly("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs the "{extra}" extra ({error}). In a checkout, run `make setup` or '
            f'`pip install ".[{extra}]"`.'
        ) from error
