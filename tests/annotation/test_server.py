"""The server's guards, in this process: no request here touches a socket."""

import pytest
from starlette.testclient import TestClient
from support.annotation import packet_of

from agent_monitor_validity.annotation.batches import AfterBatch, Batches
from agent_monitor_validity.annotation.forms import Change, Mark
from agent_monitor_validity.annotation.log import LabelLog
from agent_monitor_validity.annotation.server import application

PACKET = packet_of()
HOME = "http://127.0.0.1:8737"
OWN = {"Origin": HOME}


@pytest.fixture
def log(tmp_path):
    with LabelLog(tmp_path / "kim.labels.jsonl", PACKET) as opened:
        yield opened


@pytest.fixture
def client(log):
    return TestClient(application(log), base_url=HOME)


def save(client, headers=OWN, revision=0, packet=PACKET.id, **change):
    body = {"packet": packet, "revision": revision}
    body["change"] = {"alias": PACKET.items[0].alias, **(change or {"note": "a note"})}
    return client.post("/api/changes", json=body, headers=headers).status_code


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test:8737", "Origin": "http://other.test:8737"},
        {"Host": "127.0.0.1.other.test"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_write(client, log, headers):
    for path in ("/api/packet", "/api/forms", f"/api/traces/{PACKET.items[0].alias}", "/codebook"):
        assert client.get(path).status_code == 200
        assert client.get(path, headers=headers).status_code == 403
    assert (save(client, headers), log.forms.changes) == (403, 0)


def test_the_page_may_load_nothing_else_and_no_other_file_is_served(client, log):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    for path in ("/server.py", "/..%2fserver.py", f"/{log.path.name}", "/api/traces/none"):
        assert client.get(path).status_code == 404


def test_repeated_stale_and_wrong_changes_are_not_written(client, log):
    assert [save(client), save(client), save(client, note="stale")] == [200, 200, 409]
    assert save(client, revision=1, packet="another") == 421
    assert save(client, revision=1, marks={"tool_misuse": {"evidence": [9]}}) == 400
    assert save(client, revision=1, seconds=-1) == 400
    assert client.post("/api/changes", content=b"\xff", headers=OWN).status_code == 400
    assert log.forms.changes == 1
    assert [save(client, revision=revision, undo=True) for revision in (1, 2)] == [200, 400]


def test_a_batch_closes_once_and_only_as_the_tab_saw_it(log):
    calls = []
    batches = Batches(log, lambda: calls.append(1) or AfterBatch(["Done"]))
    client = TestClient(application(batches), base_url=HOME)

    def close(acts):
        return client.post("/api/close", json={"packet": PACKET.id, "acts": acts}, headers=OWN)

    assert "3 to go" in close(0).json()["problem"]
    marks = dict.fromkeys(PACKET.codebook.ids, Mark(answer="absent"))
    log.append(Change(alias=item.alias, marks=marks) for item in PACKET.items)
    assert [close(acts).status_code for acts in (2, 3, 3)] == [409, 200, 400]
    assert (calls, save(client, revision=1), log.forms.acts) == ([1], 423, 3)
    assert client.get("/report").status_code == 404


def test_a_repeated_step_is_served_like_any_other(client):
    _, first, second, _ = client.get(f"/api/traces/{PACKET.items[0].alias}").json()["steps"]
    assert {key for key in first if first[key] != second[key]} == {"id", "output", "error"}
