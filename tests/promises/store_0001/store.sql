-- 0001_create_tables.py 7c3d6b76914834bc5199b0bd39608dce685aad18aa71f21e1691da3edbd99773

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

COMMIT;


INSERT INTO perdure.conversations (id, family_id, name, owner_id, responder, parent_id, fork_point, lineage, last_seq, holds, run_id, run_answer_id, run_stop, queued, created_at) VALUES
('01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','notes',NULL,NULL,NULL,NULL,'[]','30','0',NULL,NULL,NULL,'0','2025-01-01 00:00:00.010944+00'),
('01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','branch',NULL,NULL,'01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b8c1-75e6-8214-a4a457bded63','[["01a2aef2-b88a-70e2-8f34-7868048440a1", 7]]','11','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.030089+00'),
('01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','twig',NULL,NULL,'01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','01a2aef2-b920-7577-af31-d54e8764e790','[["01a2aef2-b88a-70e2-8f34-7868048440a1", 7], ["01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9", 10]]','12','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.042887+00'),
('01a2aef2-b929-7b29-8091-2180054f1f70','01a2aef2-b929-7b29-8091-2180054f1f70','second day',NULL,NULL,'01a2aef2-b88a-70e2-8f34-7868048440a1','2025-01-02T12:00:00+00:00','[["01a2aef2-b88a-70e2-8f34-7868048440a1", 5]]','7','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.049584+00'),
('01a2aef2-b94f-76c9-9116-10ea61636331','01a2aef2-b94f-76c9-9116-10ea61636331',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.089086+00'),
('01a2aef2-b95a-71e0-bfc2-c82a80256eb0','01a2aef2-b95a-71e0-bfc2-c82a80256eb0',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.098766+00'),
('01a2aef2-b962-7cba-9732-32c1f1ff128f','01a2aef2-b962-7cba-9732-32c1f1ff128f',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.10267+00'),
('01a2aef2-b965-7800-bab0-9a9d71cfe0ef','01a2aef2-b965-7800-bab0-9a9d71cfe0ef',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.105761+00'),
('01a2aef2-b968-75eb-a73e-3c45dd00f6e6','01a2aef2-b968-75eb-a73e-3c45dd00f6e6',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.111933+00'),
('01a2aef2-b96e-7c44-a2e7-69868f45e5c7','01a2aef2-b96e-7c44-a2e7-69868f45e5c7',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.11338+00'),
('01a2aef2-b970-7b43-ae28-d14431620b99','01a2aef2-b970-7b43-ae28-d14431620b99',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.116264+00'),
('01a2aef2-b973-7107-9fae-b2c035b3f817','01a2aef2-b973-7107-9fae-b2c035b3f817',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.127038+00'),
('01a2aef2-b97e-7a46-91f9-2bb8278aacae','01a2aef2-b97e-7a46-91f9-2bb8278aacae',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.129483+00'),
('01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7bfc-807b-9f9c5f12095b',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.132314+00'),
('01a2aef2-b988-76db-9441-140fb1277a66','01a2aef2-b988-76db-9441-140fb1277a66',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.14706+00'),
('01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.153279+00'),
('01a2aef2-b99a-72da-badb-0efc8d7a0a2c','01a2aef2-b99a-72da-badb-0efc8d7a0a2c',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.157096+00'),
('01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0',NULL,NULL,NULL,'01a2aef2-b995-7ec3-804a-8e4fe4cc5675','2025-01-08T00:00:00.194120+00:00','[["01a2aef2-b995-7ec3-804a-8e4fe4cc5675", 0]]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.22626+00'),
('01a2aef2-ba10-718b-907e-9e4a33da4b7d','01a2aef2-ba10-718b-907e-9e4a33da4b7d',NULL,NULL,NULL,NULL,NULL,'[]','2','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.287683+00'),
('01a2aef2-ba1f-75b2-a344-c34720e2a101','01a2aef2-ba1f-75b2-a344-c34720e2a101',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.290366+00'),
('01a2aef2-ba22-777c-a428-5739e594bd8a','01a2aef2-ba22-777c-a428-5739e594bd8a',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.293064+00'),
('01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.297231+00'),
('01a2aef2-ba27-7ae7-bee9-6321a11809b4','01a2aef2-ba27-7ae7-bee9-6321a11809b4',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.298402+00'),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','desk',NULL,'desk',NULL,NULL,'[]','17','1','01a2aef2-ba8d-7073-8873-108c4dea0343',NULL,NULL,'3','2025-01-08 00:00:00.376352+00'),
('01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','shop',NULL,'clerk',NULL,NULL,'[]','24','1','01a2aef2-bb1e-767a-870a-fa62b3002c5b',NULL,NULL,'0','2025-01-08 00:00:00.424523+00'),
('01a2aef2-bb6b-70a9-995c-978c378458db','01a2aef2-bb6b-70a9-995c-978c378458db','story',NULL,'clerk',NULL,NULL,'[]','4','1','01a2aef2-bb6d-7852-a4b3-3ae53a6bc1dc',NULL,NULL,'0','2025-01-08 00:00:00.621524+00'),
('01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2','01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.741928+00'),
('01a2aef2-bbe4-760f-959e-0dd3aaa520cc','01a2aef2-bbe4-760f-959e-0dd3aaa520cc',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.743007+00'),
('01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-7274-9102-a966835bd7cc',NULL,NULL,NULL,'01a2aef2-b995-7ec3-804a-8e4fe4cc5675','2025-01-08T00:00:00.180182+00:00','[["01a2aef2-b995-7ec3-804a-8e4fe4cc5675", 0]]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.756576+00');

INSERT INTO perdure.documents (id, family_id, scope, scope_id, kind, key, history, fork, number, base, chain_cost, version, retired) VALUES
('01a2aef2-b88a-80ac-8b94-5195a35dc9ca','01a2aef2-b88a-70e2-8f34-7868048440a1','conversation','01a2aef2-b88a-70e2-8f34-7868048440a1','label','day','latest','current','7','7','5','1','false'),
('01a2aef2-b88a-8455-84ef-21b6c91e7a2a','01a2aef2-b88a-70e2-8f34-7868048440a1','conversation','01a2aef2-b88a-70e2-8f34-7868048440a1','charter',NULL,'rewindable','initial','2','1','1983','2','false'),
('01a2aef2-b88a-8756-85a1-a9a59a795523','01a2aef2-b88a-70e2-8f34-7868048440a1','conversation','01a2aef2-b88a-70e2-8f34-7868048440a1','label','cursor','latest','current','1','1','15','1','false'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','01a2aef2-b88a-70e2-8f34-7868048440a1','conversation','01a2aef2-b88a-70e2-8f34-7868048440a1','board',NULL,'rewindable','as_of','10','10','14','1','false'),
('01a2aef2-b915-8522-a5d0-44e60747d063','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','conversation','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','label','day','latest','current','1','1','5','1','false'),
('01a2aef2-b915-8af0-8fa8-fbe7ee783437','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','conversation','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','board',NULL,'rewindable','as_of','2','1','2299','1','false'),
('01a2aef2-b923-8a94-895e-2180a2f22f58','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','conversation','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','label','day','latest','current','1','1','5','1','false'),
('01a2aef2-b923-8b28-9433-ae64d6c48679','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','conversation','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','board',NULL,'rewindable','as_of','1','1','1869','1','false'),
('01a2aef2-b929-87ce-b69e-4cc3fbc364bc','01a2aef2-b929-7b29-8091-2180054f1f70','conversation','01a2aef2-b929-7b29-8091-2180054f1f70','board',NULL,'rewindable','as_of','1','1','1863','1','false'),
('01a2aef2-b929-88e0-9917-57c34b16d902','01a2aef2-b929-7b29-8091-2180054f1f70','conversation','01a2aef2-b929-7b29-8091-2180054f1f70','label','day','latest','current','1','1','5','1','false'),
('01a2aef2-ba10-849a-a39a-79ef1eaf1426','01a2aef2-ba10-718b-907e-9e4a33da4b7d','task','01a2aef2-ba10-705a-9ab6-b88e0c3666bc','scratch',NULL,'latest','initial','1','1','10','1','false'),
('01a2aef2-baa5-8374-bade-c7a40e1a3c92','01a2aef2-baa5-7cc4-8004-000173294abc','conversation','01a2aef2-baa5-7cc4-8004-000173294abc','agent.overrides',NULL,'rewindable','as_of','1','1','94','1','false'),
('01a2aef2-baa5-879f-9998-3755d52ac638','01a2aef2-baa5-7cc4-8004-000173294abc','conversation','01a2aef2-baa5-7cc4-8004-000173294abc','agent.compaction',NULL,'latest','initial','2','2','100','1','false'),
('01a2aef2-baa5-8c41-9a7d-acbcb445f96c','01a2aef2-baa5-7cc4-8004-000173294abc','conversation','01a2aef2-baa5-7cc4-8004-000173294abc','agent.usage',NULL,'latest','initial','3','3','111','1','false'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','7bc48a08-8b02-8dec-85ed-84fca034ea4f','global',NULL,'ledger',NULL,'rewindable','initial','2','2','20','1','false');

INSERT INTO perdure.entries (id, family_id, conversation_id, seq, kind, data, head, by_task_id, at) VALUES
('01a2aef2-b89e-7d05-bc1b-83cfa8c9458f','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','1','edit','0',NULL,NULL,'2025-01-01 00:00:00.01432+00'),
('01a2aef2-b8b0-7ae0-b4b7-fc5b027ed697','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','4','edit','1',NULL,NULL,'2025-01-02 00:00:00.007414+00'),
('01a2aef2-b8c1-75e6-8214-a4a457bded63','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','7','edit','2',NULL,NULL,'2025-01-03 00:00:00.006352+00'),
('01a2aef2-b8ce-7931-b5f2-021b3b4cfeec','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','10','edit','3',NULL,NULL,'2025-01-04 00:00:00.005964+00'),
('01a2aef2-b8db-7520-8550-e4ea92974c0c','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','13','edit','4',NULL,NULL,'2025-01-05 00:00:00.00541+00'),
('01a2aef2-b8e7-7b12-960f-ba4f1393a13f','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','16','edit','5',NULL,NULL,'2025-01-06 00:00:00.00547+00'),
('01a2aef2-b8f3-79a0-a81e-8ceb3647e695','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','19','edit','6',NULL,NULL,'2025-01-07 00:00:00.004931+00'),
('01a2aef2-b911-7f40-ab05-c28bea341651','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','26','reset','{"text":"A new page."}','01a2aef2-b911-7f40-ab05-c28bea341651',NULL,'2025-01-08 00:00:00.02254+00'),
('01a2aef2-b920-7577-af31-d54e8764e790','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','10','edit','"branch"',NULL,NULL,'2025-01-08 00:00:00.037085+00'),
('01a2aef2-ba78-7db5-9ead-95718bd320cf','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','2','input','"first"',NULL,NULL,'2025-01-08 00:00:00.382962+00'),
('01a2aef2-ba86-7345-9ad7-cf9c3e122045','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','4','answer','"re: first"',NULL,'01a2aef2-ba78-7d8b-a34c-75065a8ec043','2025-01-08 00:00:00.38957+00'),
('01a2aef2-ba8d-708c-a712-c62dbcaab7fa','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','7','input','"second"',NULL,NULL,'2025-01-08 00:00:00.401765+00'),
('01a2aef2-baaf-7232-bb64-0a53080b61e3','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','3','input','"Count the hats."',NULL,NULL,'2025-01-08 00:00:00.436853+00'),
('01a2aef2-babb-7907-9664-83c8d8f7a1ce','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','5','assistant','{"text":"","tool_calls":[{"id":"C0","name":"count","arguments":{"item":"hats"}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','2025-01-08 00:00:00.453467+00'),
('01a2aef2-bae3-7271-a338-4f44eaa7c4c7','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','7','tool_result','{"call_id":"C0","name":"count","output":"4","error":null,"index":0}',NULL,'01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','2025-01-08 00:00:00.491042+00'),
('01a2aef2-baee-70e4-9ea5-f4b5ebaf4081','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','9','assistant','{"text":"4","tool_calls":[],"stop":"stop","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','2025-01-08 00:00:00.498758+00'),
('01a2aef2-bb14-773c-96c2-0e9cb04937d7','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','14','summary','{"text":"There are 4 hats."}','01a2aef2-babb-7907-9664-83c8d8f7a1ce','01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','2025-01-08 00:00:00.53193+00'),
('01a2aef2-bb1e-7696-86a0-a26a79cdaa96','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','18','input','"Do it all."',NULL,NULL,'2025-01-08 00:00:00.546332+00'),
('01a2aef2-bb27-7467-b380-735b3c709e8d','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','20','assistant','{"text":"","tool_calls":[{"id":"D0","name":"count","arguments":{"item":"gloves"}},{"id":"D1","name":"count","arguments":{"item":"boots"}},{"id":"D2","name":"ship","arguments":{}},{"id":"D3","name":"refund","arguments":{"cents":500}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aef2-bb1e-767a-870a-fa62b3002c5b','2025-01-08 00:00:00.556644+00'),
('01a2aef2-bb3c-77d0-be91-176a70125d01','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','22','approval','{"call_id":"D3","name":"refund","arguments":{"cents":500},"reason":"It is money."}',NULL,'01a2aef2-bb1e-8cad-992b-6396e723f50f','2025-01-08 00:00:00.581615+00'),
('01a2aef2-bb55-734f-9c68-168634304a8a','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','24','tool_result','{"call_id":"D0","name":"count","output":"6","error":null,"index":0}',NULL,'01a2aef2-bb1e-767a-870a-fa62b3002c5b','2025-01-08 00:00:00.611521+00'),
('01a2aef2-bb6d-786c-9e8c-55e50ebe3610','01a2aef2-bb6b-70a9-995c-978c378458db','01a2aef2-bb6b-70a9-995c-978c378458db','2','input','"Tell a story."',NULL,NULL,'2025-01-08 00:00:00.625514+00');

INSERT INTO perdure.events (conversation_id, seq, family_id, type, data, task_id, step, epoch) VALUES
('01a2aef2-b88a-70e2-8f34-7868048440a1','11','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8ce-7f62-9c75-4e8d9d7e7759","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','12','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8d1-76f4-9243-f70e3f958d3a","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','14','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8db-790d-856c-3c3223f99510","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','15','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8dd-7e88-aec8-a55f56030846","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','17','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8e7-7ef2-8c32-108da7c017ee","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','18','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8ea-7585-9ae7-b3e9fa7a669b","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','2','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b89f-74ed-975c-5c6a763b9b2f","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','20','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8f3-7c84-b620-c8c9e7e7e79d","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','21','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8f7-7728-96e2-3bc3b3dbaf03","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','22','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b903-7a58-a663-1c7c723c8b43","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','23','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b909-76c7-8ba7-8eee8811f155","retired":true}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','24','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b90d-7641-aac2-a1c1fcdd7da1","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','27','01a2aef2-b88a-70e2-8f34-7868048440a1','submission','{"id":"01a2aef2-b911-7e88-96ae-1c2874dc88b4","request_id":"reset","status":"done","reason":null,"entry_id":"01a2aef2-b911-7f40-ab05-c28bea341651","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','28','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"cursor","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b937-76d0-9282-361cd0231a69","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','29','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"charter","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b937-77ce-8ba9-7c7d3a337b87","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','3','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b89f-7613-a26a-ee31c872de3c","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','30','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"charter","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b93c-7b7c-9b09-95a428a2edf9","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','5','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8b0-7f8e-b8e7-99425c37616e","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','6','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8b5-7a13-83a8-5be9b655a92e","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','8','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"board","key":null,"of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8c1-7b8d-8f46-ab60d0b03da9","retired":false}',NULL,NULL,NULL),
('01a2aef2-b88a-70e2-8f34-7868048440a1','9','01a2aef2-b88a-70e2-8f34-7868048440a1','doc','{"kind":"label","key":"day","of":"01a2aef2-b88a-70e2-8f34-7868048440a1","revision_id":"01a2aef2-b8c4-7695-9d1f-451b4ba3facc","retired":false}',NULL,NULL,NULL),
('01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','11','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','doc','{"kind":"board","key":null,"of":"01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9","revision_id":"01a2aef2-b920-7888-9117-508667495492","retired":false}',NULL,NULL,NULL),
('01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','8','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','doc','{"kind":"board","key":null,"of":"01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9","revision_id":"01a2aef2-b919-73cf-b0cf-d31603b2b47c","retired":false}',NULL,NULL,NULL),
('01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','9','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','doc','{"kind":"label","key":"day","of":"01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9","revision_id":"01a2aef2-b919-7f62-9baa-d58430d17f10","retired":false}',NULL,NULL,NULL),
('01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','11','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','doc','{"kind":"board","key":null,"of":"01a2aef2-b923-7cdf-8b7d-ab2a21abca7b","revision_id":"01a2aef2-b926-7c3c-9238-f32436aab0e2","retired":false}',NULL,NULL,NULL),
('01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','12','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','doc','{"kind":"label","key":"day","of":"01a2aef2-b923-7cdf-8b7d-ab2a21abca7b","revision_id":"01a2aef2-b927-7773-a842-e32f108efb11","retired":false}',NULL,NULL,NULL),
('01a2aef2-b929-7b29-8091-2180054f1f70','6','01a2aef2-b929-7b29-8091-2180054f1f70','doc','{"kind":"board","key":null,"of":"01a2aef2-b929-7b29-8091-2180054f1f70","revision_id":"01a2aef2-b92d-7807-8063-37c7212a5c3a","retired":false}',NULL,NULL,NULL),
('01a2aef2-b929-7b29-8091-2180054f1f70','7','01a2aef2-b929-7b29-8091-2180054f1f70','doc','{"kind":"label","key":"day","of":"01a2aef2-b929-7b29-8091-2180054f1f70","revision_id":"01a2aef2-b92e-7480-bb5b-532e6896df40","retired":false}',NULL,NULL,NULL),
('01a2aef2-ba10-718b-907e-9e4a33da4b7d','1','01a2aef2-ba10-718b-907e-9e4a33da4b7d','doc','{"kind":"scratch","key":null,"of":"01a2aef2-ba10-705a-9ab6-b88e0c3666bc","revision_id":"01a2aef2-ba23-7358-a266-638d43e0d0bc","retired":false}',NULL,NULL,NULL),
('01a2aef2-ba10-718b-907e-9e4a33da4b7d','2','01a2aef2-ba10-718b-907e-9e4a33da4b7d','output','"sending"','01a2aef2-ba10-705a-9ab6-b88e0c3666bc','1','1'),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','10','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba92-7427-b826-3629975ee073","request_id":"third","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','12','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba96-7b1d-95a0-ac2801021956","request_id":"steer","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','14','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba9a-73f3-9ad2-c19386270c9b","request_id":"note","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','16','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba9d-75bd-8d91-cd822117e220","request_id":"withdrawn","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','17','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba9d-75bd-8d91-cd822117e220","request_id":"withdrawn","status":"unanswered","reason":"aborted","entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','3','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba78-7ce9-80e4-43f36d10bb1b","request_id":"first","status":"placed","reason":null,"entry_id":"01a2aef2-ba78-7db5-9ead-95718bd320cf","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','5','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba78-7ce9-80e4-43f36d10bb1b","request_id":"first","status":"done","reason":null,"entry_id":"01a2aef2-ba78-7db5-9ead-95718bd320cf","answer_id":"01a2aef2-ba86-7345-9ad7-cf9c3e122045"}',NULL,NULL,NULL),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','8','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','submission','{"id":"01a2aef2-ba8c-7ff3-9707-2e228a291bd5","request_id":"second","status":"placed","reason":null,"entry_id":"01a2aef2-ba8d-708c-a712-c62dbcaab7fa","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','1','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.overrides","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-baaa-7d6b-9a10-a0fbe922fb4e","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','10','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.usage","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-baf4-7f23-8967-ca1eb7344765","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','11','01a2aef2-baa5-7cc4-8004-000173294abc','submission','{"id":"01a2aef2-baaf-71c9-93e7-213664f6e62e","request_id":null,"status":"done","reason":null,"entry_id":"01a2aef2-baaf-7232-bb64-0a53080b61e3","answer_id":"01a2aef2-baee-70e4-9ea5-f4b5ebaf4081"}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','12','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.compaction","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-bb08-7770-94a6-ca13aa0ab686","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','15','01a2aef2-baa5-7cc4-8004-000173294abc','submission','{"id":"01a2aef2-bb11-79d2-9222-7b3843f33dc9","request_id":null,"status":"done","reason":null,"entry_id":"01a2aef2-bb14-773c-96c2-0e9cb04937d7","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','16','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.compaction","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-bb17-79a5-a345-530b5441273c","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','19','01a2aef2-baa5-7cc4-8004-000173294abc','submission','{"id":"01a2aef2-bb1e-760c-95b0-99f22e8b4e68","request_id":"all","status":"placed","reason":null,"entry_id":"01a2aef2-bb1e-7696-86a0-a26a79cdaa96","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','21','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.usage","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-bb2c-7b47-9905-b0115165a2f0","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','23','01a2aef2-baa5-7cc4-8004-000173294abc','output','"loading the van"','01a2aef2-bb1e-834b-8490-efe48ddc0d78','1','1'),
('01a2aef2-baa5-7cc4-8004-000173294abc','4','01a2aef2-baa5-7cc4-8004-000173294abc','submission','{"id":"01a2aef2-baaf-71c9-93e7-213664f6e62e","request_id":null,"status":"placed","reason":null,"entry_id":"01a2aef2-baaf-7232-bb64-0a53080b61e3","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','6','01a2aef2-baa5-7cc4-8004-000173294abc','doc','{"kind":"agent.usage","key":null,"of":"01a2aef2-baa5-7cc4-8004-000173294abc","revision_id":"01a2aef2-babe-7d3b-ba9e-ec98fd7ea361","retired":false}',NULL,NULL,NULL),
('01a2aef2-baa5-7cc4-8004-000173294abc','8','01a2aef2-baa5-7cc4-8004-000173294abc','output','"4"','01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','3','2'),
('01a2aef2-bb6b-70a9-995c-978c378458db','3','01a2aef2-bb6b-70a9-995c-978c378458db','submission','{"id":"01a2aef2-bb6d-77d8-9fe9-6acc1cfbc0c5","request_id":"story","status":"placed","reason":null,"entry_id":"01a2aef2-bb6d-786c-9e8c-55e50ebe3610","answer_id":null}',NULL,NULL,NULL),
('01a2aef2-bb6b-70a9-995c-978c378458db','4','01a2aef2-bb6b-70a9-995c-978c378458db','output','"Once upon"','01a2aef2-bb6d-7852-a4b3-3ae53a6bc1dc','0','1');

INSERT INTO perdure.families (id, version, handle) VALUES
('01a2aef2-b88a-70e2-8f34-7868048440a1','20','6f20bfa9-1b88-8f0f-b8aa-3f5a0fa70ced'),
('01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','2','ed0da0f0-ea49-86d1-a44f-4571350e9d34'),
('01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','1','9ce65836-4af5-8ce3-850a-bb0d27e2068e'),
('01a2aef2-b929-7b29-8091-2180054f1f70','1','acc12524-38b3-8737-8f00-514601db6b8a'),
('01a2aef2-b94f-76c9-9116-10ea61636331','2','64815d57-3bc7-8735-aa8d-349ba88d5e97'),
('01a2aef2-b95a-71e0-bfc2-c82a80256eb0','2','4bd61f84-9e7d-83b6-9808-dfcd958d3255'),
('01a2aef2-b962-7cba-9732-32c1f1ff128f','2','7b36de12-c9ab-83b6-b389-cc5407f0c945'),
('01a2aef2-b965-7800-bab0-9a9d71cfe0ef','5','080c95b6-9bca-8591-9d05-cf38541a6d6e'),
('01a2aef2-b968-75eb-a73e-3c45dd00f6e6','2','1c26f294-1637-8b7e-8445-ee71b271b575'),
('01a2aef2-b96e-7c44-a2e7-69868f45e5c7','2','a92c35ec-3204-8ce9-b5e2-5d91a84c4eaf'),
('01a2aef2-b970-7b43-ae28-d14431620b99','3','c4fd9754-ed8f-86db-850d-d82231bac0e8'),
('01a2aef2-b973-7107-9fae-b2c035b3f817','2','97d6b5fc-a8f1-8fec-b51f-ebca6746b93e'),
('01a2aef2-b97e-7a46-91f9-2bb8278aacae','4','3255d9f6-4d15-8c4d-a59a-ad4349755249'),
('01a2aef2-b980-7bfc-807b-9f9c5f12095b','4','4dbeb353-fef9-8d1b-ab85-b7d8e7506d7a'),
('01a2aef2-b988-76db-9441-140fb1277a66','4','a94b1222-42ba-8af9-9145-25d1a18fa246'),
('01a2aef2-b995-7ec3-804a-8e4fe4cc5675','7','c4df070e-b92f-8110-8acb-1c1fbcd4a563'),
('01a2aef2-b99a-72da-badb-0efc8d7a0a2c','3','45a05e71-ff07-8423-9923-43bd00557362'),
('01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','3','02b75f08-2383-8c9b-a2ea-f0fd7c63bbe4'),
('01a2aef2-ba10-718b-907e-9e4a33da4b7d','3','4e0cc77f-6110-865c-b026-74598c413c02'),
('01a2aef2-ba1f-75b2-a344-c34720e2a101','1','cbba9c5d-f2db-84c2-a6df-13960b1945f2'),
('01a2aef2-ba22-777c-a428-5739e594bd8a','5','dcc185ce-9ff1-8e61-af1d-20ebeeab53eb'),
('01a2aef2-ba25-78e6-bb63-4d5e14b2353f','7','d951b5f7-16aa-8908-82a1-08652d28cc0e'),
('01a2aef2-ba27-7ae7-bee9-6321a11809b4','2','7b8ea521-cd08-8908-aaf2-cb36bbfe17ad'),
('01a2aef2-ba74-7e20-a29a-8f931a1a33dd','10','79a946a6-70f0-8928-9e7e-0000d999ee3f'),
('01a2aef2-baa5-7cc4-8004-000173294abc','30','c9d8bf3c-f43c-83a7-b088-ccb6b18771a0'),
('01a2aef2-bb6b-70a9-995c-978c378458db','3','e72f908d-e1c9-8f38-8392-be01531d97c6'),
('01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2','1','9fd8861e-19e6-894f-a873-8f3ae50f3345'),
('01a2aef2-bbe4-760f-959e-0dd3aaa520cc','1','7668966d-af6c-86ae-a461-89eaa4ef0af7'),
('01a2aef2-bbe7-7274-9102-a966835bd7cc','1','9f848429-e7f0-89fc-a221-0e60ed469ad4'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2',NULL);

INSERT INTO perdure.memos (id, family_id, task_id, name, value, step, after) VALUES
('01a2aef2-b965-8e6c-ba2d-f2a250f1c087','01a2aef2-b965-7800-bab0-9a9d71cfe0ef','01a2aef2-b965-7749-8bfa-1ba77561a239','dream','"cut short"','0','0'),
('01a2aef2-b970-83e3-b6f0-a0e97d2d1764','01a2aef2-b970-7b43-ae28-d14431620b99','01a2aef2-b970-7ac4-8910-3880e9ac7129','dream','"of tea"','0','0'),
('01a2aef2-b980-8c49-9ea0-33db6207a20c','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-8ee7-9b3b-43842affc1c8','dream','"b"','0','0'),
('01a2aef2-b980-8ef7-9e4c-ef74d00590ea','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-837b-bd32-b246190a2b91','dream','"a"','0','0'),
('01a2aef2-b988-8971-a0e8-20cd11dd2200','01a2aef2-b988-76db-9441-140fb1277a66','01a2aef2-b988-8fe6-ac54-2b6fdfd88a0e','dream','"left behind"','0','0'),
('01a2aef2-b995-8a69-89bc-f4460bcbb18c','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7dd4-8b61-f3501e668ae1','title','"On bees"','0','0'),
('01a2aef2-b9d4-8822-8715-dd247ac8852d','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','title','"On bees"','0','0'),
('01a2aef2-ba10-8655-93d3-3430224da110','01a2aef2-ba10-718b-907e-9e4a33da4b7d','01a2aef2-ba10-705a-9ab6-b88e0c3666bc','token','"of start 0"','1','0'),
('01a2aef2-ba27-8220-833d-4ea7fead0cae','01a2aef2-ba27-7ae7-bee9-6321a11809b4','01a2aef2-ba27-7a5c-95b7-d660cc5700e1','delay 0 0','"2025-01-15T00:00:00.322868+00:00"','0','0'),
('01a2aef2-bb1e-8242-8f39-0ba44b7a49c0','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-834b-8490-efe48ddc0d78','agent.first_run','"060c5e0819134547ada109aea55df7bb"','1','0'),
('01a2aef2-bb1e-84ee-b58a-1f14dbbc3f09','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-834b-8490-efe48ddc0d78','flush','null','1','0'),
('01a2aef2-bbe7-828b-88bd-ee34dfe533ee','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-724d-a989-7e126752f1e7','title','"On bees"','0','0');

INSERT INTO perdure.needs (family_id, task_id) VALUES
('01a2aef2-b97e-7a46-91f9-2bb8278aacae','01a2aef2-b99a-723d-9f80-6754a15b2478');

INSERT INTO perdure.receipts (id, number, skipped, closed, at) VALUES
('01a2aef2-b88d-7810-a3f8-26d8358c20af','21','{}','false','2025-01-08 00:00:00.783679+00'),
('01a2aef2-b89f-7951-9fa4-f99b0ba5e897','20','{}','false','2025-01-08 00:00:00.783678+00'),
('01a2aef2-b97d-7fc2-b543-6b343e0aa050','4','{}','false','2025-01-08 00:00:00.783679+00'),
('01a2aef2-b992-76ff-9386-eb7229cac159','2','{}','false','2025-01-08 00:00:00.783676+00'),
('01a2aef2-b997-7c21-8191-f22ba630ce98','2','{}','false','2025-01-08 00:00:00.783677+00'),
('01a2aef2-b9cc-7474-aeb2-1a116770a9f0','2','{}','false','2025-01-08 00:00:00.78368+00'),
('01a2aef2-ba18-76d4-8781-bab53cd2d26d','22','{}','false','2025-01-08 00:00:00.783674+00'),
('01a2aef2-ba23-75bc-8d74-6e4e34b51d10','13','{}','false','2025-01-08 00:00:00.783675+00'),
('01a2aef2-ba3a-736b-85ff-1674d483a927','11','{}','false','2025-01-08 00:00:00.783682+00'),
('01a2aef2-ba3e-731a-9e40-2b68dfa6b0bc','1','{}','false','2025-01-08 00:00:00.783681+00'),
('01a2aef2-ba41-79e9-8a4a-ed44cd981ee0','3','{}','false','2025-01-08 00:00:00.783671+00'),
('01a2aef2-ba59-73ea-8ec1-77ebd606b796','5','{}','false','2025-01-08 00:00:00.783683+00');

INSERT INTO perdure.requests (id, family_id, purpose, target_id, fingerprint) VALUES
('01a2aef2-b88a-82cd-ac6d-e9f65ba58285','01a2aef2-b88a-70e2-8f34-7868048440a1','a write','01a2aef2-b911-7e88-96ae-1c2874dc88b4','5cc7fe2a-df72-8f77-8c72-f861d8e5f4d9'),
('01a2aef2-b94f-87ff-b0d8-fada4f5a83a2','01a2aef2-b94f-76c9-9116-10ea61636331','starting echo','01a2aef2-b94f-7013-b605-21815658e916','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aef2-b95a-8837-b9e5-afc4f59c134f','01a2aef2-b95a-71e0-bfc2-c82a80256eb0','starting go_wrong','01a2aef2-b95a-70a0-8d76-edb382a02f0b','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aef2-b962-8f3c-a8c6-a122a5c92a8a','01a2aef2-b962-7cba-9732-32c1f1ff128f','starting go_wrong','01a2aef2-b962-7c03-96d0-32a52653f047','32cf986a-f9ea-8021-b3da-ab0be8eeb7ae'),
('01a2aef2-b965-8256-b199-0701489ade9a','01a2aef2-b965-7800-bab0-9a9d71cfe0ef','starting nap','01a2aef2-b965-7749-8bfa-1ba77561a239','ded8c8f9-d19a-8bc0-8114-396b85de6c3f'),
('01a2aef2-b968-869f-a0b3-12b770dce7d9','01a2aef2-b968-75eb-a73e-3c45dd00f6e6','starting retired','01a2aef2-b968-7561-9948-0a1618015bea','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-b96e-8b12-a7c3-83b5c7cd3181','01a2aef2-b96e-7c44-a2e7-69868f45e5c7','starting flaky','01a2aef2-b96e-7bbe-ba71-ffc57d5c0a75','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-b970-8ebb-a3c2-412660181ca8','01a2aef2-b970-7b43-ae28-d14431620b99','starting nap','01a2aef2-b970-7ac4-8910-3880e9ac7129','e47d5e4e-ac27-8505-91cf-36b7e8239c71'),
('01a2aef2-b973-8e25-aeed-fcbd6fbb6718','01a2aef2-b973-7107-9fae-b2c035b3f817','starting review','01a2aef2-b973-7080-aac1-8112e6bb5e46','5816d2fc-ffb2-835a-88fc-f591807860c3'),
('01a2aef2-b97e-8c78-98ae-84e5ce63120c','01a2aef2-b97e-7a46-91f9-2bb8278aacae','starting review','01a2aef2-b97e-79b5-997f-72fc9cdd6366','d5d33866-d916-8b28-97cd-719ea9d97dd5'),
('01a2aef2-b980-816d-a398-901d36081492','01a2aef2-b980-7bfc-807b-9f9c5f12095b','starting gather','01a2aef2-b980-7b83-992e-996f3f5a4736','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-b988-88fa-82b1-956196016f31','01a2aef2-b988-76db-9441-140fb1277a66','starting leave_early','01a2aef2-b988-761a-8665-ed505dd2f90b','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-b995-8b45-b0d2-e01dae91e6aa','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','starting essay','01a2aef2-b995-7dd4-8b61-f3501e668ae1','31da22f4-c64b-82c3-af22-5b2cf9d2d6c7'),
('01a2aef2-b99a-8afb-9810-a8c2c9632ea8','01a2aef2-b99a-72da-badb-0efc8d7a0a2c','starting gather','01a2aef2-b99a-723d-9f80-6754a15b2478','5433cf46-e978-86a3-a669-9ab5334e4465'),
('01a2aef2-b9d4-8c05-8a06-209f2ab9e48f','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','forking task 01a2aef2-b995-7dd4-8b61-f3501e668ae1','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','b6d18e7a-4988-8e63-9c3a-27083e33bbb4'),
('01a2aef2-ba10-8e37-8094-3d175f5427c5','01a2aef2-ba10-718b-907e-9e4a33da4b7d','starting upload','01a2aef2-ba10-705a-9ab6-b88e0c3666bc','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-ba1f-884b-a71d-2778245c4f54','01a2aef2-ba1f-75b2-a344-c34720e2a101','starting email','01a2aef2-ba1f-7503-9857-505147c0d799','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-ba22-8845-99da-942f377223e9','01a2aef2-ba22-777c-a428-5739e594bd8a','starting booking','01a2aef2-ba22-76ef-8bc6-cb5dff30996e','b30ee95e-c6cd-801e-b712-d912431fe867'),
('01a2aef2-ba25-84a3-9b31-92abe50ea4ab','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','starting order','01a2aef2-ba25-7855-8ddd-37d92695f112','98a89624-8fc4-8b18-aa47-fb666cdaa28a'),
('01a2aef2-ba27-89f5-8efe-50c8021fde23','01a2aef2-ba27-7ae7-bee9-6321a11809b4','starting trial','01a2aef2-ba27-7a5c-95b7-d660cc5700e1','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aef2-ba74-8195-beb3-58b47ccb310a','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','an input','01a2aef2-ba9d-75bd-8d91-cd822117e220','a71df9af-1b12-8446-8926-efb8fa00b8ce'),
('01a2aef2-ba74-851b-a419-92965a23f16d','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','an input','01a2aef2-ba8c-7ff3-9707-2e228a291bd5','039cd2f3-3192-8142-818d-c056be8a01b1'),
('01a2aef2-ba74-86e7-bf80-dc1409607cda','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','an input','01a2aef2-ba92-7427-b826-3629975ee073','f4bfa138-4a93-8f85-b4ae-4811a95528ea'),
('01a2aef2-ba74-8a04-bf23-182afb321f73','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','a write','01a2aef2-ba9a-73f3-9ad2-c19386270c9b','a1086566-0dff-87ae-9a13-d7c7ee811b78'),
('01a2aef2-ba74-8ce0-8abd-900173803d6b','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','an input','01a2aef2-ba78-7ce9-80e4-43f36d10bb1b','1f303462-fe1b-8048-bdbe-136a4f54871f'),
('01a2aef2-ba74-8f49-8f51-470c38db1fa3','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','an input','01a2aef2-ba96-7b1d-95a0-ac2801021956','8662a5bf-1347-8aa8-9cd3-7d7125854770'),
('01a2aef2-baa5-8158-be16-31dd62ad4961','01a2aef2-baa5-7cc4-8004-000173294abc','an input','01a2aef2-bb1e-760c-95b0-99f22e8b4e68','3b8879d2-e445-88e8-9259-03b439b788ed'),
('01a2aef2-bb6b-882e-8f3e-f4163bebb12d','01a2aef2-bb6b-70a9-995c-978c378458db','an input','01a2aef2-bb6d-77d8-9fe9-6acc1cfbc0c5','5d352fd7-dac8-8c1d-af61-68e23ce727a9'),
('01a2aef2-bbe1-8c35-a524-f2967e5fd567','01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2','starting echo','01a2aef2-bbe0-7f50-b6a8-f42c687c5ae2','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aef2-bbe4-8828-9b03-7f89a7aed491','01a2aef2-bbe4-760f-959e-0dd3aaa520cc','starting go_wrong','01a2aef2-bbe4-7584-a4cf-564f9765b802','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aef2-bbe7-8d22-9152-b3f81b42fb52','01a2aef2-bbe7-7274-9102-a966835bd7cc','forking task 01a2aef2-b995-7dd4-8b61-f3501e668ae1','01a2aef2-bbe7-724d-a989-7e126752f1e7','0e11962e-2cd7-866f-b6e4-0f7337300c93');

INSERT INTO perdure.revisions (document_id, number, id, family_id, base, body, checksum, version, seq, since, by_task_id, at) VALUES
('01a2aef2-b88a-80ac-8b94-5195a35dc9ca','7','01a2aef2-b8f7-7728-96e2-3bc3b3dbaf03','01a2aef2-b88a-70e2-8f34-7868048440a1','7','["6"]','290757689','1','21','19',NULL,'2025-01-07 00:00:00.004931+00'),
('01a2aef2-b88a-8455-84ef-21b6c91e7a2a','1','01a2aef2-b937-77ce-8ba9-7c7d3a337b87','01a2aef2-b88a-70e2-8f34-7868048440a1','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119."}','281269022','1','29','28',NULL,'2025-01-08 00:00:00.059841+00'),
('01a2aef2-b88a-8455-84ef-21b6c91e7a2a','2','01a2aef2-b93c-7b7c-9b09-95a428a2edf9','01a2aef2-b88a-70e2-8f34-7868048440a1','1','[]','281269022','2','30','30',NULL,'2025-01-08 00:00:00.064098+00'),
('01a2aef2-b88a-8756-85a1-a9a59a795523','1','01a2aef2-b937-76d0-9282-361cd0231a69','01a2aef2-b88a-70e2-8f34-7868048440a1','1','["20.048440a1"]','938042389','1','28','28',NULL,'2025-01-08 00:00:00.059841+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','1','01a2aef2-b89f-74ed-975c-5c6a763b9b2f','01a2aef2-b88a-70e2-8f34-7868048440a1','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false}],"n":1}','889946634','1','2','1',NULL,'2025-01-01 00:00:00.01432+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','10','01a2aef2-b90d-7641-aac2-a1c1fcdd7da1','01a2aef2-b88a-70e2-8f34-7868048440a1','10','{"fresh":true}','1872936095','1','24','24',NULL,'2025-01-08 00:00:00.016849+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','2','01a2aef2-b8b0-7f8e-b8e7-99425c37616e','01a2aef2-b88a-70e2-8f34-7868048440a1','1','["dict",[],[],"cards",["list",[[0,3],{"new":[{"title":"Card 3, with a title that is long enough","done":false}]}]],"n",["set",1.0]]','427125232','1','5','4',NULL,'2025-01-02 00:00:00.007414+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','3','01a2aef2-b8c1-7b8d-8f46-ab60d0b03da9','01a2aef2-b88a-70e2-8f34-7868048440a1','1','["dict",[],[],"prose",["text",["\ud83e\uded6 ",[0,500],"\u0000",[520,1569]]]]','3873471848','1','8','7',NULL,'2025-01-03 00:00:00.006352+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','4','01a2aef2-b8ce-7f62-9c75-4e8d9d7e7759','01a2aef2-b88a-70e2-8f34-7868048440a1','1','["dict",[],[],"prose",["text",[[2,502],"tence 39. Sentence 4",[503,1552]]],"cards",["list",null,2,["dict",[],[],"done",["set",true]]],"n",["set",true]]','1726237058','1','11','10',NULL,'2025-01-04 00:00:00.005964+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','5','01a2aef2-b8db-790d-856c-3c3223f99510','01a2aef2-b88a-70e2-8f34-7868048440a1','5','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 3, with a title that is long enough","done":false},{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":true}],"n":true}','4083631570','1','14','13',NULL,'2025-01-05 00:00:00.00541+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','6','01a2aef2-b8e7-7ef2-8c32-108da7c017ee','01a2aef2-b88a-70e2-8f34-7868048440a1','5','["dict",["n"],[[0,1],[2,3]],"cards",["list",[[2,3],{"new":["new"]},[0,1]]],"owner",["set",null]]','889947083','1','17','16',NULL,'2025-01-06 00:00:00.00547+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','7','01a2aef2-b8f3-7c84-b620-c8c9e7e7e79d','01a2aef2-b88a-70e2-8f34-7868048440a1','5','["dict",[],[[0,2]],"cards",["set",[]],"owner",["set","Ada"]]','1498899799','1','20','19',NULL,'2025-01-07 00:00:00.004931+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','8','01a2aef2-b903-7a58-a663-1c7c723c8b43','01a2aef2-b88a-70e2-8f34-7868048440a1','5','["dict",["owner"],[[0,1],[2,3]],"cards",["set",[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}]],"n",["set",1.0]]','427125232','1','22','22',NULL,'2025-01-08 00:00:00.008491+00'),
('01a2aef2-b88a-896a-b7ab-e5f2f4c33daa','9','01a2aef2-b909-76c7-8ba7-8eee8811f155','01a2aef2-b88a-70e2-8f34-7868048440a1','9',NULL,'0','1','23','23',NULL,'2025-01-08 00:00:00.012905+00'),
('01a2aef2-b915-8522-a5d0-44e60747d063','1','01a2aef2-b919-7f62-9baa-d58430d17f10','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','1','["6"]','290757689','1','9','8',NULL,'2025-01-08 00:00:00.030089+00'),
('01a2aef2-b915-8af0-8fa8-fbe7ee783437','1','01a2aef2-b919-73cf-b0cf-d31603b2b47c','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','3873471848','1','8','8',NULL,'2025-01-08 00:00:00.030089+00'),
('01a2aef2-b915-8af0-8fa8-fbe7ee783437','2','01a2aef2-b920-7888-9117-508667495492','01a2aef2-b915-7d8b-ae97-bbbc4b79cdb9','1','["dict",[],[],"n",["set","branched"]]','387975541','1','11','10',NULL,'2025-01-08 00:00:00.037085+00'),
('01a2aef2-b923-8a94-895e-2180a2f22f58','1','01a2aef2-b927-7773-a842-e32f108efb11','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','1','["6"]','290757689','1','12','11',NULL,'2025-01-08 00:00:00.042887+00'),
('01a2aef2-b923-8b28-9433-ae64d6c48679','1','01a2aef2-b926-7c3c-9238-f32436aab0e2','01a2aef2-b923-7cdf-8b7d-ab2a21abca7b','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":"branched"}','387975541','1','11','11',NULL,'2025-01-08 00:00:00.042887+00'),
('01a2aef2-b929-87ce-b69e-4cc3fbc364bc','1','01a2aef2-b92d-7807-8063-37c7212a5c3a','01a2aef2-b929-7b29-8091-2180054f1f70','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','427125232','1','6','6',NULL,'2025-01-08 00:00:00.049584+00'),
('01a2aef2-b929-88e0-9917-57c34b16d902','1','01a2aef2-b92e-7480-bb5b-532e6896df40','01a2aef2-b929-7b29-8091-2180054f1f70','1','["6"]','290757689','1','7','6',NULL,'2025-01-08 00:00:00.049584+00'),
('01a2aef2-ba10-849a-a39a-79ef1eaf1426','1','01a2aef2-ba23-7358-a266-638d43e0d0bc','01a2aef2-ba10-718b-907e-9e4a33da4b7d','1','["part 1"]','4070819864','1','1','1','01a2aef2-ba10-705a-9ab6-b88e0c3666bc','2025-01-08 00:00:00.303159+00'),
('01a2aef2-baa5-8374-bade-c7a40e1a3c92','1','01a2aef2-baaa-7d6b-9a10-a0fbe922fb4e','01a2aef2-baa5-7cc4-8004-000173294abc','1','{"model":null,"context_window":null,"instructions":"Be brief.","tools":null,"compaction":null}','3581868223','1','1','1',NULL,'2025-01-08 00:00:00.430743+00'),
('01a2aef2-baa5-879f-9998-3755d52ac638','2','01a2aef2-bb17-79a5-a345-530b5441273c','01a2aef2-baa5-7cc4-8004-000173294abc','2','{"task_id":"01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c","replaced":"01a2aef2-baaf-7232-bb64-0a53080b61e3"}','2926026431','1','16','13','01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','2025-01-08 00:00:00.53193+00'),
('01a2aef2-baa5-8c41-9a7d-acbcb445f96c','3','01a2aef2-bb2c-7b47-9905-b0115165a2f0','01a2aef2-baa5-7cc4-8004-000173294abc','3','{"scripted":{"input_tokens":300,"output_tokens":30,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.03"}}','2178229789','1','21','20','01a2aef2-bb1e-767a-870a-fa62b3002c5b','2025-01-08 00:00:00.556644+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','01a2aef2-b937-775c-986b-3a9ebb049272','7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','["opened"]','1689224625','1','1','1',NULL,'2025-01-08 00:00:00.059841+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','01a2aef2-ba4e-7828-abdd-cad446d6d4ed','7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','["opened","ordered"]','4007632117','1','2','2','01a2aef2-ba25-82bb-94d2-bb39833fb5db','2025-01-08 00:00:00.33948+00');

INSERT INTO perdure.signals (id, family_id, task_id, name, key, state, value, step, after, deadline, sent_at) VALUES
('01a2aef2-b97e-8c43-9e18-f5927bede4a3','01a2aef2-b97e-7a46-91f9-2bb8278aacae','01a2aef2-b97e-79b5-997f-72fc9cdd6366','approval','early','sent','"Grace"','-1','-1',NULL,'2025-01-08 00:00:00.174048+00'),
('01a2aef2-ba25-80bb-8aec-c100f304cdf5','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-7855-8ddd-37d92695f112','approval','default','used','"Ada"','0','2',NULL,'2025-01-08 00:00:00.322187+00'),
('01a2aef2-ba27-843e-b9a4-6c682611d4e8','01a2aef2-ba27-7ae7-bee9-6321a11809b4','01a2aef2-ba27-7a5c-95b7-d660cc5700e1','approval','default','awaited',NULL,'0','0','2124-09-06 00:00:00.322868+00',NULL);

INSERT INTO perdure.submissions (id, family_id, conversation_id, seq, request_id, mode, status, kind, content, head, by_task_id, entry_id, run_id, answer_id, reason, detail, trace, created_at) VALUES
('01a2aef2-b911-7e88-96ae-1c2874dc88b4','01a2aef2-b88a-70e2-8f34-7868048440a1','01a2aef2-b88a-70e2-8f34-7868048440a1','25','reset','write','done','reset','{"text":"A new page."}','self',NULL,'01a2aef2-b911-7f40-ab05-c28bea341651',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.02254+00'),
('01a2aef2-ba78-7ce9-80e4-43f36d10bb1b','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','1','first','follow_up','done','input','"first"',NULL,NULL,'01a2aef2-ba78-7db5-9ead-95718bd320cf','01a2aef2-ba78-7d8b-a34c-75065a8ec043','01a2aef2-ba86-7345-9ad7-cf9c3e122045',NULL,NULL,NULL,'2025-01-08 00:00:00.382962+00'),
('01a2aef2-ba8c-7ff3-9707-2e228a291bd5','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','6','second','follow_up','placed','input','"second"',NULL,NULL,'01a2aef2-ba8d-708c-a712-c62dbcaab7fa','01a2aef2-ba8d-7073-8873-108c4dea0343',NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.401765+00'),
('01a2aef2-ba92-7427-b826-3629975ee073','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','9','third','follow_up','queued','input','"third"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.406574+00'),
('01a2aef2-ba96-7b1d-95a0-ac2801021956','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','11','steer','steer','queued','input','"steer"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.410148+00'),
('01a2aef2-ba9a-73f3-9ad2-c19386270c9b','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','13','note','write','queued','note','{"text":"written"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.413536+00'),
('01a2aef2-ba9d-75bd-8d91-cd822117e220','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','15','withdrawn','follow_up','unanswered','input','"withdrawn"',NULL,NULL,NULL,NULL,NULL,'aborted','"It was aborted while queued."',NULL,'2025-01-08 00:00:00.416705+00'),
('01a2aef2-baaf-71c9-93e7-213664f6e62e','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','2',NULL,'follow_up','done','input','"Count the hats."',NULL,NULL,'01a2aef2-baaf-7232-bb64-0a53080b61e3','01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','01a2aef2-baee-70e4-9ea5-f4b5ebaf4081',NULL,NULL,NULL,'2025-01-08 00:00:00.436853+00'),
('01a2aef2-bb11-79d2-9222-7b3843f33dc9','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','13',NULL,'write','done','summary','{"text":"There are 4 hats."}','01a2aef2-babb-7907-9664-83c8d8f7a1ce','01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','01a2aef2-bb14-773c-96c2-0e9cb04937d7',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.53193+00'),
('01a2aef2-bb1e-760c-95b0-99f22e8b4e68','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','17','all','follow_up','placed','input','"Do it all."',NULL,NULL,'01a2aef2-bb1e-7696-86a0-a26a79cdaa96','01a2aef2-bb1e-767a-870a-fa62b3002c5b',NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.546332+00'),
('01a2aef2-bb6d-77d8-9fe9-6acc1cfbc0c5','01a2aef2-bb6b-70a9-995c-978c378458db','01a2aef2-bb6b-70a9-995c-978c378458db','1','story','follow_up','placed','input','"Tell a story."',NULL,NULL,'01a2aef2-bb6d-786c-9e8c-55e50ebe3610','01a2aef2-bb6d-7852-a4b3-3ae53a6bc1dc',NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.625514+00');

INSERT INTO perdure.task_events (task_id, number, family_id, type, step, phase, args, counts, detail, at) VALUES
('01a2aef2-b965-7749-8bfa-1ba77561a239','1','01a2aef2-b965-7800-bab0-9a9d71cfe0ef','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.119462+00:00","signals":[]}','2025-01-08 00:00:00.124924+00'),
('01a2aef2-b96e-7bbe-ba71-ffc57d5c0a75','1','01a2aef2-b96e-7c44-a2e7-69868f45e5c7','retry','0','start',NULL,NULL,'{"attempt":1,"delay":3600,"error_type":"ConnectionError","message":""}','2025-01-08 00:00:00.133499+00'),
('01a2aef2-b970-7ac4-8910-3880e9ac7129','1','01a2aef2-b970-7b43-ae28-d14431620b99','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.151991+00:00","signals":[]}','2025-01-08 00:00:00.159102+00'),
('01a2aef2-b973-7080-aac1-8112e6bb5e46','1','01a2aef2-b973-7107-9fae-b2c035b3f817','sleep','1','decide','{}','{}','{"until":"2025-01-15T00:00:00.130292+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.135729+00'),
('01a2aef2-b97e-79b5-997f-72fc9cdd6366','1','01a2aef2-b97e-7a46-91f9-2bb8278aacae','sleep','1','decide','{}','{}','{"until":"2124-09-06T00:00:00.147709+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.153514+00'),
('01a2aef2-b980-7b83-992e-996f3f5a4736','1','01a2aef2-b980-7bfc-807b-9f9c5f12095b','wait','1','collect','{"members":["01a2aef2-b980-837b-bd32-b246190a2b91","01a2aef2-b980-8ee7-9b3b-43842affc1c8"]}','{"nap":2}','{"on":["01a2aef2-b980-837b-bd32-b246190a2b91","01a2aef2-b980-8ee7-9b3b-43842affc1c8"],"policy":"fail_fast"}','2025-01-08 00:00:00.14706+00'),
('01a2aef2-b980-837b-bd32-b246190a2b91','1','01a2aef2-b980-7bfc-807b-9f9c5f12095b','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.167724+00:00","signals":[]}','2025-01-08 00:00:00.173037+00'),
('01a2aef2-b980-8ee7-9b3b-43842affc1c8','1','01a2aef2-b980-7bfc-807b-9f9c5f12095b','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.167724+00:00","signals":[]}','2025-01-08 00:00:00.173037+00'),
('01a2aef2-b988-8fe6-ac54-2b6fdfd88a0e','1','01a2aef2-b988-76db-9441-140fb1277a66','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.172133+00:00","signals":[]}','2025-01-08 00:00:00.177693+00'),
('01a2aef2-b99a-723d-9f80-6754a15b2478','1','01a2aef2-b99a-72da-badb-0efc8d7a0a2c','wait','1','collect','{"members":["01a2aef2-b97e-79b5-997f-72fc9cdd6366"]}','{}','{"on":["01a2aef2-b97e-79b5-997f-72fc9cdd6366"],"policy":"any"}','2025-01-08 00:00:00.186931+00'),
('01a2aef2-ba10-705a-9ab6-b88e0c3666bc','1','01a2aef2-ba10-718b-907e-9e4a33da4b7d','checkpoint','1','send','{"part":2}','{}',NULL,'2025-01-08 00:00:00.303159+00'),
('01a2aef2-ba22-76ef-8bc6-cb5dff30996e','1','01a2aef2-ba22-777c-a428-5739e594bd8a','sleep','1','keep_booking','{"children":["01a2aef2-ba22-8e15-8368-652032e8e1d9"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.315540+00:00","signals":[]}','2025-01-08 00:00:00.324624+00'),
('01a2aef2-ba22-8e15-8368-652032e8e1d9','1','01a2aef2-ba22-777c-a428-5739e594bd8a','sleep','1','keep_booking','{"children":[]}','{}','{"until":"2124-09-06T00:00:00.346464+00:00","signals":[]}','2025-01-08 00:00:00.353208+00'),
('01a2aef2-ba22-8e15-8368-652032e8e1d9','2','01a2aef2-ba22-777c-a428-5739e594bd8a','abort','1','keep_booking',NULL,NULL,NULL,'2025-01-08 00:00:00.361864+00'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aef2-babb-7907-9664-83c8d8f7a1ce","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:00.453467+00'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','2','01a2aef2-baa5-7cc4-8004-000173294abc','wait','2','call_tools','{"round":{"number":1,"response":"01a2aef2-babb-7907-9664-83c8d8f7a1ce","sequential":false,"started":1,"live":{"0":"01a2aef2-baaf-867e-a19e-b1ce8f95b9d1"}}}','{"clerk.tool":1}','{"on":["01a2aef2-baaf-867e-a19e-b1ce8f95b9d1"],"policy":"any"}','2025-01-08 00:00:00.462927+00'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','3','01a2aef2-baa5-7cc4-8004-000173294abc','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aef2-baaf-867e-a19e-b1ce8f95b9d1"]}','2025-01-08 00:00:00.481005+00'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','4','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','3','ask','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}',NULL,'2025-01-08 00:00:00.491042+00'),
('01a2aef2-baaf-867e-a19e-b1ce8f95b9d1','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','execute','{"arguments":{"item":"hats"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:00.469285+00'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aef2-bb27-7467-b380-735b3c709e8d","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:00.556644+00'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','2','01a2aef2-baa5-7cc4-8004-000173294abc','wait','2','call_tools','{"round":{"number":1,"response":"01a2aef2-bb27-7467-b380-735b3c709e8d","sequential":false,"started":4,"live":{"0":"01a2aef2-bb1e-883c-b176-f46ee5eabadd","1":"01a2aef2-bb1e-8e65-9aa9-186d036de300","2":"01a2aef2-bb1e-834b-8490-efe48ddc0d78","3":"01a2aef2-bb1e-8cad-992b-6396e723f50f"}}}','{"clerk.tool":4}','{"on":["01a2aef2-bb1e-883c-b176-f46ee5eabadd","01a2aef2-bb1e-8e65-9aa9-186d036de300","01a2aef2-bb1e-834b-8490-efe48ddc0d78","01a2aef2-bb1e-8cad-992b-6396e723f50f"],"policy":"any"}','2025-01-08 00:00:00.569811+00'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','3','01a2aef2-baa5-7cc4-8004-000173294abc','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aef2-bb1e-883c-b176-f46ee5eabadd"]}','2025-01-08 00:00:00.588258+00'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','4','01a2aef2-baa5-7cc4-8004-000173294abc','wait','3','call_tools','{"round":{"number":1,"response":"01a2aef2-bb27-7467-b380-735b3c709e8d","sequential":false,"started":4,"live":{"1":"01a2aef2-bb1e-8e65-9aa9-186d036de300","2":"01a2aef2-bb1e-834b-8490-efe48ddc0d78","3":"01a2aef2-bb1e-8cad-992b-6396e723f50f"}}}','{"clerk.tool":4}','{"on":["01a2aef2-bb1e-8e65-9aa9-186d036de300","01a2aef2-bb1e-834b-8490-efe48ddc0d78","01a2aef2-bb1e-8cad-992b-6396e723f50f"],"policy":"any"}','2025-01-08 00:00:00.611521+00'),
('01a2aef2-bb1e-834b-8490-efe48ddc0d78','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','execute','{"arguments":{},"replay":"unsafe"}','{}',NULL,'2025-01-08 00:00:00.581615+00'),
('01a2aef2-bb1e-883c-b176-f46ee5eabadd','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','execute','{"arguments":{"item":"gloves"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:00.574157+00'),
('01a2aef2-bb1e-8cad-992b-6396e723f50f','1','01a2aef2-baa5-7cc4-8004-000173294abc','sleep','1','decide','{"approval":"01a2aef2-bb3c-77d0-be91-176a70125d01","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:00.578783+00:00","signals":[["agent.approval","01a2aef2-bb3c-77d0-be91-176a70125d01"]]}','2025-01-08 00:00:00.581615+00'),
('01a2aef2-bb1e-8e65-9aa9-186d036de300','1','01a2aef2-baa5-7cc4-8004-000173294abc','checkpoint','1','execute','{"arguments":{"item":"boots"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:00.581615+00');

INSERT INTO perdure.tasks (id, family_id, conversation_id, owner_id, background, name, version, maker_id, identity, made_in, ordinal, batch, called, "position", reuse, replays_in, status, phase, step, events, first_made_in, last_made_in, active, holds, marked, unwinding, orphan_reason, policy, awaiting, awaited_in, has_waiters, has_memos, has_documents, run_at, lane, unfit_workers, unfit_reason, unfit_detail, worker_id, epoch, output_pieces, attempt, restarts, unsafe, effects, has_handler, dozing, outcome_status, trace, input, args, counts, wake, outcome, origin, created_at, decided_at, ended_at) VALUES
('01a2aef2-b94f-7013-b605-21815658e916','01a2aef2-b94f-76c9-9116-10ea61636331','01a2aef2-b94f-76c9-9116-10ea61636331',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null','{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}',NULL,'2025-01-08 00:00:00.089086+00','2025-01-08 00:00:00.098766+00','2025-01-08 00:00:00.098766+00'),
('01a2aef2-b95a-70a0-8d76-edb382a02f0b','01a2aef2-b95a-71e0-bfc2-c82a80256eb0','01a2aef2-b95a-71e0-bfc2-c82a80256eb0',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','failed',NULL,'"fail"','{}','{}','null','{"message":"declined","detail":{"code":51}}',NULL,'2025-01-08 00:00:00.098766+00','2025-01-08 00:00:00.10267+00','2025-01-08 00:00:00.10267+00'),
('01a2aef2-b962-7c03-96d0-32a52653f047','01a2aef2-b962-7cba-9732-32c1f1ff128f','01a2aef2-b962-7cba-9732-32c1f1ff128f',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','faulted',NULL,'"fault"','{}','{}','null','{"message":"a bug","error_type":"ValueError","traceback":"Traceback (most recent call last):\n  File \"_execution.py\", line 172, in _call\n    return await _run_code(attempt), None\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"_execution.py\", line 40, in _run_code\n    return attempt.completion(await function(Context(attempt), claim.input))\n                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"app.py\", line 114, in go_wrong\n    raise Fail(\"declined\", {\"code\": 51}) if how == \"fail\" else ValueError(\"a bug\")\nValueError: a bug\n"}',NULL,'2025-01-08 00:00:00.10267+00','2025-01-08 00:00:00.105761+00','2025-01-08 00:00:00.105761+00'),
('01a2aef2-b965-7749-8bfa-1ba77561a239','01a2aef2-b965-7800-bab0-9a9d71cfe0ef','01a2aef2-b965-7800-bab0-9a9d71cfe0ef',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','wake_up','1','1','-1','-1','false','0','true','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','aborted',NULL,'"cut short"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.119462+00:00","signals":[]}','{"reason":"abort requested"}',NULL,'2025-01-08 00:00:00.105761+00','2025-01-08 00:00:00.209988+00','2025-01-08 00:00:00.209988+00'),
('01a2aef2-b968-7561-9948-0a1618015bea','01a2aef2-b968-75eb-a73e-3c45dd00f6e6','01a2aef2-b968-75eb-a73e-3c45dd00f6e6',NULL,'false','retired',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','true','false','missing_task',NULL,'0',NULL,'false','false','false',NULL,'0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','orphaned',NULL,'null','{}','{}','null','{"reason":"missing_task"}',NULL,'2025-01-08 00:00:00.111933+00','2025-01-08 00:00:00.210676+00','2025-01-08 00:00:00.210676+00'),
('01a2aef2-b96e-7bbe-ba71-ffc57d5c0a75','01a2aef2-b96e-7c44-a2e7-69868f45e5c7','01a2aef2-b96e-7c44-a2e7-69868f45e5c7',NULL,'false','flaky','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 01:00:00.127914+00','1',NULL,NULL,NULL,NULL,'1','0','2','0','false','false','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.11338+00',NULL,NULL),
('01a2aef2-b970-7ac4-8910-3880e9ac7129','01a2aef2-b970-7b43-ae28-d14431620b99','01a2aef2-b970-7b43-ae28-d14431620b99',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.151991+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"of tea"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.151991+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.116264+00',NULL,NULL),
('01a2aef2-b973-7080-aac1-8112e6bb5e46','01a2aef2-b973-7107-9fae-b2c035b3f817','01a2aef2-b973-7107-9fae-b2c035b3f817',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-15 00:00:00.130292+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'604800','{}','{}','{"until":"2025-01-15T00:00:00.130292+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.127038+00',NULL,NULL),
('01a2aef2-b97e-79b5-997f-72fc9cdd6366','01a2aef2-b97e-7a46-91f9-2bb8278aacae','01a2aef2-b97e-7a46-91f9-2bb8278aacae',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'true','false','false','2124-09-06 00:00:00.147709+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'3144960000','{}','{}','{"until":"2124-09-06T00:00:00.147709+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.129483+00',NULL,NULL),
('01a2aef2-b980-7b83-992e-996f3f5a4736','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7bfc-807b-9f9c5f12095b',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','0','0','true','2','false','false',NULL,'fail_fast','2',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'null','{"members":["01a2aef2-b980-837b-bd32-b246190a2b91","01a2aef2-b980-8ee7-9b3b-43842affc1c8"]}','{"nap":2}','{"reason":"tasks","ended":["01a2aef2-b980-837b-bd32-b246190a2b91","01a2aef2-b980-8ee7-9b3b-43842affc1c8"]}',NULL,NULL,'2025-01-08 00:00:00.132314+00',NULL,NULL),
('01a2aef2-b980-837b-bd32-b246190a2b91','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7b83-992e-996f3f5a4736','false','nap','1','01a2aef2-b980-7b83-992e-996f3f5a4736','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.167724+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"a"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.167724+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.14706+00',NULL,NULL),
('01a2aef2-b980-8ee7-9b3b-43842affc1c8','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7bfc-807b-9f9c5f12095b','01a2aef2-b980-7b83-992e-996f3f5a4736','false','nap','1','01a2aef2-b980-7b83-992e-996f3f5a4736','nap:1','0','2','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.167724+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"b"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.167724+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.14706+00',NULL,NULL),
('01a2aef2-b988-761a-8665-ed505dd2f90b','01a2aef2-b988-76db-9441-140fb1277a66','01a2aef2-b988-76db-9441-140fb1277a66',NULL,'false','leave_early','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'completing','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"left"',NULL,'2025-01-08 00:00:00.14706+00','2025-01-08 00:00:00.153279+00',NULL),
('01a2aef2-b988-8fe6-ac54-2b6fdfd88a0e','01a2aef2-b988-76db-9441-140fb1277a66','01a2aef2-b988-76db-9441-140fb1277a66','01a2aef2-b988-761a-8665-ed505dd2f90b','false','nap','1','01a2aef2-b988-761a-8665-ed505dd2f90b','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.172133+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"left behind"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.172133+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.153279+00',NULL,NULL),
('01a2aef2-b995-7dd4-8b61-f3501e668ae1','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"bees","tone":"pompous"}','{}','{}','null','"On bees: POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.153279+00','2025-01-08 00:00:00.202045+00','2025-01-08 00:00:00.202045+00'),
('01a2aef2-b995-84e0-8072-d7df627e34e3','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-8fc1-888b-3b4761ce7c94','false','ask','1','01a2aef2-b995-8fc1-888b-3b4761ce7c94','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/why"','{}','{}','null','"BEES/WHY"',NULL,'2025-01-08 00:00:00.168922+00','2025-01-08 00:00:00.168922+00','2025-01-08 00:00:00.168922+00'),
('01a2aef2-b995-8773-8fe1-f2a62b8bed93','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7dd4-8b61-f3501e668ae1','false','ask','1','01a2aef2-b995-7dd4-8b61-f3501e668ae1','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"pompous SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.19412+00','2025-01-08 00:00:00.19412+00','2025-01-08 00:00:00.19412+00'),
('01a2aef2-b995-87da-97fa-137c5be8c2e5','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-8fc1-888b-3b4761ce7c94','false','ask','1','01a2aef2-b995-8fc1-888b-3b4761ce7c94','ask:0','0','3',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.180182+00','2025-01-08 00:00:00.180182+00','2025-01-08 00:00:00.180182+00'),
('01a2aef2-b995-8c6b-bd4e-82c47dd2689f','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-8fc1-888b-3b4761ce7c94','false','ask','1','01a2aef2-b995-8fc1-888b-3b4761ce7c94','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/who"','{}','{}','null','"BEES/WHO"',NULL,'2025-01-08 00:00:00.168922+00','2025-01-08 00:00:00.168922+00','2025-01-08 00:00:00.168922+00'),
('01a2aef2-b995-8fc1-888b-3b4761ce7c94','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','01a2aef2-b995-7dd4-8b61-f3501e668ae1','false','research','1','01a2aef2-b995-7dd4-8b61-f3501e668ae1','research:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.168922+00','2025-01-08 00:00:00.188996+00','2025-01-08 00:00:00.188996+00'),
('01a2aef2-b99a-723d-9f80-6754a15b2478','01a2aef2-b99a-72da-badb-0efc8d7a0a2c','01a2aef2-b99a-72da-badb-0efc8d7a0a2c',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','-1','-1','true','0','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"01a2aef2-b97e-79b5-997f-72fc9cdd6366"','{"members":["01a2aef2-b97e-79b5-997f-72fc9cdd6366"]}','{}','{"reason":"tasks","ended":["01a2aef2-b97e-79b5-997f-72fc9cdd6366"]}',NULL,NULL,'2025-01-08 00:00:00.157096+00',NULL,NULL),
('01a2aef2-b9d4-7fd3-bf77-50cbb362db17','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,'0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"wasps","tone":"plain"}','{}','{}','null','"On bees: PLAIN SUM OF BEES/WHO AND BEES/WHY"','{"source_id":"01a2aef2-b995-7dd4-8b61-f3501e668ae1","cut":"ask","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.237063+00','2025-01-08 00:00:00.237063+00'),
('01a2aef2-b9d4-8093-9960-ba8db36315bf','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','false','ask','1','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00'),
('01a2aef2-b9d4-8599-a729-dfbf34665375','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','false','ask','1','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','ask:0','0','3',NULL,'true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00'),
('01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','false','research','1','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','research:0','0','1',NULL,'true','0','stale',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00'),
('01a2aef2-b9d4-8bfd-9114-e2234015662b','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','false','ask','1','01a2aef2-b9d4-7fd3-bf77-50cbb362db17','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"plain SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"PLAIN SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.232611+00','2025-01-08 00:00:00.232611+00','2025-01-08 00:00:00.232611+00'),
('01a2aef2-b9d4-8ed1-9c35-81ff392ba0da','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','false','ask','1','01a2aef2-b9d4-88d0-a8dd-f24d2fb45ecd','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00','2025-01-08 00:00:00.22626+00'),
('01a2aef2-ba10-705a-9ab6-b88e0c3666bc','01a2aef2-ba10-718b-907e-9e4a33da4b7d','01a2aef2-ba10-718b-907e-9e4a33da4b7d',NULL,'false','upload','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','send','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','true',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','1','1','0','false','false','false','false',NULL,NULL,'null','{"part":2}','{}','null',NULL,NULL,'2025-01-08 00:00:00.287683+00',NULL,NULL),
('01a2aef2-ba1f-7503-9857-505147c0d799','01a2aef2-ba1f-75b2-a344-c34720e2a101','01a2aef2-ba1f-75b2-a344-c34720e2a101',NULL,'false','email','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','true','true','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.290366+00',NULL,NULL),
('01a2aef2-ba22-76ef-8bc6-cb5dff30996e','01a2aef2-ba22-777c-a428-5739e594bd8a','01a2aef2-ba22-777c-a428-5739e594bd8a',NULL,'false','booking','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','keep_booking','1','1','0','0','true','1','true','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','true','false',NULL,NULL,'true','{"children":["01a2aef2-ba22-8e15-8368-652032e8e1d9"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.315540+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.293064+00',NULL,NULL),
('01a2aef2-ba22-8e15-8368-652032e8e1d9','01a2aef2-ba22-777c-a428-5739e594bd8a','01a2aef2-ba22-777c-a428-5739e594bd8a','01a2aef2-ba22-76ef-8bc6-cb5dff30996e','false','booking','1','01a2aef2-ba22-76ef-8bc6-cb5dff30996e','booking:0','0','1','booking:0','false','0',NULL,NULL,'running','keep_booking','1','2','-1','-1','true','0','true','true',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','2','0','1','0','false','false','true','false',NULL,NULL,'false','{"children":[]}','{}','null',NULL,NULL,'2025-01-08 00:00:00.324624+00',NULL,NULL),
('01a2aef2-ba25-7855-8ddd-37d92695f112','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f',NULL,'false','order','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','false','false','false','true',NULL,NULL,'["tea","jam","oat"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.297231+00',NULL,NULL),
('01a2aef2-ba25-8150-a646-063828407e76','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-7855-8ddd-37d92695f112','false','pack','1','01a2aef2-ba25-7855-8ddd-37d92695f112','pack:0','0','3','pack:0','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"tea"','{}','{}','null','"packed tea"',NULL,'2025-01-08 00:00:00.35763+00','2025-01-08 00:00:00.35763+00','2025-01-08 00:00:00.35763+00'),
('01a2aef2-ba25-82bb-94d2-bb39833fb5db','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-7855-8ddd-37d92695f112','false','book_keeping','1','01a2aef2-ba25-7855-8ddd-37d92695f112','book_keeping:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"ordered"','{}','{}','null','2',NULL,'2025-01-08 00:00:00.33948+00','2025-01-08 00:00:00.33948+00','2025-01-08 00:00:00.33948+00'),
('01a2aef2-ba25-84e7-bfa2-0bc2d40abd7f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-7855-8ddd-37d92695f112','false','pack','1','01a2aef2-ba25-7855-8ddd-37d92695f112','pack:1','0','4','pack:0','true','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','false','false','false','false',NULL,NULL,'"jam"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.389783+00',NULL,NULL),
('01a2aef2-ba25-8ecd-877a-b1f524a35234','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','01a2aef2-ba25-7855-8ddd-37d92695f112','false','ask','1','01a2aef2-ba25-7855-8ddd-37d92695f112','ask:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"price"','{}','{}','null','"PRICE"',NULL,'2025-01-08 00:00:00.302989+00','2025-01-08 00:00:00.302989+00','2025-01-08 00:00:00.302989+00'),
('01a2aef2-ba27-7a5c-95b7-d660cc5700e1','01a2aef2-ba27-7ae7-bee9-6321a11809b4','01a2aef2-ba27-7ae7-bee9-6321a11809b4',NULL,'false','trial','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.298402+00',NULL,NULL),
('01a2aef2-ba78-7d8b-a34c-75065a8ec043','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'["first"]','{}','{}','null','"re: first"',NULL,'2025-01-08 00:00:00.382962+00','2025-01-08 00:00:00.38957+00','2025-01-08 00:00:00.38957+00'),
('01a2aef2-ba8d-7073-8873-108c4dea0343','01a2aef2-ba74-7e20-a29a-8f931a1a33dd','01a2aef2-ba74-7e20-a29a-8f931a1a33dd',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','false','false','false','false',NULL,NULL,'["second"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.401765+00',NULL,NULL),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','ask','3','4','1','1','false','0','false','false',NULL,'any','0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','1','1','0','false','false','true','false','completed',NULL,'["Count the hats."]','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}','null','"4"',NULL,'2025-01-08 00:00:00.436853+00','2025-01-08 00:00:00.498758+00','2025-01-08 00:00:00.498758+00'),
('01a2aef2-baaf-867e-a19e-b1ce8f95b9d1','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','false','clerk.tool','1','01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','clerk.tool:0','1','1','clerk.tool:0','false','6',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"C0","name":"count","arguments":{"item":"hats"}}','{"arguments":{"item":"hats"},"replay":"safe"}','{}','null','"4"',NULL,'2025-01-08 00:00:00.462927+00','2025-01-08 00:00:00.47355+00','2025-01-08 00:00:00.47355+00'),
('01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc',NULL,'false','clerk.compact','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"01a2aef2-bb11-79d2-9222-7b3843f33dc9"',NULL,'2025-01-08 00:00:00.518528+00','2025-01-08 00:00:00.53193+00','2025-01-08 00:00:00.53193+00'),
('01a2aef2-bb00-8170-8360-592bcc3853f8','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','false','clerk.summarize','1','01a2aef2-bb00-7c3b-9d5e-8e0cd7f5997c','clerk.summarize:0','0','1',NULL,'true','12',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','{"text":"There are 4 hats.","cut":"01a2aef2-babb-7907-9664-83c8d8f7a1ce","replaces":"01a2aef2-baaf-7232-bb64-0a53080b61e3"}',NULL,'2025-01-08 00:00:00.529129+00','2025-01-08 00:00:00.529129+00','2025-01-08 00:00:00.529129+00'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','call_tools','3','4','1','1','true','3','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','0','1','0','false','false','true','false',NULL,NULL,'["Do it all."]','{"round":{"number":1,"response":"01a2aef2-bb27-7467-b380-735b3c709e8d","sequential":false,"started":4,"live":{"1":"01a2aef2-bb1e-8e65-9aa9-186d036de300","2":"01a2aef2-bb1e-834b-8490-efe48ddc0d78","3":"01a2aef2-bb1e-8cad-992b-6396e723f50f"}}}','{"clerk.tool":4}','{"reason":"tasks","ended":["01a2aef2-bb1e-8e65-9aa9-186d036de300","01a2aef2-bb1e-834b-8490-efe48ddc0d78","01a2aef2-bb1e-8cad-992b-6396e723f50f"]}',NULL,NULL,'2025-01-08 00:00:00.546332+00',NULL,NULL),
('01a2aef2-bb1e-834b-8490-efe48ddc0d78','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-767a-870a-fa62b3002c5b','false','clerk.tool','1','01a2aef2-bb1e-767a-870a-fa62b3002c5b','clerk.tool:2','1','3','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','1','1','0','false','true','false','false',NULL,NULL,'{"id":"D2","name":"ship","arguments":{}}','{"arguments":{},"replay":"unsafe"}','{}','null',NULL,NULL,'2025-01-08 00:00:00.569811+00',NULL,NULL),
('01a2aef2-bb1e-883c-b176-f46ee5eabadd','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-767a-870a-fa62b3002c5b','false','clerk.tool','1','01a2aef2-bb1e-767a-870a-fa62b3002c5b','clerk.tool:0','1','1','clerk.tool:0','false','21',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"D0","name":"count","arguments":{"item":"gloves"}}','{"arguments":{"item":"gloves"},"replay":"safe"}','{}','null','"6"',NULL,'2025-01-08 00:00:00.569811+00','2025-01-08 00:00:00.588258+00','2025-01-08 00:00:00.588258+00'),
('01a2aef2-bb1e-8cad-992b-6396e723f50f','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-767a-870a-fa62b3002c5b','false','clerk.tool','1','01a2aef2-bb1e-767a-870a-fa62b3002c5b','clerk.tool:3','1','4','clerk.tool:0','false','21',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false','2124-09-06 00:00:00.578783+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D3","name":"refund","arguments":{"cents":500}}','{"approval":"01a2aef2-bb3c-77d0-be91-176a70125d01","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:00.578783+00:00","signals":[["agent.approval","01a2aef2-bb3c-77d0-be91-176a70125d01"]]}',NULL,NULL,'2025-01-08 00:00:00.569811+00',NULL,NULL),
('01a2aef2-bb1e-8e65-9aa9-186d036de300','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-baa5-7cc4-8004-000173294abc','01a2aef2-bb1e-767a-870a-fa62b3002c5b','false','clerk.tool','1','01a2aef2-bb1e-767a-870a-fa62b3002c5b','clerk.tool:1','1','2','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D1","name":"count","arguments":{"item":"boots"}}','{"arguments":{"item":"boots"},"replay":"safe"}','{}','null',NULL,NULL,'2025-01-08 00:00:00.569811+00',NULL,NULL),
('01a2aef2-bb6d-7852-a4b3-3ae53a6bc1dc','01a2aef2-bb6b-70a9-995c-978c378458db','01a2aef2-bb6b-70a9-995c-978c378458db',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aef2-ba06-7cf0-b130-0e22b6696b19','1','1','1','0','false','false','true','false',NULL,NULL,'["Tell a story."]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.625514+00',NULL,NULL),
('01a2aef2-bbe0-7f50-b6a8-f42c687c5ae2','01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2','01a2aef2-bbe1-70a7-8cdd-b05dbb3b0fc2',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:00.741928+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.741928+00',NULL,NULL),
('01a2aef2-bbe4-7584-a4cf-564f9765b802','01a2aef2-bbe4-760f-959e-0dd3aaa520cc','01a2aef2-bbe4-760f-959e-0dd3aaa520cc',NULL,'false','go_wrong',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:00.743007+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"fail"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.743007+00',NULL,NULL),
('01a2aef2-bbe7-724d-a989-7e126752f1e7','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-7274-9102-a966835bd7cc',NULL,'false','essay',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,'0','pending','start','0','0','0','0','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-08 00:00:00.756576+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"topic":"bees","tone":"brief"}','{}','{}','null',NULL,'{"source_id":"01a2aef2-b995-7dd4-8b61-f3501e668ae1","cut":"research:0/ask:0","next_call":"research:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:00.756576+00',NULL,NULL),
('01a2aef2-bbe7-8176-bebd-acdb7453f1d7','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-724d-a989-7e126752f1e7','false','research','1','01a2aef2-bbe7-724d-a989-7e126752f1e7','research:0','0','1',NULL,'true','0','dormant','0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','aborted',NULL,'"bees"','{}','{}','null','{"reason":"the fork has not reached this call"}','{"source_id":"01a2aef2-b995-8fc1-888b-3b4761ce7c94","cut":"research:0/ask:0","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00'),
('01a2aef2-bbe7-8737-9edc-2d02ac297b0a','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-8176-bebd-acdb7453f1d7','false','ask','1','01a2aef2-bbe7-8176-bebd-acdb7453f1d7','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00'),
('01a2aef2-bbe7-8936-bf02-d23c2fc657bb','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-7274-9102-a966835bd7cc','01a2aef2-bbe7-8176-bebd-acdb7453f1d7','false','ask','1','01a2aef2-bbe7-8176-bebd-acdb7453f1d7','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00','2025-01-08 00:00:00.756576+00');

INSERT INTO perdure.usages (task_id, id, family_id, model, input_tokens, output_tokens, cost) VALUES
('01a2aef2-b995-84e0-8072-d7df627e34e3','01a2aef2-b9a0-7e40-a0f8-9ebf2695beb8','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','oracle','10','2','0.25'),
('01a2aef2-b995-8773-8fe1-f2a62b8bed93','01a2aef2-b9bf-78be-9882-f68a117acb24','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','oracle','10','2','0.25'),
('01a2aef2-b995-87da-97fa-137c5be8c2e5','01a2aef2-b9ae-79a7-ad2b-c444cd7bfddf','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','oracle','10','2','0.25'),
('01a2aef2-b995-8c6b-bd4e-82c47dd2689f','01a2aef2-b9a0-7c95-a4ed-f871a29c480c','01a2aef2-b995-7ec3-804a-8e4fe4cc5675','oracle','10','2','0.25'),
('01a2aef2-b9d4-8093-9960-ba8db36315bf','01a2aef2-b9dc-73f4-ade1-3fdff937d874','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','oracle','10','2','0.25'),
('01a2aef2-b9d4-8599-a729-dfbf34665375','01a2aef2-b9dc-743a-b2b0-4609b3734404','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','oracle','10','2','0.25'),
('01a2aef2-b9d4-8bfd-9114-e2234015662b','01a2aef2-b9e6-701f-a267-de81dcf46b93','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','oracle','10','2','0.25'),
('01a2aef2-b9d4-8ed1-9c35-81ff392ba0da','01a2aef2-b9dc-7377-9dfe-a640af2ebdc2','01a2aef2-b9d4-7ffe-9a2c-0ef76b7218a0','oracle','10','2','0.25'),
('01a2aef2-ba25-8ecd-877a-b1f524a35234','01a2aef2-ba28-78a4-bc26-4207956916d3','01a2aef2-ba25-78e6-bb63-4d5e14b2353f','oracle','10','2','0.25'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','01a2aef2-babb-79f1-88c1-6b24594790a1','01a2aef2-baa5-7cc4-8004-000173294abc','scripted','100','10','0.01'),
('01a2aef2-baaf-7218-9cb0-1381b1ca9f9f','01a2aef2-baee-7201-869f-e74c2279b200','01a2aef2-baa5-7cc4-8004-000173294abc','scripted','100','10','0.01'),
('01a2aef2-bb1e-767a-870a-fa62b3002c5b','01a2aef2-bb27-751c-8875-5290c15eaf00','01a2aef2-baa5-7cc4-8004-000173294abc','scripted','100','10','0.01'),
('01a2aef2-bbe7-8737-9edc-2d02ac297b0a','01a2aef2-bbee-74af-bf52-8f534e8271cd','01a2aef2-bbe7-7274-9102-a966835bd7cc','oracle','10','2','0.25'),
('01a2aef2-bbe7-8936-bf02-d23c2fc657bb','01a2aef2-bbee-753f-b9cd-70f85833f982','01a2aef2-bbe7-7274-9102-a966835bd7cc','oracle','10','2','0.25');

INSERT INTO perdure.waits (member_id, waiter_id, step, family_id, due) VALUES
('01a2aef2-b97e-79b5-997f-72fc9cdd6366','01a2aef2-b99a-723d-9f80-6754a15b2478','1','01a2aef2-b99a-72da-badb-0efc8d7a0a2c','false');

INSERT INTO perdure.worker_tasks (worker_id, name, version, migrates) VALUES
('01a2aef2-b943-76d0-b428-87420be665ba','ask','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','echo','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','essay','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','flaky','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','gather','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','go_wrong','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','leave_early','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','nap','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','research','1','false'),
('01a2aef2-b943-76d0-b428-87420be665ba','review','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','ask','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','book_keeping','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','booking','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','clerk','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','clerk.compact','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','clerk.summarize','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','clerk.tool','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','desk','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','email','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','order','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','pack','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','trial','1','false'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','upload','1','false');

INSERT INTO perdure.workers (id, host, pid, state, lease, lock_key, started_at, beat_at) VALUES
('01a2aef2-b943-76d0-b428-87420be665ba','gone','1','stopped','30','523861465143356055','2025-01-08 00:00:00.789442+00','2025-01-08 00:00:00.789444+00'),
('01a2aef2-ba06-7cf0-b130-0e22b6696b19','gone','1','live','30','1130143245793946208','2025-01-08 00:00:00.789446+00','2025-01-08 00:00:00.789446+00');
