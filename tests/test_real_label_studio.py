"""A packet's way through a running Label Studio and back. `make real-label-studio` installs it."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect
from support import label_studio_server
from support.annotation import packet_of, saved
from support.browser import NEEDS_CHROMIUM, chromium, wait_for

from agent_monitor_validity.annotation.forms import Change, Mark
from agent_monitor_validity.annotation.log import LabelLog, log_path, replay

PYTHON = os.environ.get("AMV_TEST_LABEL_STUDIO")
pytestmark = [
    *NEEDS_CHROMIUM,
    pytest.mark.skipif(not PYTHON, reason="needs `make real-label-studio`"),
]


@pytest.fixture
def page(tmp_path):
    """A browser in which the rater has logged in."""
    command = [PYTHON, "-I", label_studio_server.__file__, tmp_path / "data"]
    environment = {"HOME": str(tmp_path), "PATH": os.defpath}
    with (
        (tmp_path / "server.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            with chromium() as browser:
                address = wait_for(lambda: announced(tmp_path / "server.log", server), 900)
                page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 1200})
                page.set_default_timeout(120_000)
                page.goto("/user/login/")
                page.fill("#email", label_studio_server.USER)
                page.fill("#password", label_studio_server.PASSWORD)
                with page.expect_navigation():
                    page.keyboard.press("Enter")
                yield page
        finally:
            server.kill()


def announced(log, server):
    assert server.poll() is None, log.read_text()
    found = re.search(r"^serving (\S+)\n", log.read_text(), re.MULTILINE)
    return found and found[1]


def test_a_rater_labels_a_packet_there_and_the_labels_come_back(amv, page, tmp_path):
    packet = packet_of()
    path, tasks = saved(tmp_path, packet), tmp_path / "tasks.json"
    fresh, begun, _ = (item.alias for item in packet.items)
    earlier = {"step_repetition": Mark(answer="present", evidence=(1, 2), note="caf\xe9")}
    with LabelLog(log_path(path), packet) as log:
        log.append([Change(alias=begun, marks=earlier)])
    assert amv("annotate", path, "--export", tasks).status == 0

    setup = (tmp_path / "tasks.setup.xml").read_text(encoding="utf-8")
    made = page.request.post("/api/projects/", data={"title": "kim", "label_config": setup})
    assert made.ok, made.text()
    project = made.json()["id"]
    upload = {"name": tasks.name, "mimeType": "application/json", "buffer": tasks.read_bytes()}
    taken = page.request.post(f"/api/projects/{project}/import", multipart={"file": upload})
    assert taken.ok and taken.json()["task_count"] == 3, taken.text()

    page.goto(f"/projects/{project}/data?task=1")
    expect(page.get_by_text("in transit").last).to_be_visible(timeout=120_000)
    page.get_by_role("radio", name="present").nth(1).check()
    page.get_by_role("radio", name="absent").nth(0).check()
    # Typed without Enter, as people do.
    page.locator("[name=evidence-tool_misuse]").fill("1; 3")
    page.locator("[name=remark]").fill("Odd.")
    with page.expect_response(
        lambda reply: reply.request.method == "POST" and "/annotations" in reply.url
    ):
        page.get_by_role("button", name="submit").first.click()

    returned = tmp_path / "export.json"
    returned.write_bytes(page.request.get(f"/api/projects/{project}/export?exportType=JSON").body())
    elsewhere = saved(tmp_path / "elsewhere", packet)
    imported = amv("annotate", elsewhere, "--import", returned)
    assert imported.status == 0, imported.err
    forms = replay(log_path(elsewhere), packet).forms.by_alias
    assert forms[begun].marks == earlier
    assert forms[fresh].marks == {
        "step_repetition": Mark(answer="absent"),
        "tool_misuse": Mark(answer="present", evidence=(1, 3)),
    }
    assert forms[fresh].note == "Odd." and forms[fresh].seconds > 0
