"""Put each Codex response's tokens on its first step, whether they come before it or after."""

from typing import Any

from ..builder import TraceBuilder
from ..values import text_of, usage_of


class Tokens:
    """`may_be_inherited` is set for a fork, which may open with its parent's last count."""

    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self.may_be_inherited = False
        self._seen: set[str] = set()
        self._unbilled: int | None = None
        self._owed: list[Any] = []
        self._come_first: bool | None = None

    def inherit(self, key: Any) -> None:
        if key is not None:
            self._seen.add(text_of(key))

    def bill(self, key: Any, usage: Any) -> None:
        """Count a response once. If it made no step, its tokens go to the latest."""
        if key is not None and text_of(key) in self._seen:
            return
        self._seen.add(text_of(key))
        if self._come_first is None:
            is_early = self._unbilled is None
            is_copy = is_early and len(self._seen) == 1 and self._may_be_a_copy(key, usage)
            self._come_first = is_early and not is_copy
            if is_copy:
                return
        self._owed.append(usage)
        if not self._come_first:
            self.settle(len(self._builder) - 1 if self._unbilled is None else self._unbilled)

    def model_made(self, position: int) -> None:
        if self._come_first:
            self.settle(position)
        elif self._unbilled is None:
            self._unbilled = position

    def settle(self, position: int) -> None:
        """Add what is owed to a step."""
        for step in self._builder.steps[position:][:1]:
            for counts in map(usage_of, self._owed):
                for field in ("input_tokens", "output_tokens"):
                    if (count := counts.get(field)) is not None:
                        step[field] = (step.get(field) or 0) + count
        self._owed, self._unbilled = [], None

    def _may_be_a_copy(self, total: Any, usage: Any) -> bool:
        """Say whether a first count is from before this file. A first response's is its total."""
        return self.may_be_inherited or total != usage
