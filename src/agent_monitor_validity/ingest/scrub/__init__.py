"""Scrub secrets and personal details out of text, JSON, traces and notes."""

from .masks import masked
from .scrubber import RULES, Replaced, Scrubber

__all__ = ["RULES", "Replaced", "Scrubber", "masked"]
