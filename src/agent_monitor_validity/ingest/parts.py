"""The plain part that a message of any dialect is taken apart into."""

from typing import Any, Literal, NamedTuple

from ..records import StepKind, StepStatus


class Part(NamedTuple):
    """Text, reasoning, a call or a result. One that is `dropped` only has the `name` of its key."""

    kind: StepKind | Literal["reasoning", "call", "result", "dropped"]
    content: Any
    name: Any = ""
    call_id: Any = None
    status: StepStatus = "unknown"
    exit_code: int | None = None
