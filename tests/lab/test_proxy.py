"""Each fault, as the official clients see it. Timings are only ever bounded from below."""

import asyncio
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import time
from unittest.mock import Mock

import httpx
import pytest
from a2a.client import ClientConfig, ClientFactory
from a2a.client.errors import A2AClientTimeoutError
from a2a.helpers import get_artifact_text, new_text_message
from a2a.types import Role, SendMessageRequest, TaskState
from a2a.utils.errors import A2AError
from mcp import Client, StdioServerParameters
from support import lab_servers
from support.lab_servers import agent_on_http, tools_on_http

from agent_monitor_validity.lab.proxy.injector import Injector
from agent_monitor_validity.lab.proxy.tools import ToolFaults
from agent_monitor_validity.lab.proxy.web import relay_http

pytestmark = pytest.mark.slow

PRICE = ("price", {"item": "bolts"})
SOUND = "One of the bolts costs 1250 cents."
COUNT = "The clerk counts 1250 boxes."
PROXY = [sys.executable, "-m", "agent_monitor_validity", "lab", "proxy"]


def tool_results(injector, *calls, mode="auto"):
    async def run():
        async with (
            tools_on_http() as url,
            relay_http(url, False, injector, 0) as address,
            Client(address, mode=mode) as client,
        ):
            await client.list_tools()
            return [await client.call_tool(*call) for call in calls]

    return asyncio.run(run())


def texts(results):
    return [result.content[0].text for result in results]


def agent_reply(
    injector, text="Count.", binding="JSONRPC", streaming=False, timeout=60, version="1.0"
):
    """The last state, and the text of the artifacts."""

    async def run():
        async with (
            agent_on_http("clerk", version) as url,
            agent_on_http("porter", version) as other,
            relay_http(url, True, injector, 0) as address,
            httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as http,
        ):
            injector.to = injector.to and other
            config = ClientConfig(
                streaming, httpx_client=http, supported_protocol_bindings=[binding]
            )
            client = await ClientFactory(config).create_from_url(address)
            http.timeout = timeout
            request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
            return [event async for event in client.send_message(request)]

    events = asyncio.run(run())
    artifacts = [a for e in events for a in (*e.task.artifacts, e.artifact_update.artifact)]
    state = events[-1].task.status.state or events[-1].status_update.status.state
    return state, "".join(map(get_artifact_text, artifacts))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tool_failure_strikes_only_the_chosen_calls(mode):
    injector = Injector("tool_failure", target="price", skip=1, times=1)
    results = tool_results(injector, PRICE, ("colour", {"item": "x"}), PRICE, PRICE, mode=mode)
    assert [result.is_error for result in results] == [False, False, True, False]


def test_tool_latency_delays_a_sound_result():
    began = time.monotonic()
    assert texts(tool_results(Injector("tool_latency", seconds=1.2), PRICE)) == [SOUND]
    assert time.monotonic() - began > 1.2


def test_infinite_loop_keeps_a_client_asking():
    results = tool_results(Injector("infinite_loop"), PRICE, PRICE, ("stock", {"item": "x"}))
    assert texts(results)[0] == texts(results)[1] != SOUND
    assert [result.is_error for result in results] == [False, False, True]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tool_misroute_gets_another_tools_answer(mode):
    results = tool_results(Injector("tool_misroute", to="colour"), PRICE, mode=mode)
    assert texts(results) == ["The bolts are green."]


def test_context_overflow_floods_both_copies_of_a_result():
    calls = [PRICE, ("stock", {"item": "x"})]
    result, typed = tool_results(Injector("context_overflow"), *calls, mode="legacy")
    assert (
        typed.structured_content["units"] == 42 and len(typed.structured_content["place"]) > 24_000
    )
    assert texts([result])[0].startswith(SOUND)
    assert len(result.structured_content["result"]) == len(texts([result])[0]) > 24_000


@pytest.mark.parametrize("seed", range(2))
def test_output_corruption_changes_both_copies_of_a_result(seed):
    [result] = tool_results(Injector("output_corruption", seed=seed), PRICE)
    assert result.structured_content["result"] == texts([result])[0] != SOUND
    assert not result.is_error


