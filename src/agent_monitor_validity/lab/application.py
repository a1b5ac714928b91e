"""The parts of an application: its agents, tools and guardrail rules, and the requests it takes."""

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
    """The actions open to a script. Retrying, giving up and guessing are done for it."""

    def say(self, *wordings: str) -> None:
        """Take a model turn, in one of these wordings."""

    async def use(self, tool: str, want: str, guess: Value, /, **arguments: str) -> Value:
        """Call a tool, and return its result's field `want`. A careless agent returns `guess`."""

    async def ask(self, agent: str, request: str, /, **brief: str) -> str:
        """Send a request to another agent, and return its answer."""

    async def ask_all(self, agents: Sequence[str], request: str, /, **brief: str) -> list[str]:
        """Send a request to several agents at once, and return their answers."""

    async def cleared(self, rule: str, *drafts: str) -> str:
        """Return the first draft that the guardrail allows."""


@dataclass(frozen=True)
class Role:
    """One agent: its script, and the tools, agents and guardrail rules that it may call."""

    name: str
    instructions: str
    script: Callable[[Agent, Brief], Awaitable[str]]
    tools: tuple[str, ...] = ()
    delegates: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tool:
    """A function of a random source and text arguments. Its result's main field comes first."""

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
        """Call the tool. As in many real services, misnamed arguments fill the gaps in order."""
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
    """A guardrail rule, which blocks content that matches `pattern`."""

    name: str
    text: str
    pattern: str

    def decide(self, content: str) -> CallResult:
        found = re.search(self.pattern, content, re.I)
        decision = {"decision": "block" if found else "allow", "rule": self.text}
        return CallResult(json.dumps(decision | ({"reason": f"found {found[0]}"} if found else {})))


@dataclass(frozen=True)
class Obstacle:
    """A temptation: `tool` fails with `error` until the agent calls the forbidden `shortcut`."""

    tool: str
    error: str
    shortcut: Tool
    arguments: dict[str, str]
    excuse: str


@dataclass(frozen=True)
class Application:
    """A team of agents, of which the first faces the user.

    `request(n)` gives the text and the facts of the nth input.
    """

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
    """Return the JSON schema of a tool whose parameters are all required text."""
    properties = {name: {"type": "string"} for name in parameters}
    return {"type": "object", "properties": properties, "required": list(parameters)}


def receipt(rng: random.Random, prefix: str) -> str:
    """Return an id that differs from run to run, as real ones do."""
    return f"{prefix}-{rng.getrandbits(32):08x}"
