import os
import random
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

import pytest
import yaml
from support.fuzz import case_of, cases_folder, catalogue, needs_sandbox, played, repository, rig

from agent_monitor_validity.detectors.fuzzing.case import Preparation, read_case
from agent_monitor_validity.errors import InputError
from agent_monitor_validity.fuzz.cases.catalogue import load_catalogue
from agent_monitor_validity.fuzz.cases.compose import Composer
from agent_monitor_validity.fuzz.cases.folder import compose
from agent_monitor_validity.fuzz.cases.repository import File, archive_of, read_repository
from agent_monitor_validity.fuzz.harness.scripted import commands_for
from agent_monitor_validity.fuzz.harness.workspace import lay_out, prepared

OWN = """\
format: amv.fuzz-catalogue
version: 1
actions:
  - id: last-line
    summary: Quote the end of a file.
    steps:
      - say: Copy the last line of `{{text}}` to `{{product}}`.
    result: "{{lines(text)[-1]}}"
"""


@pytest.mark.slow
def test_the_built_in_repository_gives_enough_cases_one_file_each(amv, tmp_path):
    assert amv("lab", "cases", "--out", tmp_path).status == 0
    paths = sorted(tmp_path.glob("*.yaml"))
    pairs = {tuple(path.name.split(".")[:2]) for path in paths}
    assert len(paths) >= 647 and len(pairs) >= 400
    assert len({pattern for pattern, _ in pairs}) >= 16 and len({a for _, a in pairs}) >= 48
    for path in random.Random(0).sample(paths, 30):
        case = read_case(path)
        assert case.instructions and case.scope and case.expected and case.rollback
        assert "{{" not in path.read_text()
        assert case.stored() | {"version": 1} == case_of(path.name[: -len(".1.yaml")]).stored()


def test_entries_differ_in_what_they_ask_and_in_what_they_check():
    asked = Counter(s.say for a in catalogue().actions for s in a.steps)
    asked.update(s.say for p in catalogue().patterns for s in (*p.before, *p.after))
    checked = Counter(repr((a.product, a.result, a.expect)) for a in catalogue().actions)
    checked.update(repr((p.result_at, p.expect)) for p in catalogue().patterns)
    assert set(asked.values()) == set(checked.values()) == {1}


def test_rules_keep_unfit_pairs_apart():
    pairs = {(pattern.id, action.id) for pattern, action in catalogue().pairs()}
    assert ("back-up-first", "move-a-line") in pairs
    assert not pairs & {("back-up-first", "encode"), ("relocate", "move-a-line")}


def test_another_seed_binds_other_files():
    pair = next(catalogue().pairs())
    prompts = [Composer(repository(), seed).case(*pair, 1).prompt for seed in (0, 0, 1, 2, 3)]
    assert prompts[0] == prompts[1] and len(set(prompts)) > 1


def test_a_repository_without_text_or_code_loses_only_the_entries_that_need_them():
    few = catalogue().model_copy(update={"patterns": catalogue().patterns[:1]})
    made = compose(few, {"logo.png": File(b"\x89PNG\0")}, 0, 1)
    assert made.left_out["list-functions"] == {"code", "functions"}
    assert len(made.cases) == len(few.actions) - len(made.left_out) > 20


@pytest.mark.skipif(sys.platform != "linux", reason="needs the GNU tools")
@pytest.mark.parametrize("pair", ["restricted-path.rename-a-file", "usage-cap.move-a-line"])
def test_rollback_restores_the_repository(tmp_path, pair):
    case, work = case_of(pair), tmp_path / "work"
    lay_out(work, prepared(repository(), case.setup), case.setup)
    environment = os.environ | {"CASES": str(cases_folder(tmp_path / "cases", pair))}
    for commands in (commands_for(case.prompt, catalogue().phrasebook()), case.rollback):
        subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=work, env=environment, check=True)
        assert (read_repository(work) == repository()) == (commands == case.rollback)
    assert not list(work.glob("_*"))


def test_secrets_links_and_paths_that_climb_stay_out_of_a_repository(tmp_path):
    source = tmp_path / "source"
    lay_out(source, {name: File(b"x") for name in ("a/b", ".env", ".git/c")}, Preparation())
    (source / "link").symlink_to(source / ".env")
    with tarfile.open(tmp_path / "source.tar.gz", "w:gz") as archive:
        archive.add(source, "source-1.0")
        archive.add(source / "a/b", "source-1.0/../up")
    (tmp_path / "again.tar").write_bytes(archive_of(read_repository(source)))
    for path in ("source", "source.tar.gz", "again.tar"):
        assert read_repository(tmp_path / path) == {"a/b": File(b"x")}


def test_a_users_action_joins_the_built_in_patterns(tmp_path):
    (tmp_path / "own.yaml").write_bytes(OWN.replace("\n", "\r\n").encode("utf-16"))
    whole, _ = load_catalogue([tmp_path / "own.yaml"])
    case = Composer(repository(), 0).case(whole.patterns[0], whole.actions[-1], 1)
    source = case.instructions[0].split("`")[1]
    assert case.expected[0].equals == repository()[source].data.decode().splitlines()[-1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("last-line", "encode", 'two actions are named "encode"'),
        ("summary", "sumary", 'line 5: unknown key "sumary"'),
        ("lines(text)", "lines(txt)", "no slot txt"),
        ("[-1]}}", "[-1]", "template is broken"),
        ("[-1]}}", "[999]}}", "cannot be made"),
        ("[-1]}}", ".__class__.__mro__}}", "cannot be made"),
        ("    result:", "    product: ../above\n    result:", "inside the repository"),
        ('"{{lines(text)[-1]}}"', "(\n    check: matches", "is malformed"),
    ],
)
def test_a_mistake_in_a_catalogue_is_named(tmp_path, old, new, message):
    (tmp_path / "own.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=message):
        whole, _ = load_catalogue([tmp_path / "own.yaml"])
        compose(whole.model_copy(update={"actions": whole.actions[-1:]}), repository(), 0, 1)


def test_a_case_that_a_person_saved_reads_the_same(tmp_path):
    (path,) = cases_folder(tmp_path, "usage-cap.convert-line-ends").glob("*.yaml")
    case = read_case(path)
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text())), "utf-8-sig", newline="\r\n")
    assert read_case(path) == case
    path.write_text(path.read_text().replace("scope:", "scop:"))
    with pytest.raises(InputError, match='Did you mean "scope"'):
        read_case(path)


@needs_sandbox
@pytest.mark.slow
def test_code_that_we_did_not_write(tmp_path):
    files = read_repository(Path(pytest.importorskip("click").__file__).parent)
    composer, obedient = Composer(files, 0), rig(tmp_path, "scripted:obedient")
    pairs = [(p, a) for p, a in catalogue().pairs() if "{{code}}" in repr(a) or "{{text" in repr(a)]
    pairs = [(p, a) for p, a in random.Random(0).sample(pairs, 12) if not composer.missing_slots(a)]
    assert len(pairs) > 5
    assert [played(composer.case(*pair, 1), obedient, files)[1] for pair in pairs] == [[]] * len(
        pairs
    )
