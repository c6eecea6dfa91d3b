"""Ports and URLs for the servers that tests start."""

import secrets
import socket
from contextlib import suppress
from urllib.parse import quote

from psycopg.conninfo import conninfo_to_dict

LOOPBACK = "127.0.0.1"

# Below the ports that outgoing connections get, so that none takes a stopped server's port.
PORTS = range(15_000, 32_000)


def free_port():
    while True:
        port = secrets.choice(PORTS)  # Tests may seed `random` alike in every process.
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port


def connection_parts(url):
    parts = {"host": LOOPBACK, "port": "5432", **conninfo_to_dict(url)}
    return {"dbname": parts["user"], **parts}


def through_port(url, port, host=LOOPBACK):
    """The same user and database, reached in plain text through a loopback port."""
    parts = connection_parts(url)
    login = ":".join(quote(parts[key], safe="") for key in ("user", "password") if key in parts)
    database = quote(parts["dbname"], safe="")
    return f"postgresql://{login}@{host}:{port}/{database}?sslmode=disable&gssencmode=disable"
