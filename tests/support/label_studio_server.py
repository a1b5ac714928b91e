"""Serve Label Studio on a free loopback port, and print its address. Its own Python runs this.

`label-studio start` cannot take port 0, so its application is served directly.
"""

import os
import socket
import sys
from types import SimpleNamespace

USER, PASSWORD = "kim@example.org", "for this test only"
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


def only_loopback(event, arguments):
    """Its home page fetches tips from the web, which no setting turns off."""
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise socket.gaierror("this test is offline")


def serve(folder):
    os.environ.update(QUIET, LABEL_STUDIO_BASE_DATA_DIR=folder)
    sys.addaudithook(only_loopback)
    from label_studio import server

    server._setup_env()
    server._apply_database_migrations()
    user = {"username": USER, "password": PASSWORD, "user_token": None, "quiet_mode": True}
    server._create_user(SimpleNamespace(**user, enable_legacy_api_token=False), {})

    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    with ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler) as web:
        web.set_app(get_wsgi_application())
        print(f"serving http://127.0.0.1:{web.server_port}", flush=True)
        web.serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1])
