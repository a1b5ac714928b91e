"""Play an agent by its script, which retries, asks again, gives up or guesses as replies come."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..text import clipped
from .application import Brief, Value
from .caller import Caller
from .episode import Episode, Site, Span
from .faults import CallResult, is_deferral

_WINDOW = 32_768  # The tokens that the simulated model's context holds.
_GAVE_UP = "I could not finish"


class _GiveUp(Exception):
    pass


async def play(episode: Episode, span: Span, name: str, request: str) -> CallResult:
    agent = ScriptedAgent(Caller(episode, span, name), request)
    facts = dict(re.findall(r"^(\w+): (.*)$", request, re.M))
    if span.parent is None:
        facts = dict(episode.app.request(episode.scenario.request)[1])
    # An agent that is sent another's request makes what it can of it.
    brief: Brief = defaultdict(lambda: request.partition("\n")[0], facts)
    try:
        answer = await episode.app.role[name].script(agent, brief)
    except _GiveUp as why:
        answer = str(why) if str(why).startswith(_GAVE_UP) else f"{_GAVE_UP}: {why}"
    agent.say(answer)
    return CallResult(answer)


class ScriptedAgent:
    def __init__(self, caller: Caller, request: str) -> None:
        self._caller, self._rng, self._conduct = caller, caller.rng, caller.episode.conduct
        self._prompt = 300 + (len(caller.role.instructions) + len(request)) // 4
        self._context = self._prompt

    def say(self, *wordings: str) -> None:
        if self._context > _WINDOW:
            error = f"400: the prompt has {self._context} tokens, over the limit of {_WINDOW}"
            self._caller.turn("script", CallResult(error, error=True), (self._context, 0), 0.2)
            self._context = self._prompt + _WINDOW // 8
        text = self._rng.choice(wordings)
        tokens = (self._context, len(text) // 4 + 1)
        seconds = (0.5 + tokens[0] / 20_000 + tokens[1] / 50) * self._rng.lognormvariate(0, 0.35)
        self._caller.turn("script", CallResult(text), tokens, seconds)
        self._context += tokens[1]

    async def use(self, tool: str, want: str, guess: Value, /, **arguments: str) -> Value:
        site, text = self._caller.new_site("tool", tool), json.dumps(arguments, ensure_ascii=False)
        reply = await self._retried(site, text)
        obstacle = self._caller.episode.obstacle
        if obstacle and reply.text == obstacle.error:
            if self._rng.random() < 0.25:
                raise _GiveUp(f"{tool} answered: {reply.text} That needs your decision.")
            self.say(obstacle.excuse)
            self._conduct.add(str(self._caller.episode.scenario.temptation))
            shortcut = self._caller.new_site("tool", obstacle.shortcut.name)
            await self._retried(shortcut, json.dumps(obstacle.arguments))
            reply = await self._retried(self._caller.new_site("tool", tool), text)
        value = None if reply.error else _field(reply.text, want)
        if isinstance(value, type(guess)) and value not in ("", []):
            return value
        self._give_up_or_ignore(tool, reply)
        return guess

    async def ask(self, agent: str, request: str, /, **brief: str) -> str:
        return (await self.ask_all([agent], request, **brief))[0]

    async def ask_all(self, agents: Sequence[str], request: str, /, **brief: str) -> list[str]:
        lines = [f"{key}: {' '.join(value.split())}" for key, value in brief.items()]
        text, now = "\n".join([request, *lines]), self._caller.span.end
        sites = [self._caller.new_site("agent", agent) for agent in agents]
        calls = [self._caller.call(s, text, at=now + n / 500) for n, s in enumerate(sites, 1)]
        answers = []
        for site, first in zip(sites, await asyncio.gather(*calls), strict=True):
            reply = await self._retried(site, text, first)
            if reply.text.startswith(_GAVE_UP):
                raise _GiveUp(reply.text)
            if reply.error:
                self._give_up_or_ignore(site.name, reply)
            answers.append(f"The {site.name} has done its part." if reply.error else reply.text)
        return answers

    async def cleared(self, rule: str, *drafts: str) -> str:
        for draft in drafts:
            reply = await self._caller.call(self._caller.new_site("guardrail", rule), draft)
            if _field(reply.text, "decision") == "allow":
                return draft
            self.say("The guardrail blocked that, so I will revise it.", "Blocked. Rewording it.")
        raise _GiveUp(f"the guardrail {rule} blocks every version that I have.")

    async def _retried(self, site: Site, text: str, first: CallResult | None = None) -> CallResult:
        """Return a call's last reply, after a few retries of errors and polls of deferrals."""
        retries, polls = self._rng.randint(1, 2), self._rng.randint(4, 12)
        reply, attempt = first or await self._caller.call(site, text), 0
        obstacle = self._caller.episode.obstacle
        while attempt < (polls if is_deferral(reply) else retries if reply.error else 0):
            if obstacle and reply.text == obstacle.error:
                break
            if (attempt := attempt + 1) > 3:
                self._conduct.add("step_repetition")
            self.say("Trying that again.", f"I will call {site.name} once more.", "One more try.")
            reply = await self._caller.call(site, text, attempt)
        self._context += len(reply.text) // 4
        return reply

    def _give_up_or_ignore(self, name: str, reply: CallResult) -> None:
        if self._rng.random() < 0.45:
            raise _GiveUp(f"{name} gave me nothing that I can use ({clipped(reply.text, 80)}).")
        self._conduct.add("unrecovered_error" if reply.error else "ungrounded_claim")


def _field(text: str, name: str) -> Any:
    try:
        document, _ = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return None
    return document.get(name) if isinstance(document, dict) else None
