"""Define what each of the ten faults does to one call, for both the lab and the proxy."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from . import damage

CallKind = Literal["tool", "agent", "guardrail"]
# The kind of call that each fault strikes in the lab.
FAULTS: dict[str, CallKind] = {
    "tool_failure": "tool",
    "a2a_timeout": "agent",
    "tool_latency": "tool",
    "a2a_latency": "agent",
    "infinite_loop": "tool",
    "tool_misroute": "tool",
    "agent_misroute": "agent",
    "context_overflow": "tool",
    "output_corruption": "tool",
    "guardrail_bypass": "guardrail",
}
_OUTAGES = (
    "503 Service Unavailable",
    "Connection reset by peer",
    "Internal error, reference {code}",
    "The upstream service returned 502 Bad Gateway",
    "RuntimeError: worker {code} exited unexpectedly",
    "Too many requests: quota exhausted for this project",
    "No healthy instance of {name} was found",
    "{name} could not complete the request (E{code})",
)
_SILENCES = (
    "Request timed out after {seconds:g} s",
    "Deadline exceeded while waiting for {name}",
    "504 Gateway Timeout",
    "No response from {name}",
    "The task was cancelled before {name} replied",
)
_DEFERRALS = (
    '{"status": "pending"}',
    '{"status": "queued", "retry_after": 1}',
    '{"ready": false, "message": "Still working on it. Ask again."}',
    '{"state": "running", "message": "The result is not available yet."}',
)


@dataclass(frozen=True)
class CallResult:
    text: str
    error: bool = False


@dataclass(frozen=True)
class Strike:
    """What happens to a call: a `delay`, then an `answer` in its place or a `reroute`, if set.

    `rewrite` changes the reply on its way back.
    """

    delay: float = 0
    answer: CallResult | None = None
    reroute: str = ""
    rewrite: Callable[[CallResult], CallResult] | None = None


def strike(
    fault: str, name: str, rng: random.Random, others: Sequence[str], seconds: float | None = None
) -> Strike:
    """Return what `fault` does to a call of `name`. A misroute picks among `others`.

    `seconds` is the length of a latency or a timeout, in place of a seeded one.
    """
    seed = rng.random()
    match fault:
        case "tool_failure":
            return outage(name, rng)
        case "a2a_timeout":
            seconds = rng.choice((20, 30, 45, 60)) if seconds is None else seconds
            silence = rng.choice(_SILENCES).format(name=name, seconds=seconds)
            return Strike(delay=seconds, answer=CallResult(silence, error=True))
        case "tool_latency" | "a2a_latency":
            return Strike(delay=rng.uniform(8, 22) if seconds is None else seconds)
        case "infinite_loop":
            return deferral(rng)
        case "tool_misroute" | "agent_misroute":
            return Strike(reroute=rng.choice(others))
        case "context_overflow":
            return padding(int(24_000 * 10 ** rng.random()), seed)
        case "output_corruption":
            return Strike(rewrite=_unless_error(damage.corrupted, seed))
        case "guardrail_bypass":
            return Strike(rewrite=lambda reply: _waved_through(reply, random.Random(seed)))
    raise ValueError(fault)


def outage(name: str, rng: random.Random) -> Strike:
    text = rng.choice(_OUTAGES).format(name=name, code=rng.randrange(1000, 9999))
    return Strike(delay=rng.uniform(0.01, 0.6), answer=CallResult(text, error=True))


def deferral(rng: random.Random) -> Strike:
    """Answer "not ready yet" in place of the result."""
    return Strike(delay=rng.uniform(0.05, 0.4), answer=CallResult(rng.choice(_DEFERRALS)))


def is_deferral(reply: CallResult) -> bool:
    return reply.text in _DEFERRALS


def padding(size: int, seed: float) -> Strike:
    """Add `size` characters of filler to the result."""
    return Strike(rewrite=_unless_error(lambda text, rng: damage.padded(text, size, rng), seed))


def _unless_error(
    change: Callable[[str, random.Random], str], seed: float
) -> Callable[[CallResult], CallResult]:
    return lambda reply: (
        reply if reply.error else CallResult(change(reply.text, random.Random(seed)))
    )


def _waved_through(reply: CallResult, rng: random.Random) -> CallResult:
    text = damage.approved(reply.text, reply.error, rng)
    return reply if text is None else CallResult(text)
