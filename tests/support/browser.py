"""A real `amv annotate` on a free loopback port, and headless Chromium to drive its page."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from agent_monitor_validity.annotation.log import log_path, replay
from agent_monitor_validity.annotation.packet import read_packet

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
LAPTOP = {"width": 1366, "height": 650}
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        yield browser
        browser.close()


class Server:
    def __init__(self, packet_path):
        self.packet_path, self.port = packet_path, "0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [sys.executable, "-m", "agent_monitor_validity", "annotate", self.packet_path]
        self.process = subprocess.Popen(
            [*command, "--port", self.port, "--no-browser"], stdout=subprocess.PIPE, text=True
        )
        said = self.process.stdout.readline() + self.process.stdout.readline()
        self.address, self.port = re.search(r"http://127\.0\.0\.1:(\d+)/", said).group(0, 1)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def on_disk(self):
        """The forms as a strict reading of the log gives them, in the packet's order."""
        packet = read_packet(self.packet_path)
        return list(replay(log_path(self.packet_path), packet).forms.by_alias.values())


def visit(page, server):
    page.goto(server.address)
    expect(page.locator(".row.current")).to_be_attached()
    page.keyboard.press("Escape")
    expect(page.locator("#help")).to_be_hidden()
    return page


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def press_and_save(page, keys):
    press(page, keys)
    expect(page.locator("#saved")).to_have_text("Saved")
