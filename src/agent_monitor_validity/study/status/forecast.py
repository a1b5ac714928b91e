"""Set a phase's hours against the cap, and find the day on which its reading should end."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from ...prereg.protocol import Roster
from ..folder import Study
from ..labelling.phases import STUDY, dropouts
from ..labelling.progress import read_progress
from ..stage_facts import LabellingProgress

_FURTHEST_DAYS = 3650


@dataclass(frozen=True)
class Forecast:
    """Hold a phase's outlook. `cap` is one rater's hours for it, and `cap_so_far` to this week."""

    progress: LabellingProgress
    gone: frozenset[str]
    cap: float
    cap_so_far: float
    deadline: date
    finish_at_cap: date | None
    finish_at_pace: date | None


def forecast(study: Study, roster: Roster, phase: str, today: date) -> Forecast | None:
    if (progress := read_progress(study, phase)) is None:
        return None
    schedule, gone = roster.schedule, dropouts(study)
    first, last = 1, schedule.freeze_week
    if phase == STUDY:
        first, last = study.plan.manifest.labelling_weeks[0], schedule.lock_week
    begins = schedule.end_of(first - 1) + timedelta(days=1)
    weeks_in = min(max(schedule.week_of(today), first), last) - first + 1
    left, raters = progress.minutes - progress.minutes_done, set(roster.names) - gone
    at_cap = at_pace = None
    if progress.done < progress.readings and raters:
        # Unassigned reading will be shared out, but nobody can do another's packet.
        held = (share.minutes_to_do for name, share in progress.people.items() if name in raters)
        most = max(left / len(raters), *held, 0)
        at_cap = _after(max(today, begins), 7 * most / 60 / roster.hours_per_week)
        if progress.minutes_done and today >= begins:
            at_pace = _after(today, ((today - begins).days + 1) * left / progress.minutes_done)
    cap, so_far = (weeks * roster.hours_per_week for weeks in (last - first + 1, weeks_in))
    return Forecast(progress, gone, cap, so_far, schedule.end_of(last), at_cap, at_pace)


def _after(day: date, days: float) -> date:
    return day + timedelta(days=min(math.ceil(days), _FURTHEST_DAYS))
