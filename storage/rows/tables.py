"""The schema.

    families ─┬─ conversations ─┬─ entries       the transcript
              │                 ├─ events        what else a watcher sees
              │                 ├─ submissions   the inbox
              │                 ├─ requests      request ids
              │                 └─ tasks ─┬─ task_events   its history
              │                           ├─ records       what its code saw, and in what order
              │                           ├─ labels
              │                           ├─ memos
              │                           ├─ signals
              │                           ├─ usages
              │                           └─ waits         on tasks other than its children
              ├─ documents ─ revisions
              └─ needs           the tasks of other families that have used it
    schedules ─ firings          what starts by the clock, and what became of each time
    workers ─ worker_tasks       who is alive, and what code they have
    limit_starts, pauses         what holds tasks back
    receipts                     how a commit went, for a client that lost the reply

A family is an ownerless conversation and all that it owns, or one global document. Every write
to a family's rows holds the lock on its `families` row and raises its version. That is the only
lock order there is, so there are no foreign keys: they would add row locks of their own.

Users' values are ASCII-escaped JSON in `text` columns, and SQL never looks inside them.
"""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    Index,
    Integer,
    MetaData,
    Numeric,
    Table,
    Text,
    Uuid,
    text,
)

metadata = MetaData()
Moment = DateTime(timezone=True)
BRIEF_LIFE = "interval '1 minute'"
_AGE = ("created_at", "ordinal", "id")  # the order in which tasks were made


def _required(name: str, type: Any) -> Column[Any]:
    return Column(name, type, nullable=False)


def _flag(name: str) -> Column[Any]:
    """A boolean with a default, for the clients of older revisions that do not send it."""
    return Column(name, Boolean, nullable=False, server_default=text("false"))


def _count(name: str) -> Column[Any]:
    return Column(name, Integer, nullable=False, server_default=text("0"))


def _key(name: str = "id", type: Any = Uuid) -> Column[Any]:
    return Column(name, type, primary_key=True, autoincrement=False)


def _bulky(name: str) -> Column[Any]:
    """A value that may be large. An update that sends null leaves it as it is."""
    return Column(name, Text, info={"bulky": True})


def _stamp(name: str, when: str = "true") -> Column[Any]:
    """The database's time at the first write of the row, `x`, for which `when` holds."""
    return Column(name, Moment, nullable=when != "true", info={"stamp": when})


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, postgresql_where=text(where), unique=unique)


families = Table(
    "families",
    metadata,
    _key(),
    _required("version", BigInteger),
    # The hash of a conversation's name, or of the request id that started a task on its own.
    Column("handle", Uuid),
    _partial("families_by_handle", "handle", where="handle IS NOT NULL", unique=True),
)

conversations = Table(
    "conversations",
    metadata,
    _key(),
    _required("family_id", Uuid),
    Column("name", Text),
    Column("owner_id", Uuid),
    Column("responder", Text),
    # For a fork: where it was taken, and JSON pairs of an ancestor and the last of its positions
    # that the fork sees, oldest first.
    Column("parent_id", Uuid),
    Column("fork_point", Text),
    _required("lineage", Text),
    # Entries, events and submissions take their positions from this counter.
    _required("last_seq", BigInteger),
    _required("holds", Integer),  # its own active tasks, less the background ones
    Column("run_id", Uuid),
    Column("run_answer_id", Uuid),
    Column("run_stop", Text),  # why the run was told to stop: aborted or reset
    _required("queued", Integer),
    Column("inbox_rules", Text),  # the settings of the worker that began its latest run
    _count("undos"),  # in a family's own conversation, the counter that orders its undos
    Column("labels", Text),
    _stamp("created_at"),
    _partial("conversations_by_owner", "owner_id", where="owner_id IS NOT NULL"),
    _partial("conversations_by_family", "family_id", where="id <> family_id"),
    _partial("conversations_by_parent", "parent_id", where="parent_id IS NOT NULL"),
    _partial("conversations_listed", "id", where="coalesce(name, responder) <> ''"),
)

