"""What a rater returns: the label log, read strictly and put back under the traces' own ids."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, list_briefly
from ..records import Judgement, Status
from .forms import CANNOT_TELL, NOT_APPLICABLE, Mark
from .log import RaterKind, replay
from .packet import Packet

_NON_ANSWERS: dict[str, Status] = {CANNOT_TELL: CANNOT_TELL, NOT_APPLICABLE: NOT_APPLICABLE}


@dataclass(frozen=True)
class Remark:
    """A note on a label or, with no label, on the trace. `unclear` blames the codebook."""

    trace_id: str
    rater: str
    label: str
    text: str
    unclear: bool = False


@dataclass(frozen=True)
class Returned:
    """One rater's log by trace id. Judgements and guesses are of finished traces only."""

    rater: str
    round: str
    kind: RaterKind
    judgements: tuple[Judgement, ...]
    finished: tuple[str, ...]
    unfinished: tuple[str, ...]
    seconds: dict[str, float]
    guesses: dict[str, str]
    remarks: tuple[Remark, ...]
    changes: int
    torn: bool


def read_log(path: Path, packet: Packet, trace_ids: Mapping[str, str]) -> Returned:
    """Read a log as judgements. `trace_ids` gives the trace behind each alias."""
    log = replay(path, packet)
    if unknown := [alias for alias in log.forms.by_alias if alias not in trace_ids]:
        raise InputError(
            f"{path}: the alias {list_briefly(unknown)} belongs to no trace here. Check that the "
            "packet was made with this key."
        )
    forms = dict(sorted((trace_ids[alias], form) for alias, form in log.forms.by_alias.items()))
    finished = {trace_id: form for trace_id, form in forms.items() if not form.open_labels}
    remarks = [
        Remark(trace_id, packet.rater, label, mark.note, mark.unclear)
        for trace_id, form in forms.items()
        for label, mark in sorted((form.marks | {"": Mark(note=form.note)}).items())
        if mark.note or mark.unclear
    ]
    judgements = [
        Judgement(
            trace_id=trace_id,
            label=label,
            author=packet.rater,
            kind=log.kind,
            status=_NON_ANSWERS.get(mark.answer, "answered"),
            value=None if mark.answer in _NON_ANSWERS else mark.answer,
            evidence=tuple(sorted(set(mark.evidence))),
            note=mark.note,
            adjudicated=packet.adjudication,
            codebook=packet.codebook.edition,
        )
        for trace_id, form in finished.items()
        for label, mark in sorted(form.marks.items())
    ]
    return Returned(
        rater=packet.rater,
        round=packet.round,
        kind=log.kind,
        judgements=tuple(judgements),
        finished=tuple(finished),
        unfinished=tuple(trace_id for trace_id in forms if trace_id not in finished),
        seconds={trace_id: form.seconds for trace_id, form in forms.items() if form.seconds},
        guesses={trace_id: form.guess for trace_id, form in finished.items() if form.guess},
        remarks=tuple(remarks),
        changes=log.forms.changes,
        torn=log.torn,
    )


def disputes(judgements: Iterable[Judgement]) -> dict[str, dict[str, list[Judgement]]]:
    """Return the raters' judgements by trace and label, where they differ in value or status."""
    cells = defaultdict(list)
    for judgement in judgements:
        if not judgement.adjudicated:
            cells[judgement.trace_id, judgement.label].append(judgement)
    found: dict[str, dict[str, list[Judgement]]] = {}
    for (trace_id, label), sides in sorted(cells.items()):
        if len({(side.status, side.value) for side in sides}) > 1:
            found.setdefault(trace_id, {})[label] = sorted(sides, key=lambda side: side.author)
    return found
