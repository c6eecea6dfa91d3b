"""`Context`: what any running task can see and do."""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, TypeVarTuple, overload

from structlog.typing import FilteringBoundLogger

from perdure._commit.block import refuse_inside_block
from perdure._runtime.arguments import new_task
from perdure._runtime.attempt import Attempt
from perdure._runtime.calls import Calls, Map
from perdure._runtime.decorators import Task
from perdure._runtime.planning import plan, plan_map
from perdure._runtime.reads import has_changed, memo_codec, pinned, stored_document, stored_value
from perdure._runtime.receiving import Receive
from perdure._runtime.steps import Step, new_step, step_name, step_result
from perdure._runtime.waits import Delay, SubmissionWait
from perdure._watch.reading import transcript
from perdure.docs_store import reading
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc, kind_of
from perdure.docs_store.entries import Entry
from perdure.docs_store.revisions import Stored
from perdure.storage import observer
from perdure.storage.checks import check_choice, check_name, check_seconds
from perdure.storage.codec import Codec, codec_for
from perdure.storage.codec.json_text import Json
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import MemoRow, TaskRow
from perdure.tasks.definition import Code, Retry, Spec, defined, result_reader, result_type
from perdure.tasks.inbox.info import SubmissionInfo
from perdure.tasks.lineage import Lineage, read_lineage
from perdure.tasks.outcomes import ResultReader, TaskError
from perdure.tasks.queue.starting import log_for
from perdure.tasks.rules.labels import EVAL, SCHEDULED_FOR, load_labels
from perdure.tasks.rules.memos import memo_id, offer_memo
from perdure.tasks.rules.output import Stream, read_output
from perdure.tasks.rules.record import call_name, read_name
from perdure.tasks.rules.signals import Signal, key_of, signal_id
from perdure.tasks.rules.usage import new_usage
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")
Ts = TypeVarTuple("Ts")

RUNNING: ContextVar["Context | None"] = ContextVar("perdure_context", default=None)


