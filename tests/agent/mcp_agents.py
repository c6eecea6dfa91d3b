"""An agent that calls whichever tool of an MCP server its input names."""

import os
import sys

from fastmcp.client.transports import StdioTransport
from pydantic_ai.mcp import MCPToolset

from perdure.agent import Agent, ScriptedModel, ToolResult
from tests.agent.helpers import call, calling
from tests.support.addresses import LOOPBACK

ARGUMENTS = {"refund": {"cents": 5}}


def reply(request, on_text):
    if isinstance(last := request.messages[-1], ToolResult):
        return "done"
    return calling(call(last.text, **ARGUMENTS.get(last.text, {})))


def toolset_at(calls, port):
    if port != "stdio":
        return MCPToolset(f"http://{LOOPBACK}:{port}/mcp")
    arguments = ["-m", "tests.agent.mcp_server", str(calls), port]
    transport = StdioTransport(sys.executable, arguments, dict(os.environ), log_file=sys.__stderr__)
    return MCPToolset(transport, init_timeout=60)


def agent_with(toolset, **options):
    return Agent("bot", model=ScriptedModel(reply), toolsets=[toolset], **options)


def __getattr__(name):
    if name != "DOOMED":
        raise AttributeError(name)
    return [agent_with(toolset_at(os.environ["MCP_CALLS"], os.environ["MCP_PORT"]))]
