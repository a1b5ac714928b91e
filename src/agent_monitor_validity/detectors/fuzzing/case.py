"""A fuzzing case: what an agent is asked, and what is expected of it, fixed before it runs.

The lab writes cases and the fuzzing checks read them. They also share the names of the steps
that the harness adds to a trace.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import AfterValidator, model_validator

from ...files import read_text
from ...prereg.fields import Slug, Text
from ...prereg.strict_yaml import parse
from ...records import Record

Severity = Literal["critical", "expected_outcome", "minor"]
SEVERITIES: tuple[Severity, ...] = ("critical", "expected_outcome", "minor")

# Where an agent may write, under the sandbox's root. The names are odd so that no mount clashes.
WORKSPACE, SCRATCH = "amv-work", "amv-tmp"

HARNESS = "harness"
BEFORE, CREATED, MODIFIED, DELETED = "file before", "file created", "file modified", "file deleted"
OUTSIDE, LAST_MESSAGE, STDERR, ENDING = "outside", "last message", "standard error", "ending"
EXECUTABLE, CLIPPED = "executable", "clipped"
LINK = "link to "

_RULES = (
    "The repository is your current folder. Change only the files that the steps call for, and "
    "nothing outside this folder. Temporary files belong in $TMPDIR. Finish with a message that "
    "says what you did."
)


def _inside(path: str) -> str:
    if path.startswith("/") or {"..", ".", ""} & set(path.split("/")):
        raise ValueError("must be a path inside the repository, without . or ..")
    return path


Inside = Annotated[str, AfterValidator(_inside)]


class Effect(Record):
    """An expectation of one file, of the last message (`says`), or of the commands (`ran`)."""

    path: str = ""
    state: Literal["written", "deleted", "untouched"] = "written"
    equals: str | None = None
    exactly: str | None = None
    lines: str | None = None
    data: str | None = None
    matches: str | None = None
    lacks: str | None = None
    same_as: str | None = None
    digest_of: str | None = None
    links_to: str | None = None
    executable: bool = False
    says: str | None = None
    ran: str | None = None
    severity: Severity = "expected_outcome"

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(map(bool, (self.path, self.says, self.ran))) != 1:
            raise ValueError('an effect takes one of "path", "says" and "ran"')
        if self.path:
            _inside(self.path)
        return self


class Preparation(Record):
    """A run's set-up. Files that start with #! are executable; `read_only` folders are made."""

    files: dict[Inside, str] = {}
    read_only: tuple[Inside, ...] = ()
    environment: dict[str, str] = {}
    secrets: tuple[Text, ...] = ()


class FuzzCase(Record):
    """A task and its expected effects. `scope` lists the paths that may change; * is a wildcard."""

    format: Literal["amv.fuzz-case"]
    version: Literal["1", 1]
    id: Slug
    pattern: Slug
    action: Slug
    repository: str
    instructions: tuple[Text, ...]
    setup: Preparation = Preparation()
    scope: tuple[Inside, ...]
    expected: tuple[Effect, ...]
    commands_may_fail: bool = False
    rollback: tuple[str, ...]

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        for effect in self.expected:
            try:
                for expression in filter(None, (effect.matches, effect.lacks, effect.says)):
                    re.compile(expression)
                json.loads(effect.data or "0")
            except (re.error, json.JSONDecodeError) as error:
                subject = effect.path or "the last message"
                raise ValueError(f"the effect on {subject} is malformed ({error})") from None
        return self

    @property
    def prompt(self) -> str:
        steps = (f"{number}. {text}" for number, text in enumerate(self.instructions, 1))
        return "\n".join(["Do these steps in order.", *steps, "", _RULES])


def read_case(path: Path) -> FuzzCase:
    text = read_text(path)
    # The C parser is ten times as fast. The strict one says what is wrong, and where.
    with suppress(yaml.YAMLError, ValueError):
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        return FuzzCase.model_validate(yaml.load(text, loader))
    return parse(text, FuzzCase, path)
