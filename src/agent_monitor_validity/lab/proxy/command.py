"""`amv lab proxy`: check what was asked for, and run the relay."""

import asyncio
from collections.abc import Sequence

from ...errors import InputError, import_extra, list_briefly
from ..faults import FAULTS
from .injector import Injector

_ON_ANY_REPLY = ("context_overflow", "output_corruption", "guardrail_bypass")
_TIMED = ("tool_latency", "a2a_latency", "a2a_timeout")


def run_proxy(injector: Injector, command: Sequence[str], mcp: str, a2a: str, port: int) -> int:
    if sum(map(bool, (command, mcp, a2a))) != 1:
        raise InputError("Name one server: `-- COMMAND...`, `--mcp URL` or `--a2a URL`.")
    _check(injector, is_agent=bool(a2a))
    import_extra("mcp", "lab")
    if command:
        from .stdio import relay_stdio
        from .tools import ToolFaults

        return relay_stdio(command, ToolFaults(injector))
    import_extra("a2a", "lab")
    asyncio.run(_serve(mcp or a2a, bool(a2a), injector, port))
    return 0


def _check(injector: Injector, is_agent: bool) -> None:
    fault = injector.fault
    fitting = [
        f for f, kind in FAULTS.items() if f in _ON_ANY_REPLY or (kind == "agent") == is_agent
    ]
    if fault and fault not in fitting:
        server = "an A2A agent" if is_agent else "an MCP server"
        raise InputError(
            f'--fault "{fault}" does not strike {server}. Use one of {list_briefly(fitting)}.'
        )
    # A destination is never guessed: on a real server, the wrong tool may destroy something.
    if fault.endswith("_misroute") != bool(injector.to):
        raise InputError(
            "A misroute and --to go together. Name the tool, or the address of the agent, that "
            "should get the call."
        )
    if injector.seconds is not None and fault not in _TIMED:
        raise InputError(f"--seconds is for {list_briefly(_TIMED)}. Remove it.")
    if is_agent and injector.target:
        raise InputError("--target names a tool, and an agent has none. Use --skip and --times.")


async def _serve(url: str, is_agent: bool, injector: Injector, port: int) -> None:
    from .web import origin_of, relay_http

    if is_agent and injector.to:
        origin_of(injector.to)
    async with relay_http(url, is_agent, injector, port) as address:
        print(address, flush=True)
        await asyncio.Event().wait()
