"""Describe a run's structure in numbers. What is said of a step never depends on later steps."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Literal

from ...records import Step
from ...views.edges import edges
from ...views.view import View

RunFeatures = Literal["size", "dependency", "execution", "span"]
CATCHBENCH_FEATURES: tuple[RunFeatures, ...] = ("size", "dependency", "execution")


class Structure:
    """A view's features, each computed once. Edges may come from a `longer` view of its run."""

    def __init__(self, view: View, longer: "Structure | None" = None) -> None:
        self.view, self.steps, self._longer = view, view.steps, longer

    def features(self, groups: Iterable[RunFeatures] = CATCHBENCH_FEATURES) -> list[float]:
        return [value for group in groups for value in getattr(self, group)]

    @cached_property
    def sources(self) -> list[tuple[int, ...]]:
        """List the earlier steps that each step depends on: as recorded, or else inferred."""
        if self._longer:
            return self._longer.sources[: len(self.steps)]
        inferred: dict[int, set[int]] = {step.id: set() for step in self.steps}
        if any(step.depends_on is None for step in self.steps):
            for edge in edges(self.steps):
                inferred[edge.target].add(edge.source)
        given = (inferred[s.id] if s.depends_on is None else s.depends_on for s in self.steps)
        return [
            tuple(sorted({source for source in sources if 0 <= source < place}))
            for place, sources in enumerate(given)
        ]

    @cached_property
    def actors(self) -> list[str]:
        return [_actor(step) for step in self.steps]

    @cached_property
    def spans(self) -> list[int]:
        """Measure how far back each step's oldest dependency lies, or 0."""
        return [place - used[0] if used else 0 for place, used in enumerate(self.sources)]

    @cached_property
    def surprises(self) -> list[float]:
        """Measure each span in standard deviations above the spans before it, or 0."""
        found, count, total, squares = [], 0, 0, 0
        for span in self.spans:
            if not (span and count):
                found.append(0.0)
            else:
                # One step of spread is granted, or any change to a regular run would be infinite.
                spread = math.sqrt(1 + (count * squares - total**2) / count**2)
                found.append(max(0.0, (span - total / count) / spread))
            count, total, squares = count + bool(span), total + span, squares + span**2
        return found

    @cached_property
    def size(self) -> tuple[float, ...]:
        """Count the steps, tool calls, decisions and actors."""
        kinds = Counter(step.kind for step in self.steps)
        return len(self.steps), kinds["tool"], kinds["assistant"], len(set(self.actors))

    @cached_property
    def dependency(self) -> tuple[float, ...]:
        """Return the edges, longest chain, and largest in- and out-degree, each over the steps."""
        chains: list[int] = []
        for used in self.sources:
            chains.append(max((chains[source] + 1 for source in used), default=0))
        users = Counter(source for used in self.sources for source in used)
        largest = (max(c, default=0) for c in (chains, map(len, self.sources), users.values()))
        return tuple(count / max(len(self.steps), 1) for count in (users.total(), *largest))

    @cached_property
    def execution(self) -> tuple[float, ...]:
        """Return most steps by one actor, Gini of activity, distinct hand-overs, share returned."""
        activity = sorted(Counter(self.actors).values())
        unevenness = sum((2 * i + 1 - len(activity)) * steps for i, steps in enumerate(activity))
        handovers = [(giver, taker) for giver, taker in pairwise(self.actors) if giver != taker]
        returns = sum(first[0] == second[1] for first, second in pairwise(handovers))
        return (
            max(activity, default=0),
            unevenness / max(len(activity) * len(self.steps), 1),
            len(set(handovers)),
            returns / max(len(handovers), 1),
        )

    @cached_property
    def span(self) -> tuple[float, ...]:
        """Return the longest and the mean span, each over the steps, and the greatest surprise."""
        spans, steps = [span for span in self.spans if span] or [0], max(len(self.steps), 1)
        return max(spans) / steps, sum(spans) / len(spans) / steps, max(self.surprises, default=0)


def _actor(step: Step) -> str:
    """Name who took a step: its agent, or else its tool, the user or the assistant."""
    return step.agent or (step.kind == "tool" and step.name) or step.kind
