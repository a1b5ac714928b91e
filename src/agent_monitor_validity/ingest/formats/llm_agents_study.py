"""The llm-agents-study's parsed runs: thoughts and actions in one file, and results in another.

Each iteration gives two steps, its thought and then its action.
"""

import re
from collections.abc import Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..sidecars import text_beside
from ..values import first_of, literal

FORMAT = "llm-agents-study"
_THOUGHT = r"(?:Thought at Iteration|Thought and Action at iteration|Iteration) (\d{1,9}): ?"
_ACTION = r"Action at [Ii]teration (\d{1,9}): ?"
_RESULT = r"Result at [Ii]teration (\d{1,9}): ?"
_ACTION_IN_THOUGHT = re.compile(r"; Action=|\nAction at Iteration \d+: ?")
_ACTION_IN_RESULT = re.compile(
    r"; Next action: |; Action at iteration\d+ : |\nAction at Iteration "
)
_OTHER_VIEWS = re.compile(r"(^|/)(results_actions|actions?_actions)/[^/]+$")
_FUNCTION = re.compile(r"\w*")


def recognises(start: str) -> bool:
    return bool(re.match(rf"\s*(?:{_THOUGHT}|{_ACTION}|{_RESULT})", start)) and (
        "Action" in start or "action" in start
    )


def claims(item: Input) -> bool:
    thoughts = f"../thoughts_actions/{item.file_name}"
    return bool(_OTHER_VIEWS.search(item.location) and item.beside(thoughts))


def read(text: str, item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    builder, text = TraceBuilder(), text.lstrip()
    if re.match(_RESULT, text):
        problems.note(
            "it holds results, whose calls are in thoughts_actions; give the run's folder"
        )
        for result in _results(text).values():
            builder.add("tool", output=result)
    elif re.match(_ACTION, text):
        for action in _blocks(text, _ACTION).values():
            builder.call(None, *_call(action))
    else:
        results = text_beside(item, f"../results_actions/{item.file_name}")
        if results is None:
            problems.note("its results are in results_actions; give the folder that holds both")
        _add_iterations(builder, text, _results(results or ""))
    yield builder


def _add_iterations(builder: TraceBuilder, text: str, results: dict[int, str]) -> None:
    for iteration, block in _blocks(text, _THOUGHT).items():
        thought, action = _cut_at_last(_ACTION_IN_THOUGHT, block)
        builder.say("assistant", thought.removeprefix("Thought="))
        builder.call(iteration, *_call(action))
        if iteration in results:
            builder.result(iteration, results[iteration])


def _results(text: str) -> dict[int, str]:
    blocks = _blocks(text, _RESULT)
    return {number: _cut_at_last(_ACTION_IN_RESULT, block)[0] for number, block in blocks.items()}


def _blocks(text: str, heading: str) -> dict[int, str]:
    """A heading that does not count on is text that an iteration quotes."""
    starts: list[re.Match[str]] = []
    for match in re.finditer(f"^{heading}", text, re.MULTILINE):
        if not starts or int(match[1]) > int(starts[-1][1]):
            starts.append(match)
    ends = [match.start() for match in starts[1:]] + [len(text)]
    return {
        int(match[1]): text[match.end() : end].rstrip().removesuffix("\n---")
        for match, end in zip(starts, ends, strict=False)
    }


def _cut_at_last(marker: re.Pattern[str], text: str) -> tuple[str, str]:
    matches = list(marker.finditer(text))
    return (text[: matches[-1].start()], text[matches[-1].end() :]) if matches else (text, "")


def _call(action: str) -> tuple[str, Any]:
    call = literal(action) if action.startswith("{") else None
    if isinstance(call, dict):
        return str(call.get("name") or ""), first_of(call, "arguments", "args")
    name = _FUNCTION.match(action)
    return name[0] if name else "", action
