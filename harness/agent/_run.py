"""The phases of an agent's task: ask the model, run the tools that it calls, and ask again.

Checkpoints hold only counts and ids. All else is read from the transcript.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from attrs import asdict, evolve, frozen

from perdure import (
    Completed,
    DefinitionError,
    Failed,
    Faulted,
    Runtime,
    Task,
    TaskId,
    TaskTx,
    Tx,
)
from perdure.agent._asking import ask_model, count_usage, pause_after
from perdure.agent._calling import Calling
from perdure.agent._compacting import Compacting, Summary
from perdure.agent._configuration import Configuration
from perdure.agent._hooks import try_hook
from perdure.agent._model import (
    AssistantMessage,
    ContextOverflow,
    ModelError,
    ModelRequest,
    ToolCall,
    ToolResult,
)
from perdure.agent._sizing import find_cut, size_in_tokens
from perdure.agent._transcript import ActiveTranscript, read_active, read_calls, result_of

_AgentRuntime: TypeAlias = Runtime[list[Any], str]


@frozen(kw_only=True)
class Turn:
    """How far the run is with one response."""

    rounds: int = 0  # before this one
    failures: int = 0
    interruptions: int = 0
    compacted: bool = False
    overflowed: bool = False


@frozen(kw_only=True)
class Round:
    number: int
    response: str  # the entry that holds the calls
    sequential: bool
    started: int = 0
    live: dict[int, TaskId[str]]  # by the index of the call


class Run:
    def __init__(self, name: str, configuration: Configuration) -> None:
        self._name = name
        self._configuration = configuration
        self._calling = Calling(name, configuration)
        self.compacting = Compacting(name, configuration)

    def add_phases(self, agent: Task[list[Any], str]) -> None:
        self._to_ask = agent.phase(self.ask)
        self._to_call_tools = agent.phase(self.call_tools)
        self._to_take_summary = agent.phase(self.take_summary)
        self._to_await_answer = agent.phase(self.await_answer)
        self._to_unwound = agent.phase(self.unwound)
        agent.on_abort(self.unwind)
        agent.requires = [self._calling.task, self.compacting.compact]

    async def start(self, rt: _AgentRuntime) -> None:
        if not rt.input and not (rt.is_run and (await read_active(rt)).awaits_reply):
            await rt.fail("There is no input to answer.", reason="nothing_to_answer")
        elif rt.is_run:
            await self.ask(rt, Turn())
        else:
            await self._delegate(rt)

    # ---- Asking ----

    async def ask(self, rt: _AgentRuntime, turn: Turn) -> None:
        if (part := await rt.stored_output()) or rt.restarts:
            return await self._recover(rt, turn, part)
        try:
            configuration = await self._configuration.of_conversation(rt)
        except DefinitionError as error:
            return await rt.fail(str(error), reason="model_error")
        active = await read_active(rt)
        request = ModelRequest(
            instructions=configuration.instructions,
            messages=active.messages(),
            tools=[tool.spec for tool in configuration.tools.values()],
        )
        if not turn.compacted and (room := _room_left(configuration, active, request)) is not None:
            if room < 0 and _can_compact(configuration, active):
                async with rt.commit() as tx:
                    return self._wait_for_summary(tx, turn)
            early = configuration.compaction.background_tokens
            if room < early and _can_compact(configuration, active):
                await self.compacting.start_in_background(rt, active)
        return await self._send(rt, turn, configuration, active, request)

    async def _recover(self, rt: _AgentRuntime, turn: Turn, part: str) -> None:
        failures = turn.failures + bool(rt.restarts)
        async with rt.commit() as tx:
            _keep_part(tx, part)
            if failures < self._configuration.retry.attempts:
                turn = evolve(turn, failures=failures, interruptions=turn.interruptions + 1)
                tx.checkpoint(self._to_ask(turn))
            else:
                tx.fail("The process died in the last attempt to answer.", reason="interrupted")

    async def _send(
        self,
        rt: _AgentRuntime,
        turn: Turn,
        configuration: Configuration,
        active: ActiveTranscript,
        request: ModelRequest,
    ) -> None:
        hooks, model = configuration.hooks, configuration.model
        request = await try_hook(hooks, "before_request", ModelRequest, rt, request) or request
        streamed: list[str] = []

        def on_text(text: str) -> None:
            streamed.append(text)
            rt.output(text)

        try:
            response = await ask_model(rt, model, request, on_text)
        except ModelError as error:
            failed = AssistantMessage(text="".join(streamed), stop="error", usage=error.usage)
            async with rt.commit() as tx:
                _append_response(tx, failed, model=model.name, error=str(error))
                await count_usage(rt, tx, model, error.usage)
                self._after_error(tx, turn, error, _can_compact(configuration, active))
            return
        if response.stop != "length":
            response = evolve(response, stop="tool_use" if response.tool_calls else "stop")
        await try_hook(hooks, "after_response", object, rt, response)
        async with rt.commit() as tx:
            id = _append_response(tx, response, model=model.name)
            await count_usage(rt, tx, model, response.usage)
            if response.stop == "tool_use":
                called = (configuration.tools.get(call.name) for call in response.tool_calls)
                sequential = any(tool.sequential for tool in called if tool is not None)
                round = Round(number=turn.rounds + 1, response=id, sequential=sequential, live={})
                tx.checkpoint(self._to_call_tools(round))
            else:
                tx.answer(id)
                tx.complete(response.text)

    def _after_error(
        self, tx: TaskTx[str], turn: Turn, error: ModelError, can_compact: bool
    ) -> None:
        failures = turn.failures + 1
        if isinstance(error, ContextOverflow) and can_compact and not turn.overflowed:
            self._wait_for_summary(tx, evolve(turn, overflowed=True))
        elif (pause := pause_after(error, failures, self._configuration.retry)) is not None:
            tx.sleep(pause, then=self._to_ask(evolve(turn, failures=failures)))
        else:
            tx.fail(str(error), reason="model_error")

    def _wait_for_summary(self, tx: TaskTx[str], turn: Turn) -> None:
        id = tx.create_task(self.compacting.summarize, None)
        tx.wait([id], then=self._to_take_summary(evolve(turn, compacted=True), id))

    async def take_summary(
        self, rt: _AgentRuntime, turn: Turn, summarizing: TaskId[Summary | None]
    ) -> None:
        (outcome,) = await rt.outcomes([summarizing])
        async with rt.commit() as tx:
            if isinstance(outcome, Completed):
                if summary := outcome.result:
                    tx.append("summary", {"text": summary.text}, head=summary.cut)
                tx.checkpoint(self._to_ask(turn))
            else:
                why = outcome.message if isinstance(outcome, Failed | Faulted) else outcome.reason
                tx.fail(f"The conversation could not be compacted: {why}", reason="model_error")

    # ---- Rounds ----

    async def call_tools(self, rt: _AgentRuntime, round: Round) -> None:
        """Runs once to begin a round, and again whenever some of its calls have ended."""
        calls = await read_calls(rt, round.response)
        ended_ids = rt.wake.ended if rt.wake else ()
        ended = {index: id for index, id in round.live.items() if id in ended_ids}
        live = {index: id for index, id in round.live.items() if index not in ended}
        results = await self._results(rt, calls, ended)
        started = min(round.started + (not live), len(calls)) if round.sequential else len(calls)
        async with rt.commit() as tx:
            _append_results(tx, results)
            for index in range(round.started, started):
                live[index] = tx.create_task(self._calling.task, calls[index])
            if live:
                then = self._to_call_tools(evolve(round, started=started, live=live))
                tx.wait(list(live.values()), policy="any", then=then)
            elif (most := self._configuration.max_turns) is not None and round.number >= most:
                message = f"The run has reached max_turns={most}. Call proceed() to go on."
                tx.fail(message, reason="turn_limit")
            else:
                await tx.boundary()
                tx.checkpoint(self._to_ask(Turn(rounds=round.number)))

    async def _results(
        self, rt: _AgentRuntime, calls: Sequence[ToolCall], ended: dict[int, TaskId[str]]
    ) -> dict[int, ToolResult]:
        outcomes = await rt.outcomes(list(ended.values())) if ended else []
        return {
            index: await self._calling.result(rt, calls[index], id, outcome)
            for (index, id), outcome in zip(ended.items(), outcomes, strict=True)
        }

    # ---- Aborting ----

    async def unwind(self, rt: _AgentRuntime) -> None:
        part, results = await rt.stored_output(), {}
        if (round := rt.state.args.get("round")) is not None:
            calls = await read_calls(rt, round.response)
            results = await self._results(rt, calls, round.live)
            for index in range(round.started, len(calls)):
                results[index] = result_of(calls[index], "The call never started.", "aborted")
        if part or results:
            async with rt.commit() as tx:
                _keep_part(tx, part)
                _append_results(tx, results)
                tx.checkpoint(self._to_unwound())

    async def unwound(self, rt: _AgentRuntime) -> None:
        """Never runs. An abort handler that is rerun at this checkpoint has nothing left to add."""

    # ---- As an ordinary task ----

    async def _delegate(self, rt: _AgentRuntime) -> None:
        async with rt.commit() as tx:
            conversation = tx.create_conversation(responder=self._name)
            for content in rt.input[:-1]:
                tx.append("input", content, conversation=conversation)
            submission = await tx.submit(rt.input[-1], conversation=conversation)
            tx.checkpoint(self._to_await_answer(conversation, submission))

    async def await_answer(self, rt: _AgentRuntime, conversation: str, submission: str) -> None:
        """`conversation` is stored for those who want to watch it."""
        settled = await rt.wait_submission(submission)
        if settled.answer is None:
            await rt.fail(str(settled.detail), {"reason": settled.reason})
        else:
            await rt.complete(settled.answer.data["text"])


def _room_left(
    configuration: Configuration, active: ActiveTranscript, request: ModelRequest
) -> int | None:
    """The tokens that are free below the reserve, or None if nothing is to be done about it."""
    window, compaction = configuration.context_window, configuration.compaction
    if window is None or not compaction.enabled:
        return None
    return window - compaction.reserve_tokens - size_in_tokens(active, request)


def _can_compact(configuration: Configuration, active: ActiveTranscript) -> bool:
    return configuration.compaction.enabled and find_cut(active, configuration) is not None


def _append_response(tx: Tx, response: AssistantMessage, **more: str) -> str:
    return tx.append("assistant", {**asdict(response, recurse=False), **more})


def _keep_part(tx: Tx, text: str) -> None:
    if text:
        _append_response(tx, AssistantMessage(text=text, stop="aborted"))


def _append_results(tx: Tx, results: dict[int, ToolResult]) -> None:
    for index, result in results.items():
        tx.append("tool_result", {**asdict(result), "index": index})
