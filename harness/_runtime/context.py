"""`Context`: what any running task can see and do."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping
from contextlib import AbstractContextManager
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

from structlog.typing import FilteringBoundLogger

from perdure._commit.block import refuse_inside_block
from perdure._runtime.attempt import Attempt
from perdure._runtime.calls import Calls, plan, plan_map
from perdure._runtime.decorators import Task
from perdure._watch.reading import read_document, transcript
from perdure._watch.timeouts import RUN_OF_SUBMISSION, wait_for
from perdure.docs_store.addresses import Home
from perdure.docs_store.definition import Doc
from perdure.docs_store.entries import Entry
from perdure.storage import observer
from perdure.storage.checks import check_name, check_seconds
from perdure.storage.codec import JSON, Codec, codec_for, untyped_text
from perdure.storage.errors import InvalidValue, Refused
from perdure.storage.ids import TaskId, parse_id
from perdure.storage.internals import internals
from perdure.storage.rows.records import ConversationRow, SubmissionRow, TaskRow
from perdure.tasks.definition import defined, result_type
from perdure.tasks.inbox.info import SubmissionInfo
from perdure.tasks.queue.starting import log_for
from perdure.tasks.rules.memos import offer_memo
from perdure.tasks.rules.output import read_output
from perdure.tasks.rules.pauses import Pending, seconds_left, set_dozing, try_receive
from perdure.tasks.rules.signals import Signal, key_of, signal_id
from perdure.tasks.rules.usage import new_usage
from perdure.tasks.rules.work import TaskWork

T = TypeVar("T")
I = TypeVar("I")
R = TypeVar("R")


class Context:
    """What a running task can see and do.

    Code that waits in `call`, `map`, `delay` or `receive` takes no concurrency slot.
    """

    def __init__(self, context: "Context | Attempt") -> None:
        """To add methods of your own, subclass this and pass the context that a task was given."""
        attempt = internals(context) if isinstance(context, Context) else context
        claim = attempt.claim
        self.task_id: TaskId[Any] = TaskId(claim.fence.task_id)
        self.conversation_id = claim.conversation_id
        self.attempt = claim.attempt  # from 1, under a Retry
        self.restarts = claim.restarts
        self._run: Attempt = attempt
        self._store = attempt.committer.store
        self._read = self._store.database.read_patiently

    @cached_property
    def log(self) -> FilteringBoundLogger:
        """A structlog logger, bound to the task, the phase and the conversation."""
        return log_for(self._run.claim)

    def entries(
        self, *, after: str | None = None, newest_first: bool = False
    ) -> AsyncIterator[Entry]:
        return transcript(self._read, self.conversation_id, after, newest_first)

    async def read(self, doc: Doc[T], *, key: str | None = None, of: str | None = None) -> T | None:
        """A document's committed value, or None if it is absent."""
        if self._run.claim.fence.eager is not None and getattr(doc, "scope", "task") == "task":
            await self._commit("read()", lambda work, task: None)  # its task must be stored
        home = Home(self.conversation_id, self._run.claim.fence.task_id)
        value: T | None = await read_document(self._read, doc, key, of, home)
        return value

    async def memo(self, name: str, value: T, *, type: type[T] | None = None) -> T:
        """The first value that this task ever offered under `name`, as `type` or as plain JSON."""
        settings, progress = self._store.settings, self._run.children.progress
        what = f"memo {check_name(name, 'the name of a memo')}"
        codec: Codec[T] = JSON if type is None else codec_for(type)
        if type is None:
            offered = untyped_text(value, what, settings)
        else:
            offered = codec.dump(value, what, settings.max_value_bytes)
        again = name in self._run.memo_names
        self._run.memo_names.add(name)
        kept = await self._commit(
            "memo()",
            lambda work, task: offer_memo(work, task, progress, name, offered, again=again),
        )
        return codec.load(kept, what)

    def call(self, task: Task[I, R], input: I, *, key: str | None = None) -> Coroutine[Any, Any, R]:
        """Run a child and return its result, or raise TaskError. A rerun finds it again."""
        return Calls(self._run, task, [plan(self._run, task, input, key, "call()")], None).result()

    def map(
        self,
        task: Task[I, R],
        inputs: Iterable[I],
        *,
        key: Callable[[I], str] | None = None,
        concurrency: int | None = None,
    ) -> Coroutine[Any, Any, list[R]]:
        """Call a task on each input. At the first bad outcome it aborts the rest, and raises."""
        calls = plan_map(self._run, task, inputs, key, concurrency)
        return Calls(self._run, task, calls, concurrency).results()

    def delay(self, seconds: float, *, key: str | None = None) -> Coroutine[Any, Any, None]:
        """Wait until a deadline that a rerun keeps."""
        seconds = check_seconds(seconds, "`seconds`")
        self._refuse_in_handler("delay")
        if key is not None:
            name = f"key {check_name(key, 'the key of a delay')}"
            self._use_once(name, f"The delay with key {key!r}")
        elif self._run.children.in_main_task:
            name, self._run.delays = str(self._run.delays), self._run.delays + 1
        else:
            raise Refused(
                "In another asyncio task, a rerun could mistake one delay for another. Give it a"
                " `key=`."
            )
        return self._delay(name, seconds)

    async def _delay(self, name: str, seconds: float) -> None:
        progress = self._run.children.progress

        def time_left(work: TaskWork, task: TaskRow) -> float:
            return seconds_left(work, task, progress, name, seconds)

        async with self._run.slot:
            while (left := await self._commit("delay()", time_left)) > 0:
                await self._store.timers.sleep(left, asyncio.get_running_loop().create_future())

    async def receive(
        self, signal: Signal[T], *, key: str = "default", timeout: float | None = None
    ) -> T:
        """Wait for a signal, or raise TimeoutError at a deadline that a rerun keeps."""
        address, progress = key_of(signal, key), self._run.children.progress
        seconds = None if timeout is None else check_seconds(timeout, "`timeout`")
        self._refuse_in_handler("receive")
        self._use_once(address, f"Signal {signal.name}, key {key!r},")

        def look(work: TaskWork, task: TaskRow) -> str | Pending | None:
            return try_receive(work, task, progress, address, seconds)

        async with self._run.slot:
            while isinstance(found := await self._commit("receive()", look), Pending):
                arrival = self._store.arrivals.watch(signal_id(self.task_id, address))
                await self._store.timers.sleep(found.seconds, arrival)
        if found is None:
            raise TimeoutError(f"Signal {signal.name}, key {key!r}, did not come by its deadline.")
        return internals(signal).load(found, f"signal {signal.name}")

    async def wait_submission(self, id: str) -> SubmissionInfo:
        """Wait until a submission is done or unanswered."""
        id = parse_id(id, "submission")
        self._refuse_in_handler("wait for a submission")

        def begin(work: TaskWork, task: TaskRow) -> None:
            submission = work.look_up(SubmissionRow, id, task.family_id)
            if submission is not None and submission.status in ("queued", "placed"):
                conversation = work.get(ConversationRow, submission.conversation_id, task.family_id)
                if conversation.run_id in (task.id, task.owner_id):
                    raise Refused(
                        f"{task.label} cannot wait for submission {id}, which waits for its own"
                        " run. Submit to a conversation that the task owns."
                    )
            set_dozing(work, task, True)

        async with self._run.slot:
            await self._commit("wait_submission()", begin)
            info = await wait_for(self._store, self._store.settlements, id, None, RUN_OF_SUBMISSION)
            await self._commit(
                "wait_submission()", lambda work, task: set_dozing(work, task, False)
            )
        return info

    def output(self, text: str) -> None:
        """Report progress. It is stored about every 100 ms, and any thread may call this."""
        if not isinstance(text, str):
            raise InvalidValue(f"`output` takes text, and this is a {type(text).__name__}.")
        self._run.write_output(text)

    async def stored_output(self, *, of: str | None = None) -> str:
        """What the attempt that was cut off had stored since the last checkpoint.

        With `of`, the same for the last attempt of another task, such as a child that has ended.
        """
        if of is None:
            fence, step = self._run.claim.fence, self._run.claim.step
            return await self._read(lambda sql: read_output(sql, fence.task_id, step, fence.epoch))
        id = parse_id(of, "task")
        task = await self._read(lambda sql: sql.require(TaskRow, id))
        return await self._read(lambda sql: read_output(sql, id, task.step, task.epoch + 1))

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
        return await asyncio.shield(self._run.commit(operation))

    def _refuse_in_handler(self, call: str) -> None:
        if self._run.claim.unwinding:
            raise Refused(
                f"An abort handler cannot {call}. For undoing that takes time, create a task with"
                ' owner="conversation".'
            )

    def _use_once(self, key: object, what: str) -> None:
        if key in self._run.awaited_keys:
            raise Refused(f"{what} has been waited for already. A key serves once: use a new one.")
        self._run.awaited_keys.add(key)

    def _result_type(self, name: str, version: int | None) -> Codec[Any]:
        """`TaskId[R]` promises a typed result, also of a task that only other workers run."""
        listed = self._store.specs
        return result_type(listed, name, version, listed.get(name) or defined.get((name, version)))

    @property
    def _internals(self) -> Attempt:
        return self._run