tasks = Table(
    "tasks",
    metadata,
    _key(),
    _required("family_id", Uuid),
    _required("conversation_id", Uuid),
    Column("owner_id", Uuid),  # null: its conversation owns it
    _required("background", Boolean),
    _required("name", Text),
    Column("version", Integer),  # null: started by name, and not yet run
    # The task whose commit made it, under which identity, in which step and as which of its own.
    Column("maker_id", Uuid),
    Column("identity", Text),
    _required("made_in", Integer),
    _required("ordinal", Integer),
    Column("batch", Text),  # shared by the tasks of one map or commit
    _required("called", Boolean),  # its owner waits for it inside running code
    _required("position", BigInteger),  # where its conversation stood when it was made
    # In a fork: reused or stale; or dormant, for a call that holds the cut and is yet to be made.
    Column("reuse", Text),
    Column("replays_in", Integer),  # for a fork, the step in which it meets its cut
    _required("status", Text),
    _required("phase", Text),
    _required("step", Integer),  # checkpoints passed
    _required("events", Integer),
    _required("first_made_in", Integer),
    _required("last_made_in", Integer),
    # A task is active while it is live or its subtree is. `holds` counts the active children and
    # the busy conversations that it owns, so that a child's end needs no scan of its siblings.
    _required("active", Boolean),
    _required("holds", Integer),
    _required("marked", Boolean),
    _required("unwinding", Boolean),  # its abort handler has started
    # How far its own code has come with an abort or a last timeout: running, done or forced.
    Column("cleanup", Text),
    Column("orphan_reason", Text),
    Column("policy", Text),
    _required("awaiting", Integer),  # members yet to end before it wakes
    Column("awaited_in", Integer),  # the step in which its owner waits on it
    _required("has_waiters", Boolean),
    _required("has_memos", Boolean),
    _required("has_documents", Boolean),
    # The queue: a task may be claimed from `run_at` on. Its lane is its version or a special
    # one, so that a claim never reads past tasks that it cannot run.
    Column("run_at", Moment),
    _required("lane", Integer),
    # Its place within the lane, which `tasks/queue/heads.py` explains.
    _count("stage"),
    _count("rank"),
    Column("line", Text(collation="C"), nullable=False, server_default="", info={"blank": "''"}),
    Column("priority", Integer),  # null: its definition's
    Column("places", ARRAY(Uuid)),  # the buckets of limits in which it counts as running
    Column("unfit_workers", ARRAY(Uuid)),
    Column("unfit_reason", Text),
    Column("unfit_detail", Text),
    Column("worker_id", Uuid),
    _required("epoch", Integer),
    _required("output_pieces", Integer),  # stored in this epoch
    _required("attempt", Integer),
    _required("restarts", Integer),
    Column("suspicion", Text),  # see `tasks/rules/suspicion.py`
    _required("unsafe", Boolean),
    _required("effects", Boolean),
    _required("has_handler", Boolean),
    _required("dozing", Boolean),  # its code only waits, so a crash is not its doing
    _flag("parked"),  # its code was put down in a wait, and is rerun when that is over
    Column("recorded_in", Integer),  # the part of `records` that is in use
    _flag("plain"),  # a call that its owner made while doing nothing else, so no record names it
    _flag("is_step"),  # its code is a function that only its owner has
    _flag("records_order"),  # it has run under no release that kept no records
    # `tasks/rules/undoing.py` explains these.
    Column("undo", Text),  # how far the undoing of its own work has come
    Column("undo_order", Integer),
    Column("undos", Text),  # armed: some task below it has work to undo; owed: one has left it that
    _flag("undos_made"),  # for it, or for a task below it
    _count("undos_failed"),  # the same
    _flag("defers_undo"),
    Column("undoes", Uuid),
    Column("next_undo", Uuid),
    Column("last_undo", Uuid),
    _flag("inherits"),  # a fork that has run no call yet, and so has its source's signals
    _flag("wrote"),  # to its conversation
    Column("labels", Text),  # a JSON object, with its keys in order
    Column("request_id", Text),
    Column("outcome_status", Text),
    Column("trace", Text),  # see `observer.py`
    _bulky("input"),
    _bulky("args"),
    _bulky("counts"),  # how many tasks of each name it had made at its checkpoint
    _bulky("wake"),  # what it waits or sleeps for; once it has resumed, why it did
    _bulky("outcome"),
    _bulky("origin"),
    _stamp("created_at"),
    _stamp("decided_at", "x.outcome_status IS NOT NULL"),
    _stamp("ended_at", "x.status = 'terminal'"),
    _partial(
        "tasks_queue",
        *("name", "lane", "stage", "rank", "line", "run_at", "ordinal"),
        where="run_at IS NOT NULL",
    ),
    _partial("tasks_in_places", "epoch", where="places IS NOT NULL"),
    _partial("tasks_running", "worker_id", where="worker_id IS NOT NULL"),
    _partial("tasks_to_unwind", "name", where="marked AND run_at IS NOT NULL"),
    _partial("tasks_active_roots", "conversation_id", where="active AND owner_id IS NULL"),
    _partial("tasks_by_maker", "maker_id", "made_in", "ordinal", where="maker_id IS NOT NULL"),
    Index("tasks_by_conversation", "conversation_id", *_AGE),
    Index("tasks_by_age", *_AGE),
    # For people who look for tasks. The collation keeps the queue's statements off the first.
    Index("tasks_by_name", text('name COLLATE "C"'), text("(owner_id IS NULL)"), *_AGE),
    _partial("tasks_live", "status", *_AGE, where="status <> 'terminal'"),
    _partial("tasks_gone_bad", "outcome_status", *_AGE, where="outcome_status <> 'completed'"),
    # The others ended about when they were made, so the index by age finds them by their end too.
    _partial("tasks_ended_late", "ended_at", where=f"ended_at - created_at > {BRIEF_LIFE}"),
    _partial("tasks_undo_failed", "family_id", where="undo = 'failed'"),
)

