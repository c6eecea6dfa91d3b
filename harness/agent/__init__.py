"""A durable agent: a responder that streams a model, runs its tools and compacts its context."""

from perdure.agent._agent import Agent
from perdure.agent._approvals import Approval, pending_approvals
from perdure.agent._asking import usage
from perdure.agent._configuration import Compaction, Overrides, overrides
from perdure.agent._hooks import AskApproval, Block, Hooks
from perdure.agent._model import (
    AssistantMessage,
    ContextOverflow,
    Message,
    Model,
    ModelError,
    ModelRequest,
    ModelUsage,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from perdure.agent._scripted import ScriptedModel
from perdure.agent._tool_context import ToolContext
from perdure.agent._tools import Tool, tool

__all__ = [
    "Agent",
    "Approval",
    "AskApproval",
    "AssistantMessage",
    "Block",
    "Compaction",
    "ContextOverflow",
    "Hooks",
    "Message",
    "Model",
    "ModelError",
    "ModelRequest",
    "ModelUsage",
    "Overrides",
    "ScriptedModel",
    "Tool",
    "ToolCall",
    "ToolContext",
    "ToolResult",
    "ToolSpec",
    "UserMessage",
    "overrides",
    "pending_approvals",
    "tool",
    "usage",
]
