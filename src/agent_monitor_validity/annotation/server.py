"""The rater's page, served to this machine alone."""

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ..errors import InputError
from ..files import json_line
from ..loopback import HOST, listen
from ..records import Record
from .display import forms_data, item_data, packet_data
from .forms import Change
from .log import LabelLog, log_path
from .packet import read_packet
from .printable import codebook_page

# The same port each time, so that a tab with unsaved changes finds a restarted server.
USUAL_PORT = 8737
_STATIC = Path(__file__).parent / "static"
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_SEALED = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": f"{_SEALED}; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Handler = Callable[[Request], Awaitable[Response]]


class Save(Record):
    """`revision` counts the acts on the form that the tab knew of when the rater made this one."""

    packet: str
    revision: int
    change: Change


def serve(packet_path: Path, on_ready: Callable[[str], None], port: int | None = None) -> None:
    """Until Ctrl+C. `on_ready` gets the page's address."""
    packet = read_packet(packet_path)
    with LabelLog(log_path(packet_path), packet) as log:
        listener, address = _listen(port)
        config = uvicorn.Config(
            application(log), log_level="error", lifespan="off", ws="none", proxy_headers=False
        )
        with listener, suppress(KeyboardInterrupt):
            on_ready(f"{address}/")
            uvicorn.Server(config).run([listener])


def application(log: LabelLog) -> Starlette:
    """Handlers never yield while they use the log, so saves cannot interleave."""
    packet = log.forms.packet
    items = {item.alias: item for item in packet.items}
    files = {
        path.name: (path.read_bytes(), _MEDIA[path.suffix])
        for path in _STATIC.iterdir()
        if path.suffix in _MEDIA
    }

    async def static(request: Request) -> Response:
        found = files.get(request.path_params.get("name", "page.html"))
        return Response(found[0], media_type=found[1]) if found else _refusal(404, "No such page.")

    async def codebook(_: Request) -> Response:
        policy = {"Content-Security-Policy": f"{_SEALED}; style-src 'unsafe-inline'"}
        return HTMLResponse(codebook_page(packet.codebook), headers=policy)

    async def whole(_: Request) -> Response:
        return _json(packet_data(packet))

    async def forms(_: Request) -> Response:
        return _json({"packet": packet.id, **forms_data(log.forms)})

    async def pulse(_: Request) -> Response:
        acts = sum(len(form.acts) for form in log.forms.by_alias.values())
        return _json({"packet": packet.id, "acts": acts})

    async def trace(request: Request) -> Response:
        item = items.get(request.path_params["alias"])
        return _json(item_data(item)) if item else _refusal(404, "No such trace.")

    async def save(request: Request) -> Response:
        try:
            return _save(log, Save.model_validate_json(await request.body()))
        except ValidationError as error:
            return _refusal(400, f"Not a change: {error.errors()[0]['msg']}.")
        except InputError as error:
            return _refusal(400, str(error))
        except OSError as error:
            return _refusal(507, f"{log.path.name} cannot be written ({error.strerror}).")

    routes = [
        Route("/", static),
        Route("/codebook", codebook),
        Route("/api/packet", whole),
        Route("/api/forms", forms),
        Route("/api/pulse", pulse),
        Route("/api/traces/{alias}", trace),
        Route("/api/changes", save, methods=["POST"]),
        Route("/{name}", static),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=_guard)])


def _save(log: LabelLog, save: Save) -> Response:
    change, form = save.change, log.forms.by_alias.get(save.change.alias)
    if save.packet != log.forms.packet.id:
        return _refusal(421, "The server now holds another packet.")
    if form and (change.edits or change.undo) and save.revision != len(form.acts):
        # A change whose "saved" never arrived is sent again, and must not count twice.
        if form.acts[save.revision : save.revision + 1] == [change]:
            return _json({"saved": True})
        return _refusal(409, "This trace was changed in another tab.")
    log.append([change])
    return _json({"saved": True})


async def _guard(request: Request, handler: Handler) -> Response:
    response = await handler(request) if _is_own(request) else _refusal(403, "Not from this page.")
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _is_own(request: Request) -> bool:
    """The host's name is checked because another site can point a name of its own at loopback."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if host.partition(":")[0] not in (HOST, "localhost"):
        return False
    if request.method not in ("GET", "HEAD") or origin:
        return origin == f"http://{host}"
    # A link may lead to the page, which holds no data and cannot be framed.
    site = request.headers.get("sec-fetch-site", "none")
    return site in ("none", "same-origin") or request.url.path == "/"


def _listen(port: int | None) -> tuple[socket.socket, str]:
    if port is None:
        with suppress(InputError):
            return listen(USUAL_PORT)
    return listen(port or 0)


def _json(content: object, status: int = 200) -> Response:
    return Response(json_line(content), status, media_type="application/json")


def _refusal(status: int, problem: str) -> Response:
    return _json({"problem": problem}, status)
