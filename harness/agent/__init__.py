"""A durable agent: a responder that streams a model, runs its tools and compacts its context."""

from perdure.agent._agent import Agent as Agent
from perdure.agent._approvals import Approval as Approval
from perdure.agent._approvals import Question as Question
from perdure.agent._approvals import pending_approvals as pending_approvals
from perdure.agent._approvals import pending_questions as pending_questions
from perdure.agent._configuration import Compaction as Compaction
from perdure.agent._configuration import Overrides as Overrides
from perdure.agent._configuration import overrides as overrides
from perdure.agent._forking import fork_run as fork_run
from perdure.agent._hooks import AskApproval as AskApproval
from perdure.agent._hooks import Block as Block
from perdure.agent._hooks import Hooks as Hooks
from perdure.agent._inspecting import request_of as request_of
from perdure.agent._media import Media as Media
from perdure.agent._model import AssistantMessage as AssistantMessage
from perdure.agent._model import ContextOverflow as ContextOverflow
from perdure.agent._model import Listener as Listener
from perdure.agent._model import MediaRefused as MediaRefused
from perdure.agent._model import Message as Message
from perdure.agent._model import Model as Model
from perdure.agent._model import ModelError as ModelError
from perdure.agent._model import ModelRequest as ModelRequest
from perdure.agent._model import ModelUsage as ModelUsage
from perdure.agent._model import ToolCall as ToolCall
from perdure.agent._model import ToolResult as ToolResult
from perdure.agent._model import ToolSpec as ToolSpec
from perdure.agent._model import UserMessage as UserMessage
from perdure.agent._scripted import ScriptedModel as ScriptedModel
from perdure.agent._spending import Budget as Budget
from perdure.agent._spending import usage as usage
from perdure.agent._tool_context import ToolContext as ToolContext
from perdure.agent._tools import Tool as Tool
from perdure.agent._tools import tool as tool

# Type checkers go by the `as` above, and would take a computed `__all__` for an empty one.
globals()["__all__"] = [name for name in dir() if name[0].isalpha()]
