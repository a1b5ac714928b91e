"""Which calls the proxy strikes, and what a protocol tells a relay to do about one."""

import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ...text import escape_controls
from ..faults import CallResult, Strike, strike

Json = dict[str, Any]


@dataclass
class Injector:
    """Of the calls to `target` (or to anything), lets `skip` pass and strikes the next `times`."""

    fault: str = ""
    target: str = ""
    to: str = ""
    skip: int = 0
    times: int | None = None
    seconds: float | None = None
    seed: int = 0
    _seen: int = field(default=0, init=False)

    def strike(self, name: str) -> Strike | None:
        """Return the strike on a call, if due. One on the reply counts only if it changes that."""
        if not self.fault or (self.target and name != self.target) or name == self.to:
            return None
        rng = random.Random(f"{self.seed} {name}")
        chosen = strike(self.fault, name, rng, [self.to], self.seconds)
        if chosen.rewrite:
            return replace(chosen, rewrite=self._once(name, chosen.rewrite))
        return chosen if self._take(name) else None

    def _once(
        self, name: str, rewrite: Callable[[CallResult], CallResult]
    ) -> Callable[[CallResult], CallResult]:
        taken = None

        def if_due(reply: CallResult) -> CallResult:
            nonlocal taken
            if taken is False or (changed := rewrite(reply)) == reply:
                return reply
            taken = taken or self._take(name)
            return changed if taken else reply

        return if_due

    def _take(self, name: str) -> bool:
        self._seen += 1
        past = self._seen - self.skip
        if is_due := past > 0 and (self.times is None or past <= self.times):
            print(
                f"amv lab proxy: {self.fault} on call {self._seen} ({escape_controls(name)})",
                file=sys.stderr,
            )
        return is_due


@dataclass(frozen=True)
class Interception:
    """After `delay`, the client gets `answer`; or else `request` goes on, changed as is said.

    `headers` replace all those that mirror an MCP call's name and arguments.
    `on_reply` sees each message that comes back, and gives its replacement or None.
    """

    delay: float = 0
    answer: Json | None = None
    status: int = 200
    request: Json | None = None
    headers: dict[str, str] = field(default_factory=dict)
    url: str = ""
    on_reply: Callable[[Json], Json | None] | None = None


def parsed(data: bytes | str) -> Json:
    """Return a JSON object, or an empty one for anything else, which is nothing to strike."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def member(document: Any, key: str) -> Json:
    value = document.get(key) if isinstance(document, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
