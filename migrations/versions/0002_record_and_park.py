"""Add records of functions' paths, parking, undo, labels, and what a worker says of itself."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STATEMENTS = """
ALTER TABLE $schema.tasks
    ADD COLUMN cleanup TEXT,
    ADD COLUMN suspicion TEXT,
    ADD COLUMN stage INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN rank INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN line TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN priority INTEGER,
    ADD COLUMN places UUID[],
    ADD COLUMN undo TEXT,
    ADD COLUMN undo_order INTEGER,
    ADD COLUMN undos TEXT,
    ADD COLUMN undos_made BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN undos_failed INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN defers_undo BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN undoes UUID,
    ADD COLUMN next_undo UUID,
    ADD COLUMN last_undo UUID,
    ADD COLUMN inherits BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN wrote BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN labels TEXT,
    ADD COLUMN request_id TEXT,
    ADD COLUMN parked BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN recorded_in INTEGER,
    ADD COLUMN plain BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN is_step BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN records_order BOOLEAN NOT NULL DEFAULT false;
UPDATE $schema.tasks SET stage = 1
    WHERE run_at IS NOT NULL AND (called OR conversation_id <> family_id);
DROP INDEX $schema.tasks_queue;
CREATE INDEX tasks_queue ON $schema.tasks (name, lane, stage, rank, line, run_at, ordinal)
    WHERE run_at IS NOT NULL;
CREATE INDEX tasks_in_places ON $schema.tasks (epoch) WHERE places IS NOT NULL;
CREATE INDEX tasks_ended_late ON $schema.tasks (ended_at)
    WHERE ended_at - created_at > interval '1 minute';
CREATE INDEX tasks_undo_failed ON $schema.tasks (family_id) WHERE undo = 'failed';

CREATE TABLE $schema.labels (
    label UUID NOT NULL,
    ordinal INTEGER NOT NULL,
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    created_at TIMESTAMP WITH TIME ZONE NOT NULL
);
CREATE INDEX labels_by_age ON $schema.labels (label, created_at, ordinal, id);
CREATE INDEX labels_by_family ON $schema.labels (family_id);

CREATE TABLE $schema.records (
    task_id UUID NOT NULL,
    part INTEGER NOT NULL,
    number INTEGER NOT NULL,
    family_id UUID NOT NULL,
    is_value BOOLEAN NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (task_id, part, number)
);

CREATE TABLE $schema.schedules (
    name TEXT NOT NULL,
    task TEXT NOT NULL,
    version INTEGER,
    input TEXT NOT NULL,
    labels TEXT,
    cron TEXT,
    every FLOAT,
    tz TEXT NOT NULL,
    overlap TEXT NOT NULL,
    missed TEXT NOT NULL,
    next_at TIMESTAMP WITH TIME ZONE,
    has_queue BOOLEAN NOT NULL,
    task_ids UUID[] NOT NULL,
    PRIMARY KEY (name)
);
CREATE INDEX schedules_due ON $schema.schedules (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX schedules_with_queue ON $schema.schedules (name) WHERE has_queue;

CREATE TABLE $schema.firings (
    schedule TEXT NOT NULL,
    scheduled_for TIMESTAMP WITH TIME ZONE NOT NULL,
    status TEXT NOT NULL,
    task_id UUID,
    PRIMARY KEY (schedule, scheduled_for)
);
CREATE INDEX firings_queued ON $schema.firings (schedule, scheduled_for) WHERE status = 'queued';

ALTER TABLE $schema.signals
    ADD COLUMN position INTEGER,
    ADD COLUMN queued INTEGER,
    ADD COLUMN expects TEXT;
ALTER TABLE $schema.submissions
    ADD COLUMN has_waiters BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN priority INTEGER,
    ADD COLUMN labels TEXT;
ALTER TABLE $schema.documents ADD COLUMN born BIGINT, ADD COLUMN kept_from INTEGER;

ALTER TABLE $schema.conversations
    ADD COLUMN inbox_rules TEXT,
    ADD COLUMN undos INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN labels TEXT;

ALTER TABLE $schema.workers
    ADD COLUMN revision TEXT NOT NULL DEFAULT '0001',
    ADD COLUMN stalled BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN runs TEXT;
ALTER TABLE $schema.workers ALTER COLUMN revision DROP DEFAULT;
ALTER TABLE $schema.worker_tasks ADD COLUMN expects TEXT, ADD COLUMN limits TEXT;

CREATE TABLE $schema.limit_starts (
    bucket UUID NOT NULL,
    until TIMESTAMP WITH TIME ZONE NOT NULL,
    count INTEGER NOT NULL
);
CREATE INDEX limit_starts_by_bucket ON $schema.limit_starts (bucket, until);
CREATE INDEX limit_starts_by_age ON $schema.limit_starts ((until AT TIME ZONE 'UTC'));
CREATE TABLE $schema.pauses (name TEXT PRIMARY KEY, at TIMESTAMP WITH TIME ZONE NOT NULL);

INSERT INTO $schema.compatibility (revision, oldest_code) VALUES ('0002', '0001');
"""

# Running processes lock these tables in any order, so all are taken at once or tried again.
_LOCK = """
DO $$ BEGIN LOOP
    BEGIN
        SET LOCAL lock_timeout = '200ms';
        LOCK $schema.tasks, $schema.signals, $schema.submissions, $schema.workers,
            $schema.worker_tasks, $schema.conversations, $schema.documents;
        EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        PERFORM pg_sleep(0.1);
    END;
END LOOP; SET LOCAL lock_timeout = 0; END $$
"""


def upgrade() -> None:
    schema = op.get_context().version_table_schema
    for statement in [_LOCK, *_STATEMENTS.split(";")[:-1]]:
        op.execute(statement.replace("$schema", f'"{schema}"'))
