"""The phases of an agent that is called, and so answers in a conversation that it makes."""

from typing import Any, TypeAlias

from perdure import (
    Doc,
    Runtime,
    Task,
)
from perdure.agent._output import OutputType

_AgentRuntime: TypeAlias = Runtime[list[Any], Any]

# The unanswered submissions for which a called agent has failed.
_reported = Doc("agent.reported", list[str], initial=list, scope="task")


class Delegating:
    def __init__(self, agent: Task[list[Any], Any], output: OutputType[Any] | None) -> None:
        self._name = agent.name
        self._output = output
        self._to_await_answer = agent.phase(self.await_answer)

    async def start(self, rt: _AgentRuntime) -> None:
        async with rt.commit() as tx:
            conversation = tx.create_conversation(responder=self._name)
            for content in rt.input[:-1]:
                tx.append("input", content, conversation=conversation)
            submission = await tx.submit(rt.input[-1], conversation=conversation)
            tx.checkpoint(self._to_await_answer(conversation, submission))

    async def await_answer(self, rt: _AgentRuntime, conversation: str, submission: str) -> None:
        """`conversation` is stored for those who want to watch it."""
        settled, output = await rt.wait_submission(submission), self._output
        if settled.answer is None:
            async with rt.commit() as tx:
                if submission in (reported := await tx.doc(_reported)):  # so this is a retry
                    again = await tx.proceed(conversation=conversation)
                    tx.checkpoint(self._to_await_answer(conversation, again))
                else:
                    reported.append(submission)
                    tx.fail(str(settled.detail), {"reason": settled.reason})
        else:
            text = settled.answer.data["text"]
            await rt.complete(text if output is None else output.parse(text))
