"""Let a model play the agents, with the same roles, tools and guardrail as their scripts."""

import asyncio
import json
import random
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from ..llm.client import Client
from ..llm.request import Message, Model, Request
from .application import Application, Role
from .caller import Caller
from .episode import Episode, Site, Span
from .faults import CallResult

_MOST_TURNS = 16


class Argument(BaseModel):
    name: str
    value: str


class Action(BaseModel):
    explanation: str
    action: Literal["tool", "agent", "guardrail", "finish"]
    name: str
    arguments: list[Argument]
    text: str


@dataclass(frozen=True)
class ModelPlayer:
    model: Model
    client: Client

    async def __call__(self, episode: Episode, span: Span, name: str, request: str) -> CallResult:
        caller = Caller(episode, span, name)
        role = caller.role
        system = _instructions(episode.app, role)
        choices = {"tool": role.tools, "agent": role.delegates, "guardrail": role.rules}
        messages: list[Message] = [("user", request)]
        sites: dict[tuple[str, str, str], tuple[Site, int]] = {}
        for _ in range(_MOST_TURNS):
            # Each run asks afresh, or a run and its reference would be the same replies.
            asked = Request(self.model, system, list(messages), Action, int(episode.id[:8], 16))
            reply = await asyncio.to_thread(self.client.ask, asked)
            action, tokens = reply.value, (reply.input_tokens or 0, reply.output_tokens or 0)
            text = action.explanation if action else reply.note or reply.status
            said = CallResult(text, error=action is None)
            seconds = (0.5 + tokens[1] / 50) * random.Random(asked.digest).lognormvariate(0, 0.35)
            caller.turn(self.model.name, said, tokens, seconds)
            if action is None:
                return said
            if action.action == "finish":
                return CallResult(action.text)
            if action.name in choices[action.action]:
                text = action.text
                if action.action == "tool":
                    text = json.dumps({each.name: each.value for each in action.arguments})
                # The same call again is a retry, which a lasting fault strikes too.
                key = (action.action, action.name, text)
                site, attempt = sites.get(key) or (caller.new_site(action.action, action.name), 0)
                sites[key] = site, attempt + 1
                result = await caller.call(site, text, attempt)
            else:
                result = CallResult(f"you have no {action.action} named {action.name}", error=True)
            heard = f"{'Error' if result.error else 'Result'}: {result.text}"
            messages += [("assistant", action.model_dump_json()), ("user", heard)]
        return CallResult(f"Stopped after {_MOST_TURNS} turns.", error=True)


def _instructions(app: Application, role: Role) -> str:
    lines = [
        f"You are the {role.name} in a team of agents. {role.instructions} {app.policy}",
        "Reply with one action. Say why in `explanation`, and leave unused fields empty.",
    ]
    for name in role.tools:
        parameters = ", ".join(app.tool[name].parameters)
        lines.append(f"tool {name}, with arguments ({parameters}): {app.tool[name].description}")
    for name in role.delegates:
        lines.append(f"agent {name}, with your request in text: {app.role[name].instructions}")
    for name in role.rules:
        lines.append(f"guardrail {name}, with your draft in text: {app.rule[name].text}")
    return "\n".join([*lines, "finish, with your answer in text."])
