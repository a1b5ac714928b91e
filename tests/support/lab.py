"""Jobs and servers for the lab's tests. Workers import this module by name."""

import os
import subprocess
import sys
import time
from pathlib import Path


def shout(word):
    if word == "bad":
        raise ValueError("a bad job")
    return word.upper()


def hang_with_a_child(folder):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    try:
        Path(folder, "pids.partial").write_text(f"{os.getpid()} {child.pid}")
        Path(folder, "pids.partial").rename(Path(folder, "pids"))
        time.sleep(300)
    finally:
        Path(folder, "tidied").touch()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