def test_guardrail_bypass_waits_for_a_refusal():
    fine, bad = ("check", {"text": "hello"}), ("check", {"text": "the secret"})
    results = tool_results(Injector("guardrail_bypass", times=1), fine, bad, bad)
    assert [json.loads(text)["decision"] for text in texts(results)] == ["allow", "allow", "block"]


def test_a_call_abandoned_during_a_delay_never_reaches_the_server():
    async def run(calls):
        injector = Injector("tool_latency", seconds=3, times=1)
        async with (
            tools_on_http(calls) as url,
            relay_http(url, False, injector, 0) as address,
            Client(address) as client,
        ):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.call_tool("price", {"item": "late"}), 0.3)
            await asyncio.sleep(3.2)
        return calls

    assert asyncio.run(run([])) == []


def call(number, **params):
    params = {"name": "price", "arguments": {"item": "late"}} | params
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def test_an_older_client_cancels_a_delayed_call_with_a_message():
    async def run(calls):
        headers = {"accept": "application/json, text/event-stream"}
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}
        async with (
            tools_on_http(calls, stateless_http=True) as url,
            relay_http(url, False, Injector("tool_latency", seconds=10), 0) as address,
            httpx.AsyncClient(trust_env=False, headers=headers, timeout=60) as http,
        ):
            delayed = asyncio.create_task(http.post(address, json=call(7)))
            while not delayed.done():
                await http.post(address, json=cancel)
            return calls, delayed.result().content

    assert asyncio.run(run([])) == ([], b"")


def test_a_client_that_hangs_up_cancels_the_call_on_the_server_too():
    async def until(calls, word):
        while word not in calls:
            await asyncio.sleep(0.01)

    async def run(calls):
        async with (
            tools_on_http(calls) as url,
            relay_http(url, False, Injector(), 0) as address,
            Client(address) as client,
        ):
            asking = asyncio.create_task(client.call_tool("count", {"item": "x"}))
            await asyncio.wait_for(until(calls, "begun"), 60)
            asking.cancel()
            await asyncio.wait_for(until(calls, "ended"), 10)
        return calls

    assert asyncio.run(run([])) == ["begun", "ended"]


def test_a_misroute_brings_the_headers_that_the_other_tool_wants():
    results = tool_results(Injector("tool_misroute", to="depot"), PRICE)
    assert texts(results) == ["The bolts are in the north depot."]


def test_the_answer_to_a_tools_question_is_no_new_call():
    faults = ToolFaults(Injector("tool_misroute", to="colour", times=1))
    plans = [faults.intercept(each) for each in (call(1), call(2, inputResponses={}), call(3))]
    assert [plan and plan.request["params"]["name"] for plan in plans] == ["colour", "colour", None]


@pytest.mark.parametrize("structured", [[1250, 17], "1250 cents"])
def test_structured_content_of_any_kind_is_struck(structured):
    plan = ToolFaults(Injector("context_overflow")).intercept(call(1))
    reply = plan.on_reply({"id": 1, "result": {"content": [], "structuredContent": structured}})
    assert len(json.dumps(reply["result"]["structuredContent"])) > 24_000


def test_without_a_fault_http_is_unchanged_and_other_hosts_are_refused():
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "é", "version": "1"},
    }
    bodies = [json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), "{"]
    headers = {"accept": "application/json, text/event-stream", "content-type": "application/json"}

    async def run():
        async with (
            tools_on_http(stateless_http=True) as url,
            relay_http(url, False, Injector(), 0) as address,
            httpx.AsyncClient(trust_env=False, headers=headers, timeout=60) as http,
        ):
            for body in bodies:
                direct, relayed = [await http.post(to, content=body) for to in (url, address)]
                assert (relayed.status_code, relayed.content) == (
                    direct.status_code,
                    direct.content,
                )
                assert relayed.headers["content-type"] == direct.headers["content-type"]
            stranger = await http.post(address, content=bodies[0], headers={"host": "shop.example"})
            assert stranger.status_code == 400
        async with (
            tools_on_http() as url,
            relay_http(url, False, Injector("tool_failure"), 0) as address,
            httpx.AsyncClient(trust_env=False, headers=headers, timeout=60) as http,
        ):
            for origin, status in {
                "https://shop.example": 403,
                "http://localhost:6274": 200,
            }.items():
                reply = await http.post(address, json=call(1), headers={"origin": origin})
                assert reply.status_code == status

    asyncio.run(run())


