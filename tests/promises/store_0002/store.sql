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
('01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7879-9b31-6e1ce3473ebd',NULL,NULL,NULL,NULL,NULL,'[]','1','1',NULL,NULL,NULL,'0','2020-06-01 12:00:00.118118+00',NULL,'0',NULL),
('01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3ccf-7108-a8e2-a8c128e2d027',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:00.468022+00',NULL,'0',NULL),
('01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:00.828514+00',NULL,'6',NULL),
('01a2c420-3f0f-7275-8911-2e3059a41d31','01a2c420-3f0f-7275-8911-2e3059a41d31',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2020-06-01 12:00:01.044289+00',NULL,'0',NULL),
('01a2c420-3f34-7ca9-bad4-40b9ce310a04','01a2c420-3f34-7ca9-bad4-40b9ce310a04',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2020-06-01 12:00:01.08306+00',NULL,'0',NULL),
('01a2c420-3f40-7abd-a6c1-a9258afed938','01a2c420-3f40-7abd-a6c1-a9258afed938',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:01.095695+00',NULL,'0',NULL),
('01a2c420-3f48-7c38-a208-60fe8a18d643','01a2c420-3f48-7c38-a208-60fe8a18d643',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:01.102185+00',NULL,'0',NULL),
('01a2c420-3f4d-7d6d-a577-484c0d3acae8','01a2c420-3f4d-7d6d-a577-484c0d3acae8',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:01.104282+00',NULL,'0',NULL),
('01a2c420-3f4f-77db-8ef8-393a520aba47','01a2c420-3f4f-77db-8ef8-393a520aba47',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2020-06-01 12:00:01.108586+00',NULL,'0',NULL),
('01a2c420-3f69-7936-9138-47898d9b4347','01a2c420-3f69-7936-9138-47898d9b4347',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2020-06-01 12:00:01.137075+00',NULL,'0',NULL);

INSERT INTO perdure.documents (id, family_id, scope, scope_id, kind, key, history, fork, number, base, chain_cost, version, retired, born, kept_from) VALUES
('01a2c420-3b4e-849b-8ca7-debcff7e3354','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','conversation','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','stock',NULL,'latest','initial','1','1','7','1','false','1',NULL);

INSERT INTO perdure.events (conversation_id, seq, family_id, type, data, task_id, step, epoch) VALUES
('01a2c420-3b4e-7879-9b31-6e1ce3473ebd','1','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','doc','{"kind":"stock","key":null,"of":"01a2c420-3b4e-7879-9b31-6e1ce3473ebd","revision_id":"01a2c420-3bb2-7904-a11a-4577a29b5c1a","retired":false}',NULL,NULL,NULL);

INSERT INTO perdure.families (id, version, handle) VALUES
('01a2c420-3b4e-7879-9b31-6e1ce3473ebd','69174908','4c2ee58f-ecaa-8284-8215-329caad739be'),
('01a2c420-3ccf-7108-a8e2-a8c128e2d027','146575349','556d09ca-639d-8f2f-86f0-c68464bf245d'),
('01a2c420-3e3a-70d0-90e1-75cc989341c3','95397990','294b2500-b435-8ece-8652-d0b09fe3b8e8'),
('01a2c420-3f0f-7275-8911-2e3059a41d31','24271494',NULL),
('01a2c420-3f34-7ca9-bad4-40b9ce310a04','22939047',NULL),
('01a2c420-3f40-7abd-a6c1-a9258afed938','12525551','2d9cd06f-2285-8041-8888-3b5c873cee95'),
('01a2c420-3f48-7c38-a208-60fe8a18d643','11056451','26209a01-c6cb-8042-a52e-d2434bae5f0f'),
('01a2c420-3f4d-7d6d-a577-484c0d3acae8','15598219','5bb42a83-0bdc-89df-b409-e30eb2de0bed'),
('01a2c420-3f4f-77db-8ef8-393a520aba47','30520431',NULL),
('01a2c420-3f69-7936-9138-47898d9b4347','8882274','5fb75415-cb30-8ab9-91f9-9e40c7660032');

INSERT INTO perdure.firings (schedule, scheduled_for, status, task_id) VALUES
('daily','2020-06-01 00:00:00+00','started','01a2c420-3f35-7287-a6bf-211cbd24ec5d');

INSERT INTO perdure.labels (label, ordinal, id, family_id, created_at) VALUES
('030f8507-8719-8ced-99f6-29b3f3e5ca4f','0','01a2c420-3f0f-714f-b93c-4cd05c8378bd','01a2c420-3f0f-7275-8911-2e3059a41d31','2020-06-01 12:00:01.044289+00'),
('030f8507-8719-8ced-99f6-29b3f3e5ca4f','1','01a2c420-3f0f-8560-937c-3cdcae98ab77','01a2c420-3f0f-7275-8911-2e3059a41d31','2020-06-01 12:00:01.054391+00'),
('15aa166b-bcb9-8a36-a5da-4727a73a350b','0','01a2c420-3f35-7287-a6bf-211cbd24ec5d','01a2c420-3f34-7ca9-bad4-40b9ce310a04','2020-06-01 12:00:01.08306+00'),
('7dbd156a-d091-8ba3-9b45-987674c7d5ce','0','01a2c420-3f35-7287-a6bf-211cbd24ec5d','01a2c420-3f34-7ca9-bad4-40b9ce310a04','2020-06-01 12:00:01.08306+00'),
('ee58479a-3721-826b-b823-aaa347ad91ba','0','01a2c420-3f4f-7721-be5d-97abfb288143','01a2c420-3f4f-77db-8ef8-393a520aba47','2020-06-01 12:00:01.108586+00'),
('ee58479a-3721-826b-b823-aaa347ad91ba','0','01a2c420-3f69-7783-9ff0-8835cbaea15d','01a2c420-3f69-7936-9138-47898d9b4347','2020-06-01 12:00:01.137075+00');

INSERT INTO perdure.limit_starts (bucket, until, count) VALUES
('6cbbdfb3-e253-88cd-be87-8adc7c17a103','2020-06-08 12:00:02.126713+00','1');

INSERT INTO perdure.pauses (name, at) VALUES
('mail','2020-06-01 12:00:01.097131+00');

INSERT INTO perdure.receipts (id, number, skipped, closed, at) VALUES
('01a2c420-3b66-7c3e-92e2-845cab6981c5','27','{}','false','2020-06-01 12:00:01.185637+00'),
('01a2c420-3b89-7741-b341-33df4d9619ce','4','{}','false','2020-06-01 12:00:01.185635+00'),
('01a2c420-3b94-7c57-afd5-bf7210baa838','10','{}','false','2020-06-01 12:00:01.185636+00'),
('01a2c420-3c35-7017-8a4c-bdf068c3eab3','10','{}','false','2020-06-01 12:00:01.185632+00');

INSERT INTO perdure.records (task_id, part, number, family_id, is_value, data) VALUES
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','0','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','true','null'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','1','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["value","read stock  #1",0],["changed","new",1],["begin","signal remark, key default #1",0]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','2','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["end","signal remark, key default #1",0]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','3','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["begin","call take:0",1],["end","call take:0",null],["branch","signal go, key late #1",1],["timer",0,1591012800.216114,0.01,"signal go, key late #1"]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','4','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["end","timer 0",null],["cancel","signal go, key late #1"]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','5','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["end","signal go, key late #1",null]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','6','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["branch","call append:0",2],["branch","map of act #1",3]]'),
('01a2c420-3b4e-7614-bbdc-8107225cccfe','0','7','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','false','[["end","map of act #1",null],["end","call append:0",null],["begin","signal go, key default #1",3],["timer",1,4744612800.303215,3153600000.0,"signal go, key default #1"]]'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','0','0','01a2c420-3ccf-7108-a8e2-a8c128e2d027','false','[["begin","signal go, key never #1",0]]'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','0','1','01a2c420-3ccf-7108-a8e2-a8c128e2d027','false','[["abort","abort"],["cancel","signal go, key never #1"]]'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','0','2','01a2c420-3ccf-7108-a8e2-a8c128e2d027','false','[["end","signal go, key never #1",null]]'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','0','3','01a2c420-3ccf-7108-a8e2-a8c128e2d027','false','[["begin","call act:0",1]]'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','0','4','01a2c420-3ccf-7108-a8e2-a8c128e2d027','false','[["end","call act:0",null],["begin","signal go, key default #1",1]]'),
('01a2c420-3e39-8b8a-a612-36ec77cfe8cf','0','0','01a2c420-3e3a-70d0-90e1-75cc989341c3','false','[["begin","signal go, key default #1",0]]');

INSERT INTO perdure.requests (id, family_id, purpose, target_id, fingerprint) VALUES
('01a2c420-3b4e-82d9-bbe3-02a259265e9e','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','starting deciding','01a2c420-3b4e-7614-bbdc-8107225cccfe','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2c420-3ccf-8f9a-b022-d4649b384fdf','01a2c420-3ccf-7108-a8e2-a8c128e2d027','starting cleaning','01a2c420-3cce-7fb1-af6a-56f5931ce013','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2c420-3e3a-8e39-b3f7-47252b7b4830','01a2c420-3e3a-70d0-90e1-75cc989341c3','starting declined','01a2c420-3e39-7f65-b439-de06b627512c','99e28067-3d01-8d46-8383-dc79bac11e64'),
('01a2c420-3f40-8656-9157-9c236c570cab','01a2c420-3f40-7abd-a6c1-a9258afed938','starting mail','01a2c420-3f40-79b8-b3c0-2b85003b71af','d28f6669-71f4-8266-9c9b-dfd9e642ce77'),
('01a2c420-3f48-88bd-b697-2c8c795b58c2','01a2c420-3f48-7c38-a208-60fe8a18d643','starting mail','01a2c420-3f48-7b56-8cfe-f9c08217ff71','4c7d83c0-a611-8249-b924-2cb7498ea01d'),
('01a2c420-3f4d-891d-8644-653fd0e71973','01a2c420-3f4d-7d6d-a577-484c0d3acae8','starting mail','01a2c420-3f4d-7c97-bf4d-4ab3325585da','25514816-bdee-80e9-b8e9-4fc83a8ee0fb'),
('01a2c420-3f69-884f-bdf9-e5f5c6ebb295','01a2c420-3f69-7936-9138-47898d9b4347','starting limited','01a2c420-3f69-7783-9ff0-8835cbaea15d','941dffce-4e43-88ce-b33e-87326003257d');

INSERT INTO perdure.revisions (document_id, number, id, family_id, base, body, checksum, version, seq, since, by_task_id, at) VALUES
('01a2c420-3b4e-849b-8ca7-debcff7e3354','1','01a2c420-3bb2-7904-a11a-4577a29b5c1a','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','1','["tea"]','218975566','1','1','1','01a2c420-3b4e-8ac7-8fa1-df13c8b73db7','2020-06-01 12:00:00.194993+00');

INSERT INTO perdure.schedules (name, task, version, input, labels, cron, every, tz, overlap, missed, next_at, has_queue, task_ids) VALUES
('daily','report','1','null',NULL,'0 0 * * *',NULL,'UTC','allow','all','2020-06-02 00:00:00+00','false','{01a2c420-3f35-7287-a6bf-211cbd24ec5d}');

INSERT INTO perdure.signals (id, family_id, task_id, name, key, state, value, step, after, deadline, sent_at, "position", queued, expects) VALUES
('01a2c420-3b4e-82db-9189-2f16a333e63f','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','go','late','awaited',NULL,'-1','-1',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c420-3b4e-8361-91a4-167cc065ec74','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','go','default','awaited',NULL,'0','3',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c420-3b4e-8905-9525-3a00c7eb008d','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','remark','default','sent','"second"','-1','-1',NULL,'2020-06-01 12:00:00.163756+00','1',NULL,NULL),
('01a2c420-3b4e-8c2b-8d77-ff4b057d3973','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','remark','default','used','"first"','0','0',NULL,'2020-06-01 12:00:00.141081+00',NULL,'2',NULL),
('01a2c420-3b4e-8c51-bcf5-63cfd954f479','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','remark','default','used',NULL,'-1','-1',NULL,NULL,'-1',NULL,NULL),
('01a2c420-3b4e-8e82-99c4-c7e9749896a6','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','remark','default','used',NULL,'-1','-1',NULL,NULL,'-1',NULL,NULL),
('01a2c420-3cce-8a4d-b3c3-a7ccc01fdefe','01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3cce-7fb1-af6a-56f5931ce013','go','default','awaited',NULL,'0','1',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c420-3cce-8c88-9465-afa2ed5d4440','01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3cce-7fb1-af6a-56f5931ce013','go','never','awaited',NULL,'-1','-1',NULL,NULL,NULL,NULL,'{"type":"string"}'),
('01a2c420-3e39-8f2c-8652-ee7e0353bf10','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-8b8a-a612-36ec77cfe8cf','go','default','awaited',NULL,'0','0',NULL,NULL,NULL,NULL,'{"type":"string"}');

INSERT INTO perdure.tasks (id, family_id, conversation_id, owner_id, background, name, version, maker_id, identity, made_in, ordinal, batch, called, "position", reuse, replays_in, status, phase, step, events, first_made_in, last_made_in, active, holds, marked, unwinding, orphan_reason, policy, awaiting, awaited_in, has_waiters, has_memos, has_documents, run_at, lane, unfit_workers, unfit_reason, unfit_detail, worker_id, epoch, output_pieces, attempt, restarts, unsafe, effects, has_handler, dozing, outcome_status, trace, input, args, counts, wake, outcome, origin, created_at, decided_at, ended_at, cleanup, suspicion, stage, rank, line, priority, places, undo, undo_order, undos, undos_made, undos_failed, defers_undo, undoes, next_undo, last_undo, inherits, wrote, labels, request_id, parked, recorded_in, plain, is_step, records_order) VALUES
('01a2c420-3b4e-7614-bbdc-8107225cccfe','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7879-9b31-6e1ce3473ebd',NULL,'false','deciding','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','start','0','0','0','0','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2120-05-08 12:00:00.303215+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','{"until":"2120-05-08T12:00:00.303215+00:00","signals":[["go","default"]],"woke_by":"null"}',NULL,NULL,'2020-06-01 12:00:00.118118+00',NULL,NULL,NULL,NULL,'2','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'deciding','true','0','false','false','true'),
('01a2c420-3b4e-8396-904e-a621dbdf4090','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','false','act','1','01a2c420-3b4e-7614-bbdc-8107225cccfe','act:0','0','3','act:0','true','1',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"a"','{}','{}','null','"a"',NULL,'2020-06-01 12:00:00.278808+00','2020-06-01 12:00:00.278808+00','2020-06-01 12:00:00.278808+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','false','true'),
('01a2c420-3b4e-877e-aefd-3f8732cfe1fa','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','false','append','1','01a2c420-3b4e-7614-bbdc-8107225cccfe','append:0','0','2',NULL,'true','1',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'["step"]','{}','{}','null','null',NULL,'2020-06-01 12:00:00.278808+00','2020-06-01 12:00:00.289576+00','2020-06-01 12:00:00.289576+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','true','true'),
('01a2c420-3b4e-8ac7-8fa1-df13c8b73db7','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7879-9b31-6e1ce3473ebd','01a2c420-3b4e-7614-bbdc-8107225cccfe','false','take','1','01a2c420-3b4e-7614-bbdc-8107225cccfe','take:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"tea"','{}','{}','null','null',NULL,'2020-06-01 12:00:00.194993+00','2020-06-01 12:00:00.194993+00','2020-06-01 12:00:00.194993+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','true',NULL,NULL,'false',NULL,'true','false','true'),
('01a2c420-3cce-7fb1-af6a-56f5931ce013','01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3ccf-7108-a8e2-a8c128e2d027',NULL,'false','cleaning','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','start','0','0','0','0','true','0','true','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','{"until":null,"signals":[["go","default"]],"woke_by":"null"}',NULL,NULL,'2020-06-01 12:00:00.468022+00',NULL,NULL,'running',NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'cleaning','true','0','false','false','true'),
('01a2c420-3cce-881b-b8ff-46c48c849b8d','01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3ccf-7108-a8e2-a8c128e2d027','01a2c420-3cce-7fb1-af6a-56f5931ce013','false','act','1','01a2c420-3cce-7fb1-af6a-56f5931ce013','act:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"refund"','{}','{}','null','"refund"',NULL,'2020-06-01 12:00:00.67135+00','2020-06-01 12:00:00.674147+00','2020-06-01 12:00:00.674147+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','false','true'),
('01a2c420-3e39-7f65-b439-de06b627512c','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3',NULL,'false','declined','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'completing','start','0','0','0','0','true','2','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','failed',NULL,'["visa","amex","gift"]','{}','{}','null','{"message":"declined","detail":null}',NULL,'2020-06-01 12:00:00.828514+00','2020-06-01 12:00:00.84945+00',NULL,NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'true','0','false',NULL,NULL,'01a2c420-3e39-82a9-8682-60a25ec4b7eb','false','false',NULL,'declined','false',NULL,'false','false','true'),
('01a2c420-3e39-8126-a3ec-10450c0f3b1d','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge','1','01a2c420-3e39-7f65-b439-de06b627512c','charge:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'"visa"','{}','{}','null','null',NULL,'2020-06-01 12:00:00.838046+00','2020-06-01 12:00:00.840388+00','2020-06-01 12:00:00.840388+00',NULL,NULL,'0','0','',NULL,NULL,'running','1',NULL,'true','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'true','false','true'),
('01a2c420-3e39-8260-8d0f-894c99ae9eae','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge.undo','1','01a2c420-3e39-7f65-b439-de06b627512c','charge.undo:3','2147483647','4',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"undoes":"01a2c420-3e39-88b2-a249-5b9f4af41399","call":"charge:2"}','{}','{}','null','null',NULL,'2020-06-01 12:00:00.84945+00','2020-06-01 12:00:00.869281+00','2020-06-01 12:00:00.869281+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false','01a2c420-3e39-88b2-a249-5b9f4af41399','01a2c420-3e39-8b8a-a612-36ec77cfe8cf',NULL,'false','false',NULL,NULL,'false',NULL,'false','false','true'),
('01a2c420-3e39-82a9-8682-60a25ec4b7eb','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge.undo','1','01a2c420-3e39-7f65-b439-de06b627512c','charge.undo:1','2147483647','6',NULL,'true','0',NULL,NULL,'waiting','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"undoes":"01a2c420-3e39-8126-a3ec-10450c0f3b1d","call":"charge:0"}','{}','{}','null',NULL,NULL,'2020-06-01 12:00:00.84945+00',NULL,NULL,NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false','01a2c420-3e39-8126-a3ec-10450c0f3b1d',NULL,NULL,'false','false',NULL,NULL,'false',NULL,'false','false','false'),
('01a2c420-3e39-841d-af1b-a2985b87588a','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge','1','01a2c420-3e39-7f65-b439-de06b627512c','charge:1','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'"amex"','{}','{}','null','null',NULL,'2020-06-01 12:00:00.841862+00','2020-06-01 12:00:00.843063+00','2020-06-01 12:00:00.843063+00',NULL,NULL,'0','0','',NULL,NULL,'running','2',NULL,'true','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'true','false','true'),
('01a2c420-3e39-88b2-a249-5b9f4af41399','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge','1','01a2c420-3e39-7f65-b439-de06b627512c','charge:2','0','3',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'"gift"','{}','{}','null','null',NULL,'2020-06-01 12:00:00.844419+00','2020-06-01 12:00:00.846284+00','2020-06-01 12:00:00.846284+00',NULL,NULL,'0','0','',NULL,NULL,'done','3',NULL,'true','0','false',NULL,NULL,NULL,'false','false',NULL,NULL,'false',NULL,'true','false','true'),
('01a2c420-3e39-8b8a-a612-36ec77cfe8cf','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e3a-70d0-90e1-75cc989341c3','01a2c420-3e39-7f65-b439-de06b627512c','false','charge.undo','1','01a2c420-3e39-7f65-b439-de06b627512c','charge.undo:2','2147483647','5',NULL,'true','0',NULL,NULL,'sleeping','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','true',NULL,NULL,'{"undoes":"01a2c420-3e39-841d-af1b-a2985b87588a","call":"charge:1"}','{}','{}','{"until":null,"signals":[["go","default"]],"woke_by":"null"}',NULL,NULL,'2020-06-01 12:00:00.84945+00',NULL,NULL,NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false','01a2c420-3e39-841d-af1b-a2985b87588a','01a2c420-3e39-82a9-8682-60a25ec4b7eb',NULL,'false','false',NULL,NULL,'true','0','false','false','true'),
('01a2c420-3f0f-714f-b93c-4cd05c8378bd','01a2c420-3f0f-7275-8911-2e3059a41d31','01a2c420-3f0f-7275-8911-2e3059a41d31',NULL,'false','broken','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','faulted',NULL,'null','{}','{}','null','{"message":"list index out of range","error_type":"IndexError","traceback":"Traceback (most recent call last):\n  File \"running.py\", line 59, in outcome_of_code\n    result = await _run_in_context(attempt), None\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"running.py\", line 43, in _run_in_context\n    return await _run_code(attempt, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"running.py\", line 23, in _run_code\n    return attempt.completion(await spec.function(*args))\n                              ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"app.py\", line 67, in broken\n    return await ctx.call(act, fixes[0])\n                               ~~~~~^^^\nIndexError: list index out of range\n"}',NULL,'2020-06-01 12:00:01.044289+00','2020-06-01 12:00:01.060216+00','2020-06-01 12:00:01.060216+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false','{"customer":"7"}',NULL,'false',NULL,'false','false','true'),
('01a2c420-3f0f-8560-937c-3cdcae98ab77','01a2c420-3f0f-7275-8911-2e3059a41d31','01a2c420-3f0f-7275-8911-2e3059a41d31','01a2c420-3f0f-714f-b93c-4cd05c8378bd','false','act','1','01a2c420-3f0f-714f-b93c-4cd05c8378bd','act:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"before the bug"','{}','{}','null','"before the bug"',NULL,'2020-06-01 12:00:01.054391+00','2020-06-01 12:00:01.054391+00','2020-06-01 12:00:01.054391+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false','{"customer":"7"}',NULL,'false',NULL,'true','false','true'),
('01a2c420-3f35-7287-a6bf-211cbd24ec5d','01a2c420-3f34-7ca9-bad4-40b9ce310a04','01a2c420-3f34-7ca9-bad4-40b9ce310a04',NULL,'false','report','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','1',NULL,'2020-06-01 12:00:01.08306+00','2020-06-01 12:00:01.08587+00','2020-06-01 12:00:01.08587+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false','{"perdure.schedule":"daily","perdure.scheduled_for":"2020-06-01T00:00:00+00:00"}',NULL,'false',NULL,'false','false','true'),
('01a2c420-3f40-79b8-b3c0-2b85003b71af','01a2c420-3f40-7abd-a6c1-a9258afed938','01a2c420-3f40-7abd-a6c1-a9258afed938',NULL,'false','mail','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2020-06-08 12:00:01.091893+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"later"','{}','{}','null',NULL,NULL,'2020-06-01 12:00:01.095695+00',NULL,NULL,NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'later','false',NULL,'false','false','false'),
('01a2c420-3f48-7b56-8cfe-f9c08217ff71','01a2c420-3f48-7c38-a208-60fe8a18d643','01a2c420-3f48-7c38-a208-60fe8a18d643',NULL,'false','mail','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2020-06-01 12:00:01.102185+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"ordinary"','{}','{}','null',NULL,NULL,'2020-06-01 12:00:01.102185+00',NULL,NULL,NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'ordinary','false',NULL,'false','false','false'),
('01a2c420-3f4d-7c97-bf4d-4ab3325585da','01a2c420-3f4d-7d6d-a577-484c0d3acae8','01a2c420-3f4d-7d6d-a577-484c0d3acae8',NULL,'false','mail','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2020-06-01 12:00:01.104282+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"urgent"','{}','{}','null',NULL,NULL,'2020-06-01 12:00:01.104282+00',NULL,NULL,NULL,NULL,'0','-5','','5',NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false',NULL,'urgent','false',NULL,'false','false','false'),
('01a2c420-3f4f-7721-be5d-97abfb288143','01a2c420-3f4f-77db-8ef8-393a520aba47','01a2c420-3f4f-77db-8ef8-393a520aba47',NULL,'false','limited','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"a"',NULL,'2020-06-01 12:00:01.108586+00','2020-06-01 12:00:01.130133+00','2020-06-01 12:00:01.130133+00',NULL,NULL,'0','0','',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false','{"tenant":"a"}',NULL,'false',NULL,'false','false','true'),
('01a2c420-3f69-7783-9ff0-8835cbaea15d','01a2c420-3f69-7936-9138-47898d9b4347','01a2c420-3f69-7936-9138-47898d9b4347',NULL,'false','limited','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2020-06-01 12:00:01.137075+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2020-06-01 12:00:01.137075+00',NULL,NULL,NULL,NULL,'0','0','aa',NULL,NULL,NULL,NULL,NULL,'false','0','false',NULL,NULL,NULL,'false','false','{"tenant":"a"}','held','false',NULL,'false','false','false');

INSERT INTO perdure.worker_tasks (worker_id, name, version, migrates, expects, limits) VALUES
('01a2c420-3b21-7ecf-b8be-94ae80faf484','act','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','broken','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','charge','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','charge.undo','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','cleaning','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','deciding','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','declined','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','limited','1','false','{}','[{"name": "bank", "concurrency": null, "rate": 1, "per": 604800, "by": "tenant"}]'),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','mail','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','report','1','false','{}',NULL),
('01a2c420-3b21-7ecf-b8be-94ae80faf484','take','1','false','{}',NULL);

INSERT INTO perdure.workers (id, host, pid, state, lease, lock_key, started_at, beat_at, revision, stalled, runs) VALUES
('01a2c420-3b21-7ecf-b8be-94ae80faf484','gone','1','live','30','6341985358581895682','2020-06-01 12:00:01.191806+00','2020-06-01 12:00:01.191808+00','0002','false','');
