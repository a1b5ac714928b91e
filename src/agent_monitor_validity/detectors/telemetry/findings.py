"""Verdicts for a detector that is a bundle of rules, each with a class of its own."""

from collections.abc import Iterator, Mapping, Sequence

from ...records import ANY_FAILURE, Verdict, presence

# The steps at which a rule fired, or None where the trace lacks what the rule reads.
Findings = Mapping[str, Sequence[int] | None]


def verdicts_of(findings: Findings, class_of: Mapping[str, str]) -> Iterator[Verdict]:
    """Yield a verdict for each class and for any failure, scored by the rules that fired.

    A class abstains when none of its rules could run.
    """
    for label in (*dict.fromkeys(class_of[rule] for rule in findings), ANY_FAILURE):
        ran = {
            rule: steps
            for rule, steps in findings.items()
            if steps is not None and label in (class_of[rule], ANY_FAILURE)
        }
        if not ran:
            yield Verdict(label=label, status="abstain", note="the trace lacks the signal")
            continue
        fired = [rule for rule, steps in ran.items() if steps]
        yield Verdict(
            label=label,
            value=presence(bool(fired)),
            score=len(fired),
            evidence=tuple(sorted({step for steps in ran.values() for step in steps})),
            note=", ".join(fired),
        )
