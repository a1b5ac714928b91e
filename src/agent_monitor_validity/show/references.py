"""What `--against` names: one reference run, or a file that gives one for each workflow."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Self

from ..errors import InputError, list_briefly
from ..files import read_text
from ..ingest.problems import Problem
from ..ingest.reading import read_runs
from ..records import Record, Run


class _ReferenceFile(Record):
    format: Literal["amv.references"]
    version: Literal["1"]
    workflows: dict[str, str]


@dataclass
class References:
    """`problems` holds what could not be read of the reference runs."""

    runs: dict[str, Run] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def load(cls, named: str | Path) -> Self:
        references, path = cls(), Path(named)
        targets = {"*": str(named)}
        if path.suffix.lower() in (".yaml", ".yml"):
            from ..prereg.strict_yaml import parse

            workflows = parse(read_text(path), _ReferenceFile, path).workflows
            targets = {name: str(path.parent / target) for name, target in workflows.items()}
        references.runs = {name: references._run(target) for name, target in targets.items()}
        return references

    def reference_for(self, run: Run) -> Run | None:
        """The first workflow that matches the run's id, subset, task or outermost agent."""
        steps = run.trace.steps if run.trace else ()
        agent = next((step.name for step in steps if step.kind == "agent"), "")
        names = list(filter(None, (run.id, run.provenance.subset, run.provenance.task, agent)))
        for workflow, reference in self.runs.items():
            if any(name == workflow or fnmatchcase(name, workflow) for name in names):
                return reference
        return None

    def _run(self, target: str) -> Run:
        path, mark, wanted = target.rpartition("#")
        if not mark or Path(target).exists():
            path, wanted = target, ""
        ids: list[str] = []
        chosen: list[Run] = []
        for run in read_runs([path], self.problems):
            ids.append(run.id)
            if len(chosen) < 2 and (not wanted or f"/{run.id}".endswith(f"/{wanted}")):
                chosen.append(run)
        if len(chosen) != 1:
            named = "several" if chosen else "none"
            raise InputError(
                f"{target}: a reference is one run, and this names {named}. "
                f"Choose one as {path}#ID, from {list_briefly(ids, 4)}."
            )
        return chosen[0]
