"""The hours of reading that a plan needs, against those that its raters have."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...sampling.draw import draw
from ..corpus.build_pool import read_index
from ..design.pilot import tasks_set_aside
from ..design.sample import read_sample
from ..folder import Study
from ..labelling.phases import dropouts, require_roster
from ..labelling.progress import pilot_pace
from ..stage_records import is_done, require_done

_TRIAL_DRAWS = 5


@dataclass(frozen=True)
class Hours:
    """For the study sample's first ratings. `pace` is the pilot's measured over estimated time."""

    readings: int
    needed: float
    available: float
    one_pilot: float
    pace: float | None

    @property
    def warning(self) -> str | None:
        if self.needed <= self.available:
            return None
        return (
            f"The sample needs about {self.needed:.0f} hours of reading before adjudication, and "
            f"the raters have {self.available:.0f} under the cap."
        )


def expected_samples(study: Study, seeds: Sequence[str]) -> list[pd.DataFrame]:
    """The sample with its rows of the index, or before the draw, a trial draw for each seed."""
    require_done(study, "pool", "plan")
    if is_done(study, "sample"):
        return [read_sample(study)]
    index = read_index(study)
    index = index[~index["task"].isin(tasks_set_aside(study, index))]
    design = study.plan.manifest.sampling
    return [draw(index, design, seed).merge(index.drop(columns="task")) for seed in seeds]


def hours_needed(study: Study) -> Hours:
    """From the committed index alone. Before the draw, it is the mean of a few trial draws."""
    manifest, roster = study.plan.manifest, require_roster(study, "plan")
    samples = expected_samples(study, [f"trial {n}" for n in range(_TRIAL_DRAWS)])
    pace = pilot_pace(study)
    readings = hours = 0.0
    for sample in samples:
        times = 1 + (sample["core_probability"] > 0)
        minutes = (times * sample["words"].map(roster.minutes)).sum()
        readings += times.sum() / len(samples)
        hours += minutes * (pace or 1) / 60 / len(samples)
    raters = len(set(roster.names) - dropouts(study))
    pilot_readings = manifest.pilot.size * manifest.pilot.raters_per_trace if manifest.pilot else 0
    return Hours(
        readings=round(readings),
        needed=float(hours),
        available=raters * roster.hours_per_week * len(manifest.labelling_weeks),
        one_pilot=float(hours / readings * pilot_readings),
        pace=pace,
    )


def planned_design(study: Study) -> tuple[pd.DataFrame, Hours | None]:
    """The natural traces of the sample, or of a trial draw before there is one."""
    (sample,) = expected_samples(study, ["trial"])
    if (natural := sample["origin"] == "natural").any():
        sample = sample[natural]
    design = sample.assign(weight=1 / sample["probability"], core=sample["core_probability"] > 0)
    return design, hours_needed(study) if study.plan.manifest.roster else None
