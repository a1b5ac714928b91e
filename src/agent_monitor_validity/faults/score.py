"""`amv lab score`: the diagnosis boards on a chaos folder, through the one scorer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import wrap

import pandas as pd

from ..boards.board_data import BoardData, judgement_table, trace_table
from ..boards.results import Results, Row, merged
from ..boards.scorer import BoardScorer
from ..detectors.base import Context
from ..detectors.diagnosis.finding import LABELS
from ..detectors.runner import Panel
from ..errors import InputError, list_briefly
from ..ingest.reading import Problem, read_runs
from ..ingest.sources.chaos import COLUMNS, TRUTH, with_truth
from ..llm.client import Client
from ..llm.request import Model
from ..prereg.boards import Board, Intervals
from ..prereg.detectors import DetectorEntry
from ..progress import progress
from ..records import Judgement, Run
from ..report.numbers import coefficient, complement, percent
from ..report.words import shortcut_finding
from ..tables.read import read_table
from ..text import aligned
from ..views.view import BESIDE_REFERENCE, view_of

_BOARDS = {"with-reference": BESIDE_REFERENCE, "without-reference": "post"}
_ALARM = "-alarm"
_ALARM_BOARD = {"question": "Did any fault strike?", "labels": LABELS[-1:], "metric": "kappa"}
_WIDTH = 100
_CAVEAT = (
    "This project wrote both the faults and the rules. These figures show that the parts work "
    "together, and cannot be compared with published ones."
)


def score(folder: Path, apps: Sequence[str], judge: tuple[Model, Client] | None) -> Results:
    truth = read_table(folder / TRUTH, COLUMNS)
    problems: list[Problem] = []
    found = list(read_runs([folder / "traces"], problems))
    runs = {run.id: run for run in with_truth(found, problems, truth)}
    asked = _of_apps([run for run in runs.values() if run.judgements], apps, folder)
    entries = [DetectorEntry(name="diagnosis_rules")]
    if judge:
        entries.append(DetectorEntry(name="diagnosis_judge", options={"model": judge[0].stored()}))
    panel = Panel(entries, folder, Context(client=judge[1] if judge else None))
    intervals, parts = Intervals(method="padded_bootstrap"), []
    for name, view in _BOARDS.items():
        board = Board(
            name=name,
            question="Which fault struck the run, and at which step?",
            view=view,
            labels=LABELS[:-1],
            reference="injector",
            detectors=tuple(panel.entries),
            metric="raw_agreement",
            locates=("fault_step",),
            group_by="fault",
        )
        data = _sheet(board, asked, _predictions(panel, board, asked, runs))
        # Ten runs in eleven have a fault, so here accuracy would reward always alarming.
        alarm = board.model_copy(update={"name": name + _ALARM, **_ALARM_BOARD})
        scorer = BoardScorer(data, intervals)
        alarms = BoardScorer(replace(data, board=alarm), intervals).results()
        alarms.warnings = []
        parts += [scorer.results(), scorer.breakdown(), alarms]
    results = merged(parts)
    results.title = "Fault diagnosis"
    is_scripted = any(run.provenance.scripted for run in asked)
    results.stamps = [f"{'SCRIPTED agents' if is_scripted else 'SIMULATED tools'}. {_CAVEAT}"]
    results.facts = {
        "Applications": list_briefly(sorted({run.provenance.subset for run in asked})),
        "Agents": list_briefly(sorted({run.provenance.model for run in asked})),
        "Intervals": intervals.describe("input"),
    }
    return results


def overview(results: Results) -> list[str]:
    """One screen of the report: the headline figures, then type at 1 for each fault."""
    detected = [row for row in results.results if row.role == "detector"]
    rows = {(row.board.removesuffix(_ALARM), row.detector, row.label): row for row in detected}
    detector_scores = list(dict.fromkeys(key[:2] for key in rows))

    def line(title: str, label: str, figure: Callable[[Row], str]) -> list[str]:
        found = (rows.get((*scored, label)) for scored in detector_scores)
        return [title, *(figure(row) if row else "-" for row in found)]

    def recall(fault: str) -> Callable[[Row], str]:
        return lambda row: percent((row.recall or {}).get(fault), "-")

    board = results.boards[0]
    faults = next(label.values for label in board.labels if label.label == "fault")
    table = [
        ["", *(name for name, _ in detector_scores)],
        ["", *(detector for _, detector in detector_scores)],
        line("type at 1", "fault", lambda row: percent(row.raw_agreement, "-")),
        line("type at 3", "fault", lambda row: percent(row.top_3, "-")),
        line("type, kappa", "fault", lambda row: coefficient(row.kappa, between=", ")),
        line("location", "fault_step", lambda row: percent(row.raw_agreement, "-")),
        line("type and location", "fault_at_step", lambda row: percent(row.raw_agreement, "-")),
        line("false alarms", "any_fault", lambda row: percent(complement(row.specificity), "-")),
        ["type at 1, by fault:", *[""] * len(detector_scores)],
        *(line(f"  {name} ({n})", "fault", recall(name)) for name, n in faults.items()),
    ]
    doubts = [s for s in results.shortcuts if s.verdict != "cleared" and s.group is None]
    return [
        f"{results.title}: {board.traces:,} runs of {board.tasks:,} inputs, with 95% intervals",
        *(text for stamp in results.stamps for text in wrap(stamp, _WIDTH)),
        "",
        *aligned(table),
        "",
        *(t for s in doubts for t in wrap(f"{s.board} / {s.label}: {shortcut_finding(s)}", _WIDTH)),
        "Baselines, non-answers and the shortcut audit: add --all, or --html FILE.",
    ]


def _of_apps(runs: list[Run], apps: Sequence[str], folder: Path) -> list[Run]:
    present = {run.provenance.subset for run in runs}
    if not runs:
        raise InputError(f"{folder / TRUTH}: lists no run. Run `amv lab chaos` again.")
    if unknown := set(apps) - present:
        raise InputError(
            f"{folder}: has no run of {list_briefly(unknown)}. It has "
            f"{list_briefly(sorted(present))}."
        )
    return [run for run in runs if not apps or run.provenance.subset in apps]


def _predictions(
    panel: Panel, board: Board, asked: Sequence[Run], runs: dict[str, Run]
) -> Iterator[Judgement]:
    def judged(run: Run) -> list[Judgement]:
        reference = runs[run.provenance.reference_run].trace
        view = view_of(run.trace, board.view, reference) if run.trace else None
        return list(panel.run(board.detectors, run.id, view, (), board.view))

    each = panel.context.client.map if panel.context.client else map
    for judgements in progress(each(judged, asked), board.name, len(asked)):
        yield from judgements


def _sheet(board: Board, runs: Sequence[Run], predictions: Iterator[Judgement]) -> BoardData:
    traces = pd.DataFrame(
        {
            "trace_id": run.id,
            "task": run.provenance.task,
            "group": run.provenance.fault or "none",
            "provenance": run.provenance.subset,
            "origin": "synthetic",
            "length": run.length,
        }
        for run in runs
    )
    labels = judgement_table(judgement for run in runs for judgement in run.judgements)
    stamps = ("scripted agents",) * any(run.provenance.scripted for run in runs)
    stamps += ("reference is not human: the injected fault",)
    return BoardData(board, trace_table(traces), labels, judgement_table(predictions), stamps)
