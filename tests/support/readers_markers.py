"""Plant a marker in each text field of a sample, and see where it goes."""

import json
import re
from typing import NamedTuple

from agent_monitor_validity.ingest.reading import find_inputs, read_input

MARKER = "zebra crossing"
WORD = re.compile(r"\w+")


class Reading(NamedTuple):
    words: set
    said: set
    losses: int


def reading_of(folder):
    """Return all that the traces hold, and the count of what was dropped, bad or refused."""
    problems = []
    runs = [run for item in find_inputs([folder]) for run in read_input(item, problems)]
    losses = sum(p.bad_records + len(p.message.split(";")) for p in problems)
    losses += sum(sum(p.dropped.values()) for p in problems)
    said = " ".join(f"{step.input} {step.output}" for run in runs for step in run.trace.steps)
    rest = " ".join(run.trace.model_dump_json() for run in runs)
    return Reading(set(WORD.findall(f"{said} {rest}")), set(WORD.findall(said)), losses)


def planted(value, path=""):
    """Yield the path of each text field, with a copy of the value that has the marker there."""
    if isinstance(value, dict):
        is_attribute = value.keys() == {"key", "value"}
        for key, member in value.items():
            name = value["key"] if is_attribute else key
            if not (is_attribute and key == "key"):
                inside = path if key == "stringValue" else f"{path}/{name}"
                yield from ((at, value | {key: new}) for at, new in planted(member, inside))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            for at, new in planted(member, path + _label(member)):
                yield at, [*value[:index], new, *value[index + 1 :]]
    elif isinstance(value, str):
        try:
            held = json.loads(value)
        except ValueError:
            held = None
        if isinstance(held, dict | list | str):
            yield from ((at, json.dumps(new)) for at, new in planted(held, path))
        else:
            yield path, f"{value} {MARKER}"


def _label(member):
    """Name a record in a list by its type, so that one type's field can be listed alone."""
    fields = member if isinstance(member, dict) else {}
    inner = fields.get("payload") if isinstance(fields.get("payload"), dict) else fields
    names = (inner.get(key) for key in ("type", "run_type", "role"))
    return next((f"[{name}]" for name in names if isinstance(name, str)), "")


def lost_fields(folder):
    """Return the paths of the fields whose marker reached neither a trace nor a count.

    Second come those where it made other text vanish uncounted, as it may in a record's type.
    """
    before, lost, fatal = reading_of(folder), set(), set()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        sound = file.read_bytes()
        for at, text in _variants(file):
            file.write_text(text, encoding="utf-8")
            after = reading_of(folder)
            if after.losses <= before.losses:
                lost |= {at} if "zebra" not in after.words else set()
                fatal |= {at} if before.said - after.words else set()
        file.write_bytes(sound)
    return lost, fatal


def _variants(file):
    if file.suffix in (".png", ".eval"):
        return
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".jsonl":
        for at, records in planted(list(map(json.loads, text.splitlines()))):
            yield at, "".join(json.dumps(record) + "\n" for record in records)
    elif file.suffix in (".json", ".traj"):
        yield from ((at, json.dumps(new)) for at, new in planted(json.loads(text)))
    else:
        for phrase in ("Find the café", "no such file", "Look.", "Go on.", "click [1]", "CANARY"):
            pieces = text.split(phrase)
            for cut in range(1, len(pieces)):
                halves = phrase.join(pieces[:cut]), phrase.join(pieces[cut:])
                yield f"/{phrase}", f"{halves[0]}{phrase} {MARKER}{halves[1]}"