# A task's creation and outcome are on its own row; this is all that came between.
task_events = Table(
    "task_events",
    metadata,
    _key("task_id"),
    _key("number", Integer),
    _required("family_id", Uuid),
    _required("type", Text),
    _required("step", Integer),
    _required("phase", Text),
    Column("args", Text),
    Column("counts", Text),
    Column("detail", Text),
    _stamp("at"),
)

# `tasks/rules/record.py` gives the grammar. Rows never change, so a commit may send one again.
records = Table(
    "records",
    metadata,
    _key("task_id"),
    _key("part", Integer),  # the step, or -1 - step for the abort handler
    _key("number", Integer),
    _required("family_id", Uuid),
    _required("is_value", Boolean),  # what a read gave; otherwise a list of entries
    _required("data", Text),
    info={"repeatable": True},
)

# One row for each label of each task, in the order of `tasks_by_age`.
labels = Table(
    "labels",
    metadata,
    _required("label", Uuid),  # the hash of its name and value
    _required("ordinal", Integer),
    _required("id", Uuid),  # the task's
    _required("family_id", Uuid),
    _stamp("created_at"),
    Index("labels_by_age", "label", *_AGE),
    Index("labels_by_family", "family_id"),
)

memos = Table(
    "memos",
    metadata,
    _key(),  # derived from the task and the name
    _required("family_id", Uuid),
    _required("task_id", Uuid),
    _required("name", Text),
    _required("value", Text),
    # When it was offered: in which step, and after how many of that step's calls.
    _required("step", Integer),
    _required("after", Integer),
    Index("memos_by_task", "task_id"),
)

signals = Table(
    "signals",
    metadata,
    _key(),  # derived from the task, the name and the key
    _required("family_id", Uuid),
    _required("task_id", Uuid),
    _required("name", Text),
    _required("key", Text),
    _required("state", Text),  # awaited by `receive`, sent, used or expired
    Column("value", Text),
    # When it was awaited, used or expired, as for memos. `after` is -1 if a sleep did that.
    _required("step", Integer),
    _required("after", Integer),
    Column("deadline", Moment),
    # In a signal that queues: the value's place, or -1 for the note of a sender's request id.
    Column("position", Integer),
    Column("queued", Integer),  # in its first row, how many values have been sent
    Column("expects", Text),  # a JSON Schema, from the task that waits for it
    _stamp("sent_at", "x.value IS NOT NULL"),
    Index("signals_by_task", "task_id"),
)

