import signal
import subprocess
import sys

import pytest
from support import TESTS
from support.lab import eventually, is_alive, shout

from agent_monitor_validity.lab.jobs import run_jobs


def test_a_rerun_does_only_what_is_missing(tmp_path):
    with pytest.raises(ValueError, match="a bad job"):
        run_jobs({tmp_path / "a": "a", tmp_path / "b": "bad"}, shout, "test", workers=1)
    run_jobs({tmp_path / "a": "bad", tmp_path / "b": "b"}, shout, "test")
    assert [(tmp_path / name).read_text() for name in "ab"] == ["A", "B"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(tmp_path, stop):
    script = (
        "import signal, sys, pathlib; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from support.lab import hang_with_a_child as work;"
        "from agent_monitor_validity.lab.jobs import run_jobs;"
        "run_jobs({pathlib.Path(sys.argv[1], 'out'): sys.argv[1]}, work, 'test')"
    )
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, cwd=TESTS, stderr=subprocess.DEVNULL) as parent:
        eventually((tmp_path / "pids").exists)
        parent.send_signal(stop)
    pids = (tmp_path / "pids").read_text().split()
    eventually(lambda: not any(map(is_alive, pids)))
    assert (tmp_path / "tidied").exists()
    assert not (tmp_path / "out").exists()
