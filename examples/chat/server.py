"""A chat service: an agent, its worker, and the routes for browsers. See docs/chat.md."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request

from perdure import Conversation, Harness
from perdure.agent import (
    Agent,
    AskApproval,
    AssistantMessage,
    Hooks,
    Listener,
    ModelRequest,
    ScriptedModel,
    ToolCall,
    ToolResult,
    tool,
)
from perdure.web.chat import create_chat_app


@tool()
def refund(cents: int) -> str:
    """Refund the customer's last order."""
    print(f"The bank refunds {cents} cents.", flush=True)
    return f"Refunded {cents} cents."


async def pretend(request: ModelRequest, on_text: Listener) -> AssistantMessage:
    """Stands in for a real model, such as "anthropic:NAME"."""
    last, calls = request.messages[-1], []
    if isinstance(last, ToolResult):
        text = "That was not allowed, I am afraid." if last.error else "Your money is on its way."
    else:
        on_text.reasoning("A broken teapot is refunded in full.")
        text = "I am sorry to hear that. Let me refund it."
        calls = [ToolCall(id="1", name="refund", arguments={"cents": 900})]
    for index, word in enumerate(text.split()):
        on_text(f" {word}" if index else word)
        await asyncio.sleep(0.15)
    return AssistantMessage(text=text, tool_calls=calls)


support = Agent(
    "chat.support",
    model=ScriptedModel(pretend),
    tools=[refund],
    hooks=Hooks(before_tool=lambda context, call: AskApproval("It is money.")),
)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with Harness.open(tasks=[support]) as harness:
        await harness.resume()
        app.state.harness = harness
        yield


async def authorize(request: Request, chat_id: str) -> Conversation | None:
    user = request.headers.get("x-user", "")  # stands for your own session
    if not user.isalnum():
        return None
    # With the user in its name, no id leads to somebody else's conversation.
    return await app.state.harness.conversation(f"{user}/{chat_id}", responder=support)


app = FastAPI(lifespan=lifespan)
app.mount("/chat", create_chat_app(lambda: app.state.harness, authorize=authorize))

if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000))
    print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/chat", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
