"""Say what each detector of a plan does."""

from collections.abc import Mapping

from pydantic import JsonValue

from ..prereg.detectors import DetectorEntry
from .names import Names, spaced


def description(entry: DetectorEntry, names: Names) -> str:
    """Return the entry's own sentence, and the model that it asks. Failing that, its settings."""
    model = entry.options.get("model")
    asked = f" The model is {model.get('name')}." if isinstance(model, dict) else ""
    if entry.about:
        return entry.about + asked
    if entry.repeats:
        changes = f", with {settings(entry.options)}" if entry.options else ""
        return f"A second asking of {names.detector(entry.repeats)}{changes}."
    if entry.use == "recorded":
        return "Answers that a source recorded, scored as they stand."
    options = settings(entry.options) or "its default settings"
    return f"A detector of the kind {spaced(entry.use or entry.name)}, with {options}."


def is_described(entry: DetectorEntry) -> bool:
    return bool(entry.about or entry.repeats or entry.use == "recorded")


def settings(options: Mapping[str, JsonValue]) -> str:
    """Return options as words.

    >>> settings({"in_a_row": True, "rules": ["tool_name", "cost"]})
    'in a row: True; rules: tool name, cost'
    """
    return "; ".join(f"{spaced(key)}: {_value(value)}" for key, value in options.items())


def _value(value: JsonValue) -> str:
    if isinstance(value, dict):
        return str(value.get("name") or settings(value))
    return ", ".join(map(_value, value)) if isinstance(value, list) else spaced(str(value))
