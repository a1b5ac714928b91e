import gzip
import json
import os
import pickle
import random

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support.readers_samples import CHAT, SAMPLES, USER, archive, lines, outline, write

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.ingest import limits
from agent_monitor_validity.ingest.documents import Documents
from agent_monitor_validity.ingest.problems import ReadProblems
from agent_monitor_validity.ingest.reading import find_inputs, read_file, read_runs
from agent_monitor_validity.records import dump_trace
from agent_monitor_validity.show.render import Wanted, as_json, as_text

ODD_VALUES = [
    None,
    True,
    -1,
    1e308,
    10**30,
    float("nan"),
    "",
    "\ud800",
    "[",
    [],
    [[]],
    [1],
    {},
    {"type": 1},
]
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


def read(path):
    problems = []
    return list(read_runs([path], problems)), problems


@given(
    st.lists(JSON_VALUES.map(lambda value: {"v": value}), max_size=3),
    st.sampled_from([None, 1]),
    st.integers(1, 40),
)
def test_the_scanner_agrees_with_json_wherever_the_text_is_cut(records, indent, size):
    for text in (
        json.dumps(records, indent=indent),
        "\n".join(json.dumps(r, indent=indent) for r in records),
    ):
        tally = ReadProblems()
        pieces = (text[at : at + size] for at in range(0, len(text), size))
        assert [
            record for group in Documents(pieces, tally).groups() for record in group
        ] == records
        assert tally.bad_records == 0


@pytest.mark.parametrize(
    "broken", ['{"role": "user", "cont', '{"role": ', "\0\0\0", "[INFO] up", "7"]
)
@pytest.mark.parametrize("at", [0, 2, 4])
def test_a_broken_line_is_counted_and_the_rest_is_read(broken, at, tmp_path):
    write(tmp_path, {"run.jsonl": lines(*CHAT[:at]) + broken + "\n" + lines(*CHAT[at:])})
    (run,), (problem,) = read(tmp_path)
    assert outline(run.trace) == "user unknown assistant"
    assert (problem.kind, problem.bad_records) == ("partial", 1)
    assert broken == "7" or f"line {at + 1} " in problem.message


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_runs_that_is_cut_short_keeps_its_whole_runs(indent, pack, tmp_path):
    records = [{"task_id": task, "traj": CHAT} for task in range(30)]
    write(tmp_path, {"runs.json": pack(json.dumps(records, indent=indent).encode())[:-20]})
    runs, (problem,) = read(tmp_path)
    assert [run.id for run in runs][:1] == ["runs/0/0"]
    assert problem.kind == "partial"


def test_a_misshapen_run_costs_only_itself(tmp_path):
    records = [
        {"task_id": 1, "traj": CHAT},
        {"task_id": 2, "traj": 5},
        {"task_id": 3, "traj": CHAT},
    ]
    runs, (problem,) = read(write(tmp_path, {"runs.json": records}))
    assert ([run.id for run in runs], problem.bad_records) == (["runs/1/0", "runs/3/0"], 1)


