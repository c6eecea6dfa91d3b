"""The phases of an agent's task: ask the model, run the tools that it calls, and ask again.

Each request and each call is a child. Checkpoints hold only counts and ids, and all else is read
from the transcript.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from copy import copy
from decimal import Decimal
from typing import Any, TypeAlias

from attrs import Factory, evolve, frozen

from perdure import (
    Completed,
    Context,
    DefinitionError,
    Entry,
    Fail,
    Failed,
    Faulted,
    Json,
    Runtime,
    Task,
    TaskId,
    TaskTx,
    Tx,
)
from perdure.agent._calling import Calling, result_data
from perdure.agent._compacting import Compacting, Summary
from perdure.agent._configuration import Configuration
from perdure.agent._delegating import Delegating
from perdure.agent._edits import find_edits
from perdure.agent._hooks import HookFailed, call_hook, pass_before_request
from perdure.agent._model import (
    AssistantMessage,
    ModelRequest,
    ModelUsage,
    ToolCall,
    price_of,
    response_to_json,
)
from perdure.agent._output import UnfitAnswer
from perdure.agent._place import place_of
from perdure.agent._reading import read_active, read_round
from perdure.agent._repeating import has_record
from perdure.agent._requesting import Requesting, Setback, StoredRequest, ending_of
from perdure.agent._sizing import find_cut, size_in_tokens
from perdure.agent._spending import Account, Budget, Spent, charge, spent_on
from perdure.agent._transcript import ActiveTranscript, WhichMedia, result_of

_AgentRuntime: TypeAlias = Runtime[list[Any], Any]

_CUT_OFF = (
    "The answer was cut off by the model's length limit. What there is of it is in the transcript."
    " Ask for the rest or for less, or raise the model's `max_tokens`."
)


@frozen(kw_only=True)
class Progress:
    """What a run carries from turn to turn."""

    input: str | None = None  # a digest, by which a fork notices that it has another
    spent: Spent = Factory(Spent)  # with a turn for each response
    # Of the last response, as a guess at the next.
    last_output_tokens: int = 0
    last_cost: Decimal = Decimal(0)
    unfit_answers: int = 0


@frozen(kw_only=True)
class Turn:
    """How far the run is with one response."""

    rounds: int = 0  # before this one
    failures: int = 0
    interruptions: int = 0
    compacted: bool = False
    overflowed: bool = False
    requests: int = 0
    without_media: tuple[WhichMedia, str] | None = None  # and the provider's words
    progress: Progress = Factory(Progress)


@frozen(kw_only=True)
class Round:
    number: int
    response: str  # the entry that holds the calls
    sequential: bool
    started: int = 0
    live: dict[int, TaskId[str]]  # by the index of the call
    safe: list[int] = Factory(list)  # the calls that have no effects
    progress: Progress = Factory(Progress)
    # For its subagents, which read them here.
    max_turns: int | None = None
    budget: Budget = Factory(Budget)
    gated: bool = True


class Run:
    def __init__(self, name: str, configuration: Configuration) -> None:
        self._name = name
        self._configuration = configuration
        self._calling = Calling(name, configuration)
        self._requesting = Requesting(name, configuration)
        self.compacting = Compacting(name, configuration, self._requesting)

    def add_phases(self, agent: Task[list[Any], Any]) -> None:
        self._to_ask = agent.phase(self.ask)
        self._to_take_response = agent.phase(self.take_response)
        self._to_call_tools = agent.phase(self.call_tools)
        self._to_take_summary = agent.phase(self.take_summary)
        self._delegating = Delegating(agent, self._configuration.output)
        self._to_unwound = agent.phase(self.unwound)
        agent.on_abort(self.unwind, effects=False)
        agent.requires = [self._requesting.task, self._calling.task, self.compacting.compact]

    async def start(self, rt: _AgentRuntime) -> None:
        if not rt.input and not (rt.is_run and (await read_active(rt)).awaits_reply):
            await rt.fail("There is no input to answer.", reason="nothing_to_answer")
        elif await rt.become_run():
            await self.ask(rt, Turn(progress=Progress(input=_digest(rt.input))))
        else:
            await self._delegating.start(rt)

    # ---- Asking ----

    async def ask(self, rt: _AgentRuntime, turn: Turn) -> None:
        _refuse_other_input(rt, turn.progress)
        # Version 1 streamed in this phase.
        if (rt.restarts or turn.progress.input is None) and (part := await rt.stored_output()):
            async with rt.commit() as tx:
                _keep_part(tx, part)
                tx.checkpoint(self._to_ask(evolve(turn, interruptions=turn.interruptions + 1)))
            return
        try:
            await self._ask(rt, turn, await self._configuration.of_conversation(rt))
        except DefinitionError as error:
            await rt.fail(str(error), reason="model_error")
        except HookFailed as error:
            await rt.fail(str(error), reason="hook_error")

    async def _ask(self, rt: _AgentRuntime, turn: Turn, configuration: Configuration) -> None:
        active = view = await read_active(rt)
        if turn.without_media is not None:
            (view := copy(active)).drop_media(*turn.without_media)
        tools, notes = await configuration.offer(rt)
        instructions = await configuration.instructions_for(rt)
        request = ModelRequest(
            instructions="\n\n".join(filter(None, [instructions, *notes])),
            messages=view.messages(),
            tools=[tool.spec for tool in tools.values()],
            output_schema=configuration.output and configuration.output.schema,
        )
        size = size_in_tokens(view, request)
        if stop := await self._limit_reached(rt, configuration, turn.progress, size):
            return await rt.fail(f"{stop[1]} Call proceed() to go on.", reason=stop[0])
        if not turn.compacted and (room := _room_left(configuration, size)) is not None:
            if room < 0 and _can_compact(configuration, active):
                async with rt.commit() as tx:
                    return self._wait_for_summary(tx, turn)
            early = configuration.compaction.background_tokens
            if room < early and _can_compact(configuration, active):
                await self.compacting.start_in_background(rt, active)
        request = await pass_before_request(configuration.hooks, rt, request)
        async with rt.commit() as tx:
            stored = _store_request(tx, configuration.model.name, request, active)
            # Only a turn's first request takes a number, so that runs align whatever they retried.
            key = f"{turn.progress.spent.turns}.{turn.requests}" if turn.requests else None
            id = tx.create_task(self._requesting.task, stored, key=key)
            turn = evolve(turn, requests=turn.requests + 1)
            return tx.wait([id], then=self._to_take_response(turn, id, stored.model))

    async def _limit_reached(
        self, rt: _AgentRuntime, configuration: Configuration, progress: Progress, size: int
    ) -> tuple[str, str] | None:
        """The reason not to send a request of this size, and its words."""
        guess = ModelUsage(input_tokens=size, output_tokens=progress.last_output_tokens)
        above = (await place_of(rt)).above
        limited = [self._account(rt, progress.spent)] if configuration.budget != Budget() else []
        for account in (*limited, *above):
            total = await account.total(rt)
            # Only a response shows what the provider's cache saves.
            cost = progress.last_cost or price_of(configuration.model, guess)
            if why := account.over_budget(total, spent_on(evolve(guess, cost=cost))):
                return "budget", why
            if account in above and (why := account.out_of_turns(total)):
                return "turn_limit", why
        return None

    def _account(self, context: Context, spent: Spent) -> Account:
        return Account(
            agent=self._name,
            run_id=context.task_id,
            conversation_id=context.conversation_id,
            max_turns=self._configuration.max_turns,
            budget=self._configuration.budget,
            spent=spent,
        )

    async def take_response(
        self, rt: _AgentRuntime, turn: Turn, request: TaskId[AssistantMessage], model: str
    ) -> None:
        ending, place = await ending_of(rt, request), await place_of(rt)
        if isinstance(ending, Setback):
            return await self._take_setback(rt, turn, ending, model)
        response, hooks, refusal = ending, self._configuration.hooks, None
        try:
            await call_hook("after_response", hooks.after_response, object, rt, response)
        except HookFailed as error:
            refusal = str(error)
        progress = evolve(
            turn.progress,
            spent=turn.progress.spent + spent_on(response.usage, turns=1),
            last_output_tokens=response.usage.output_tokens,
            last_cost=response.usage.cost,
        )
        tools = [await self._configuration.tool_named(rt, c.name) for c in response.tool_calls]
        safe = [
            index
            for index, (tool, call) in enumerate(zip(tools, response.tool_calls, strict=True))
            if tool and (tool.replay == "safe" or await has_record(rt, place, tool, call))
        ]
        async with rt.commit() as tx:
            await charge(rt, tx, model, response.usage, place.above, turns=1)
            if turn.without_media is not None:  # it has shown that the media was the cause
                which, reason = turn.without_media
                tx.append("media_refused", {"which": which, "reason": reason})
            if refusal is not None:
                _append_response(tx, evolve(response, stop="error"), model=model, error=refusal)
                tx.fail(refusal, reason="hook_error")
            elif response.stop == "length":
                _append_response(tx, response, model=model)
                tx.fail(_CUT_OFF, reason="length")
            elif response.stop == "stop":
                self._answer(tx, Turn(rounds=turn.rounds, progress=progress), response, model)
            else:
                round = Round(
                    number=turn.rounds + 1,
                    response=_append_response(tx, response, model=model),
                    sequential=any(tool.sequential for tool in tools if tool is not None),
                    live={},
                    safe=safe,
                    progress=progress,
                    max_turns=self._configuration.max_turns,
                    budget=self._configuration.budget,
                    gated=hooks.before_tool is not None,
                )
                tx.checkpoint(self._to_call_tools(round))
        return None

    def _answer(self, tx: TaskTx[Any], next: Turn, response: AssistantMessage, model: str) -> None:
        output = self._configuration.output
        try:
            result = response.text if output is None else output.parse(response.text)
        except UnfitAnswer as problems:
            _append_response(tx, response, model=model)
            unfit = next.progress.unfit_answers + 1
            if unfit >= self._configuration.retry.attempts:
                message = f"None of {unfit} answers fitted `output_type`. In the last:\n{problems}"
                return tx.fail(message, reason="invalid_output")
            again = f"That answer does not fit its JSON Schema:\n{problems}\nGive only the JSON."
            tx.append("note", {"text": again})
            progress = evolve(next.progress, unfit_answers=unfit)
            return tx.checkpoint(self._to_ask(evolve(next, progress=progress)))
        typed = {} if output is None else {"output": output.to_json(result)}
        tx.answer(_append_response(tx, response, model=model, **typed))
        return tx.complete(result)

    async def _take_setback(
        self, rt: _AgentRuntime, turn: Turn, setback: Setback, model: str
    ) -> None:
        part, above = await rt.stored_output(), (await place_of(rt)).above
        progress = evolve(turn.progress, spent=turn.progress.spent + spent_on(setback.usage))
        turn = evolve(turn, progress=progress)
        remedy = await self._remedy(rt, turn, setback)
        failures = turn.failures + (setback.cause != "shutdown")
        async with rt.commit() as tx:
            await charge(rt, tx, model, setback.usage, above)
            if setback.was_cut_off:
                _keep_part(tx, part, setback.usage)
            else:
                failed = AssistantMessage(text=part, stop="error", usage=setback.usage)
                _append_response(tx, failed, model=model, error=setback.message)
            if remedy is not None and remedy.overflowed != turn.overflowed:
                self._wait_for_summary(tx, remedy)
            elif remedy is not None:
                tx.checkpoint(self._to_ask(remedy))
            elif (pause := setback.pause(failures, self._configuration.retry)) is None:
                reason = "interrupted" if setback.was_cut_off else "model_error"
                tx.fail(setback.message, reason=reason)
            elif setback.was_cut_off:
                turn = evolve(turn, failures=failures, interruptions=turn.interruptions + 1)
                tx.checkpoint(self._to_ask(turn))
            else:
                tx.sleep(pause, then=self._to_ask(evolve(turn, failures=failures)))

    async def _remedy(self, rt: _AgentRuntime, turn: Turn, setback: Setback) -> Turn | None:
        """The turn with a smaller request, if that may get past the provider's refusal."""
        if setback.cause not in ("overflow", "media"):
            return None
        active = await read_active(rt)
        may_compact = setback.cause == "overflow" and not turn.overflowed
        if may_compact and _can_compact(await self._configuration.of_conversation(rt), active):
            return evolve(turn, overflowed=True)
        tried = copy(active)
        if turn.without_media is not None:
            tried.drop_media(*turn.without_media)
        why = f"The model refused it: {setback.message[:300]}"
        which: WhichMedia
        for which in ("new", "all"):
            (smaller := copy(tried)).drop_media(which, why)
            if smaller.messages() != tried.messages():
                return evolve(turn, without_media=(which, why))
        return None

    def _wait_for_summary(self, tx: TaskTx[Any], turn: Turn) -> None:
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
                by_hook = isinstance(outcome, Failed) and outcome.detail == "hook_error"
                reason = "hook_error" if by_hook else "model_error"
                tx.fail(f"The conversation could not be compacted: {why}", reason=reason)

    # ---- Rounds ----

    async def call_tools(self, rt: _AgentRuntime, round: Round) -> None:
        """Runs once to begin a round, and again whenever some of its calls have ended."""
        _refuse_other_input(rt, round.progress)
        calls, written = await read_round(rt, round.response)
        ended_ids = rt.wake.ended if rt.wake else ()
        ended = {index: id for index, id in round.live.items() if id in ended_ids}
        live = {index: id for index, id in round.live.items() if index not in ended}
        results = await self._results(rt, calls, written, ended)
        started = min(round.started + (not live), len(calls)) if round.sequential else len(calls)
        account, stop = self._account(rt, Spent(turns=round.number)), None
        if not live and started == round.started and account.max_turns is not None:
            stop = account.out_of_turns(await account.total(rt))
        async with rt.commit() as tx:
            _append_results(tx, results)
            for index in range(round.started, started):
                effects = index not in round.safe
                live[index] = tx.create_task(self._calling.task, calls[index], effects=effects)
            if live:
                then = self._to_call_tools(evolve(round, started=started, live=live))
                tx.wait(list(live.values()), policy="any", then=then)
            elif stop is not None:
                tx.fail(f"{stop} Call proceed() to go on.", reason="turn_limit")
            else:
                await tx.boundary()
                tx.checkpoint(self._to_ask(Turn(rounds=round.number, progress=round.progress)))

    async def _results(
        self,
        rt: _AgentRuntime,
        calls: Sequence[ToolCall],
        written: Mapping[str | None, list[Entry]],
        ended: dict[int, TaskId[str]],
    ) -> dict[int, Json]:
        outcomes = await rt.outcomes(list(ended.values())) if ended else []
        return {
            index: await self._calling.result(rt, calls[index], id, outcome, written.get(id, []))
            for (index, id), outcome in zip(ended.items(), outcomes, strict=True)
        }

    # ---- Aborting ----

    async def unwind(self, rt: _AgentRuntime) -> None:
        args, above = rt.state.args, (await place_of(rt)).above
        part, results, used = await rt.stored_output(), {}, ModelUsage()
        if "request" in args:
            used = (await ending_of(rt, args["request"])).usage
        if (round := args.get("round")) is not None:
            calls, written = await read_round(rt, round.response)
            results = await self._results(rt, calls, written, round.live)
            for index in range(round.started, len(calls)):
                never = result_of(calls[index], "The call never started.", "aborted")
                results[index] = result_data(never)
        if part or results or "request" in args:
            async with rt.commit() as tx:
                if "request" in args:
                    await charge(rt, tx, args["model"], used, above)
                _keep_part(tx, part, used)
                _append_results(tx, results)
                tx.checkpoint(self._to_unwound())

    async def unwound(self, rt: _AgentRuntime) -> None:
        """Never runs. An abort handler that is rerun at this checkpoint has nothing left to add."""


