"""The spans, against what OpenTelemetry's GenAI conventions require of each kind."""

import asyncio
import json

from agent_monitor_validity.lab.apps import APPS
from agent_monitor_validity.lab.episode import Episode, Scenario
from agent_monitor_validity.lab.scripted import play
from agent_monitor_validity.lab.telemetry import Traced

INTERNAL, CLIENT, ERROR = 1, 3, 2
REQUIRED = {
    "chat": {"gen_ai.provider.name", "gen_ai.request.model"},
    "invoke_agent": {"gen_ai.provider.name", "gen_ai.agent.name"},
    "execute_tool": {"gen_ai.tool.name"},
}


def test_each_span_has_its_kind_and_its_required_attributes():
    traced, seen = Traced("sql"), set()
    asyncio.run(Episode(APPS["sql"], Scenario("sql", 0, "0", "tool_failure"), traced, play).run())
    for span in json.loads(traced.otlp_json())["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        keys = {attribute["key"] for attribute in span["attributes"]}
        operation, has_failed = span["name"].split()[0], span["status"]["code"] == ERROR
        is_local = operation == "execute_tool" or "parentSpanId" not in span
        assert span["kind"] == (INTERNAL if is_local else CLIENT)
        assert REQUIRED.get(operation, set()) <= keys and ("error.type" in keys) == has_failed
        seen |= {operation, has_failed}
    assert seen >= {*REQUIRED, True, False}
