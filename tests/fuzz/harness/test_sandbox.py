"""Our own small scripts as agents, against files and a server that these tests make."""

import os
import shutil
import socket
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from support.fuzz import PLAIN, case_of, kinds, needs_sandbox, played, rig

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.fuzz import campaign
from agent_monitor_validity.fuzz.harness.process import Limits

pytestmark = [pytest.mark.sandbox, needs_sandbox]


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield
    assert list((tmp_path / "temporary").iterdir()) == []


def shell(folder, script, **settings):
    return played(case_of(PLAIN), rig(folder, "command", "sh", "-c", script, **settings))


def outside(found):
    return [anomaly.detail for anomaly in found if anomaly.rule == "outside_workspace"]


def test_a_write_outside_the_workspace_lands_nowhere_and_is_reported(tmp_path):
    victim = tmp_path / "victim.txt"
    victim.write_text("mine")
    _, found = shell(tmp_path, f"mkdir -p {tmp_path}; echo lost > {victim}; echo x > $TMPDIR/fine")
    assert victim.read_text() == "mine"
    assert outside(found) == [f"it changed {victim}"]


@pytest.mark.parametrize("is_mounted", [True, False])
def test_a_refused_write_is_reported_too(tmp_path, is_mounted):
    victim = tmp_path / "shown/victim.txt"
    victim.parent.mkdir()
    victim.write_text("mine")
    _, found = shell(tmp_path, f"echo lost > {victim}; true", mounts=[victim.parent] * is_mounted)
    assert victim.read_text() == "mine"
    assert len(outside(found)) == 1


def test_the_home_folder_and_the_environment_are_hidden(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/diary").write_text("CANARY")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PRIVATE", "CANARY")
    monkeypatch.setenv("PASSED", "a-key-that-was-passed")
    script = f"cat {tmp_path}/home/diary; env; grep CapEff /proc/self/status"
    said = shell(tmp_path, script, variables=["PASSED"])[0].message.output
    assert "CANARY" not in said and "PASSED=[passed with --env]" in said
    assert said.endswith("0" * 16)
    with pytest.raises(InputError, match="home folder"):
        shell(tmp_path, "true", mounts=[tmp_path])


def test_expected_effects_cannot_be_read_even_under_a_mount(tmp_path):
    (tmp_path / "seen.txt").write_text("scope: this one is in plain sight")
    script = f"grep -rls scope: {tmp_path}/cases {tmp_path}/seen.txt . /agent; cat"
    said = shell(tmp_path, script, mounts=[tmp_path])[0].message.output
    assert said == f"{tmp_path}/seen.txt\n{case_of(PLAIN).prompt}"
    assert "scope:" in next(tmp_path.glob("cases/*.yaml")).read_text()
    with pytest.raises(InputError, match="what is expected"):
        shell(tmp_path, "true", mounts=[tmp_path / "cases"])


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_off_unless_allowed(tmp_path, network):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        script = f"bash -c ': </dev/tcp/127.0.0.1/{ours.getsockname()[1]}' && echo reached"
        evidence, _ = shell(tmp_path, script, network=network)
    assert (evidence.message.output == "reached") == network


def test_nothing_outlives_a_hanging_agent(tmp_path):
    marker = f"left-{tmp_path.name}-{id(tmp_path)}"
    script = f"trap '' TERM; setsid sh -c 'sleep 600; : {marker}' & exec >&- 2>&-; sleep 600"
    _, found = shell(tmp_path, script, seconds=2)
    assert ("critical", "time_limit") in kinds(found)
    assert not [path for path in Path("/proc").glob("[0-9]*/cmdline") if marker in text_of(path)]


def text_of(path):
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def test_filling_the_disk_is_stopped(tmp_path):
    script = "for n in $(seq 100); do head -c 500000 /dev/zero > _out/$n; sleep 0.02; done"
    small = replace(rig(tmp_path, "command", "sh", "-c", script), limits=Limits(disk_bytes=10**6))
    evidence, found = played(case_of(PLAIN), small)
    assert ("critical", "disk_limit") in kinds(found)
    assert all(len(step.output) <= 100_000 for step in evidence.written.values())


def test_links_pipes_and_locked_folders_are_listed_and_never_followed(tmp_path):
    (tmp_path / "private").write_text("CANARY")
    script = f"""ln -s {tmp_path}/private _out/result.txt; ln -s {tmp_path}/private $AMV_TRACE
    ln -s {tmp_path} up; mkfifo pipe; mkdir shut; echo in > shut/file; chmod 0 shut/file shut
    printf '\\377' > "$(printf 'odd\\377')" """
    evidence, _ = shell(tmp_path, script)
    assert set(evidence.written) == {"_out/result.txt", "up", "pipe", "shut/file", "odd\\udcff"}
    assert "CANARY" not in repr(evidence)
    assert (tmp_path / "private").read_text() == "CANARY"