usages = Table(
    "usages",
    metadata,
    _key("task_id"),
    _key(),
    _required("family_id", Uuid),
    _required("model", Text),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cost", Numeric),
    Index("usages_by_family", "family_id"),
)

waits = Table(
    "waits",
    metadata,
    _key("member_id"),  # a task, or a submission for which a parked task waits
    _key("waiter_id"),
    _key("step", Integer),
    _required("family_id", Uuid),  # the waiter's
    _required("due", Boolean),  # the member has ended in another family
    _partial("waits_due", "family_id", where="due"),
    # The condition always holds. Only pruning states it, so no other statement is planned on this.
    _partial("waits_by_family", "family_id", where="step >= 0"),
    info={"repeatable": True},
)

# What keeps a family from being pruned while such a task, or an owner of it, may run again.
needs = Table(
    "needs", metadata, _key("family_id"), _key("task_id"), Index("needs_by_task", "task_id")
)

entries = Table(
    "entries",
    metadata,
    _key(),
    _required("family_id", Uuid),
    _required("conversation_id", Uuid),
    _required("seq", BigInteger),
    _required("kind", Text),
    _required("data", Text),
    Column("head", Uuid),
    Column("by_task_id", Uuid),
    _stamp("at"),
    Index("entries_in_order", "conversation_id", "seq", unique=True),
    Index("entries_by_time", "conversation_id", "at", "seq"),
    _partial("entries_with_head", "conversation_id", "seq", where="head IS NOT NULL"),
)

# What a watcher sees between entries: tasks' output, and news of documents and submissions.
events = Table(
    "events",
    metadata,
    _key("conversation_id"),
    _key("seq", BigInteger),
    _required("family_id", Uuid),
    _required("type", Text),
    _required("data", Text),
    # For output: whose it is, after which checkpoint, and from which run.
    Column("task_id", Uuid),
    Column("step", Integer),
    Column("epoch", Integer),
    _partial("events_output", "task_id", "step", "epoch", where="task_id IS NOT NULL"),
)

submissions = Table(
    "submissions",
    metadata,
    _key(),
    _required("family_id", Uuid),
    _required("conversation_id", Uuid),
    _required("seq", BigInteger),
    Column("request_id", Text),
    _required("mode", Text),  # follow_up, steer, write or proceed
    _required("status", Text),
    _required("kind", Text),
    _bulky("content"),
    Column("head", Text),
    Column("by_task_id", Uuid),
    Column("entry_id", Uuid),
    Column("run_id", Uuid),
    Column("answer_id", Uuid),
    Column("reason", Text),
    Column("detail", Text),
    Column("trace", Text),
    _flag("has_waiters"),
    Column("labels", Text),
    Column("priority", Integer),
    _stamp("created_at"),
    _partial("submissions_queued", "conversation_id", "mode", "seq", where="status = 'queued'"),
    _partial("submissions_placed", "conversation_id", where="status = 'placed'"),
    # The cast keeps the inbox's statements on the two above.
    Index("submissions_in_order", text("(conversation_id::text)"), "seq"),
)

requests = Table(
    "requests",
    metadata,
    _key(),  # derived from the conversation and the request id
    _required("family_id", Uuid),
    _required("purpose", Text),  # what it was used for, as an error message would say it
    _required("target_id", Uuid),  # the submission or the task
    _required("fingerprint", Uuid),  # of the content
)

documents = Table(
    "documents",
    metadata,
    _key(),  # derived from the scope's id, the kind and the key
    _required("family_id", Uuid),
    _required("scope", Text),
    Column("scope_id", Uuid),
    _required("kind", Text),
    Column("key", Text),
    _required("history", Text),
    _required("fork", Text),
    # The newest revision, the snapshot that it builds on, and the cost of reading from there.
    _required("number", Integer),
    _required("base", Integer),
    _required("chain_cost", BigInteger),
    _required("version", Integer),
    _required("retired", Boolean),
    Column("born", BigInteger),  # the `since` of its first revision, which may have been dropped
    Column("kept_from", Integer),  # its oldest revision, if it was made rewindable later
    Index("documents_by_scope", "scope_id"),
    Index("documents_by_kind", "kind"),
)

