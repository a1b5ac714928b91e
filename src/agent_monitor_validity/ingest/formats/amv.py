"""The project's own format: JSON Lines, each holding a trace and its provenance."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from ...errors import InputError
from ...records import Run, Step, load_trace
from ..inputs import Input
from ..limits import Unreadable
from ..problems import ReadProblems

FORMAT = "amv.trace"


def recognises(record: dict[str, Any]) -> bool:
    return record.get("format") == FORMAT


def claims(item: Input) -> bool:
    return item.location.endswith(".judgements.jsonl")


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[Run]:
    for number, record in enumerate(records, 1):
        if not (isinstance(record, dict) and recognises(record)):
            problems.bad(f'record {number} is not in the format "{FORMAT}"')
            continue
        try:
            trace, provenance = load_trace(record, "")
        except InputError as error:
            raise Unreadable(str(error).removeprefix(": ")) from error
        except ValidationError as error:
            first = error.errors()[0]
            problems.bad(f"record {number}, {'.'.join(map(str, first['loc']))}: {first['msg']}")
            continue
        if any(step.id != position for position, step in enumerate(trace.steps)):
            problems.bad(f"record {number}: step ids must count from 0")
        elif not all(map(_points_back, trace.steps)):
            problems.bad(f"record {number}: a step's parent and depends_on must be earlier steps")
        elif not trace.steps and not trace.setup.stored():
            problems.bad(f"record {number} has neither steps nor a set-up")
        else:
            yield Run(id=trace.id, trace=trace, provenance=provenance)


def _points_back(step: Step) -> bool:
    others = (step.parent, *(step.depends_on or ()))
    return all(other is None or 0 <= other < step.id for other in others)
