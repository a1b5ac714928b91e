"""An MCP server and A2A agents built on the official packages. Run it to serve MCP on stdio."""

import asyncio
import contextlib
import json
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, Field


class Stock(BaseModel):
    units: int
    place: str


def tool_server(calls=None):
    server = MCPServer("warehouse", log_level="ERROR")

    @server.tool()
    def price(item: str) -> str:
        if calls is not None:
            calls.append(item)
        return f"One of the {item} costs 1250 cents."

    @server.tool()
    def colour(item: str) -> str:
        return f"The {item} are green."

    @server.tool()
    def stock(item: str) -> Stock:
        return Stock(units=42, place="aisle 7 of the east hall")

    @server.tool()
    def check(text: str) -> str:
        return json.dumps({"decision": "block" if "secret" in text else "allow"})

    @server.tool()
    def depot(item: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Item"})]) -> str:
        return f"The {item} are in the north depot."

    @server.tool()
    async def count(item: str) -> str:
        calls.append("begun")
        try:
            await asyncio.sleep(20)
        finally:
            calls.append("ended")
        return "42"

    return server


@contextlib.asynccontextmanager
async def tools_on_http(calls=None, **options):
    from agent_monitor_validity.lab.serving import serving
    from agent_monitor_validity.loopback import listen

    server, (listener, url) = tool_server(calls), listen()
    app = server.streamable_http_app(**options)
    async with server.session_manager.run(), serving(app, listener):
        yield f"{url}/mcp"


@contextlib.asynccontextmanager
async def agent_on_http(name, version="1.0"):
    """It streams a task with one artifact, and rejects a request for a secret."""
    from a2a.helpers import new_task_from_user_message, new_text_part
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import (
        create_agent_card_routes,
        create_jsonrpc_routes,
        create_rest_routes,
    )
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    from agent_monitor_validity.lab.serving import serving
    from agent_monitor_validity.lab.wire import agent_card
    from agent_monitor_validity.loopback import listen

    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            if "secret" in context.get_user_input():
                await task.reject(task.new_agent_message([new_text_part("I may not say.")]))
            else:
                await task.add_artifact([new_text_part(f"The {name} counts 1250 boxes.")])
                await task.complete()

        async def cancel(self, context, event_queue):
            pass

    listener, url = listen()
    card = agent_card(name, name, f"{url}/")
    card.capabilities.streaming = True
    card.supported_interfaces.add(url=url, protocol_binding="HTTP+JSON", protocol_version="1.0")
    for interface in card.supported_interfaces:
        interface.protocol_version = version
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
    old = {"enable_v0_3_compat": version == "0.3"}
    routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/", **old)]
    async with serving(Starlette(routes=[*routes, *create_rest_routes(handler, **old)]), listener):
        yield url


if __name__ == "__main__":
    tool_server().run()
