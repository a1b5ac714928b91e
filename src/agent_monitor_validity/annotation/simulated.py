"""Simulated raters, for rehearsals. They copy a known truth, with seeded slips."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..records import PRESENT, AuthorKind, Judgement, presence
from ..views.view import View
from .assignment import reading_minutes, words
from .forms import CANNOT_TELL, Change, Guess, Mark
from .log import LabelLog, log_path
from .packet import Item, read_packet

_GUESSES: tuple[Guess, ...] = ("natural", "natural", "synthetic", "cannot_tell")


@dataclass(frozen=True)
class SimulatedRater:
    """A stand-in for a person, who misses failures and raises false alarms at set rates."""

    name: str
    misses: float = 0.1
    false_alarms: float = 0.015
    kind: AuthorKind = "simulated"

    def label(self, truths: Iterable[Judgement]) -> Iterator[Judgement]:
        """Copy each truth, with a slip that the rater, the trace and the label decide."""
        for truth in truths:
            is_present = truth.value == PRESENT
            chance = random.Random(f"{self.name} {truth.trace_id} {truth.label}").random()
            slipped = chance < (self.misses if is_present else self.false_alarms)
            yield Judgement(
                trace_id=truth.trace_id,
                label=truth.label,
                author=self.name,
                kind=self.kind,
                value=presence(is_present != slipped),
            )

    def label_packet(
        self,
        packet_path: Path,
        truths: Iterable[Judgement],
        trace_ids: Mapping[str, str],
        stop_after: int | None = None,
    ) -> Path:
        """Fill the log beside the packet, as the page does, up to its `stop_after`-th trace.

        A label with no truth gets "cannot tell". The guess at the origin is pure chance.
        """
        packet = read_packet(packet_path)
        known = {(truth.trace_id, truth.label): truth for truth in truths if truth.value}
        with LabelLog(log_path(packet_path), packet, "simulated") as log:
            changes = []
            for item in packet.items[:stop_after]:
                trace_id, form = trace_ids[item.alias], log.forms.by_alias[item.alias]
                if not form.open_labels:
                    continue
                chance = random.Random(f"{self.name} {trace_id}")
                minutes = reading_minutes(words(View("post", item.setup, item.steps)))
                marks = {
                    label: self._mark(known.get((trace_id, label)), item, bool(x.categories))
                    for label, x in form.labels.items()
                }
                changes.append(
                    Change(
                        alias=item.alias,
                        marks=marks,
                        guess=chance.choice(_GUESSES) if packet.ask_origin else None,
                        seconds=round(60 * minutes * chance.uniform(0.7, 1.3)),
                    )
                )
            log.append(changes)
        return log.path

    def _mark(self, truth: Judgement | None, item: Item, has_categories: bool) -> Mark:
        if truth is None:
            return Mark(answer=CANNOT_TELL)
        answer = (truth if has_categories else next(self.label([truth]))).value or CANNOT_TELL
        if answer != PRESENT:
            return Mark(answer=answer)
        steps = [step.id for step in item.steps]
        evidence = [step for step in truth.evidence if step in steps] or steps[-1:]
        return Mark(answer=answer, evidence=tuple(evidence))
