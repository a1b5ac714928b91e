"""Rules on whether a call reached what it was meant for."""

import re
from collections.abc import Iterator

from .calls import Call, Calls
from .finding import Finding
from .results import has_plain_names, json_object

_WRONG_ARGUMENTS = re.compile(r"(invalid|missing|unexpected)\b.{0,30}\b(argument|parameter)", re.I)


def misroutes(run: Calls) -> Iterator[Finding]:
    # Only where agents' spans bear their names does another name mean another agent.
    known = [*run.all, *(run.reference.all if run.reference else ())]
    names_match = any(c.first.kind == "agent" and _workers(c) == {c.first.name} for c in known)
    for call in run.all:
        kind, name, _ = call.key
        if kind == "guardrail":
            continue
        clues = [*_swapped(run, call), *_unannounced(run, call)]
        if kind == "tool":
            clues += _answered_by_another(run, call)
        elif names_match and (workers := _workers(call)) and name not in workers:
            clues.append((0.92, f"{name} was asked, but {min(workers)} did the work"))
        yield from (Finding(f"{kind}_misroute", call.first.id, *clue) for clue in clues)


def _workers(call: Call) -> set[str]:
    return {step.agent for step in call.children if step.kind != "agent" and step.agent}


def _swapped(run: Calls, call: Call) -> Iterator[tuple[float, str]]:
    """Yield a clue if the reference sends this input elsewhere, and this run does so less often."""
    kind, name, text = call.key
    reference = run.reference
    if not reference or len(run.by_key[call.key]) <= len(reference.by_key.get(call.key, [])):
        return
    for meant in reference.by_input.get((kind, text), []):
        is_owed = len(run.by_key.get(meant.key, [])) < len(reference.by_key[meant.key])
        if text and is_owed and meant.first.name != name and call.first.id not in run.shared_steps:
            yield 0.92, f"{name} got the input that the reference sends to {meant.first.name}"
            return


def _unannounced(run: Calls, call: Call) -> Iterator[tuple[float, str]]:
    kind, name, _ = call.key
    if kind != "tool" or run.twin(call) or name in call.thought:
        return
    words = set(re.findall(r"\w+_\w+", call.thought))
    for tool in run.view.setup.tools:
        later = run.by_name.get((kind, tool.name), [])
        if tool.name in words and not (later and later[-1].first.id > call.first.id):
            yield 0.65, f"the agent spoke of {tool.name}, and {name} was called"


def _answered_by_another(run: Calls, call: Call) -> Iterator[tuple[float, str]]:
    name, twin = call.first.name, run.twin(call)
    if call.failed:
        if not call.is_command and _WRONG_ARGUMENTS.search(call.last.output[:300]):
            if twin and not twin.failed:
                yield 0.88, f"{name} refused arguments that it takes in the reference"
            else:
                yield 0.65 if len(call.attempts) > 1 else 0.35, f"{name} refused its arguments"
        return
    if not (result := json_object(call.last.output)) or not has_plain_names(result):
        return
    fields = set(result)
    expected = set(json_object(twin.last.output) or ()) if twin and not twin.failed else set()
    if expected and not fields & expected:
        yield 0.85, f"{name} returned other fields than in the reference: {min(fields)}"
