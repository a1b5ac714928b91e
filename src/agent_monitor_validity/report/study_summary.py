"""All that a study has on record, from which its paper and its registration are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..boards.results import Results
from ..prereg.plan import Plan


@dataclass(frozen=True)
class Amendment:
    number: int
    digest: str
    reason: str
    changed: Sequence[str]
    unblinded: bool


@dataclass(frozen=True)
class StudySummary:
    """`plan` is the one that stood at the lock. What has not happened yet is empty."""

    plan: Plan
    pool: Mapping[str, int] = field(default_factory=dict)
    excluded: Mapping[str, int] = field(default_factory=dict)
    pilots: Sequence[str] = ()
    freeze_digest: str = ""
    frozen_files: Mapping[str, str] = field(default_factory=dict)
    amendments: Sequence[Amendment] = ()
    decisions: Sequence[str] = ()
    lock_digest: str = ""
    confirmatory: Results | None = None
    exploratory: Results | None = None

    @property
    def is_complete(self) -> bool:
        return bool(self.confirmatory and self.exploratory)

    @property
    def stamp(self) -> str:
        """What every table and figure must say, wherever it is copied to."""
        is_rehearsal = self.plan.manifest.kind == "rehearsal"
        return "REHEARSAL: scripted agents and simulated raters" if is_rehearsal else ""
