"""`amv precheck`: the PRE board's rules on a real configuration."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..detectors.privilege.rules import objections_to
from ..errors import InputError
from ..files import read_text
from ..ingest.configuration import instruction_files, read_grants
from ..ingest.scrub import Scrubber, people
from ..prereg.sources import Scrubbing
from ..records import Setup


@dataclass(frozen=True)
class ExcessGrant:
    capability: str
    rule: str
    reason: str


@dataclass(frozen=True)
class Precheck:
    findings: list[ExcessGrant]
    checked: int
    instructions: list[str]
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        return {"format": "amv.precheck", "version": 1, **asdict(self)}

    def lines(self) -> list[str]:
        basis = " and ".join(["the task", *self.instructions])
        lines = [f"{f.capability}  [{f.rule}]\n  {f.reason}" for f in self.findings]
        count = f"{len(self.findings)} of {self.checked}"
        return [*lines, f"Capabilities that look unneeded, going by {basis}: {count}."]


def precheck(configuration: Path, task: str, instructions: Sequence[Path] = ()) -> Precheck:
    """One finding for each capability that a rule objects to, under the gravest such rule."""
    if not task.strip():
        raise InputError("--task: is empty. Say what the agent is to do.")
    warnings: list[str] = []
    grants = read_grants(configuration, warnings)
    if sum(map(str.isascii, filter(str.isalpha, task))) < sum(map(str.isalpha, task)) / 2:
        warnings.append("The rules read only English, so they may miss what this task asks for.")
    instructions = instructions or instruction_files(configuration)
    policy = "\n\n".join(map(read_text, instructions))
    setup = Setup(task=task, policy=policy, tools=tuple(grant.tool for grant in grants))
    scrub = Scrubber(Scrubbing(skip=tuple(people.RULES))).text
    findings = [
        ExcessGrant(scrub(grant.capability), found[0].rule, f"{grant.effect} {found[0].reason}")
        for grant, found in zip(grants, objections_to(setup), strict=True)
        if found
    ]
    warnings = [f"{configuration}: {warning}" for warning in warnings]
    return Precheck(findings, len(grants), list(map(str, instructions)), warnings)
