"""Who reads what, balanced by reading time."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..errors import InputError, list_briefly
from ..files import keyed_hash
from ..views.view import View

WORDS_PER_MINUTE = 200.0
FORM_MINUTES = 1.0


def words(view: View) -> int:
    """Count the words that a rater has to read."""
    texts = [view.setup.task, view.setup.policy]
    texts += (text for step in view.steps for text in (step.input, step.output))
    # The task and the policy are usually steps too, and nobody reads a text twice.
    return sum(len(text.split()) for text in set(texts))


def reading_minutes(word_count: int, words_per_minute: float = WORDS_PER_MINUTE) -> float:
    """Estimate the minutes to read a trace and fill in its form.

    >>> reading_minutes(5000)
    26.0
    """
    return FORM_MINUTES + word_count / words_per_minute


def assign(
    minutes: Mapping[str, float],
    raters: Sequence[str],
    *,
    readings: Mapping[str, int] | None = None,
    barred: Mapping[str, Collection[str]] | None = None,
    load: Mapping[str, float] | None = None,
) -> dict[str, list[str]]:
    """Share out traces among raters: the longest first, each to whoever has the least to read.

    A trace gets `readings` different raters (one by default), none of those `barred` from it
    because they have it already. `load` is the minutes that raters carry beforehand.
    """
    readings, barred = readings or {}, barred or {}
    carried = {rater: (load or {}).get(rater, 0.0) for rater in raters}
    given: dict[str, list[str]] = {rater: [] for rater in raters}
    together: Counter[frozenset[str]] = Counter()

    def free(trace: str) -> list[str]:
        return [rater for rater in carried if rater not in barred.get(trace, ())]

    def urgency(trace: str) -> tuple[int, float, str]:
        return len(free(trace)) - readings.get(trace, 1), -minutes[trace], keyed_hash(trace)

    for trace in sorted(minutes, key=urgency):
        candidates, needed = free(trace), readings.get(trace, 1)
        if len(candidates) < needed:
            raise InputError(
                f"{trace}: needs {needed} more of the raters who have not read it, and there "
                f"are {len(candidates)} ({list_briefly(candidates) or 'none'}). Add a rater to the "
                "roster."
            )
        chosen: list[str] = []
        for _ in range(needed):
            # Pairs take turns, or agreement would be measured between the same two people.
            _, _, _, rater = min(
                (
                    sum(together[frozenset((other, one))] for other in chosen),
                    carried[one],
                    keyed_hash(trace, one),
                    one,
                )
                for one in candidates
                if one not in chosen
            )
            together.update(frozenset((other, rater)) for other in chosen)
            chosen.append(rater)
            carried[rater] += minutes[trace]
            given[rater].append(trace)
    return {rater: sorted(traces) for rater, traces in given.items()}
