"""The records of the model. Everything has a short name where the real system has an id."""

from __future__ import annotations

from attrs import Factory, define


class Refusal(Exception):
    """The real system should raise the error of this name, and store nothing."""


@define(eq=False)
class Task:
    name: str
    conversation: Conversation
    input: object
    owner: Task | None = None
    background: bool = False
    children: list[Task] = Factory(list)
    conversations: list[Conversation] = Factory(list)
    status: str = "pending"
    checkpoint: int = 0
    outcome: str | None = None
    reason: str | None = None  # as given to `fail`
    marked: bool = False
    restarts: int = 0
    memo: str | None = None
    awaited: list[Task] = Factory(list)
    policy: str | None = None
    keys: list[str] = Factory(list)
    overdue: bool = False
    signals: dict[str, str] = Factory(dict)
    spent_keys: set[str] = Factory(set)
    wake: tuple | None = None
    code: str | None = None  # "phase" or "handler", while a worker is in it
    entrances: int = 0  # how often the present worker has begun a phase or the handler

    @property
    def live(self):
        return self.status != "terminal"

    @property
    def went_badly(self):
        return self.outcome not in (None, "completed")


@define(eq=False)
class Entry:
    conversation: Conversation
    commit: int
    kind: str
    data: object
    head: int | None  # a position in the transcript


@define(eq=False)
class Submission:
    name: str
    kind: str  # "follow_up", "steer", "proceed", or the kind of entry that a write adds
    content: object = None
    head: int | str | None = None
    status: str = "queued"
    entry: int | None = None
    answer: int | None = None
    reason: str | None = None

    @property
    def is_input(self):
        return self.kind in ("follow_up", "steer")


@define(eq=False)
class Conversation:
    name: str
    owner: Task | None = None
    tasks: list[Task] = Factory(list)  # those that no task owns
    transcript: list[Entry] = Factory(list)
    queue: list[Submission] = Factory(list)
    run: Task | None = None
    runs: int = 0
    taken: list[Submission] = Factory(list)
    interrupted: bool = False  # the run was stopped on purpose, so the queue outlives it
    requests: dict[str, tuple] = Factory(dict)


@define(eq=False)
class World:
    steering_mode: str = "one_at_a_time"
    follow_up_mode: str = "one_at_a_time"
    after_failed_run: str = "continue"
    has_worker: bool = False
    commit: int = 0
    tasks: dict[str, Task] = Factory(dict)
    conversations: dict[str, Conversation] = Factory(dict)
    submissions: dict[str, Submission] = Factory(dict)
    # By (kind, key, name of the scope), the revisions as (commit, value). None is retired.
    histories: dict[tuple, list[tuple]] = Factory(dict)
    # For each call that aborts a conversation, the tasks whose end it waits for.
    aborts: list[list[Task]] = Factory(list)