def _digest(inputs: list[Any]) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def _refuse_other_input(rt: _AgentRuntime, progress: Progress) -> None:
    if progress.input not in (None, _digest(rt.input)):
        raise Fail(
            "This fork has another input, but it keeps turns that answered the old one. Leave"
            " `before` out, or fork before the run's first request."
        )


def _store_request(
    tx: Tx, model: str, request: ModelRequest, active: ActiveTranscript
) -> StoredRequest:
    digest, messages = active.digest, active.messages()
    if edited := list(request.messages) != messages:
        data = {"edits": find_edits(request.messages, messages, active.edited)}
        tx.append("edited_request", data)
        digest = active.digest_with("edited_request", data)
    return StoredRequest(
        model=model,
        instructions=request.instructions,
        tools=list(request.tools),
        max_tokens=request.max_tokens,
        output_schema=request.output_schema,
        transcript=digest,
        edited=edited,
    )


def _room_left(configuration: Configuration, size: int) -> int | None:
    """The tokens that are free below the reserve, or None if nothing is to be done about it."""
    window, compaction = configuration.context_window, configuration.compaction
    if window is None or not compaction.enabled:
        return None
    return window - compaction.reserve_tokens - size


def _can_compact(configuration: Configuration, active: ActiveTranscript) -> bool:
    return configuration.compaction.enabled and find_cut(active, configuration) is not None


def _append_response(tx: Tx, response: AssistantMessage, **more: Json) -> str:
    return tx.append("assistant", {**response_to_json(response), **more})


def _keep_part(tx: Tx, text: str, used: ModelUsage | None = None) -> None:
    if text:
        _append_response(
            tx, AssistantMessage(text=text, stop="aborted", usage=used or ModelUsage())
        )


def _append_results(tx: Tx, results: dict[int, Json]) -> None:
    for index, result in results.items():
        tx.append("tool_result", {**result, "index": index})