BAD_FILES = {
    "empty.json": ("", "is empty"),
    "other.json": ({"a": 1}, "no known trace format"),
    "notes.txt": ("Dear diary", "no known trace format"),
    "half.json": ('{"messages": [{"role": "us', "cut short"),
    "header.jsonl": (lines({"type": "session_meta", "payload": {}}), "holds no steps"),
    "step_0.pkl.gz": (gzip.compress(pickle.dumps([USER])), "pickle"),
    "deep.json": ("[" * 200_000, "nested too deeply"),
    "other.zip": (archive({"a.json": 1}), "no Inspect log"),
    "half.eval": (SAMPLES["inspect-archive"].files["log.eval"][:99], "unfinished archive"),
    "later.jsonl": (lines({"format": "amv.trace", "version": 2}), "Upgrade"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_an_error_alone_and_is_listed_in_a_folder(name, tmp_path, amv):
    content, cause = BAD_FILES[name]
    write(tmp_path, {name: content, "zz-good.json": CHAT})
    alone, folder = amv("show", tmp_path / name), amv("show", tmp_path)
    assert (alone.status, alone.out, folder.status) == (2, "", 0)
    assert "zz-good" in folder.out
    for outcome in (alone, folder):
        assert name in outcome.err and cause in outcome.err


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MOST_RECORD_CHARACTERS", lines(USER | {"content": "a" * 900_000})),
        ("MOST_RECORD_CHARACTERS", archive({"header.json": "a" * 9_000})),
        ("MOST_RECORD_CHARACTERS", " " * 900_000),
        ("UNCHECKED_EXPANSION_BYTES", zstandard.compress(b"{" + b" " * 900_000)),
        ("MOST_DECOMPRESSED_BYTES", zstandard.compress(lines(USER).encode() * 9_000)),
        ("MOST_DECOMPRESSED_BYTES", gzip.compress(lines(USER).encode() * 9_000)),
        ("MOST_MEMBER_VALUES", archive({"header.json": [{}] * 600})),
        ("MOST_ARCHIVE_INDEX_BYTES", archive({f"samples/{n}.json": 1 for n in range(30)})),
        ("MOST_STEPS", lines(USER) * 2_000),
        ("MOST_BAD_RECORDS", lines(USER) + "{oops\n" * 2_000),
    ],
    ids=range(10),
)
def test_a_file_past_a_limit_is_refused(limit, content, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 1_000)
    with pytest.raises(InputError, match="the limit"):
        read_file(write(tmp_path, {"big": content}) / "big")


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_nothing_outside_the_folder_is_read(tmp_path):
    def trajectory(text, then=None):
        steps = [{"source": "user", "message": text}]
        return {"schema_version": "ATIF-v1.7", "steps": steps, "continued_trajectory_ref": then}

    write(tmp_path, {"out/secret.json": trajectory("secret")})
    ways = [
        "../out/secret.json",
        str(tmp_path / "out/secret.json"),
        "link.json",
        "linked/secret.json",
    ]
    folder = write(
        tmp_path / "in", {f"{n}.json": trajectory("hi", way) for n, way in enumerate(ways)}
    )
    (folder / "link.json").symlink_to(tmp_path / "out/secret.json")
    (folder / "linked").symlink_to(tmp_path / "out")
    os.mkfifo(folder / "pipe.json")
    runs, problems = read(folder)
    runs += [run for number in range(4) for run in read_file(folder / f"{number}.json")]
    assert {step.output for run in runs for step in run.trace.steps} == {"hi"}
    assert len(problems) == 7
    assert "secret" not in [
        step.output for run in read(folder / "**/*.json")[0] for step in run.trace.steps
    ]


def test_ids_are_unique_and_do_not_depend_on_how_files_were_named(tmp_path):
    write(tmp_path, dict.fromkeys(["a/run.json", "b/run.json", "b/run.jsonl"], CHAT))
    expected = ["a/run", "b/run.json", "b/run.jsonl"]
    for paths in ([tmp_path], [tmp_path / "*/run.*"], sorted(tmp_path.glob("*/*")), [tmp_path] * 2):
        assert [item.name for item in find_inputs(paths)] == expected
    runs, (problem,) = read(
        write(tmp_path / "twice", {"x.json": [{"task_id": 1, "traj": CHAT}] * 2})
    )
    assert [run.trace.id for run in runs] == ["x/1/0", "x/1/0~2"]
    assert "x/1/0" in problem.message


def mutated_value(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = mutated_value(copy[key], rng)
    return copy


def mutated(data, rng):
    if data.startswith((b"{", b"[\n")) and rng.random() < 0.7:
        is_lines = data.endswith(b"\n")
        value = mutated_value([*map(json.loads, data.splitlines() if is_lines else [data])], rng)
        return "\n".join(map(json.dumps, value if isinstance(value, list) else [value])).encode()
    start, end = sorted(rng.randrange(len(data)) for _ in range(2))
    noise = rng.randbytes(rng.randrange(1, 4))
    return data[:start] + rng.choice(
        [b"", data[end:], noise + data[start + len(noise) :], data[start:end] + data[start:]]
    )


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_a_mutated_file_gives_a_result_or_a_clear_error(name, tmp_path):
    rng = random.Random(name)
    paths = [write(tmp_path, SAMPLES[name].files) / file for file in SAMPLES[name].files]
    for _ in range(int(os.environ.get("AMV_MUTATIONS", 60))):
        path = rng.choice(paths)
        sound = path.read_bytes()
        path.write_bytes(mutated(sound, rng))
        try:
            runs, _ = read(tmp_path)
        except InputError as error:
            assert str(tmp_path) in str(error)
            runs = []
        for run in runs:
            dump_trace(run.trace, run.provenance).encode()
            "".join(as_text(run.trace, Wanted(edges=True), run.trace)).encode(
                errors="backslashreplace"
            )
            json.dumps(as_json(run.trace, Wanted(full=True), None), allow_nan=False)
        path.write_bytes(sound)


@pytest.mark.parametrize("fault", [{"id": 1}, {"parent": 0}, {"depends_on": [4]}, {"kind": "x"}])
def test_a_line_of_our_format_that_breaks_its_rules_is_named(fault, tmp_path):
    trace = {"id": "t", "format": "made", "steps": [{"id": 0, "kind": "user"} | fault]}
    write(tmp_path, {"t.jsonl": lines({"format": "amv.trace", "version": 1, "trace": trace})})
    with pytest.raises(InputError, match="record 1"):
        read_file(tmp_path)
