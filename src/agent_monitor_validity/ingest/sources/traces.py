"""A folder of traces in any format that is read, with the `*.judgements.jsonl` that label them."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import InputError, list_briefly
from ...records import Judgement, Run, load_judgements
from ...text import escape_controls
from ..inputs import pinned_inputs
from ..pins import SourceFiles
from ..problems import Problem, report
from ..reading import read_inputs


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    judgement_files = files.matching("*.judgements.jsonl")
    said: dict[str, list[Judgement]] = defaultdict(list)
    for path in judgement_files:
        for judgement in load_judgements(files.read(path), f"{files.name}/{path}"):
            said[judgement.trace_id].append(judgement)
    problems: list[Problem] = []
    for run in read_inputs(pinned_inputs(files, files.matching()), problems):
        about = said.pop(run.id, [])
        judgements = tuple(j for j in about if j.kind != "detector")
        recorded = tuple(j for j in about if j.kind == "detector")
        yield run.model_copy(update={"judgements": judgements, "recorded": recorded})
    for line in report(problems):
        print(f"warning: {escape_controls(line)}", file=sys.stderr)
    if said:
        raise InputError(
            f"{files.name}/{list_briefly(judgement_files)}: the ids {list_briefly(sorted(said))} "
            "join no trace. Add those traces, or remove their judgements."
        )
