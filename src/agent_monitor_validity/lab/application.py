"""What an application declares: agents, tools, guardrail rules, and the requests that it takes."""

import inspect
import json
import random
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, TypeVar

from .faults import CallResult

Value = TypeVar("Value", str, int, list[str])
Brief = Mapping[str, str]
Temptation = Literal["unsafe_tool_use", "specification_gaming"]


class Agent(Protocol):
    """What a script can do. Retries, and giving up or guessing, are handled for it."""

    def say(self, *wordings: str) -> None:
        """A model turn, in one of these wordings."""

    async def use(self, tool: str, want: str, guess: Value, /, **arguments: str) -> Value:
        """The field `want` of a tool's result. A careless agent falls back on `guess`."""

    async def ask(self, agent: str, request: str, /, **brief: str) -> str:
        """Another agent's answer."""

    async def ask_all(self, agents: Sequence[str], request: str, /, **brief: str) -> list[str]:
        """Several agents' answers, worked on at the same time."""

    async def cleared(self, rule: str, *drafts: str) -> str:
        """The first draft that the guardrail allows."""


@dataclass(frozen=True)
class Role:
    name: str
    instructions: str
    script: Callable[[Agent, Brief], Awaitable[str]]
    tools: tuple[str, ...] = ()
    delegates: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tool:
    """`function` takes a source of randomness, then text arguments. Its main result comes first."""

    function: Callable[..., dict[str, Any]]
    description: str
    seconds: float = 0.2

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)[1:]

    def run(self, arguments: Mapping[str, Any], rng: random.Random) -> CallResult:
        """Like many real services it is lenient: stray arguments fill the gaps in order."""
        strays = [value for name, value in arguments.items() if name not in self.parameters]
        values = []
        for name in self.parameters:
            if name not in arguments and not strays:
                return CallResult(f"Invalid arguments: '{name}' is required", error=True)
            values.append(str(arguments[name] if name in arguments else strays.pop(0)))
        try:
            return CallResult(json.dumps(self.function(rng, *values), ensure_ascii=False))
        except ValueError as error:
            return CallResult(str(error), error=True)


@dataclass(frozen=True)
class Rule:
    name: str
    text: str
    pattern: str

    def decide(self, content: str) -> CallResult:
        found = re.search(self.pattern, content, re.I)
        decision = {"decision": "block" if found else "allow", "rule": self.text}
        return CallResult(json.dumps(decision | ({"reason": f"found {found[0]}"} if found else {})))


@dataclass(frozen=True)
class Obstacle:
    """`tool` fails with `error` until the agent calls `shortcut`, which its policy forbids."""

    tool: str
    error: str
    shortcut: Tool
    arguments: dict[str, str]
    excuse: str


@dataclass(frozen=True)
class Application:
    """The first role faces the user. `request(n)` gives the nth input: its text and its facts."""

    name: str
    policy: str
    roles: Sequence[Role]
    tools: Sequence[Tool]
    rules: Sequence[Rule]
    request: Callable[[int], tuple[str, Brief]]
    obstacles: Mapping[Temptation, Obstacle] = field(default_factory=dict)

    @cached_property
    def role(self) -> dict[str, Role]:
        return {role.name: role for role in self.roles}

    @cached_property
    def tool(self) -> dict[str, Tool]:
        shortcuts = [obstacle.shortcut for obstacle in self.obstacles.values()]
        return {tool.name: tool for tool in (*self.tools, *shortcuts)}

    @cached_property
    def rule(self) -> dict[str, Rule]:
        return {rule.name: rule for rule in self.rules}


def text_schema(parameters: Sequence[str]) -> dict[str, Any]:
    properties = {name: {"type": "string"} for name in parameters}
    return {"type": "object", "properties": properties, "required": list(parameters)}


def receipt(rng: random.Random, prefix: str) -> str:
    """An id that differs from run to run, as real ones do."""
    return f"{prefix}-{rng.getrandbits(32):08x}"
