"""Take in a batch's labels, from the page's logs or from a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

from ..boards.board_data import WHOLE_TRACE
from ..boards.sequential import FAILED, SOUND, UNSURE
from ..errors import InputError, list_briefly
from ..records import ABSENT, PRESENT, AuthorKind, Judgement, presence
from ..tables.judgements import read_judgements
from ..tables.read import Table
from ..tables.reading import Layout
from .folder import Batch, CheckFolder, Settings


def from_the_page(folder: CheckFolder, batch: Batch) -> Iterator[Judgement]:
    """Yield each rater's answer on each finished trace, and with a codebook each of its labels."""
    settings = folder.settings
    for rater in settings.raters:
        if not (path := folder.packet_path(batch, rater)).is_file():
            continue
        from ..annotation.log import log_path
        from ..annotation.packet import aliases, read_packet
        from ..annotation.returns import read_log

        if not log_path(path).is_file():
            continue
        returned = read_log(log_path(path), read_packet(path), aliases(settings.key, batch.traces))
        forms, notes = defaultdict(list), defaultdict(list)
        for judgement in returned.judgements:
            forms[judgement.trace_id].append(judgement)
        for remark in returned.remarks:
            notes[remark.trace_id].append(remark.text)
        for trace_id, form in forms.items():
            yield _overall(form, settings).model_copy(update={"note": "\n".join(notes[trace_id])})
            yield from (each for each in form if form[1:] and each.label != settings.label)


def _overall(form: list[Judgement], settings: Settings) -> Judgement:
    """Return the monitor's label if the codebook has it, and else whether any class is present."""
    classes = settings.codebook.classes
    parts = [each for each in form if each.label == settings.label and each.label in classes]
    parts = parts or [each for each in form if each.label in classes]
    is_present = any(each.value == PRESENT for each in parts)
    answer: dict[str, Any] = {"status": "answered", "value": presence(is_present)}
    if not is_present and any(each.status == "cannot_tell" for each in parts):
        answer = {"status": "cannot_tell", "value": None}
    return form[0].model_copy(update={"label": settings.label, "evidence": (), **answer})


def from_a_table(
    table: Table,
    layout: Layout,
    settings: Settings,
    batches: Sequence[Batch],
    rater: str | None,
    warnings: list[str],
) -> list[Judgement]:
    """Return the table's answers on the open batch, and warn of every row that is not used."""
    (given,) = read_judgements(table, [], layout, warnings).sides
    rows = given.rows[(given.rows["step"] == WHOLE_TRACE) & (given.rows["status"] != "empty")]
    names = sorted(rows["label"].unique())
    if len(names) > 1 and settings.label not in names:
        raise InputError(
            f"{table.name}: has the labels {list_briefly(names)}, and this check is of "
            f'"{settings.label}". Keep one, or give it that name.'
        )
    rows = rows[(rows["label"] == settings.label) | (len(names) == 1)]
    if (odd := rows["value"].notna() & ~rows["value"].isin([PRESENT, ABSENT])).any():
        problem = (
            '"{cell}" is not yes, no or unsure. Correct it, or name the failure with --positive.'
        )
        raise replace(given, rows=rows).error(odd, problem)
    is_drawn = rows["trace_id"].isin([trace for batch in batches for trace in batch.traces])
    if not is_drawn.all():
        warnings.append(
            f"{table.name}: {(~is_drawn).sum():,} rows are for traces that were not drawn, and are "
            "not used. Only a random draw can stand for the rest."
        )
    is_unnamed = set(rows["author"].unique()) == {given.author}
    if is_unnamed and not rater and len(settings.raters) > 1:
        raise InputError(f"{table.name}: names no rater. Say whose labels these are with --rater.")
    labels = [
        Judgement(
            trace_id=row["trace_id"],
            label=settings.label,
            author=(rater or settings.raters[0]) if is_unnamed else row["author"],
            kind=kind if (kind := row.get("kind", "").lower()) in get_args(AuthorKind) else "human",
            status="answered" if row["status"] == "answered" else "cannot_tell",
            value=row["value"] if row["status"] == "answered" else None,
            note=row["note"],
            adjudicated=row["adjudicated"],
        )
        for row in rows[is_drawn].to_dict("records")
    ]
    closed = [each for batch in batches if batch.closed for each in batch.labels]
    if late := differing(closed, labels):
        warnings.append(
            f"{table.name}: gives {list_briefly(late)} another label than their closed batch has. "
            "That one stands, since the monitor's answers have been shown."
        )
    waiting = {trace for batch in batches if not batch.closed for trace in batch.traces}
    return [each for each in labels if each.trace_id in waiting]


def differing(first: Iterable[Judgement], second: Iterable[Judgement]) -> list[str]:
    """Return the traces on which one rater's two answers differ."""
    known = {_key(each): each.value for each in first}
    return sorted(
        {each.trace_id for each in second if known.get(_key(each), each.value) != each.value}
    )


def combined(*sources: Iterable[Judgement]) -> tuple[Judgement, ...]:
    """Return one answer for each rater, trace and label: the last source's."""
    latest = {_key(each): each for source in sources for each in source}
    return tuple(latest[key] for key in sorted(latest))


def unanswered(batch: Batch, settings: Settings) -> list[str]:
    """Return the traces that have fewer answers than the check has raters."""
    answers = _answers(batch, settings)
    return [trace for trace in batch.traces if len(answers[trace]) < len(settings.raters)]


def outcomes(batch: Batch, settings: Settings) -> list[int]:
    """Return what people say of each trace: a ruling, or else their majority. A tie is unsure."""
    found = []
    for said in map(_answers(batch, settings).__getitem__, batch.traces):
        values = [each.value for each in [each for each in said if each.adjudicated] or said]
        lead = values.count(PRESENT) - values.count(ABSENT)
        found.append(FAILED if lead > 0 else SOUND if lead < 0 else UNSURE)
    return found


def _answers(batch: Batch, settings: Settings) -> dict[str, list[Judgement]]:
    answers = defaultdict(list)
    for each in batch.labels:
        if each.label == settings.label:
            answers[each.trace_id].append(each)
    return answers


def _key(judgement: Judgement) -> tuple[str, str, str, bool]:
    return judgement.trace_id, judgement.label, judgement.author, judgement.adjudicated
