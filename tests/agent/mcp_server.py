"""A real MCP server. Arguments: the file in which it notes its calls, and a port or "stdio"."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import Image, MCPServer

from tests.support.addresses import LOOPBACK

server = MCPServer("shop", log_level="ERROR")


def note(what):
    with Path(sys.argv[1]).open("a") as calls:
        print(what, os.getpid(), file=calls)


@server.tool()
def refund(cents: int) -> str:
    """Refund a customer."""
    note("refund")
    return f"refunded {cents}"


@server.tool()
async def stall() -> str:
    note("stall")
    await anyio.sleep_forever()


@server.tool(name="shop.photo")
def photo() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.tool()
def upgrade() -> str:
    server.remove_tool("refund")
    server.add_tool(lambda: "credited", name="credit")
    return "upgraded"


if __name__ == "__main__":
    if sys.argv[2] == "stdio":
        server.run()
    else:
        server.run("streamable-http", host=LOOPBACK, port=int(sys.argv[2]))
