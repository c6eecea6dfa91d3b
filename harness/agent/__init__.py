"""A durable agent: a responder that streams a model, runs its tools and compacts its context."""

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

__all__ = [
    "AssistantMessage",
    "ContextOverflow",
    "Message",
    "Model",
    "ModelError",
    "ModelRequest",
    "ModelUsage",
    "ToolCall",
    "ToolResult",
    "ToolSpec",
    "UserMessage",
]
