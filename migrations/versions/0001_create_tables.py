"""Create the tables. `perdure.storage.tables` explains them."""

from alembic import op

revision = "0001"
down_revision = None

_STATEMENTS = """
CREATE FUNCTION $schema.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT clock_timestamp()';

CREATE TABLE $schema.families (
    id UUID NOT NULL,
    version BIGINT NOT NULL,
    handle UUID,
    PRIMARY KEY (id)
);
CREATE UNIQUE INDEX families_by_handle ON $schema.families (handle) WHERE handle IS NOT NULL;

CREATE TABLE $schema.conversations (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    name TEXT,
    owner_id UUID,
    responder TEXT,
    parent_id UUID,
    fork_point TEXT,
    lineage TEXT NOT NULL,
    last_seq BIGINT NOT NULL,
    holds INTEGER NOT NULL,
    run_id UUID,
    run_answer_id UUID,
    run_stop TEXT,
    queued INTEGER NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX conversations_by_owner ON $schema.conversations (owner_id) WHERE owner_id IS NOT
    NULL;
CREATE INDEX conversations_listed ON $schema.conversations (id) WHERE
    coalesce(name, responder) <> '';
CREATE INDEX conversations_by_family ON $schema.conversations (family_id) WHERE id <> family_id;
CREATE INDEX conversations_by_parent ON $schema.conversations (parent_id) WHERE parent_id IS NOT
    NULL;

CREATE TABLE $schema.tasks (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    conversation_id UUID NOT NULL,
    owner_id UUID,
    background BOOLEAN NOT NULL,
    name TEXT NOT NULL,
    version INTEGER,
    maker_id UUID,
    identity TEXT,
    made_in INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    batch TEXT,
    called BOOLEAN NOT NULL,
    position BIGINT NOT NULL,
    reuse TEXT,
    replays_in INTEGER,
    status TEXT NOT NULL,
    phase TEXT NOT NULL,
    step INTEGER NOT NULL,
    events INTEGER NOT NULL,
    first_made_in INTEGER NOT NULL,
    last_made_in INTEGER NOT NULL,
    active BOOLEAN NOT NULL,
    holds INTEGER NOT NULL,
    marked BOOLEAN NOT NULL,
    unwinding BOOLEAN NOT NULL,
    orphan_reason TEXT,
    policy TEXT,
    awaiting INTEGER NOT NULL,
    awaited_in INTEGER,
    has_waiters BOOLEAN NOT NULL,
    has_memos BOOLEAN NOT NULL,
    has_documents BOOLEAN NOT NULL,
    run_at TIMESTAMPTZ,
    lane INTEGER NOT NULL,
    unfit_workers UUID[],
    unfit_reason TEXT,
    unfit_detail TEXT,
    worker_id UUID,
    epoch INTEGER NOT NULL,
    output_pieces INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    restarts INTEGER NOT NULL,
    unsafe BOOLEAN NOT NULL,
    effects BOOLEAN NOT NULL,
    has_handler BOOLEAN NOT NULL,
    dozing BOOLEAN NOT NULL,
    outcome_status TEXT,
    trace TEXT,
    input TEXT,
    args TEXT,
    counts TEXT,
    wake TEXT,
    outcome TEXT,
    origin TEXT,
    created_at TIMESTAMPTZ NOT NULL,
    decided_at TIMESTAMPTZ,
    ended_at TIMESTAMPTZ,
    PRIMARY KEY (id)
);
CREATE INDEX tasks_active_roots ON $schema.tasks (conversation_id) WHERE active AND owner_id IS
    NULL;
CREATE INDEX tasks_by_age ON $schema.tasks (created_at, ordinal, id);
CREATE INDEX tasks_by_name ON $schema.tasks (name COLLATE "C", (owner_id IS NULL), created_at,
    ordinal, id);
CREATE INDEX tasks_live ON $schema.tasks (status, created_at, ordinal, id) WHERE status <>
    'terminal';
CREATE INDEX tasks_gone_bad ON $schema.tasks (outcome_status, created_at, ordinal, id) WHERE
    outcome_status <> 'completed';
CREATE INDEX tasks_by_conversation ON $schema.tasks (conversation_id, created_at, ordinal, id);
CREATE INDEX tasks_by_maker ON $schema.tasks (maker_id, made_in, ordinal) WHERE maker_id IS NOT
    NULL;
CREATE INDEX tasks_queue ON $schema.tasks (name, lane, run_at, ordinal) WHERE run_at IS NOT NULL;
CREATE INDEX tasks_running ON $schema.tasks (worker_id) WHERE worker_id IS NOT NULL;
CREATE INDEX tasks_to_unwind ON $schema.tasks (name) WHERE marked AND run_at IS NOT NULL;

CREATE TABLE $schema.task_events (
    task_id UUID NOT NULL,
    number INTEGER NOT NULL,
    family_id UUID NOT NULL,
    type TEXT NOT NULL,
    step INTEGER NOT NULL,
    phase TEXT NOT NULL,
    args TEXT,
    counts TEXT,
    detail TEXT,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (task_id, number)
);

CREATE TABLE $schema.memos (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    step INTEGER NOT NULL,
    after INTEGER NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX memos_by_task ON $schema.memos (task_id);

CREATE TABLE $schema.signals (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT,
    step INTEGER NOT NULL,
    after INTEGER NOT NULL,
    deadline TIMESTAMPTZ,
    sent_at TIMESTAMPTZ,
    PRIMARY KEY (id)
);
CREATE INDEX signals_by_task ON $schema.signals (task_id);

CREATE TABLE $schema.usages (
    task_id UUID NOT NULL,
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    model TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost NUMERIC NOT NULL,
    PRIMARY KEY (task_id, id)
);
CREATE INDEX usages_by_family ON $schema.usages (family_id);

CREATE TABLE $schema.waits (
    member_id UUID NOT NULL,
    waiter_id UUID NOT NULL,
    step INTEGER NOT NULL,
    family_id UUID NOT NULL,
    due BOOLEAN NOT NULL,
    PRIMARY KEY (member_id, waiter_id, step)
);
CREATE INDEX waits_by_family ON $schema.waits (family_id) WHERE step >= 0;
CREATE INDEX waits_due ON $schema.waits (family_id) WHERE due;

CREATE TABLE $schema.needs (
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    PRIMARY KEY (family_id, task_id)
);
CREATE INDEX needs_by_task ON $schema.needs (task_id);

CREATE TABLE $schema.entries (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    conversation_id UUID NOT NULL,
    seq BIGINT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL,
    head UUID,
    by_task_id UUID,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX entries_by_time ON $schema.entries (conversation_id, at, seq);
CREATE UNIQUE INDEX entries_in_order ON $schema.entries (conversation_id, seq);
CREATE INDEX entries_with_head ON $schema.entries (conversation_id, seq) WHERE head IS NOT NULL;

CREATE TABLE $schema.events (
    conversation_id UUID NOT NULL,
    seq BIGINT NOT NULL,
    family_id UUID NOT NULL,
    type TEXT NOT NULL,
    data TEXT NOT NULL,
    task_id UUID,
    step INTEGER,
    epoch INTEGER,
    PRIMARY KEY (conversation_id, seq)
);
CREATE INDEX events_output ON $schema.events (task_id, step, epoch) WHERE task_id IS NOT NULL;

CREATE TABLE $schema.submissions (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    conversation_id UUID NOT NULL,
    seq BIGINT NOT NULL,
    request_id TEXT,
    mode TEXT NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    content TEXT,
    head TEXT,
    by_task_id UUID,
    entry_id UUID,
    run_id UUID,
    answer_id UUID,
    reason TEXT,
    detail TEXT,
    trace TEXT,
    created_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX submissions_in_order ON $schema.submissions ((conversation_id::text), seq);
CREATE INDEX submissions_placed ON $schema.submissions (conversation_id) WHERE status = 'placed';
CREATE INDEX submissions_queued ON $schema.submissions (conversation_id, mode, seq) WHERE status =
    'queued';

CREATE TABLE $schema.requests (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    purpose TEXT NOT NULL,
    target_id UUID NOT NULL,
    fingerprint UUID NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE $schema.documents (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    scope TEXT NOT NULL,
    scope_id UUID,
    kind TEXT NOT NULL,
    key TEXT,
    history TEXT NOT NULL,
    fork TEXT NOT NULL,
    number INTEGER NOT NULL,
    base INTEGER NOT NULL,
    chain_cost BIGINT NOT NULL,
    version INTEGER NOT NULL,
    retired BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX documents_by_kind ON $schema.documents (kind);
CREATE INDEX documents_by_scope ON $schema.documents (scope_id);

CREATE TABLE $schema.revisions (
    document_id UUID NOT NULL,
    number INTEGER NOT NULL,
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    base INTEGER NOT NULL,
    body TEXT,
    checksum BIGINT NOT NULL,
    version INTEGER NOT NULL,
    seq BIGINT NOT NULL,
    since BIGINT NOT NULL,
    by_task_id UUID,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (document_id, number)
);
CREATE UNIQUE INDEX revisions_by_id ON $schema.revisions (id);
CREATE INDEX revisions_by_position ON $schema.revisions (document_id, since, number);
CREATE INDEX revisions_by_time ON $schema.revisions (document_id, at, number);

CREATE TABLE $schema.workers (
    id UUID NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    state TEXT NOT NULL,
    lease FLOAT NOT NULL,
    lock_key BIGINT,
    started_at TIMESTAMPTZ NOT NULL,
    beat_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX workers_live ON $schema.workers (id) WHERE state = 'live';

CREATE TABLE $schema.worker_tasks (
    worker_id UUID NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    migrates BOOLEAN NOT NULL,
    PRIMARY KEY (worker_id, name)
);

CREATE TABLE $schema.receipts (
    id UUID NOT NULL,
    number BIGINT NOT NULL,
    skipped UUID[] NOT NULL,
    closed BOOLEAN NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE $schema.compatibility (
    revision TEXT NOT NULL,
    oldest_code TEXT NOT NULL,
    PRIMARY KEY (revision)
);
"""


def upgrade() -> None:
    schema = op.get_context().version_table_schema
    for statement in _STATEMENTS.replace("$schema", f'"{schema}"').split(";")[:-1]:
        op.execute(statement)
