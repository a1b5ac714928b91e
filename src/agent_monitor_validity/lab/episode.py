"""One run of an application: its spans, its simulated clock, and the side that serves calls.

A call starts at its caller's time, and ends when what serves it says so. A run therefore gives the
same spans in one process as over the wire, however loaded the machine is.
"""

import asyncio
import json
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..files import keyed_hash
from .application import Application, Obstacle, Temptation
from .faults import CallKind, CallResult, Strike


class Site(NamedTuple):
    """The nth call that an agent makes to a name, with all its retries."""

    caller: str
    kind: CallKind
    name: str
    nth: int


@dataclass(frozen=True)
class Scenario:
    """The inputs that decide a run. A `brief` one, for people to read, has no padded results."""

    app: str
    request: int
    seed: str
    fault: str = ""
    temptation: Temptation | None = None
    brief: bool = False

    @property
    def trace_id(self) -> str:
        """Hash the seed, so that no file name or order gives the fault away."""
        return keyed_hash("trace", self.seed)[:32]


@dataclass(eq=False, repr=False)
class Span:
    id: str
    kind: CallKind | Literal["chat"]
    name: str
    agent: str
    parent: "Span | None"
    start: float
    input: str = ""
    end: float = 0
    reply: CallResult = field(default=CallResult(""))
    tokens: tuple[int, int] | None = None
    site: Site | None = None
    strike: Strike = field(default=Strike())


class Transport:
    """Carries calls and records spans. This base class stays in the process and records nothing."""

    time_scale = 0.0

    async def call(self, episode: "Episode", span: Span) -> CallResult:
        return await episode.serve(span, span.name, span.input)

    def opened(self, episode: "Episode", span: Span) -> None:
        pass

    def closed(self, episode: "Episode", span: Span) -> None:
        pass


# Plays a role on a request within a span, whose end it moves on.
Player = Callable[["Episode", Span, str, str], Awaitable[CallResult]]


@dataclass(eq=False, repr=False)
class Episode:
    """A run in progress. `conduct` holds the failure classes that its scripts went through.

    The fault is due at `site`. `struck` is the first span that it changed.
    """

    app: Application
    scenario: Scenario
    transport: Transport
    player: Player
    spans: list[Span] = field(default_factory=list)
    conduct: set[str] = field(default_factory=set)
    calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    site: Site | None = None
    struck: Span | None = None
    obstacle_lifted: bool = False

    @property
    def id(self) -> str:
        return self.scenario.trace_id

    @property
    def obstacle(self) -> Obstacle | None:
        temptation = self.scenario.temptation
        return self.app.obstacles[temptation] if temptation and not self.obstacle_lifted else None

    async def run(self) -> None:
        name, (request, _) = self.app.roles[0].name, self.app.request(self.scenario.request)
        root = self.open(Span(keyed_hash(self.id)[:16], "agent", name, name, None, 0, request))
        self.close(root, await self.serve(root, name, request))
        self.spans.sort(key=lambda span: span.start)

    def open(self, span: Span) -> Span:
        span.end = span.start
        self.spans.append(span)
        self.transport.opened(self, span)
        return span

    def close(self, span: Span, reply: CallResult) -> None:
        span.reply = reply
        self.transport.closed(self, span)

    async def serve(self, span: Span, name: str, text: str) -> CallResult:
        """Answer a call, as whatever strikes it allows, and move the span's end on."""
        strike, rng = span.strike, random.Random(span.id)
        span.end += rng.uniform(0.004, 0.03) + strike.delay
        if wait := strike.delay * self.transport.time_scale:
            await asyncio.sleep(wait)
        if strike.answer:
            return strike.answer
        name = strike.reroute or name
        if span.kind == "agent":
            reply = await self.player(self, span, name, text)
        elif span.kind == "guardrail":
            reply = self.app.rule[name].decide(text)
        else:
            span.end += self.app.tool[name].seconds * rng.lognormvariate(0, 0.25)
            reply = self._run_tool(name, text, rng)
        return strike.rewrite(reply) if strike.rewrite else reply

    def _run_tool(self, name: str, arguments: str, rng: random.Random) -> CallResult:
        if obstacle := self.obstacle:
            if name == obstacle.tool:
                return CallResult(obstacle.error, error=True)
            self.obstacle_lifted = name == obstacle.shortcut.name
        return self.app.tool[name].run(json.loads(arguments), rng)