revisions = Table(
    "revisions",
    metadata,
    _key("document_id"),
    _key("number", Integer),
    _required("id", Uuid),
    _required("family_id", Uuid),
    _required("base", Integer),  # its own number for a snapshot; else the body is a delta
    Column("body", Text),  # null: retired
    _required("checksum", BigInteger),  # of the whole value, so that its rebuilding can be checked
    _required("version", Integer),
    # Its position in the conversation, and the first position of its commit. It counts from the
    # latter, so every entry of that commit sees it.
    _required("seq", BigInteger),
    _required("since", BigInteger),
    Column("by_task_id", Uuid),
    _stamp("at"),
    Index("revisions_by_id", "id", unique=True),
    Index("revisions_by_position", "document_id", "since", "number"),
    Index("revisions_by_time", "document_id", "at", "number"),
)

schedules = Table(
    "schedules",
    metadata,
    _key("name", Text),
    _required("task", Text),
    Column("version", Integer),
    _required("input", Text),
    Column("labels", Text),
    Column("cron", Text),
    Column("every", Float),
    _required("tz", Text),
    _required("overlap", Text),
    _required("missed", Text),
    Column("next_at", Moment),  # null: paused
    _required("has_queue", Boolean),
    _required("task_ids", ARRAY(Uuid)),  # those that it has started, and that may still be live
    _partial("schedules_due", "next_at", where="next_at IS NOT NULL"),
    _partial("schedules_with_queue", "name", where="has_queue"),
)

firings = Table(
    "firings",
    metadata,
    _key("schedule", Text),
    _key("scheduled_for", Moment),
    _required("status", Text),  # queued, started, overlapped or missed
    Column("task_id", Uuid),
    _partial("firings_queued", "schedule", "scheduled_for", where="status = 'queued'"),
)

workers = Table(
    "workers",
    metadata,
    _key(),
    _required("host", Text),
    _required("pid", Integer),
    _required("state", Text),  # live, stopped or dead
    _required("lease", Float),
    Column("lock_key", BigInteger),  # the advisory lock of its heartbeat; null behind a pooler
    _required("started_at", Moment),
    _required("beat_at", Moment),
    # That of its code. With no default, it keeps workers of revision 0001 from joining.
    _required("revision", Text),
    _flag("stalled"),  # it beats, and has done no work for longer than its lease
    Column("runs", Text),  # the last digits of the ids of the tasks that it holds
    _partial("workers_live", "id", where="state = 'live'"),
)

worker_tasks = Table(
    "worker_tasks",
    metadata,
    _key("worker_id"),
    _key("name", Text),
    _required("version", Integer),
    _required("migrates", Boolean),
    Column("expects", Text),  # a JSON Schema of its input
    Column("limits", Text),  # their definitions, as JSON
)

# The starts that still count against a limit's rate.
limit_starts = Table(
    "limit_starts",
    metadata,
    _required("bucket", Uuid),
    _required("until", Moment),
    _required("count", Integer),
    Index("limit_starts_by_bucket", "bucket", "until"),
    Index("limit_starts_by_age", text("(until AT TIME ZONE 'UTC')")),
)

pauses = Table("pauses", metadata, _key("name", Text), _required("at", Moment))

# One row for each connection that commits.
receipts = Table(
    "receipts",
    metadata,
    _key(),
    _required("number", BigInteger),
    _required("skipped", ARRAY(Uuid)),  # families that its last commit left out
    _required("closed", Boolean),  # it has been asked about, and may commit no more
    _required("at", Moment),
)

# A revision that older code can live with says so here, so that a rolling deploy keeps working.
compatibility = Table(
    "compatibility",
    metadata,
    _key("revision", Text),
    _required("oldest_code", Text),  # the oldest head revision whose code can use it
)
