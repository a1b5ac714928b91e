"""The prose that git never holds: raters' notes and judges' explanations, read from private/."""

from collections.abc import Collection, Iterator, Sequence

from ...llm.client import Client
from ...llm.reply import NotStored
from ...records import Judgement
from ..analysis.detect import registered_work
from ..analysis.judge_replies import PUBLISHED, WHOLE
from ..folder import Study
from ..labelling.packet_register import REGISTER, locked_register
from ..labelling.phases import STUDY
from ..labelling.publish_labels import pseudonyms_of


def raters_notes(
    study: Study, locked: Sequence[Judgement], shown: Collection[str], warnings: list[str]
) -> Iterator[Judgement]:
    """From the readings that were locked. A note on a whole trace has no label."""
    if not study.plan.manifest.roster:
        return
    if not study.has(REGISTER):
        warnings.append(f"{REGISTER}: is not here, so the raters' notes are left out.")
        return
    read = {(j.trace_id, j.author) for j in locked if j.trace_id in shown}
    with locked_register(study) as register:
        returns = [
            back for issue in register.of(STUDY) if (back := register.returned(study, issue))
        ]
    for back in returns:
        author = pseudonyms_of(register, back.kind)[back.rater]
        for remark in back.remarks:
            if remark.text and (remark.trace_id, author) in read:
                about = {"trace_id": remark.trace_id, "label": remark.label, "note": remark.text}
                yield Judgement.model_validate(
                    about | {"author": author, "kind": back.kind, "status": "abstain"}
                )


def judges_notes(
    study: Study, stored: Sequence[Judgement], shown: Collection[str], warnings: list[str]
) -> Iterator[Judgement]:
    """Each reply is read against its trace again, so that only its explanations come out."""
    if not study.has(PUBLISHED):
        return
    work = registered_work(study, Client(study.root / WHOLE, replay=True))["registered"]
    scored = {(j.trace_id, j.author, j.label, j.status, j.value) for j in stored}
    lacking = 0
    for (trace_id, view), names in work.wanted.items():
        case = trace_id, work.views.get((trace_id, view)), work.recorded.get(trace_id, ())
        for name in names if trace_id in shown and view == "post" else ():
            try:
                said = list(work.panel.run([name], *case)) if name in work.panel.remote else []
            except NotStored:
                lacking += 1
                continue
            yield from (j for j in said if (trace_id, name, j.label, j.status, j.value) in scored)
    if lacking:
        warnings.append(f"{WHOLE}: lacks {lacking:,} replies, so their explanations are left out.")
