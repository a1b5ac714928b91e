"""A preregistered, blinded, chance-corrected audit of failure detectors for LLM agents.

The names in `__all__` are the public interface. Every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .api import agreement, audit, check, plan, read_traces, scan
    from .report.outcome import Report

__version__ = "0.1.0"
__all__ = ["InputError", "Report", "agreement", "audit", "check", "plan", "read_traces", "scan"]


def __getattr__(name: str) -> Any:
    """pandas is imported on first use, so that the command and its hook start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.api"), name)
