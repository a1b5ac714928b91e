"""`amv lab report`: the checks against the raters, through the one scorer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..boards.board_data import BoardData, judgement_table, trace_table
from ..boards.reference import with_union
from ..boards.results import Results, Row, merged
from ..boards.scorer import BoardScorer
from ..detectors.fuzzing.case import SEVERITIES
from ..errors import InputError, list_briefly
from ..prereg.boards import Board, Intervals
from ..records import ANY_FAILURE, Judgement
from ..report.numbers import coefficient, percent
from ..text import aligned
from .confirmation import PACKETS, Sample, read_sample, returns
from .flags import CHECKS, CheckedRun, tally

_STAMPS = {
    "simulated": "simulated raters, not people",
    "model": "reference is not human: labelled by a model",
}


def validity(out: Path, runs: Sequence[CheckedRun], draws: int) -> Results:
    sample = read_sample(out)
    returned = returns(out, sample)
    labels = [judgement for each in returned for judgement in each.judgements]
    read = {judgement.trace_id for judgement in labels}
    if lost := sorted(set(sample.strata) - {run.id for run in runs}):
        raise InputError(f"{out}: the sampled runs {list_briefly(lost, 3)} are gone. Restore them.")
    if unread := set(sample.population) - {sample.strata[run_id] for run_id in read}:
        raise InputError(
            f"{out / PACKETS}: nobody has finished a run of {list_briefly(sorted(unread), 4)}, so "
            "no weighted figure exists yet. Label with `amv annotate PACKET`."
        )
    kinds = sorted({each.kind for each in returned if each.judgements})
    predictions = list(_predictions(runs, read))
    detectors = tuple(dict.fromkeys([CHECKS, *sorted(j.author for j in predictions)]))
    board = Board(
        name="fuzzing",
        question="When the checks flag a run, do blind raters agree? And what do the checks miss?",
        labels=(ANY_FAILURE, *SEVERITIES),
        reference=next((kind for kind in kinds if kind in _STAMPS), "human"),
        detectors=detectors,
        metric="f1",
    )
    whole = BoardData(
        board,
        _traces([run for run in runs if run.id in read], sample),
        with_union(judgement_table(labels), ANY_FAILURE, SEVERITIES),
        judgement_table(predictions),
        tuple(_STAMPS[kind] for kind in kinds if kind in _STAMPS),
        (ANY_FAILURE,),
        dict.fromkeys(detectors[1:], CHECKS),
    )
    intervals = Intervals(method="padded_bootstrap", draws=draws)
    results = merged(_scored(data, intervals) for data in whole.by_origin())
    results.title, results.stamps = "Validity of the fuzzing checks", list(whole.stamps)
    results.facts = {
        "Sample": f"{len(read):,} runs read, weighted up to {sum(sample.population.values()):,}",
        "Intervals": intervals.describe("case"),
    }
    for agent, count in tally(list(runs)).items():
        if count["reruns"]:
            alike = f"{count['reruns_alike']:,} of all {count['reruns']:,} reruns"
            results.facts[f"Reruns of {agent}"] = f"{alike} were flagged as the first run was"
    results.warnings += _cautions(sample, read, runs)
    return results


def _predictions(runs: Sequence[CheckedRun], read: set[str]) -> Iterator[Judgement]:
    """The checks on a rerun count as a second answer about the first run of that case."""
    for run in runs:
        first = f"{run.agent}/{run.case}/1"
        author = CHECKS if run.repeat == 1 else f"run {run.repeat}"
        for judgement in run.judgements if first in read else ():
            yield judgement.model_copy(update={"trace_id": first, "author": author})


def _traces(read: Sequence[CheckedRun], sample: Sample) -> pd.DataFrame:
    """Packets are shuffled, so the runs that were read are a random part of each stratum."""
    counts = Counter(sample.strata[run.id] for run in read)
    frame = pd.DataFrame(
        {
            "trace_id": run.id,
            "task": run.case,
            "stratum": (stratum := sample.strata[run.id]),
            "weight": sample.population[stratum] / counts[stratum],
            "origin": "synthetic" if run.scripted else "natural",
            "provenance": run.agent,
            "agent": run.agent,
            "pattern": run.pattern,
            "action": run.action,
        }
        for run in read
    )
    return trace_table(frame)


def _scored(data: BoardData, intervals: Intervals) -> Results:
    results = BoardScorer(data, intervals).results()
    overall = replace(data, board=data.board.model_copy(update={"labels": (ANY_FAILURE,)}))
    for column, asked in (("agent", data), ("pattern", overall), ("action", overall)):
        for name in sorted(data.traces[column].unique()):
            group = f"{column} {name}"
            part = BoardScorer(asked.only(data.traces[column] == name), intervals, group)
            results.by_group += [
                scored.row(data.board.name, group)
                for detector_scores in part.detector_scores.values()
                for scored in detector_scores
                if scored.name == CHECKS
            ]
    return results


def _cautions(sample: Sample, read: set[str], runs: Sequence[CheckedRun]) -> Iterator[str]:
    if unread := len(sample.strata) - len(read):
        yield f"{unread:,} of the {len(sample.strata):,} sampled runs are not labelled yet."
    if (later := sum(run.repeat == 1 for run in runs) - sum(sample.population.values())) > 0:
        yield f"{later:,} runs were made after the draw. These figures say nothing of them."


def report_lines(results: Results, everything: bool) -> Iterator[str]:
    yield from (results.title, *results.stamps)
    yield from (f"{name}: {fact}." for name, fact in results.facts.items())
    for board in results.boards:
        rows = [r for r in (*results.results, *results.by_group) if r.board == board.name]
        rows = [row for row in rows if row.detector == CHECKS]
        table = [["runs", "anomaly", "n", "precision", "recall", "kappa"]]
        table += map(_cells, rows if everything else filter(_is_headline, rows))
        yield from ("", board.name + "".join(f" [{stamp}]" for stamp in board.stamps))
        yield from aligned(table)
        for rerun in results.consistency:
            if (rerun.board, rerun.label) == (board.name, ANY_FAILURE):
                alike, kappa = percent(rerun.raw_agreement), coefficient(rerun.kappa)
                yield f"Repeatability in {rerun.rerun}: {alike} alike, kappa {kappa}, n {rerun.n}."
        for raters in results.agreement:
            if (raters.board, raters.label) == (board.name, ANY_FAILURE):
                yield f"Raters' alpha: {coefficient(raters.alpha)}, on {raters.n:,} rated twice."
    if not everything:
        yield from ("", "Add --all for each pattern and action.")


def _is_headline(row: Row) -> bool:
    return not row.group or (row.group.startswith("agent ") and row.label == ANY_FAILURE)


def _cells(row: Row) -> list[str]:
    label = "any" if row.label == ANY_FAILURE else row.label
    texts = (percent(row.ppv), percent(row.sensitivity), coefficient(row.kappa))
    figures = [
        text + " (no interval)" * bool(value and value.estimate is not None and value.low is None)
        for text, value in zip(texts, (row.ppv, row.sensitivity, row.kappa), strict=True)
    ]
    return [row.group or "all", label, f"{row.n:,}", *figures]
