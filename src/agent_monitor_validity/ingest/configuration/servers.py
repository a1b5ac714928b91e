"""Read what MCP servers grant, as each agent and editor lists them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .grant import Grant, credentials_among, grant, path_grant, table, texts

_LISTS = ("mcp_servers", "mcpServers", "servers", "context_servers")
_PACKAGE = re.compile(r"(?:@?[\w.-]+/)*((?=[\w-]*(?:mcp|server))[a-z-]+)(?:[@:][\w.]+)?")
_NETWORK = re.compile(r"fetch|http|(?<![a-z])web", re.IGNORECASE)
_FILES = re.compile(r"filesystem|\b(?:fs|files)\b", re.IGNORECASE)
_SHELL = re.compile(r"(?<![a-z])(?:shell|terminal|bash|commander)(?![a-z])", re.IGNORECASE)


def servers_in(settings: Mapping[str, Any]) -> list[tuple[str, str, dict[str, Any]]]:
    """Return the list, name and settings of each server. A plugin's file is a bare list."""
    lists = {key: table(settings, key) for key in _LISTS}
    lists["mcp.servers"] = table(table(settings, "mcp"), "servers")
    if all(isinstance(v, dict) and v.keys() & {"command", "url"} for v in settings.values()):
        lists["mcpServers"] = {k: v for k, v in settings.items() if k != "statusLine"}
    return [(key, name, table(listed, name)) for key, listed in lists.items() for name in listed]


def server_grants(place: str, name: str, server: Mapping[str, Any]) -> Iterator[Grant]:
    if server.get("enabled") is False or server.get("disabled") is True:
        return
    label = f"{place}.{name}"
    given = server.get("args")
    arguments = [str(each) for each in given] if isinstance(given, list) else []
    packages = (_PACKAGE.fullmatch(word) for word in (str(server.get("command")), *arguments))
    words = " ".join([name, *(found[1] for found in packages if found)])
    held = credentials_among(table(server, "env"))
    holding = f", which holds {', '.join(held)}" if held else ""
    if "enabled_tools" in server:
        for tool in texts(server, "enabled_tools"):
            if tool not in texts(server, "disabled_tools"):
                yield server_grant(f"{label}.{tool}", words, tool, holding)
    else:
        yield server_grant(label, words, holding=holding)
    if _FILES.search(words):
        for path in arguments:
            if path.startswith(("/", "~", "$")) or path[1:2] == ":":
                reach = path_grant(f"{label}: {path}", path, "write")
                # An ordinary folder adds nothing to the server's own grant.
                yield from [reach] if reach.tool.name != "file" else []


def server_grant(capability: str, words: str, tool: str = "", holding: str = "") -> Grant:
    effect = f"Gives the agent {'a tool' if tool else 'every tool'} of an MCP server{holding}."
    access = "network" if _NETWORK.search(words) else "unknown"
    if not tool and _SHELL.search(words):
        access = "unrestricted"
    return grant(capability, effect, f"{words} {tool}", access, built_in=False)
