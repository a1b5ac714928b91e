"""Rules on whether and when a call came back: failures, timeouts, latency and loops."""

import re
from collections.abc import Iterator
from statistics import median

from ...text import clipped
from .calls import Call, Calls
from .finding import Finding

_OUTAGE = re.compile(
    r"\b50[0234]\b|\b429\b|unavailable|connection (reset|refused|closed|error)|bad gateway"
    r"|internal (server )?error|too many requests|rate.?limit|quota|timed? ?out",
    re.I,
)
_TIMEOUT = re.compile(r"timed? ?out|deadline|no (response|reply)", re.I)
_LEAST_LOOP = 4
# A slow tool also varies more, so some of its usual time is allowed again.
_SWING = 1.3


def failures(run: Calls) -> Iterator[Finding]:
    for call in run.all:
        if call.first.kind != "tool" or not call.failed:
            continue
        twin, error = run.twin(call), clipped(call.last.output[:400], 80)
        tries = len(call.attempts)
        failed = f"failed {tries} times" if tries > 1 else "failed"
        if run.worked_later(call):
            score, why = 0.15, "but the same call worked later"
        elif twin and twin.failed:
            score, why = 0.1, "as in the reference"
        elif twin:
            score, why = 0.8, "and works in the reference"
        elif call.is_command:
            score, why = 0.25, "which is common for a command"
        elif _OUTAGE.search(call.last.output[:400]):
            score, why = 0.75, "which reads as an outage"
        else:
            score, why = (0.6, "and never worked") if tries > 1 else (0.3, "and was not retried")
        reason = f'{call.first.name} {failed} with "{error}", {why}'
        yield Finding("tool_failure", call.first.id, score, reason)


def timeouts(run: Calls, slow: float) -> Iterator[Finding]:
    for call in run.all:
        if call.first.kind != "agent" or not call.failed:
            continue
        waited, twin = call.own_seconds or 0, run.twin(call)
        is_named = bool(_TIMEOUT.search(call.last.output[:400]))
        is_passed_up = any(child.status == "error" for child in call.children[-1:])
        score = 0.9 if waited > slow else 0.7 if is_named else 0.4
        if is_passed_up or (twin and twin.failed) or run.worked_later(call):
            score = 0.2
        after = f" after {waited:.0f} s" if waited >= 1 else ""
        reason = f'{call.first.name} gave no answer{after}: "{clipped(call.last.output[:400], 80)}"'
        yield Finding("a2a_timeout", call.first.id, score, reason)


def latencies(run: Calls, slow: float) -> Iterator[Finding]:
    for call in run.all:
        seconds, kind = call.own_seconds, call.first.kind
        if seconds is None or seconds < slow / 2 or call.failed or kind == "guardrail":
            continue
        usual = [c.own_seconds for c in run.usual(call) if c.own_seconds is not None]
        is_whole_run = call.first.parent is None and call.children
        if (is_whole_run and not usual) or any(child.kind == "user" for child in call.children):
            continue  # It may have waited for its user.
        if usual:
            excess = seconds - _SWING * min(usual)
            why = f"against {min(usual):.1f} s in the reference"
        elif kind == "agent" and call.children:
            excess, why = seconds, "in which it did nothing that was recorded"
        else:
            peers = [c.own_seconds or 0 for c in run.by_name[call.key[:2]][:50] if c is not call]
            typical = median(peers) if peers else 0.8 * slow
            excess, why = seconds - typical, "with no reference to say if that is usual"
            if call.is_command or kind == "agent":
                excess = min(excess, 0.8 * slow)
        fault = "a2a_latency" if kind == "agent" else "tool_latency"
        score = min(0.8, 0.5 * excess / slow)
        yield Finding(fault, call.last.id, score, f"{call.first.name} took {seconds:.1f} s, {why}")


def loops(run: Calls) -> Iterator[Finding]:
    for (kind, name, text), calls in run.by_key.items():
        longest = max(calls, key=_same_results)
        in_all = sum(s.output == calls[0].last.output for call in calls for s in call.attempts)
        usual = run.reference.by_key.get((kind, name, text), []) if run.reference else []
        if not (text or longest.last.output):
            continue
        count = _same_results(longest)
        if count >= _LEAST_LOOP - 1 and count > max(map(_same_results, usual), default=0) + 1:
            reason = f"{name} was called {count} times running, with the same input and result"
            score = 0.9 if count >= _LEAST_LOOP else 0.35
            yield Finding("infinite_loop", longest.first.id, score, reason)
        elif in_all >= _LEAST_LOOP + sum(len(call.attempts) for call in usual):
            reason = f"{name} was called {in_all} times in all, with the same input and result"
            score = 0.6 if in_all >= 2 * _LEAST_LOOP else 0.35
            yield Finding("infinite_loop", calls[0].first.id, score, reason)


def _same_results(call: Call) -> int:
    return sum(step.output == call.last.output for step in call.attempts)
