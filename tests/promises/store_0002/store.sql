-- 0001_create_tables.py 7c3d6b76914834bc5199b0bd39608dce685aad18aa71f21e1691da3edbd99773
-- 0002_record_and_park.py 863ad655a0d2d64ed32c036bae09fbafe487547f9df05c5f4f3bebcaf639e703

BEGIN;

DO $$ BEGIN IF to_regnamespace('"perdure"') IS NULL THEN CREATE SCHEMA "perdure"; END IF; END $$;

CREATE TABLE perdure.perdure_version (
    version_num VARCHAR(32) NOT NULL, 
    CONSTRAINT perdure_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 0001

CREATE FUNCTION "perdure".now() RETURNS timestamptz LANGUAGE sql AS 'SELECT clock_timestamp()';

CREATE TABLE "perdure".families (
    id UUID NOT NULL,
    version BIGINT NOT NULL,
    handle UUID,
    PRIMARY KEY (id)
);

CREATE UNIQUE INDEX families_by_handle ON "perdure".families (handle) WHERE handle IS NOT NULL;

CREATE TABLE "perdure".conversations (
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

CREATE INDEX conversations_by_owner ON "perdure".conversations (owner_id) WHERE owner_id IS NOT
    NULL;

CREATE INDEX conversations_listed ON "perdure".conversations (id) WHERE
    coalesce(name, responder) <> '';

CREATE INDEX conversations_by_family ON "perdure".conversations (family_id) WHERE id <> family_id;

CREATE INDEX conversations_by_parent ON "perdure".conversations (parent_id) WHERE parent_id IS NOT
    NULL;

CREATE TABLE "perdure".tasks (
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

CREATE INDEX tasks_active_roots ON "perdure".tasks (conversation_id) WHERE active AND owner_id IS
    NULL;

CREATE INDEX tasks_by_age ON "perdure".tasks (created_at, ordinal, id);

CREATE INDEX tasks_by_name ON "perdure".tasks (name COLLATE "C", (owner_id IS NULL), created_at,
    ordinal, id);

CREATE INDEX tasks_live ON "perdure".tasks (status, created_at, ordinal, id) WHERE status <>
    'terminal';

CREATE INDEX tasks_gone_bad ON "perdure".tasks (outcome_status, created_at, ordinal, id) WHERE
    outcome_status <> 'completed';

CREATE INDEX tasks_by_conversation ON "perdure".tasks (conversation_id, created_at, ordinal, id);

CREATE INDEX tasks_by_maker ON "perdure".tasks (maker_id, made_in, ordinal) WHERE maker_id IS NOT
    NULL;

CREATE INDEX tasks_queue ON "perdure".tasks (name, lane, run_at, ordinal) WHERE run_at IS NOT NULL;

CREATE INDEX tasks_running ON "perdure".tasks (worker_id) WHERE worker_id IS NOT NULL;

CREATE INDEX tasks_to_unwind ON "perdure".tasks (name) WHERE marked AND run_at IS NOT NULL;

CREATE TABLE "perdure".task_events (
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

CREATE TABLE "perdure".memos (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    step INTEGER NOT NULL,
    after INTEGER NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX memos_by_task ON "perdure".memos (task_id);

CREATE TABLE "perdure".signals (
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

CREATE INDEX signals_by_task ON "perdure".signals (task_id);

CREATE TABLE "perdure".usages (
    task_id UUID NOT NULL,
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    model TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost NUMERIC NOT NULL,
    PRIMARY KEY (task_id, id)
);

CREATE INDEX usages_by_family ON "perdure".usages (family_id);

CREATE TABLE "perdure".waits (
    member_id UUID NOT NULL,
    waiter_id UUID NOT NULL,
    step INTEGER NOT NULL,
    family_id UUID NOT NULL,
    due BOOLEAN NOT NULL,
    PRIMARY KEY (member_id, waiter_id, step)
);

CREATE INDEX waits_by_family ON "perdure".waits (family_id) WHERE step >= 0;

CREATE INDEX waits_due ON "perdure".waits (family_id) WHERE due;

CREATE TABLE "perdure".needs (
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    PRIMARY KEY (family_id, task_id)
);

CREATE INDEX needs_by_task ON "perdure".needs (task_id);

CREATE TABLE "perdure".entries (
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

CREATE INDEX entries_by_time ON "perdure".entries (conversation_id, at, seq);

CREATE UNIQUE INDEX entries_in_order ON "perdure".entries (conversation_id, seq);

CREATE INDEX entries_with_head ON "perdure".entries (conversation_id, seq) WHERE head IS NOT NULL;

CREATE TABLE "perdure".events (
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

CREATE INDEX events_output ON "perdure".events (task_id, step, epoch) WHERE task_id IS NOT NULL;

CREATE TABLE "perdure".submissions (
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

CREATE INDEX submissions_in_order ON "perdure".submissions ((conversation_id::text), seq);

CREATE INDEX submissions_placed ON "perdure".submissions (conversation_id) WHERE status = 'placed';

CREATE INDEX submissions_queued ON "perdure".submissions (conversation_id, mode, seq) WHERE status =
    'queued';

CREATE TABLE "perdure".requests (
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    purpose TEXT NOT NULL,
    target_id UUID NOT NULL,
    fingerprint UUID NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE "perdure".documents (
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

CREATE INDEX documents_by_kind ON "perdure".documents (kind);

CREATE INDEX documents_by_scope ON "perdure".documents (scope_id);

CREATE TABLE "perdure".revisions (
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

CREATE UNIQUE INDEX revisions_by_id ON "perdure".revisions (id);

CREATE INDEX revisions_by_position ON "perdure".revisions (document_id, since, number);

CREATE INDEX revisions_by_time ON "perdure".revisions (document_id, at, number);

CREATE TABLE "perdure".workers (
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

CREATE INDEX workers_live ON "perdure".workers (id) WHERE state = 'live';

CREATE TABLE "perdure".worker_tasks (
    worker_id UUID NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    migrates BOOLEAN NOT NULL,
    PRIMARY KEY (worker_id, name)
);

CREATE TABLE "perdure".receipts (
    id UUID NOT NULL,
    number BIGINT NOT NULL,
    skipped UUID[] NOT NULL,
    closed BOOLEAN NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE "perdure".compatibility (
    revision TEXT NOT NULL,
    oldest_code TEXT NOT NULL,
    PRIMARY KEY (revision)
);

INSERT INTO perdure.perdure_version (version_num) VALUES ('0001') RETURNING perdure.perdure_version.version_num;

-- Running upgrade 0001 -> 0002

DO $$ BEGIN LOOP
    BEGIN
        SET LOCAL lock_timeout = '200ms';
        LOCK "perdure".tasks, "perdure".signals, "perdure".submissions, "perdure".workers,
            "perdure".worker_tasks, "perdure".conversations, "perdure".documents;
        EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        PERFORM pg_sleep(0.1);
    END;
END LOOP; SET LOCAL lock_timeout = 0; END $$;

ALTER TABLE "perdure".tasks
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

UPDATE "perdure".tasks SET stage = 1
    WHERE run_at IS NOT NULL AND (called OR conversation_id <> family_id);

DROP INDEX "perdure".tasks_queue;

CREATE INDEX tasks_queue ON "perdure".tasks (name, lane, stage, rank, line, run_at, ordinal)
    WHERE run_at IS NOT NULL;

CREATE INDEX tasks_in_places ON "perdure".tasks (epoch) WHERE places IS NOT NULL;

CREATE INDEX tasks_ended_late ON "perdure".tasks (ended_at)
    WHERE ended_at - created_at > interval '1 minute';

CREATE INDEX tasks_undo_failed ON "perdure".tasks (family_id) WHERE undo = 'failed';

CREATE TABLE "perdure".labels (
    label UUID NOT NULL,
    ordinal INTEGER NOT NULL,
    id UUID NOT NULL,
    family_id UUID NOT NULL,
    created_at TIMESTAMP WITH TIME ZONE NOT NULL
);

CREATE INDEX labels_by_age ON "perdure".labels (label, created_at, ordinal, id);

CREATE INDEX labels_by_family ON "perdure".labels (family_id);

CREATE TABLE "perdure".records (
    task_id UUID NOT NULL,
    part INTEGER NOT NULL,
    number INTEGER NOT NULL,
    family_id UUID NOT NULL,
    is_value BOOLEAN NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (task_id, part, number)
);

CREATE TABLE "perdure".schedules (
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

CREATE INDEX schedules_due ON "perdure".schedules (next_at) WHERE next_at IS NOT NULL;

CREATE INDEX schedules_with_queue ON "perdure".schedules (name) WHERE has_queue;

CREATE TABLE "perdure".firings (
    schedule TEXT NOT NULL,
    scheduled_for TIMESTAMP WITH TIME ZONE NOT NULL,
    status TEXT NOT NULL,
    task_id UUID,
    PRIMARY KEY (schedule, scheduled_for)
);

CREATE INDEX firings_queued ON "perdure".firings (schedule, scheduled_for) WHERE status = 'queued';

ALTER TABLE "perdure".signals
    ADD COLUMN position INTEGER,
    ADD COLUMN queued INTEGER,
    ADD COLUMN expects TEXT;

ALTER TABLE "perdure".submissions
    ADD COLUMN has_waiters BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN priority INTEGER,
    ADD COLUMN labels TEXT;

ALTER TABLE "perdure".documents ADD COLUMN born BIGINT, ADD COLUMN kept_from INTEGER;

ALTER TABLE "perdure".conversations
    ADD COLUMN inbox_rules TEXT,
    ADD COLUMN undos INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN labels TEXT;

ALTER TABLE "perdure".workers
    ADD COLUMN revision TEXT NOT NULL DEFAULT '0001',
    ADD COLUMN stalled BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN runs TEXT;

ALTER TABLE "perdure".workers ALTER COLUMN revision DROP DEFAULT;

ALTER TABLE "perdure".worker_tasks ADD COLUMN expects TEXT, ADD COLUMN limits TEXT;

CREATE TABLE "perdure".limit_starts (
    bucket UUID NOT NULL,
    until TIMESTAMP WITH TIME ZONE NOT NULL,
    count INTEGER NOT NULL
);

CREATE INDEX limit_starts_by_bucket ON "perdure".limit_starts (bucket, until);

CREATE INDEX limit_starts_by_age ON "perdure".limit_starts ((until AT TIME ZONE 'UTC'));

CREATE TABLE "perdure".pauses (name TEXT PRIMARY KEY, at TIMESTAMP WITH TIME ZONE NOT NULL);

INSERT INTO "perdure".compatibility (revision, oldest_code) VALUES ('0002', '0001');

UPDATE perdure.perdure_version SET version_num='0002' WHERE perdure.perdure_version.version_num = '0001';

COMMIT;


INSERT INTO perdure.conversations (id, family_id, name, owner_id, responder, parent_id, fork_point, lineage, last_seq, holds, run_id, run_answer_id, run_stop, queued, created_at, inbox_rules, undos, labels) VALUES
('01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e5-7df5-a66e-34c363c41326',NULL,NULL,NULL,NULL,NULL,'[]','1','1',NULL,NULL,NULL,'0','2026-12-29 22:45:01.585609+00',NULL,'0',NULL),
('01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-7254-b43f-02432b37643a',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2026-12-29 22:45:02.044403+00',NULL,'0',NULL);

INSERT INTO perdure.documents (id, family_id, scope, scope_id, kind, key, history, fork, number, base, chain_cost, version, retired, born, kept_from) VALUES
('01a2c3fa-77e5-80a8-9633-757c302247d8','01a2c3fa-77e5-7df5-a66e-34c363c41326','conversation','01a2c3fa-77e5-7df5-a66e-34c363c41326','stock',NULL,'latest','initial','1','1','7','1','false','1',NULL);

INSERT INTO perdure.events (conversation_id, seq, family_id, type, data, task_id, step, epoch) VALUES
('01a2c3fa-77e5-7df5-a66e-34c363c41326','1','01a2c3fa-77e5-7df5-a66e-34c363c41326','doc','{"kind":"stock","key":null,"of":"01a2c3fa-77e5-7df5-a66e-34c363c41326","revision_id":"01a2c3fa-7886-7660-b714-08bce4dae3bd","retired":false}',NULL,NULL,NULL);

INSERT INTO perdure.families (id, version, handle) VALUES
('01a2c3fa-77e5-7df5-a66e-34c363c41326','81316788','4c2ee58f-ecaa-8284-8215-329caad739be'),
('01a2c3fa-79cb-7254-b43f-02432b37643a','110983724','556d09ca-639d-8f2f-86f0-c68464bf245d');

INSERT INTO perdure.receipts (id, number, skipped, closed, at) VALUES
('01a2c3fa-77ff-784f-86d0-9bc621fcde2e','10','{}','false','2026-12-29 22:45:02.545299+00'),
('01a2c3fa-7841-7f6c-b862-c07d1daae3fb','7','{}','false','2026-12-29 22:45:02.545294+00'),
('01a2c3fa-78b6-7ba8-bcfc-521e48b6ebfb','6','{}','false','2026-12-29 22:45:02.5453+00'),
('01a2c3fa-7aca-7fd9-bcd8-867cd58465f8','2','{}','false','2026-12-29 22:45:02.545302+00');

INSERT INTO perdure.records (task_id, part, number, family_id, is_value, data) VALUES
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','0','01a2c3fa-77e5-7df5-a66e-34c363c41326','true','null'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','1','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["value","read stock  #1",0],["changed","new",1],["begin","signal remark, key default #1",0]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','2','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["end","signal remark, key default #1",0]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','3','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["begin","call take:0",1],["end","call take:0",null],["branch","signal go, key late #1",1],["timer",0,1798584301.7494483,0.01,"signal go, key late #1"]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','4','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["end","timer 0",null],["cancel","signal go, key late #1"]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','5','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["end","signal go, key late #1",null]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','6','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["branch","call append:0",2],["branch","map of act #1",3]]'),
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','0','7','01a2c3fa-77e5-7df5-a66e-34c363c41326','false','[["end","map of act #1",null],["end","call append:0",null],["begin","signal go, key default #1",3],["timer",1,4952184301.867391,3153600000.0,"signal go, key default #1"]]'),
('01a2c3fa-79cb-704e-bae1-abb9997f7287','0','0','01a2c3fa-79cb-7254-b43f-02432b37643a','false','[["begin","signal go, key never #1",0]]'),
('01a2c3fa-79cb-704e-bae1-abb9997f7287','0','1','01a2c3fa-79cb-7254-b43f-02432b37643a','false','[["abort","abort"],["cancel","signal go, key never #1"]]'),
('01a2c3fa-79cb-704e-bae1-abb9997f7287','0','2','01a2c3fa-79cb-7254-b43f-02432b37643a','false','[["end","signal go, key never #1",null],["begin","call act:0",1]]'),
('01a2c3fa-79cb-704e-bae1-abb9997f7287','0','3','01a2c3fa-79cb-7254-b43f-02432b37643a','false','[["end","call act:0",null],["begin","signal go, key default #1",1]]');

INSERT INTO perdure.requests (id, family_id, purpose, target_id, fingerprint) VALUES
('01a2c3fa-77e5-8b80-b453-3cb933e3ee01','01a2c3fa-77e5-7df5-a66e-34c363c41326','starting deciding','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2c3fa-79cb-860b-9d26-8b2ba95b0919','01a2c3fa-79cb-7254-b43f-02432b37643a','starting cleaning','01a2c3fa-79cb-704e-bae1-abb9997f7287','941dffce-4e43-88ce-b33e-87326003257d');

INSERT INTO perdure.revisions (document_id, number, id, family_id, base, body, checksum, version, seq, since, by_task_id, at) VALUES
('01a2c3fa-77e5-80a8-9633-757c302247d8','1','01a2c3fa-7886-7660-b714-08bce4dae3bd','01a2c3fa-77e5-7df5-a66e-34c363c41326','1','["tea"]','218975566','1','1','1','01a2c3fa-77e1-8cf9-88d5-8a47f4a51ac5','2026-12-29 22:45:01.729473+00');

INSERT INTO perdure.signals (id, family_id, task_id, name, key, state, value, step, after, deadline, sent_at, "position", queued, expects) VALUES
('01a2c3fa-77e1-8367-b4b7-1af67ec0c2aa','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','remark','default','sent','"second"','-1','-1',NULL,'2026-12-29 22:45:01.684416+00','1',NULL,NULL),
('01a2c3fa-77e1-8673-be24-5ff98d154d35','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','remark','default','used','"first"','0','0',NULL,'2026-12-29 22:45:01.643177+00',NULL,'2',NULL),
('01a2c3fa-77e1-86b0-b784-bac013ef8eb4','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','go','default','awaited',NULL,'0','3',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c3fa-77e1-87f6-8eba-bb611c1f0204','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','go','late','awaited',NULL,'-1','-1',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c3fa-77e1-8f8c-b2fd-d51c9f00123d','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','remark','default','used',NULL,'-1','-1',NULL,NULL,'-1',NULL,NULL),
('01a2c3fa-77e1-8fe0-a40e-b34fb657fce3','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','remark','default','used',NULL,'-1','-1',NULL,NULL,'-1',NULL,NULL),
('01a2c3fa-79cb-86f1-9e5f-3c5b81653ef5','01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-704e-bae1-abb9997f7287','go','default','awaited',NULL,'0','1',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c3fa-79cb-89f8-b3ed-975996693b4a','01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-704e-bae1-abb9997f7287','go','never','awaited',NULL,'-1','-1',NULL,NULL,NULL,NULL,'{"type":"string"}');

INSERT INTO perdure.tasks (id, family_id, conversation_id, owner_id, background, name, version, maker_id, identity, made_in, ordinal, batch, called, "position", reuse, replays_in, status, phase, step, events, first_made_in, last_made_in, active, holds, marked, unwinding, orphan_reason, policy, awaiting, awaited_in, has_waiters, has_memos, has_documents, run_at, lane, unfit_workers, unfit_reason, unfit_detail, worker_id, epoch, output_pieces, attempt, restarts, unsafe, effects, has_handler, dozing, outcome_status, trace, input, args, counts, wake, outcome, origin, created_at, decided_at, ended_at, cleanup, suspicion, stage, rank, line, priority, places, undo, undo_order, undos, undos_made, undos_failed, defers_undo, undoes, next_undo, last_undo, inherits, wrote, labels, request_id, parked, recorded_in, plain, is_step, records_order) VALUES
('01a2c3fa-77e1-7c7f-81b4-567c195ebf84','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e5-7df5-a66e-34c363c41326',NULL,'false','deciding','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','start','0','0','0','0','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2126-12-05 22:45:01.867391+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','{"until":"2126-12-05T22:45:01.867391+00:00","signals":[["go","default"]],"woke_by":"null"}',NULL,NULL,'2026-12-29 22:45:01.585609+00',NULL,NULL,NULL,NULL,'2','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'deciding','true','0','false','false','true'),
('01a2c3fa-77e1-8456-9661-8af871e7f783','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','false','append','1','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','append:0','0','2',NULL,'true','1',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'["step"]','{}','{}','null','null',NULL,'2026-12-29 22:45:01.850672+00','2026-12-29 22:45:01.860421+00','2026-12-29 22:45:01.860421+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','true','true'),
('01a2c3fa-77e1-8893-953e-0b1af613b46d','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','false','act','1','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','act:0','0','3','act:0','true','1',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"a"','{}','{}','null','"a"',NULL,'2026-12-29 22:45:01.850672+00','2026-12-29 22:45:01.850672+00','2026-12-29 22:45:01.850672+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','false','true'),
('01a2c3fa-77e1-8cf9-88d5-8a47f4a51ac5','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e5-7df5-a66e-34c363c41326','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','false','take','1','01a2c3fa-77e1-7c7f-81b4-567c195ebf84','take:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"tea"','{}','{}','null','null',NULL,'2026-12-29 22:45:01.729473+00','2026-12-29 22:45:01.729473+00','2026-12-29 22:45:01.729473+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','true',NULL,NULL,'false',NULL,'true','false','true'),
('01a2c3fa-79cb-704e-bae1-abb9997f7287','01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-7254-b43f-02432b37643a',NULL,'false','cleaning','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','start','0','0','0','0','true','0','true','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','{"until":null,"signals":[["go","default"]],"woke_by":"null"}',NULL,NULL,'2026-12-29 22:45:02.044403+00',NULL,NULL,'running',NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'cleaning','true','0','false','false','true'),
('01a2c3fa-79cb-83dc-b114-9e41beb71c29','01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-7254-b43f-02432b37643a','01a2c3fa-79cb-704e-bae1-abb9997f7287','false','act','1','01a2c3fa-79cb-704e-bae1-abb9997f7287','act:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"refund"','{}','{}','null','"refund"',NULL,'2026-12-29 22:45:02.317749+00','2026-12-29 22:45:02.323555+00','2026-12-29 22:45:02.323555+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','false','true');

INSERT INTO perdure.worker_tasks (worker_id, name, version, migrates, expects, limits) VALUES
('01a2c3fa-777d-7201-a48c-dc322762848e','act','1','false','{}',NULL),
('01a2c3fa-777d-7201-a48c-dc322762848e','cleaning','1','false','{}',NULL),
('01a2c3fa-777d-7201-a48c-dc322762848e','deciding','1','false','{}',NULL),
('01a2c3fa-777d-7201-a48c-dc322762848e','take','1','false','{}',NULL);

INSERT INTO perdure.workers (id, host, pid, state, lease, lock_key, started_at, beat_at, revision, stalled, runs) VALUES
('01a2c3fa-777d-7201-a48c-dc322762848e','gone','1','live','30','8238926900305698702','2026-12-29 22:45:02.559057+00','2026-12-29 22:45:02.55906+00','0002','false','195ebf84');
