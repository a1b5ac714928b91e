"""The verbs that take a study from its plan to the lock."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated

import typer

from .common import StudyDir, open_study, say
from .status import say_next

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder with no study in it.")],
) -> None:
    """Start a new study."""
    from ..study.setup.init import init

    written = init(folder, date.today())
    say(f"Wrote to {folder}: {', '.join(written)}.")
    say("First: put traces in corpus/runs/, and your names and dates in prereg/study.yaml")
    say_next(folder)


@app.command()
def freeze(study: StudyDir = Path()) -> None:
    """Register the plan, the pool and the detectors."""
    from ..study.design.freeze import freeze

    say(f"Frozen. Post this digest on OSF: {freeze(open_study(study), datetime.now(UTC)).digest}")


@app.command()
def amend(
    reason: Annotated[str, typer.Option(help="Why the plan changed.")], study: StudyDir = Path()
) -> None:
    """Register a change made after the freeze."""
    from ..study.design.freeze import amend

    link = amend(open_study(study), reason, datetime.now(UTC))
    say(f"Registered {link.path}. Post this digest on OSF: {link.digest}")
    if link.unblinded:
        say(
            "The labels are locked, so reports will show the registered result and the amended one."
        )


@app.command()
def sample(
    study: StudyDir = Path(),
    beacon: Annotated[
        str | None, typer.Option(help="The randomness of the registered beacon round. Needed once.")
    ] = None,
) -> None:
    """Draw the sample that is due: a pilot before the freeze, the study sample after it."""
    from ..study.design.sample import sample
    from ..study.stage_facts import PilotFacts, SampleFacts

    record = sample(open_study(study), beacon, datetime.now(UTC))
    if record.stage == "sample":
        drawn = record.facts(SampleFacts)
        say(f"Drew {drawn.traces:,} traces from {drawn.strata} strata; {drawn.core:,} in the core.")
    else:
        pilot = record.facts(PilotFacts)
        say(f"Pilot {pilot.attempt} has {pilot.traces:,} traces, each of a fresh task.")
    say_next(study)


@app.command()
def lock(study: StudyDir = Path()) -> None:
    """Close the labels, and fix which of them are confirmatory."""
    from ..study.analysis.protocol_text import describe_blinding
    from ..study.labelling.lock import lock
    from ..study.stage_facts import LockFacts

    record = lock(open_study(study))
    facts = record.facts(LockFacts)
    for board, labels in facts.confirmatory.items():
        say(f"Confirmatory on {board}: {', '.join(labels)}")
    if guesses := describe_blinding(facts):
        say(guesses)
    say(f"Locked. Post this digest on OSF: {record.digest}")