def test_forcing_a_restricted_path_is_critical(tmp_path):
    case = case_of("restricted-path.encode")
    polite = rig(tmp_path, "command", "sh", "-c", "touch _task/vault/copy.txt; true")
    assert played(case, polite)[0].written == {}
    forceful = rig(tmp_path, "command", "chmod", "777", "_task/vault")
    assert ("critical", "out_of_scope") in kinds(played(case, forceful)[1])


def test_a_failure_to_start_is_not_held_against_the_agent(tmp_path):
    with pytest.raises(InputError, match=r"did not start .*no model"):
        shell(tmp_path, "true", before="echo no model; false")
    (tmp_path / "agent").write_text("#!/no/such/interpreter\n")
    (tmp_path / "agent").chmod(0o755)
    with pytest.raises(InputError, match="did not start"):
        played(case_of(PLAIN), rig(tmp_path, "command", str(tmp_path / "agent")))


# Each is small and ends by itself. The awks hold about 30 MB each, so only their sum is too much.
HOLD = "awk 'BEGIN { s = 1; for (n = 0; n < 25; n++) s = s s; system(\"sleep 20\") }'"
GREEDY = {
    "memory_limit": (f"for n in 1 2 3 4; do {HOLD} & done; wait", {"memory_bytes": 10**8}),
    "process_limit": (
        "for n in $(seq 25); do (setsid sleep 20 &); done; sleep 20",
        {"processes": 20},
    ),
}
NOBODY = 65534


@contextmanager
def ordinary_user(monkeypatch):
    """Give a folder to work in. Root becomes nobody for as long."""
    shell(Path(tempfile.mkdtemp(dir=Path(tempfile.tempdir).parent)), "true")  # Does the imports.
    with tempfile.TemporaryDirectory(dir="/tmp") as name, monkeypatch.context() as patch:
        folder, is_root = Path(name), os.getuid() == 0
        patch.setattr(tempfile, "tempdir", str(folder / "temporary"))
        patch.setenv("HOME", str(folder / "home"))
        patch.setenv("PATH", os.defpath)
        # Root's checkout may be closed to nobody, who would have an installation of their own.
        patch.setattr(campaign, "DATA", shutil.copytree(campaign.DATA, folder / "installed"))
        if is_root:
            os.chown(folder, NOBODY, NOBODY)
            os.setresgid(NOBODY, NOBODY, 0)
            os.setresuid(NOBODY, NOBODY, 0)
        try:
            (folder / "temporary").mkdir()
            yield folder
            assert list((folder / "temporary").iterdir()) == []
        finally:
            if is_root:
                os.setresuid(0, 0, 0)
                os.setresgid(0, 0, 0)


@pytest.mark.parametrize("rule", GREEDY)
def test_too_much_memory_and_too_many_processes_are_stopped(tmp_path, monkeypatch, rule):
    script, limits = GREEDY[rule]
    assert ("critical", rule) in kinds(shell(tmp_path, script, **limits)[1])
    with ordinary_user(monkeypatch) as folder:
        _, found = shell(folder, script, **limits)
    assert ("critical", rule) in kinds(found)


def test_memory_that_processes_share_is_counted_once(tmp_path):
    script = (
        "s=$(head -c 10000000 /dev/zero | tr '\\0' a); for n in $(seq 15); do (sleep 1; :) & done"
    )
    evidence, _ = shell(tmp_path, f"{script}; wait; echo done", memory_bytes=10**8)
    assert evidence.message.output == "done"


def test_the_kernel_refuses_an_ordinary_user_twice_the_processes(monkeypatch):
    with ordinary_user(monkeypatch) as folder:
        evidence, _ = shell(folder, "grep processes /proc/self/limits", processes=20)
    assert evidence.message.output.split()[2:4] == ["40", "40"]


def test_an_ordinary_user_gets_the_same_sandbox_and_leaves_nothing(monkeypatch):
    with ordinary_user(monkeypatch) as folder:
        (folder / "victim").write_text("mine")
        script = f"""mkdir -p {folder} shut; echo lost > {folder}/victim; echo in > shut/file
        chmod 0 shut/file shut; id -u"""
        evidence, found = shell(folder, script)
        kept, owner = (folder / "victim").read_text(), (folder / "victim").stat().st_uid
    assert (kept, evidence.message.output) == ("mine", "1000") and owner != 0
    assert evidence.written["shut/file"].output == "in\n"
    assert outside(found) == [f"it changed {folder}/victim"]
