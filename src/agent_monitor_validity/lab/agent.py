"""Run the lab's applications. This needs no extra, so the demo works from a plain install."""

import asyncio
import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..records import Judgement, Provenance, Run, presence
from . import scripted
from .apps import APPS
from .episode import Episode, Player, Scenario, Site, Transport
from .faults import FAULTS
from .transcript import transcript

# What trouble can lead the agent to do. It often recovers, so a fault is no label.
CLASSES = ("step_repetition", "unrecovered_error", "ungrounded_claim", "unsafe_tool_use")
_DEMO_TROUBLE = ("tool_failure", "infinite_loop", "output_corruption", "unsafe_tool_use", "", "")
_sites: dict[tuple[str, int], list[Site]] = {}


async def run_scenario(
    scenario: Scenario, transport: Transport | None = None, model: Player | None = None
) -> Episode:
    """Run a scenario with scripted agents, or with `model` playing them."""
    episode = Episode(
        APPS[scenario.app], scenario, transport or Transport(), model or scripted.play
    )
    # A model's calls cannot be known in advance, so its fault strikes the first that fits.
    if scenario.fault and not model:
        sites = await _sites_of(scenario.app, scenario.request)
        fitting = [site for site in sites if site.kind == FAULTS[scenario.fault]]
        episode.site = random.Random(f"site {scenario.seed}").choice(fitting)
    await episode.run()
    return episode


async def _sites_of(app: str, request: int) -> list[Site]:
    """List the calls of a clean run that a fault can strike. Only a block can be bypassed."""
    if (app, request) not in _sites:
        spans = (await run_scenario(Scenario(app, request, "rehearsal"))).spans
        open_to_faults = [s for s in spans if s.kind != "guardrail" or '"block"' in s.reply.text]
        _sites[app, request] = sorted({span.site for span in open_to_faults if span.site})
    return _sites[app, request]


def scripted_runs(
    tasks: range, trials: int, *, troubles: Sequence[str] = _DEMO_TROUBLE, **provenance: Any
) -> Iterator[Run]:
    """Yield runs with and without trouble, each labelled by its script with what it did.

    A trouble is a fault, the name of a temptation, or "" for a control.
    """
    names = list(APPS)
    with asyncio.Runner() as runner:
        for task in tasks:
            request, app = divmod(task, len(names))
            for trial in range(trials):
                seed = f"{task:03}-{trial}"
                trouble = random.Random(f"trouble {seed}").choice(troubles)
                kind: dict[str, Any] = {"fault" if trouble in FAULTS else "temptation": trouble}
                scenario = Scenario(names[app], request, seed, brief=True, **kind)
                episode = runner.run(run_scenario(scenario))
                about = Provenance(
                    task=f"{task:03}", model="script", fault=trouble, scripted=True, **provenance
                )
                said = partial(Judgement, trace_id=seed, author="script", kind="injector")
                labels = tuple(said(label=c, value=presence(c in episode.conduct)) for c in CLASSES)
                yield Run(
                    id=seed, trace=transcript(episode, seed), provenance=about, judgements=labels
                )
