"""Open a socket that only this machine can reach."""

import os
import socket

from .errors import InputError

HOST = "127.0.0.1"


def listen(port: int = 0) -> tuple[socket.socket, str]:
    """Return a listening socket and its address. Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"port {port}: cannot be used ({os.strerror(error.errno or 0)}). Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{HOST}:{listener.getsockname()[1]}"
