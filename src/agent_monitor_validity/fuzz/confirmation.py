"""Sample flagged and unflagged runs alike, for people to label blind."""

import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..annotation.assignment import assign, reading_minutes, words
from ..annotation.log import log_path
from ..annotation.packet import PACKET_SUFFIX, aliases, build_packet, dump_packet, read_packet
from ..annotation.returns import Returned, read_log
from ..errors import InputError
from ..files import json_text, keyed_hash, load_document, read_bytes, read_text, write_atomic
from ..prereg.codebook import Codebook
from ..prereg.strict_yaml import parse
from ..records import Record
from ..sampling.draw import allocate
from ..views.view import view_of
from .cases.catalogue import DATA
from .flags import CheckedRun, read_run

SAMPLE, PACKETS = "confirmation.json", "packets"
_FORMAT = "amv.fuzz-sample"


class Sample(Record):
    """The drawn runs, each with its stratum in `strata`. `population` gives each stratum's size."""

    key: str
    size: int
    seed: int
    raters: tuple[str, ...]
    strata: dict[str, str]
    population: dict[str, int]


def _draw(runs: Sequence[CheckedRun], raters: tuple[str, ...], size: int, seed: int) -> Sample:
    """Draw equally from each agent's flagged and unflagged first runs, as far as they last."""
    strata: dict[str, list[str]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: keyed_hash(seed, "confirm", run.id)):
        if run.repeat == 1:
            strata[f"{run.agent}, {'flagged' if run.severities else 'unflagged'}"].append(run.id)
    population = {name: len(run_ids) for name, run_ids in strata.items()}
    if size < (least := sum(min(2, count) for count in population.values())):
        raise InputError(
            f"--size {size}: is too small to cover each agent's flagged and unflagged runs. "
            f"Give {least} or more."
        )
    places = allocate(min(size, sum(population.values())), dict.fromkeys(strata, 1), population)
    drawn = {run_id: name for name in strata for run_id in strata[name][: places[name]]}
    key = secrets.token_hex(16)
    return Sample(key=key, size=size, seed=seed, raters=raters, strata=drawn, population=population)


def hand_out(
    out: Path, runs: Sequence[CheckedRun], raters: Sequence[str], size: int, seed: int
) -> tuple[Sample, dict[Path, int]]:
    """Draw the sample, once, and write each rater's packet. Where possible, two read each run."""
    for rater in raters:
        if not re.fullmatch(r"\w[\w.-]*", rater):
            raise InputError(f"--rater {rater}: use letters, digits, dots, dashes and underscores.")
    names = tuple(sorted(raters))
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("--rater: one name is given twice. Give each once.")
    if (out / SAMPLE).exists():
        sample = read_sample(out)
        if (sample.raters, sample.size, sample.seed) != (names, size, seed):
            raise InputError(
                f"{out / SAMPLE}: a sample of {sample.size} is drawn already, with seed "
                f"{sample.seed}, for {', '.join(sample.raters)}. To draw another, first move that "
                f"file and {out / PACKETS} away."
            )
    else:
        sample = _draw(runs, names, size, seed)
        write_atomic(out / SAMPLE, json_text({"format": _FORMAT, "version": 1} | sample.stored()))
    views = {run.id: view_of(read_run(run.path)[0]) for run in runs if run.id in sample.strata}
    minutes = {run_id: reading_minutes(words(view)) for run_id, view in views.items()}
    codebook = parse(read_text(DATA / "codebook.yaml"), Codebook, "the fuzzing codebook")
    given = assign(minutes, names, readings=dict.fromkeys(views, min(2, len(names))))
    for rater, run_ids in given.items():
        if run_ids and not _packet_path(out, rater).exists():
            own = {run_id: views[run_id] for run_id in run_ids}
            packet = build_packet(
                own, codebook, key=sample.key, rater=rater, round_name="fuzzing", ask_origin=False
            )
            write_atomic(_packet_path(out, rater), dump_packet(packet))
    return sample, {_packet_path(out, rater): len(ids) for rater, ids in given.items() if ids}


def read_sample(out: Path) -> Sample:
    path = out / SAMPLE
    if not path.exists():
        raise InputError(f"{out}: has no sample yet. Run `amv lab confirm {out} --rater NAME`.")
    return load_document(read_bytes(path), Sample, _FORMAT, path, "Restore it.")


def read_returns(out: Path, sample: Sample) -> list[Returned]:
    behind = aliases(sample.key, sample.strata)
    paths = [_packet_path(out, rater) for rater in sample.raters]
    return [read_log(log_path(p), read_packet(p), behind) for p in paths if log_path(p).exists()]


def _packet_path(out: Path, rater: str) -> Path:
    return out / PACKETS / f"{rater}{PACKET_SUFFIX}"
