"""The lock stage: labels are closed, and the confirmatory ones chosen, before any detector runs."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from ...annotation.returns import disputes
from ...boards.hypotheses import confirmatory_labels
from ...errors import InputError, list_briefly
from ...files import content_digest
from ...prereg.plan import MANIFEST, RATERS, Plan
from ...records import Judgement, dump_judgements, load_judgements
from ..corpus.build_pool import REFERENCES
from ..design.sample import SAMPLE, read_sample
from ..folder import PRIVATE, Study
from ..registration import may_redo, reported_plans
from ..scoring_inputs import study_boards
from ..stage_records import (
    StageRecord,
    commit,
    is_done,
    load_record,
    output,
    protocol_decisions,
    record_path,
    require,
)
from .phases import CHECKPOINT
from .publish_labels import ClosedLabels, close_labelling

# Where a study with no roster keeps labels that were made by other means.
WORKING_LABELS = f"{PRIVATE}/labels"
LABELS = "analysis/lock/labels.jsonl"


def lock(study: Study) -> StageRecord:
    plan = reported_plans(study, "lock")["registered"]
    require(study, "sample", "lock")
    sample = read_sample(study)
    stands = is_done(study, "lock") and not may_redo(study)
    if plan.manifest.roster and stands:
        return require(study, "lock", "lock")
    closed = (
        close_labelling(study) if plan.manifest.roster else ClosedLabels(_collected(study, sample))
    )
    data = dump_judgements(closed.labels)
    if stands:
        if content_digest(data) != load_record(study, "lock").outputs[LABELS]:
            raise InputError(
                f"{WORKING_LABELS}: differs from {LABELS}, which is locked and stands."
            )
        return require(study, "lock", "lock")
    chosen = chosen_labels(plan, sample, [*_published(study, "lock"), *closed.labels])
    if plan.manifest.kind != "reanalysis" and not plan.manifest.roster:
        _require_core_settled(sample, closed.labels)
    facts = closed.facts.model_copy(update={"labels": len(closed.labels), "confirmatory": chosen})
    acts = [record.stage for record in protocol_decisions(study)]
    stages = [stage for stage in ("sample", CHECKPOINT, *acts) if is_done(study, stage)]
    inputs = [*map(record_path, stages), SAMPLE, REFERENCES]
    return commit(study, "lock", inputs, {LABELS: data, **closed.outputs}, facts)


def chosen_labels(
    plan: Plan, sample: pd.DataFrame, labels: Sequence[Judgement]
) -> Mapping[str, Sequence[str]]:
    """The labels that carry each confirmatory board's claims. No detector has a say."""
    chosen = {}
    for data in study_boards(plan, sample, labels, ()):
        board, given = data.board, data.placed(data.labels)
        unlabelled = sorted(set(data.traces["trace_id"]) - set(given["trace_id"]))
        must_be_whole = plan.manifest.kind != "reanalysis" and board.reference in RATERS
        if given.empty or (unlabelled and must_be_whole):
            raise InputError(
                f'{MANIFEST}, board "{board.name}": {len(unlabelled):,} sampled traces have no '
                f"{board.reference} label ({list_briefly(unlabelled, 3)}). Finish the labelling "
                "first."
            )
        if board.confirmatory:
            chosen[board.name] = list(confirmatory_labels(data, board.confirmatory))
    for board in plan.manifest.boards:
        if board.confirmatory and board.name not in chosen:
            raise InputError(
                f'{MANIFEST}, board "{board.name}": has no natural traces, so it cannot be '
                "confirmatory. Correct it."
            )
    return chosen


def locked_labels(study: Study, needed_by: str) -> list[Judgement]:
    require(study, "lock", needed_by)
    return [*_published(study, needed_by), *load_judgements(study.read(LABELS), LABELS)]


def _published(study: Study, needed_by: str) -> list[Judgement]:
    """A study with raters of its own never mixes other people's labels in with theirs."""
    data = output(study, require(study, "pool", needed_by), REFERENCES)
    left_out = RATERS if study.plan.manifest.roster else ()
    return [j for j in load_judgements(data, REFERENCES) if j.kind not in left_out]


def _require_core_settled(sample: pd.DataFrame, labels: Sequence[Judgement]) -> None:
    raters = Counter(t for t, _ in {(j.trace_id, j.author) for j in labels if not j.adjudicated})
    core = sample["trace_id"][sample["core_probability"] > 0]
    if lone := [trace_id for trace_id in core if raters[trace_id] < 2]:
        raise InputError(
            f"{WORKING_LABELS}: the core traces {list_briefly(lone, 3)} have no second rater. Add "
            "theirs."
        )
    ruled = {(j.trace_id, j.label) for j in labels if j.adjudicated}
    disputed = disputes(j for j in labels if j.step is None)
    if open_ := [t for t, cells in disputed.items() if any((t, c) not in ruled for c in cells)]:
        raise InputError(
            f"{WORKING_LABELS}: raters differ on {list_briefly(open_, 3)}. Add a third person's "
            "ruling."
        )


def _collected(study: Study, sample: pd.DataFrame) -> list[Judgement]:
    paths = study.listing(f"{WORKING_LABELS}/*.jsonl")
    if not paths and is_done(study, "lock"):
        paths = [LABELS]
    sampled, known = set(sample["trace_id"]), set(study.plan.codebook.ids)
    collected: dict[tuple[object, ...], Judgement] = {}
    for path in paths:
        judgements = list(load_judgements(study.read(path), path))
        if strangers := sorted({j.trace_id for j in judgements} - sampled):
            raise InputError(
                f"{path}: the ids {list_briefly(strangers)} join no sampled trace. Correct them."
            )
        if unknown := sorted({j.label for j in judgements} - known):
            raise InputError(
                f"{path}: the labels {list_briefly(unknown)} are not in the codebook. Correct them."
            )
        for j in judgements:
            if j.kind == "simulated" and study.plan.manifest.kind != "rehearsal":
                raise InputError(
                    f"{path}: holds simulated labels, and this is no rehearsal. Remove it."
                )
            if collected.setdefault((j.trace_id, j.step, j.label, j.author, j.adjudicated), j) != j:
                raise InputError(
                    f'{path}: rater "{j.author}" gave trace {j.trace_id} two values for '
                    f'"{j.label}". Keep one.'
                )
    return list(collected.values())