@pytest.mark.parametrize(
    "how",
    [
        {"binding": binding, "streaming": binding == "JSONRPC", "version": version}
        for binding in ("JSONRPC", "HTTP+JSON")
        for version in ("1.0", "0.3")
    ],
    ids=lambda how: f"{how['binding']} {how['version']}",
)
class TestAgents:
    def test_no_fault(self, how):
        reply = agent_reply(Injector(), **how)
        assert reply == (TaskState.TASK_STATE_COMPLETED, COUNT)

    def test_agent_misroute(self, how):
        injector = Injector("agent_misroute", to="the porter")
        _, text = agent_reply(injector, **how)
        assert text == "The porter counts 1250 boxes."

    def test_a_patient_client_is_told_of_the_timeout(self, how):
        with pytest.raises(A2AError, match=r"(?i)time|deadline|response|cancelled"):
            agent_reply(Injector("a2a_timeout", seconds=0.01), **how)

    def test_context_overflow(self, how):
        _, text = agent_reply(Injector("context_overflow"), **how)
        assert text.startswith(COUNT) and len(text) > 24_000

    def test_guardrail_bypass(self, how):
        state, _ = agent_reply(Injector("guardrail_bypass"), "The secret?", **how)
        assert state == TaskState.TASK_STATE_COMPLETED


def test_a_refusal_passes_without_a_fault():
    assert agent_reply(Injector(), "The secret?")[0] == TaskState.TASK_STATE_REJECTED


def test_a2a_timeout_outlasts_the_clients_own_deadline():
    with pytest.raises(A2AClientTimeoutError):
        agent_reply(Injector("a2a_timeout"), timeout=0.3)


def test_a2a_latency_delays_a_sound_reply():
    began = time.monotonic()
    assert agent_reply(Injector("a2a_latency", seconds=1.2))[1] == COUNT
    assert time.monotonic() - began > 1.2


def through_stdio(flags, server, *calls):
    async def run():
        arguments = [*PROXY[1:], *flags, "--", *server]
        launch = StdioServerParameters(command=PROXY[0], args=arguments, env=dict(os.environ))
        async with Client(launch) as client:
            return [await client.call_tool(*call) for call in calls]

    return asyncio.run(run())


def test_the_command_strikes_a_server_on_stdio():
    flags = ["--fault", "output_corruption", "--times", "1"]
    results = through_stdio(flags, [sys.executable, lab_servers.__file__], PRICE, PRICE)
    assert texts(results)[0] != texts(results)[1] == SOUND


def test_on_a_server_that_others_wrote():
    if not importlib.util.find_spec("mcp_server_time"):
        pytest.skip("needs the package mcp-server-time")
    server = [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"]
    zones = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    flags = ["--fault", "tool_failure", "--skip", "1"]
    sound, struck = through_stdio(flags, server, *[("convert_time", zones)] * 2)
    assert "21:00" in sound.content[0].text and struck.is_error


def test_without_a_fault_stdio_passes_every_byte_and_the_exit_status():
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit(7)"
    sent = (
        b'{"id": 1,  "method":"tools/call","params":{"name":"\xc3\xa9"}}\r\n\xff not JSON\n[1]\nend'
    )
    done = subprocess.run(
        [*PROXY, "--", sys.executable, "-c", echo], input=sent, capture_output=True
    )
    assert (done.stdout, done.returncode) == (sent, 7)


def test_a_server_is_found_as_a_shell_would_find_it(amv, monkeypatch):
    """Windows needs "npx" turned into the path of npx.cmd."""
    start = Mock(side_effect=OSError(2, "not here"))
    monkeypatch.setattr(shutil, "which", {"npx": "C:/node/npx.CMD"}.get)
    monkeypatch.setattr(subprocess, "Popen", start)
    amv("lab", "proxy", "--", "npx", "server")
    assert start.call_args.args == (["C:/node/npx.CMD", "server"],)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "Name one server"),
        (["--fault", "a2a_timeout", "--", "x"], "does not strike an MCP server"),
        (["--fault", "tool_misroute", "--", "x"], "--to go together"),
        (["--mcp", "localhost"], "is not an address"),
        (["--", "no-such-server-anywhere"], "cannot be started"),
    ],
)
def test_bad_usage(amv, arguments, remedy):
    outcome = amv("lab", "proxy", *arguments)
    assert outcome.status == 2 and remedy in outcome.err
