"""Slips of three people who work in three clones."""

import shutil
import subprocess

import pytest
from support.flow import done, edit, refused, table
from support.judges import QUOTE, findings, pooled_study
from support.llm import Stub


def git(folder, *arguments):
    person = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *person, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_advice_on_a_merge_conflict_in_generated_files_mends_it(amv, study_at, tmp_path):
    first, second = study_at("piloted"), tmp_path / "second"
    for command in (["init"], ["add", "."], ["commit", "-mPiloted"], ["clone", ".", second]):
        git(first, *command)
    for folder, reason in ((first, "A workshop."), (second, "A data track.")):
        done(amv, folder, "decide", "target", "--reason", reason)
        git(folder, "add", "."), git(folder, "commit", "-mDecided")
    assert "CONFLICT" in git(second, "pull", "--no-rebase").stdout
    advice, path = refused(amv, second, "status"), "analysis/decision-1/record.json"
    assert f"{path}: holds a git merge conflict" in advice and "Restore it" not in advice
    command = advice.split("`")[1].replace("FILE", path).split()
    assert git(second, *command[1:]).returncode == git(second, "commit", "-mMerged").returncode == 0
    assert "A workshop." in done(amv, second, "status")


def test_a_merge_conflict_in_the_manifest_is_mended_by_hand(amv, study_at):
    folder = study_at("pooled")
    manifest = folder / "prereg/study.yaml"
    sides = f"{'<' * 7} HEAD\ntitle: A\n{'=' * 7}\ntitle: B\n{'>' * 7} main\n"
    manifest.write_text(manifest.read_text().replace("title: Small\n", sides))
    assert "merge conflict. Keep the lines that you want" in refused(amv, folder, "status")


def test_a_packet_sent_back_in_place_of_its_labels_is_named(amv, study_at):
    folder = study_at("drawn")
    done(amv, folder, "packets")
    packet = next((folder / "private/packets").glob("kim.study-1*.json"))
    error = refused(amv, folder, "collect", packet)
    assert "is a packet" in error and ".labels.jsonl" in error


@pytest.mark.slow
def test_a_release_takes_explanations_from_another_clones_replies(amv, tmp_path, monkeypatch):
    monkeypatch.setenv("STUB_KEY", "made-up-key-0123456789")
    judging, keeper = tmp_path / "judging", tmp_path / "keeper"
    with Stub(findings) as stub:
        model = stub.settings(key_variable="STUB_KEY")
        pooled_study(judging, [{"name": "judge", "use": "llm_judge", "options": {"model": model}}])
        edit(judging, sources__0__terms="full", boards__0__confirmatory={})
        for verb in ("pool", "freeze", "sample", "lock"):
            done(amv, judging, verb)
        done(amv, judging, "detect", "--max-cost", 1)
    done(amv, judging, "confirmatory")
    shutil.copytree(judging, keeper, ignore=shutil.ignore_patterns("private"))
    warned = amv("release", "--study", keeper).err
    assert "lacks 12 replies" in warned and "private/replies-NAME" in warned
    assert table(keeper / "release/notes.csv").empty
    shutil.copytree(judging / "private/replies", keeper / "private/replies-lee")
    assert "private/replies" not in amv("release", "--study", keeper).err
    assert list(table(keeper / "release/notes.csv")["note"]) == [QUOTE] * 24