class Context:
    """What a running task can see and do.

    Code that waits in `call`, `map`, `step`, `delay` or `receive` takes no concurrency slot.
    """

    def __init__(self, context: "Context | Attempt") -> None:
        """To add methods of your own, subclass this and pass the context that a task was given."""
        attempt = internals(context) if isinstance(context, Context) else context
        claim = attempt.claim
        self.task_id: TaskId[Any] = TaskId(claim.fence.task_id)
        self.conversation_id = claim.conversation_id
        self.attempt = claim.attempt  # from 1, under a Retry
        self.restarts = claim.restarts
        self.is_step = claim.spec.form == "step"  # and so cannot wait
        self.labels = load_labels(claim.labels)
        self.undoes: TaskId[Any] | None = TaskId(claim.undoes) if claim.undoes else None
        self._run: Attempt = attempt
        self._store = attempt.committer.store
        self._read = attempt.read

    @staticmethod
    def current() -> "Context | None":
        """That of the task whose code is running here, for a library that is handed none."""
        return RUNNING.get()

    @property
    def task_name(self) -> str:
        return self._run.claim.spec.name

    @property
    def scheduled_for(self) -> datetime | None:
        """The time of the firing that started it or a task above it, in the schedule's zone."""
        text = self.labels.get(SCHEDULED_FOR)
        return None if text is None else datetime.fromisoformat(text)

    @property
    def deps(self) -> Any:
        """What this process gave `Harness.open` as `deps`, or None. It is never stored."""
        return self._store.deps

    @cached_property
    def log(self) -> FilteringBoundLogger:
        """A structlog logger, bound to the task, the phase and the conversation."""
        return log_for(self._run.claim)

    def entries(
        self, *, after: str | None = None, newest_first: bool = False, of: str | None = None
    ) -> AsyncIterator[Entry]:
        """The transcript as it is now, or that of another conversation. A rerun gets the same."""
        id = self.conversation_id if of is None else parse_id(of, "conversation")

        async def pin(last: int) -> int:
            async def look() -> int:
                return last

            return int(
                await pinned(self._run, "entries" if of is None else "others' entries", look)
            )

        return transcript(self._read, id, after, newest_first, pin)

    async def lineage(self) -> Lineage:
        """The tasks above this one as they are now, and what its conversation was forked from."""
        fence = self._run.claim.fence
        if fence.eager is not None:
            await self._commit("lineage()", lambda work, task: None)  # its task must be stored
        return await self._read(
            lambda sql: read_lineage(sql, self._result_reader, fence.task_id, fence.family_id)
        )

    async def read(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> T | None:
        """A document's committed value, or None if it is absent. A rerun gets the same."""
        fence = self._run.claim.fence
        home = Home(self.conversation_id, fence.task_id)

        async def look() -> Json:
            if fence.eager is not None and getattr(doc, "scope", "task") == "task":
                await self._commit("read()", lambda work, task: None)  # its task must be stored
            stored = await self._read(lambda sql: reading.read(sql, doc, key, of, home, None))
            return stored and [stored.data, stored.version]

        found = await pinned(self._run, read_name(kind_of(doc), key or ""), look)
        value: T | None = found and await stored_document(
            self._run, doc, key, of, home, Stored(*found)
        )
        return value

    async def memo(self, name: str, value: T, *, type: type[T] | None = None) -> T:
        """The first value that this task ever offered under `name`, as `type` if given."""
        attempt, settings = self._run, self._store.settings
        what, progress = f"memo {check_name(name, 'the name of a memo')}", attempt.children.progress
        codec: Codec[T] = memo_codec(value, what, settings) if type is None else codec_for(type)
        offered, again = codec.dump(value, what, settings), name in attempt.memo_names
        attempt.memo_names.add(name)
        if attempt.is_trial:
            row = await self._read(lambda sql: sql.record(MemoRow, memo_id(self.task_id, name)))
            kept = offered if row is None else row.value
        else:
            kept = await self._commit(
                "memo()",
                lambda work, task: offer_memo(work, task, progress, name, offered, again=again),
            )
        value = await stored_value(attempt, codec, kept, what, MemoRow, memo_id(self.task_id, name))
        await attempt.sequencer.take_turn(attempt.sequencer.number(what))
        return value

    def changed(self, name: str) -> bool:
        """False in a run that passed this point before the code had the change, else True."""
        self._run.check_may_wait("changed()")
        return has_changed(self._run, check_name(name, "the name of a change"))

    def call(self, task: Task[I, R], input: I, *, key: str | None = None) -> Coroutine[Any, Any, R]:
        """Run a child and return its result, or raise TaskError. A rerun finds it again."""
        call = plan(self._run, new_task(task, input, self._store.settings), key, "call()")
        spec = internals(task) if isinstance(task, Task) else None
        return Calls(self._run, call_name(str(call.new.identity)), spec, [call]).take()

    @overload
    def map(
        self,
        task: Task[I, R],
        inputs: Iterable[I],
        *,
        key: Callable[[I], str] | None = None,
        concurrency: int | None = None,
        return_exceptions: Literal[False] = False,
    ) -> Coroutine[Any, Any, list[R]]: ...

    @overload
    def map(
        self,
        task: Task[I, R],
        inputs: Iterable[I],
        *,
        key: Callable[[I], str] | None = None,
        concurrency: int | None = None,
        return_exceptions: bool,
    ) -> Coroutine[Any, Any, list[R | TaskError]]: ...

    def map(
        self,
        task: Task[I, R],
        inputs: Iterable[I],
        *,
        key: Callable[[I], str] | None = None,
        concurrency: int | None = None,
        return_exceptions: bool = False,
    ) -> Coroutine[Any, Any, list[Any]]:
        """Call a task on each input. At the first bad outcome it aborts the rest, and raises.

        With `return_exceptions` every item runs, and a bad one gives its TaskError as its result.
        """
        calls = plan_map(self._run, task, inputs, key, concurrency)
        wait = Map(self._run, task, calls, concurrency, return_exceptions=return_exceptions)
        return wait.take(may_swap=key is None)

    @overload
    def step(
        self,
        fn: Callable[[*Ts], Awaitable[R]],
        /,
        *args: *Ts,
        name: str | None = None,
        key: str | None = None,
        type: Any = None,
        retry: Retry | None = None,
        timeout: float | None = None,
        replay: Literal["safe", "unsafe"] = "safe",
        effects: bool = False,
        on_stale: Literal["block", "reuse"] = "block",
    ) -> Coroutine[Any, Any, R]: ...

    @overload
    def step(
        self,
        fn: Callable[[*Ts], R],
        /,
        *args: *Ts,
        name: str | None = None,
        key: str | None = None,
        type: Any = None,
        retry: Retry | None = None,
        timeout: float | None = None,
        replay: Literal["safe", "unsafe"] = "safe",
        effects: bool = False,
        on_stale: Literal["block", "reuse"] = "block",
    ) -> Coroutine[Any, Any, R]: ...

    def step(
        self,
        fn: Callable[[*Ts], Any],
        /,
        *args: *Ts,
        name: str | None = None,
        key: str | None = None,
        type: Any = None,
        retry: Retry | None = None,
        timeout: float | None = None,
        replay: Literal["safe", "unsafe"] = "safe",
        effects: bool = False,
        on_stale: Literal["block", "reuse"] = "block",
    ) -> Coroutine[Any, Any, Any]:
        """Run any function as a call, a plain one in a thread. Only its result survives a rerun.

        With on_stale="reuse", a rerun that gives it other arguments gets the recorded result.
        """
        check_choice(on_stale, "`on_stale`", ("block", "reuse"), InvalidValue)
        default_name = step_name(fn)
        name = default_name if name is None else name
        code = Code(step=partial(fn, *args), step_result=step_result(fn, name, type))
        spec = Spec(name, "step", 1, retry, timeout, replay, effects, code=code)
        new = new_step(name, fn, args, self._store.settings)
        new.any_input = on_stale == "reuse"
        return Step(self._run, spec, plan(self._run, new, key, "step()")).take()

    def delay(self, seconds: float, *, key: str | None = None) -> Coroutine[Any, Any, None]:
        """Wait until a deadline that a rerun keeps."""
        seconds = check_seconds(seconds, "`seconds`")
        self._run.check_may_wait("delay()")
        if key is not None:
            name = f"key {check_name(key, 'the key of a delay')}"
            self._run.use_once(name, f"The delay with key {key!r}")
        elif self._run.children.in_main_task:
            name, self._run.delays = str(self._run.delays), self._run.delays + 1
        else:
            raise Refused(
                "In another asyncio task, a rerun could mistake one delay for another. Give it a"
                " `key=`."
            )
        self._run.past.unrecorded.discard(f"delay {name}")
        seconds = 0 if EVAL in self.labels else seconds
        return self._run.sequencer.wait(Delay(self._run, name, seconds))

    async def receive(
        self, signal: Signal[T], *, key: str = "default", timeout: float | None = None
    ) -> T:
        """Wait for a signal, or raise TimeoutError at a deadline that a rerun keeps."""
        address = key_of(signal, key)
        seconds = None if timeout is None else check_seconds(timeout, "`timeout`")
        self._refuse_in_handler("receive")
        self._run.check_may_wait("receive()")
        self._run.past.unrecorded.discard(signal_id(self.task_id, address))
        return await Receive(self._run, signal, address, seconds).take()

    async def wait_submission(self, id: str) -> SubmissionInfo:
        """Wait until a submission is done or unanswered."""
        id = parse_id(id, "submission")
        self._refuse_in_handler("wait for a submission")
        self._run.check_may_wait("wait_submission()")
        return await self._run.sequencer.wait(SubmissionWait(self._run, id))

    def keep_in_memory(self) -> None:
        """Keep this run from being parked, since its code has done what a rerun must not repeat."""
        self._run.stays_in_memory = True

    def output(self, text: str, *, channel: str | None = None, as_owner: bool = False) -> None:
        """Report progress. It is stored about every 100 ms, and any thread may call this.

        Text on a `channel` is kept apart from the rest. With `as_owner` it counts as the output of
        the task's owner.
        """
        if not isinstance(text, str):
            raise InvalidValue(f"`output` takes text, and this is a {type(text).__name__}.")
        if channel is not None:
            check_name(channel, "the name of a channel")
        self._run.write_output(text, Stream(channel, as_owner))

    async def stored_output(self, *, of: str | None = None, channel: str | None = None) -> str:
        """What the attempt that was cut off had stored since the last checkpoint.

        With `of`, the same for the last attempt of another task, such as a child that has ended.
        """
        if of is None:
            id, step, epoch = str(self.task_id), self._run.claim.step, self._run.claim.fence.epoch
        else:
            id = parse_id(of, "task")
            task = await self._read(lambda sql: sql.require(TaskRow, id))
            step, epoch = task.step, task.epoch + 1
        return await self._read(lambda sql: read_output(sql, id, step, epoch, channel))

    def record_usage(
        self,
        model: str,
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cost: Decimal | float = 0,
    ) -> None:
        """Note what a model call cost. It is stored with this task's next commit."""
        fence = self._run.claim.fence
        usage = new_usage(fence.task_id, fence.family_id, model, input_tokens, output_tokens, cost)
        self._run.pending.usage.append(usage)
        observer.current.used(model, input_tokens, output_tokens, float(usage.cost))

    def span(
        self, name: str, attributes: Mapping[str, str | int | float | bool] | None = None
    ) -> AbstractContextManager[dict[str, str | int | float | bool]]:
        """A span in the task's trace, if telemetry is on. It gives a dict for more attributes."""
        return observer.current.span(name, dict(attributes or {}))

    async def _commit(self, call: str, operation: Callable[[TaskWork, TaskRow], T]) -> T:
        refuse_inside_block(self._run.claim.fence.family_id, call)
        attempt = self._run
        # A rerun must get as far as the code had come, in order to clean up from there.
        is_rerun = attempt.claim.aborting or attempt.sequencer.follower is not None
        commit = attempt.commit_aside if is_rerun else attempt.commit_for_code
        return await attempt.briefly(commit(operation))

    def _refuse_in_handler(self, call: str) -> None:
        if self._run.claim.unwinding:
            raise Refused(
                f"An abort handler cannot {call}. Call a task that does, or create one with"
                ' owner="conversation".'
            )

    def _result_reader(self, name: str, version: int | None) -> ResultReader:
        return result_reader(self._result_type(name, version), self._store.settings)

    def _result_type(self, name: str, version: int | None) -> Codec[Any] | None:
        """`TaskId[R]` promises a typed result, also of a task that only other workers run."""
        listed = self._store.specs
        return result_type(listed, name, version, listed.get(name) or defined.get((name, version)))

    @property
    def _internals(self) -> Attempt:
        return self._run
