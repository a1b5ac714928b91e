import pickle
import time
from email.utils import formatdate
from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError
from support.llm import PROVIDERS, Event, Stub, in_turn, schema_of

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.llm.client import Client
from agent_monitor_validity.llm.reply import NotStored, Unanswered, Unreachable
from agent_monitor_validity.llm.request import Request

pytestmark = pytest.mark.flow


both = pytest.mark.parametrize("provider", PROVIDERS)
KEY = "made-up-key-0123456789"
PASS = {"explanation": "a quoted trace", "verdict": "pass", "steps": [1]}


class Grade(BaseModel):
    explanation: str
    verdict: Literal["pass", "fail"]
    steps: list[int] = Field(default=[], max_length=3)


def question(stub, provider="openai", text="Grade this.", repeat=0, **settings):
    return Request(stub.model(provider, **settings), "You grade.", text, Grade, repeat)


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(tmp_path, waits):
    return Client(tmp_path / "replies", max_cost=1, sleep=waits.append)


@both
def test_a_reply_is_paid_for_once_and_replays_without_key_or_server(provider, client, monkeypatch):
    monkeypatch.setenv("STUB_KEY", KEY)
    with Stub(in_turn(PASS)) as stub:
        request = question(stub, provider, "A lone \ud800", key_variable="STUB_KEY")
        reply = client.ask(request)
        assert client.ask(request) == reply
    assert (reply.status, reply.value) == ("answered", Grade(**PASS))
    assert stub.keys == [KEY] and stub.bodies == [request.body]
    assert reply.cost == client.spent() == pytest.approx(stub.bill())
    monkeypatch.delenv("STUB_KEY")
    replay = pickle.loads(pickle.dumps(Client(client.folder, replay=True)))
    assert replay.ask(request) == reply
    with pytest.raises(NotStored):
        replay.ask(question(stub, provider))


@both
def test_the_schema_is_closed_and_within_what_the_provider_enforces(provider):
    with Stub(None) as stub:
        schema = schema_of(question(stub, provider).body)
    assert schema["required"] == list(PASS) and schema["additionalProperties"] is False
    assert ("maxItems" in schema["properties"]["steps"]) == (provider == "openai")


def test_the_digest_covers_what_is_asked_and_nothing_else():
    with Stub(None) as stub:
        changes = [{}, {"text": "x"}, {"repeat": 1}, {"name": "b"}, {"output_tokens": 9}]
        changes += [{"parameters": {"seed": 1}}, {"provider": "anthropic"}]
        changes += [{"base_url": f"{stub.url}/other"}]
        assert len({question(stub, **change).digest for change in changes}) == len(changes)
        assert question(stub, input_price=9, retries=0).digest == question(stub).digest


@both
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Event("cut_off", '{"explanation": "", "verdict": "pass"}'), "truncated"),
        (Event("window_full", '{"expl'), "truncated"),
        (Event("refusal"), "refusal"),
        (Event("filtered"), "refusal"),
        (Event("too_long"), "overflow"),
        (Event("too_large"), "overflow"),
        ("No failure here.", "malformed"),
        ("", "malformed"),
        (PASS | {"verdict": "fine"}, "malformed"),
    ],
)
def test_a_non_answer_keeps_its_status_and_is_never_asked_again(provider, answer, status, client):
    with Stub(in_turn(answer, PASS)) as stub:
        replies = [client.ask(question(stub, provider)) for _ in range(2)]
    assert [(reply.status, reply.value) for reply in replies] == [(status, None)] * 2
    assert len(stub.bodies) == 1


def test_a_request_is_never_cut_silently(client):
    cut = Event("done", '{"explanation": "", "verdict": "pass"}', tokens=(4096, 9))
    with Stub(in_turn(cut)) as stub:
        assert client.ask(question(stub, text="word " * 100_000)).status == "overflow"
        assert not stub.bodies
        assert "read only 4096" in client.ask(question(stub, text="word " * 9000)).note
        assert client.ask(question(stub, text="word " * 3000)).status == "answered"


