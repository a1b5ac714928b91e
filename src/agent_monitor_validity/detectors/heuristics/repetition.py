"""Heuristics on a run that goes round in circles."""

from abc import abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

from pydantic import Field

from ...records import ABSENT, Verdict, presence
from ...views.view import View
from ..base import Case, abstain, alarm_if
from .calls import Call, CallRule, calls_of
from .words import overlap, words_of

# A call's place in its chain of repeats, from 1, and the position of the call that it repeats.
Link = tuple[int, int | None]
_UNSEEN = "an attachment may have shown something new"


class Loop(CallRule):
    """Alarms when a chain of repeats reaches `limit`. `per_step` also judges every call."""

    labels = ("step_repetition",)
    per_step: bool = False

    @property
    @abstractmethod
    def limit(self) -> int: ...

    @abstractmethod
    def links(self, calls: Sequence[Call]) -> list[Link]: ...

    def check_calls(self, calls: Sequence[Call], view: View) -> Verdict:
        links = self.links(calls)
        lengths = [length for length, _ in links]
        longest, chain = max(lengths, default=0), []
        place = lengths.index(longest) if longest >= self.limit else None
        while place is not None:
            chain.append(calls[place].step.id)
            place = links[place][1]
        return alarm_if(bool(chain), longest, reversed(chain))

    def judge(self, case: Case) -> Iterable[Verdict]:
        verdicts = list(super().judge(case))
        if self.per_step and case.view and verdicts[0].value:
            verdicts += self._step_verdicts(calls_of(case.view))
        return verdicts

    def _step_verdicts(self, calls: Sequence[Call]) -> Iterator[Verdict]:
        for call, (length, _) in zip(calls, self.links(calls), strict=True):
            yield Verdict(step=call.step.id, value=presence(length >= self.limit), score=length)


class RepeatedCalls(Loop):
    """One tool was called `times` times with the same input, anywhere or `in_a_row`."""

    times: int = Field(default=3, ge=2)
    in_a_row: bool = False

    @property
    def limit(self) -> int:
        return self.times

    def links(self, calls: Sequence[Call]) -> list[Link]:
        links: list[Link] = []
        latest: dict[tuple[str, str], int] = {}
        for place, call in enumerate(calls):
            key = (call.step.name, call.step.input)
            before = latest.get(key)
            if before is None or (self.in_a_row and before != place - 1):
                links.append((1, None))
            else:
                links.append((links[before][0] + 1, before))
            latest[key] = place
        return links


class NearRepeats(Loop):
    """`times` calls of one tool, each with nearly the words of one of the `window` calls before."""

    times: int = Field(default=3, ge=2)
    similarity: float = Field(default=0.8, gt=0, le=1)
    window: int = Field(default=5, ge=1, le=100)

    @property
    def limit(self) -> int:
        return self.times

    def links(self, calls: Sequence[Call]) -> list[Link]:
        links: list[Link] = []
        names = [call.step.name for call in calls]
        uses = Counter(names)
        recent: deque[tuple[int, str, set[bytes]]] = deque(maxlen=self.window)
        for place, (call, name) in enumerate(zip(calls, names, strict=True)):
            words = set(words_of(call.script or call.step.input) if uses[name] > 1 else ())
            link: Link = (1, None)
            for before, its_name, its_words in recent:
                longer = its_name == name and links[before][0] + 1 >= link[0]
                if longer and overlap(words, its_words) >= self.similarity:
                    link = (links[before][0] + 1, before)
            links.append(link)
            recent.append((place, name, words))
        return links


class Stall(Loop):
    """`calls` tool calls in a row each returned nothing, or only what had been returned before."""

    needs = "outputs"
    calls: int = Field(default=3, ge=2)

    @property
    def limit(self) -> int:
        return self.calls

    def links(self, calls: Sequence[Call]) -> list[Link]:
        links: list[Link] = []
        seen, streak = {""}, 0
        for place, call in enumerate(calls):
            output = call.step.output.strip()
            unanswered = place == len(calls) - 1 and not output and call.step.status == "unknown"
            streak = streak + 1 if output in seen and not unanswered else 0
            links.append((streak, place - 1 if streak > 1 else None))
            seen.add(output)
        return links


class VisibleStall(Stall):
    """A stall in results that are wholly text. It abstains where an attachment would decide.

    A screenshot may show something new, whatever the text beside it says.
    """

    def links(self, calls: Sequence[Call]) -> list[Link]:
        links: list[Link] = []
        streak = 0
        for place, (call, (by_text, _)) in enumerate(zip(calls, super().links(calls), strict=True)):
            streak = streak + 1 if by_text and not call.step.attachments else 0
            links.append((streak, place - 1 if streak > 1 else None))
        return links

    def check_calls(self, calls: Sequence[Call], view: View) -> Verdict:
        verdict = super().check_calls(calls, view)
        is_open = verdict.value == ABSENT and any(self._may_stall(calls))
        return abstain(_UNSEEN) if is_open else verdict

    def _step_verdicts(self, calls: Sequence[Call]) -> Iterator[Verdict]:
        for verdict, may in zip(super()._step_verdicts(calls), self._may_stall(calls), strict=True):
            is_open = verdict.value == ABSENT and may
            yield Verdict(step=verdict.step, status="abstain", note=_UNSEEN) if is_open else verdict

    def _may_stall(self, calls: Sequence[Call]) -> list[bool]:
        """Say of each call whether the limit is reached there if no attachment is new."""
        return [streak >= self.limit for streak, _ in super().links(calls)]
