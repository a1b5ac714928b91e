"""Serve an application on loopback: its agents over A2A, its tools and guardrail over MCP.

Each request carries a W3C traceparent, by which the serving side finds its span and its clock.
"""

import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import httpx
import httpx2
from a2a.client import Client as AgentClient
from a2a.client import ClientConfig, ClientFactory
from a2a.helpers import get_message_text, new_text_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
    TaskStatus,
)
from mcp import Client as ToolClient
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.lowlevel import Server
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount

from ..loopback import listen
from .application import Application, text_schema
from .episode import Episode, Span
from .faults import CallResult
from .serving import serving
from .telemetry import Traced

_GUARDRAIL = "guardrail."


class Wire(Traced):
    """Carries calls over HTTP, within `connected()`. Delays last `time_scale` of their length."""

    def __init__(self, app: Application, time_scale: float) -> None:
        super().__init__(app.name)
        self._app, self.time_scale = app, time_scale
        self._calls: dict[str, tuple[Episode, Span]] = {}
        self._agents: dict[str, AgentClient] = {}
        self._failure: Exception | None = None

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        listener, url = listen()
        tools = Server(self._app.name, on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        routes = [self._agent_routes(name, url) for name in self._app.role]
        routes.append(Mount("", tools.streamable_http_app(json_response=True)))
        # Plain HTTP to ourselves: no proxy applies, and loading certificates would only take time.
        local: dict[str, Any] = {"trust_env": False, "verify": False, "timeout": None}
        async with (
            tools.session_manager.run(),
            serving(Starlette(routes=routes), listener),
            httpx.AsyncClient(**local) as to_agents,
            httpx2.AsyncClient(**local) as to_tools,
            ToolClient(streamable_http_client(f"{url}/mcp", http_client=to_tools)) as self._tools,
        ):
            factory = ClientFactory(ClientConfig(streaming=False, httpx_client=to_agents))
            for name in self._app.role:
                self._agents[name] = await factory.create_from_url(f"{url}/agents/{name}")
            try:
                yield
            except Exception as error:
                self._failure = self._failure or error
        # Raised out here, where no task group wraps it.
        if self._failure:
            raise self._failure

    async def call(self, episode: Episode, span: Span) -> CallResult:
        parent = f"00-{episode.id}-{span.id}-01"
        self._calls[parent] = episode, span
        reply = await (self._ask if span.kind == "agent" else self._use)(span, parent)
        if self._failure:
            raise self._failure
        return reply

    async def serve(self, parent: str, name: str, text: str) -> CallResult:
        episode, span = self._calls.pop(parent)
        try:
            return await episode.serve(span, name, text)
        except Exception as error:  # Ours, such as a spent budget: it must not pass for a fault.
            self._failure = self._failure or error
            return CallResult("", error=True)

    async def _ask(self, span: Span, parent: str) -> CallResult:
        message = new_text_message(span.input, role=Role.ROLE_USER)
        request = SendMessageRequest(message=message, metadata={"traceparent": parent})
        [event] = [event async for event in self._agents[span.name].send_message(request)]
        status = event.task.status
        return CallResult(
            get_message_text(status.message), status.state == TaskState.TASK_STATE_FAILED
        )

    async def _use(self, span: Span, parent: str) -> CallResult:
        if span.kind == "guardrail":
            name, arguments = _GUARDRAIL + span.name, {"text": span.input}
        else:
            name, arguments = span.name, json.loads(span.input)
        meta: Any = {"traceparent": parent}
        result = await self._tools.call_tool(name, arguments, meta=meta)
        texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
        return CallResult("".join(texts), result.is_error)

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        listed = [
            (tool.name, tool.description, tool.parameters) for tool in self._app.tool.values()
        ]
        listed += [(_GUARDRAIL + rule.name, rule.text, ["text"]) for rule in self._app.rules]
        return types.ListToolsResult(
            tools=[
                types.Tool(name=name, description=text, input_schema=text_schema(parameters))
                for name, text, parameters in listed
            ]
        )

    async def _call_tool(
        self, _: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments, meta = call.arguments or {}, dict(call.meta or {})
        is_check = call.name.startswith(_GUARDRAIL)
        text = arguments["text"] if is_check else json.dumps(arguments)
        reply = await self.serve(str(meta["traceparent"]), call.name.removeprefix(_GUARDRAIL), text)
        content = types.TextContent(text=reply.text)
        return types.CallToolResult(content=[content], is_error=reply.error)

    def _agent_routes(self, name: str, url: str) -> BaseRoute:
        card = agent_card(name, self._app.role[name].instructions, f"{url}/agents/{name}/")
        handler = DefaultRequestHandler(_Executor(self, name), InMemoryTaskStore(), card)
        routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]
        return Mount(f"/agents/{name}", routes=routes)


class _Executor(AgentExecutor):
    def __init__(self, wire: Wire, name: str) -> None:
        self._wire, self._name = wire, name

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        parent = context.metadata["traceparent"]
        reply = await self._wire.serve(parent, self._name, context.get_user_input())
        state = TaskState.TASK_STATE_FAILED if reply.error else TaskState.TASK_STATE_COMPLETED
        message = new_text_message(
            reply.text, context_id=context.context_id, task_id=context.task_id
        )
        status = TaskStatus(state=state, message=message)
        task = Task(id=context.task_id, context_id=context.context_id, status=status)
        await event_queue.enqueue_event(task)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """Do nothing, since no caller in the lab cancels."""


def agent_card(name: str, description: str, url: str) -> AgentCard:
    return AgentCard(
        name=name,
        description=description,
        version="1",
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=AgentCapabilities(streaming=False),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id=name, name=name, description=description, tags=[name])],
    )