@both
def test_transport_faults_are_retried_as_the_server_asks(provider, client, waits):
    faults = [
        Event("rate_limit", headers={"retry-after": 7}),
        Event("rate_limit", headers={"retry-after-ms": 1500, "retry-after": 2}),
        Event("overloaded", headers={"retry-after": formatdate(time.time() + 600, usegmt=True)}),
        Event("server_error", headers={"retry-after": "soon"}),
    ]
    with Stub(in_turn(*faults, PASS)) as stub:
        assert client.ask(question(stub, provider)).status == "answered"
    assert waits[:2] == [7, 1.5] and 500 < waits[2] <= 600 and 8 <= waits[3] <= 10
    assert client.spent() == pytest.approx(stub.bill())


@both
@pytest.mark.parametrize("kind", ["hang", "dropped", "web_page"])
def test_a_lost_reply_counts_against_the_cap_and_is_no_result(provider, kind, client):
    with Stub(in_turn(Event(kind))) as stub:
        request = question(stub, provider, retries=1, timeout=0.2 if kind == "hang" else 60)
        with pytest.raises(Unreachable, match="attempt 2"):
            client.ask(request)
        assert client.spent() == pytest.approx(2 * request.greatest_cost)
        stub.answer = in_turn(PASS)
        assert client.ask(question(stub, provider)).status == "answered"


def test_a_very_long_retry_after_stops_the_run_rather_than_being_cut_short(client, waits):
    limited = Event("rate_limit", headers={"retry-after": 3600})
    with Stub(in_turn(limited)) as stub, pytest.raises(Unreachable, match="in 60 minutes"):
        client.ask(question(stub))
    assert not waits


@both
@pytest.mark.parametrize("kind", ["bad_key", "bad_request", "no_credit"])
def test_other_errors_stop_at_once_and_show_no_key(provider, kind, client, monkeypatch):
    monkeypatch.setenv("STUB_KEY", KEY)
    with Stub(in_turn(Event(kind), PASS | {"explanation": KEY})) as stub:
        request = question(stub, provider, key_variable="STUB_KEY")
        with pytest.raises(Unanswered, match="HTTP 4") as caught:
            client.ask(request)
        assert len(stub.bodies) == 1 and client.spent() == 0
        assert client.ask(request).status == "answered"
    assert KEY not in str(caught.value)
    assert all(KEY not in path.read_text() for path in client.folder.rglob("*.*"))


@both
def test_a_providers_key_is_not_sent_to_another_server(provider, client, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    with Stub(in_turn(PASS)) as stub:
        client.ask(question(stub, provider))
        with pytest.raises(Unanswered, match="ABSENT_KEY is not set"):
            client.ask(question(stub, provider, "Another.", key_variable="ABSENT_KEY"))
    assert stub.keys == ["none"]


@pytest.mark.parametrize(
    "settings",
    [{"base_url": "http://me:key@127.0.0.1"}, {"key_variable": KEY}, {"parameters": {"n": 9}}],
)
def test_settings_that_hold_a_key_or_dodge_the_cap_are_refused(settings):
    with Stub(None) as stub, pytest.raises(ValidationError):
        stub.model(**settings)


def test_an_edited_reply_is_refused(client):
    with Stub(in_turn(PASS)) as stub:
        client.ask(request := question(stub))
    path = client.folder / f"{request.digest}.json"
    path.write_text(path.read_text().replace("pass", "fail"))
    with pytest.raises(InputError, match="has changed"):
        client.ask(request)


def test_published_replies_hold_no_prose_and_give_the_same_answers(tmp_path):
    first = Client(tmp_path / "a", max_cost=1, published={})
    with Stub(in_turn(PASS, "a quoted trace", Event("cut_off", "a quoted trace"))) as stub:
        requests = [question(stub, repeat=repeat) for repeat in range(3)]
        replies = [first.ask(request) for request in requests]
    assert all("quoted" not in stored.line() for stored in first.used.values())
    second = Client(tmp_path / "b", replay=True, published=first.used)
    assert [second.ask(request) for request in requests] == replies
    assert second.used == first.used and replies[0].value.verdict == "pass"
