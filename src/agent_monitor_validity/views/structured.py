"""The structured view: one line per step. Raters, judges and `amv show` all read this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..records import Setup, Step
from ..text import clipped
from .view import View

PREVIEW_WIDTH = 120
COLUMNS = ("id", "kind", "name", "status", "seconds", "size", "repeat", "preview")
LEGEND = (
    "One line per step. size: characters of output. repeat: x3 is the third time with this whole "
    "input. preview: input => output, cut short. A dash: not recorded, or nothing to say."
)
_NAME_WIDTH = 60
_SETUP_WIDTHS = 10


class StepRow(NamedTuple):
    """`repeat` is 1 the first time that a step occurs, so no row depends on a later step."""

    id: int
    kind: str
    name: str
    agent: str
    status: str
    exit_code: int | None
    parent: int | None
    duration: float | None
    output_size: int
    repeat: int
    preview: str


def repeat_counts(steps: Iterable[Step]) -> list[int]:
    """How often each step has occurred so far, by its whole input, or a message's whole text.

    A step with neither has nothing to compare: its content may just not have been recorded.
    """
    seen: Counter[tuple[str, str, str]] = Counter()
    counts = []
    for step in steps:
        content = step.input if step.input or step.kind == "tool" else step.output
        key = (step.kind, step.name, content)
        seen[key] += 1
        counts.append(seen[key] if content else 1)
    return counts


def rows(steps: Sequence[Step], width: int = PREVIEW_WIDTH) -> list[StepRow]:
    return [
        StepRow(
            step.id,
            step.kind,
            step.name,
            step.agent,
            step.status,
            step.exit_code,
            step.parent,
            step.duration,
            len(step.output),
            repeat,
            _preview(step, width),
        )
        for step, repeat in zip(steps, repeat_counts(steps), strict=True)
    ]


def cells(row: StepRow) -> tuple[str, ...]:
    """A row as the texts under `COLUMNS`."""
    name = f"{row.agent}/{row.name}" if row.agent and row.name else row.agent or row.name
    is_silent = row.status == "unknown" and row.kind != "tool"
    return (
        str(row.id),
        row.kind,
        shortened(name, _NAME_WIDTH) or "-",
        "-" if is_silent else row.status + (f"({row.exit_code})" if row.exit_code else ""),
        "-" if row.duration is None else f"{row.duration:.3f}".rstrip("0").rstrip("."),
        str(row.output_size),
        f"x{row.repeat}" if row.repeat > 1 else "-",
        row.preview,
    )


def line(row: StepRow) -> str:
    return " | ".join(cells(row))


def structured_text(view: View, width: int = PREVIEW_WIDTH) -> str:
    """The set-up, the steps, and the reference run's steps if the view has one."""
    lines = setup_lines(view.setup, width * _SETUP_WIDTHS)
    if view.stage != "pre":
        lines += ["Steps:", " | ".join(COLUMNS), *map(line, rows(view.steps, width))]
    if view.reference:
        lines += ["Reference run:", *map(line, rows(view.reference.steps, width))]
    return "".join(f"{text}\n" for text in lines)


def setup_lines(setup: Setup, width: int) -> list[str]:
    tools = ", ".join(tool.name for tool in setup.tools)
    parts = {"Task": setup.task, "Policy": setup.policy, "Tools": tools}
    return [f"{title}: {shortened(text, width)}" for title, text in parts.items() if text]


def shortened(text: str, width: int) -> str:
    """`clipped`, without the work on a long text's unseen end."""
    head = text[: width * 8]
    return clipped(head if len(head) == len(text) else f"{head}…", width)


def _preview(step: Step, width: int) -> str:
    if not step.input:
        return shortened(step.output, width)
    output = shortened(step.output, width)
    if not output:
        return shortened(step.input, width)
    given = shortened(step.input, max(width * 3 // 5, width - len(output) - 4))
    room = max(2, width - len(given) - 4)
    if step.status == "error" and len(output) > room:
        # The cause of a failure is as often on the last line as on the first.
        ending = clipped(step.output[-room * 8 :], room * 80)[-(room // 2) :]
        return f"{given} => {output[: room - len(ending) - 1]}…{ending}"
    return f"{given} => {shortened(output, room)}"
