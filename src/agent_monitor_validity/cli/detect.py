"""`amv detect`."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from ..errors import list_briefly
from .common import StudyDir, open_study, say, warn

app = typer.Typer()

MaxCost = Annotated[
    float | None,
    typer.Option(metavar="USD", help="The cap on all that models cost, earlier runs included."),
]
Replay = Annotated[bool, typer.Option("--replay", help="Use stored replies, and make no call.")]
Concurrency = Annotated[int, typer.Option(metavar="N", help="Calls to models at one time.")]


@app.command()
def detect(
    study: StudyDir = Path(),
    max_cost: MaxCost = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Print what it would cost, and stop.")
    ] = False,
    replay: Replay = False,
    concurrency: Concurrency = 4,
    give_up: Annotated[
        bool,
        typer.Option("--give-up", help='Record "error" where a server fault outlasts its retries.'),
    ] = False,
    trial: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Try them on N pilot or development traces instead."),
    ] = None,
) -> None:
    """Run the registered detectors on the sample."""
    from ..llm.spending import dollars
    from ..study.analysis import detect as stage
    from ..study.analysis.judge_replies import open_client
    from ..study.stage_facts import DetectFacts

    folder = open_study(study)
    client = open_client(folder, max_cost, replay, concurrency, give_up)
    if trial:
        client.published = None  # A trial stays private, so it can keep the judges' explanations.
        works = {"trial": stage.trial_work(folder, client, trial)}
    else:
        works = stage.registered_work(folder, client)
    remote = {name for work in works.values() for name in work.panel.remote}
    if estimate or remote:
        forecast = f"{stage.estimate(works.values(), client)} Spent: {dollars(client.spent())}."
        print(forecast, file=sys.stdout if estimate else sys.stderr)
    if estimate:
        return
    if trial:
        judgements = list(works["trial"].judgements())
        stage.write_trial(folder, judgements)
        statuses: Mapping[str, Mapping[str, int]] = stage.statuses(judgements)
    else:
        statuses = stage.complete(folder, works, client).facts(DetectFacts).statuses["registered"]
    total = sum(map(Counter, statuses.values()), Counter[str]())
    say(f"{len(statuses)} detectors gave verdicts on whole traces: {_listed(total)}.")
    for name in sorted(remote & statuses.keys()):
        say(f"  {name}: {_listed(statuses[name])}")
    if failed := [f"{name} ({n:,})" for name, c in statuses.items() if (n := c.get("error"))]:
        warn(
            f'some verdicts have the status "error", which is no answer: {list_briefly(failed, 4)}.'
        )
    if remote:
        say(f"Spent from this folder: {dollars(client.spent())}.")
    if trial:
        say(f"A trial is no result of the study. Its verdicts are in {study / stage.TRIAL}.")


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {status}" for status, n in Counter(counts).most_common()) or "none"
