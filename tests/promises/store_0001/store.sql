-- 0001_create_tables.py a8e5f3a87ae8a016c21e27082c5ee8564338edf24e04fed925244d852bc21c86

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

CREATE INDEX waits_by_family ON "perdure".waits ((family_id::text));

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
('01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','notes',NULL,NULL,NULL,NULL,'[]','30','0',NULL,NULL,NULL,'0','2025-01-01 00:00:00.026998+00'),
('01a2aee8-19a8-7456-bce7-69b2fb5232e1','01a2aee8-19a8-7456-bce7-69b2fb5232e1','branch',NULL,NULL,'01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-18c8-71ea-8b9f-9857bb8f2fa7','[["01a2aee8-1847-70d7-8b8e-0814f64845ae", 7]]','11','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.068251+00'),
('01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','twig',NULL,NULL,'01a2aee8-19a8-7456-bce7-69b2fb5232e1','01a2aee8-19ba-7aa0-ab27-087d03737725','[["01a2aee8-1847-70d7-8b8e-0814f64845ae", 7], ["01a2aee8-19a8-7456-bce7-69b2fb5232e1", 10]]','12','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.093553+00'),
('01a2aee8-19ce-7623-8be8-cb9a73df9166','01a2aee8-19ce-7623-8be8-cb9a73df9166','second day',NULL,NULL,'01a2aee8-1847-70d7-8b8e-0814f64845ae','2025-01-02T12:00:00+00:00','[["01a2aee8-1847-70d7-8b8e-0814f64845ae", 5]]','7','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.106775+00'),
('01a2aee8-1a34-78e1-8259-3b689da9375c','01a2aee8-1a34-78e1-8259-3b689da9375c',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.21836+00'),
('01a2aee8-1a4e-72e9-8984-088cc23c5013','01a2aee8-1a4e-72e9-8984-088cc23c5013',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.237363+00'),
('01a2aee8-1a60-75a4-b6dd-78d8e77a360c','01a2aee8-1a60-75a4-b6dd-78d8e77a360c',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.248597+00'),
('01a2aee8-1a69-797c-8346-6350a42c9eaa','01a2aee8-1a69-797c-8346-6350a42c9eaa',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.256224+00'),
('01a2aee8-1a70-7d2b-99bb-77854790d71b','01a2aee8-1a70-7d2b-99bb-77854790d71b',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.269245+00'),
('01a2aee8-1a80-757e-b6d2-9de258b78739','01a2aee8-1a80-757e-b6d2-9de258b78739',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.277283+00'),
('01a2aee8-1a85-7799-b340-19bcad784bfc','01a2aee8-1a85-7799-b340-19bcad784bfc',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.282697+00'),
('01a2aee8-1a93-7fac-8081-6db6125f8b93','01a2aee8-1a93-7fac-8081-6db6125f8b93',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.308636+00'),
('01a2aee8-1aa7-7341-8788-7069301503c9','01a2aee8-1aa7-7341-8788-7069301503c9',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.315279+00'),
('01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-74a1-b63b-264797caf8af',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.322903+00'),
('01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.349858+00'),
('01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.361408+00'),
('01a2aee8-1ade-7836-874c-70cfc04716f8','01a2aee8-1ade-7836-874c-70cfc04716f8',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.369959+00'),
('01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9',NULL,NULL,NULL,'01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','2025-01-08T00:00:00.416897+00:00','[["01a2aee8-1ad3-73e0-b184-45f11ca0e5a4", 0]]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.495245+00'),
('01a2aee8-1bd7-7c79-858b-c518c5574fa3','01a2aee8-1bd7-7c79-858b-c518c5574fa3',NULL,NULL,NULL,NULL,NULL,'[]','2','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.641092+00'),
('01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7','01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.645945+00'),
('01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.654567+00'),
('01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.660225+00'),
('01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.665185+00'),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','desk',NULL,'desk',NULL,NULL,'[]','17','1','01a2aee8-1ce0-7c4b-8ef9-ea01f882c65a',NULL,NULL,'3','2025-01-08 00:00:00.836988+00'),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','shop',NULL,'clerk',NULL,NULL,'[]','24','1','01a2aee8-1de8-7927-9654-3a81a174b53f',NULL,NULL,'0','2025-01-08 00:00:00.922364+00'),
('01a2aee8-1e8e-7525-b063-f3f9918989fb','01a2aee8-1e8e-7525-b063-f3f9918989fb','story',NULL,'clerk',NULL,NULL,'[]','4','1','01a2aee8-1e9b-73d8-addc-172aa0db683a',NULL,NULL,'0','2025-01-08 00:00:01.312303+00'),
('01a2aee8-1f2d-76b8-a6a4-17644b24fcfd','01a2aee8-1f2d-76b8-a6a4-17644b24fcfd',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.476783+00'),
('01a2aee8-1f34-7e3e-a2ad-16e59cb436bf','01a2aee8-1f34-7e3e-a2ad-16e59cb436bf',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.480194+00'),
('01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-7528-abb5-16a99eeb98a6',NULL,NULL,NULL,'01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','2025-01-08T00:00:00.397906+00:00','[["01a2aee8-1ad3-73e0-b184-45f11ca0e5a4", 0]]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.510269+00');

INSERT INTO perdure.documents (id, family_id, scope, scope_id, kind, key, history, fork, number, base, chain_cost, version, retired) VALUES
('01a2aee8-1847-84fc-9e61-2161686ad186','01a2aee8-1847-70d7-8b8e-0814f64845ae','conversation','01a2aee8-1847-70d7-8b8e-0814f64845ae','board',NULL,'rewindable','as_of','10','10','14','1','false'),
('01a2aee8-1847-8604-be92-c2e9abe59bb0','01a2aee8-1847-70d7-8b8e-0814f64845ae','conversation','01a2aee8-1847-70d7-8b8e-0814f64845ae','charter',NULL,'rewindable','initial','2','1','1983','2','false'),
('01a2aee8-1847-888f-b5ba-f3bad066499a','01a2aee8-1847-70d7-8b8e-0814f64845ae','conversation','01a2aee8-1847-70d7-8b8e-0814f64845ae','label','day','latest','current','7','7','5','1','false'),
('01a2aee8-1847-8e5e-8021-003dd4baa7bf','01a2aee8-1847-70d7-8b8e-0814f64845ae','conversation','01a2aee8-1847-70d7-8b8e-0814f64845ae','label','cursor','latest','current','1','1','15','1','false'),
('01a2aee8-19a8-828b-b74a-30f47642718c','01a2aee8-19a8-7456-bce7-69b2fb5232e1','conversation','01a2aee8-19a8-7456-bce7-69b2fb5232e1','board',NULL,'rewindable','as_of','2','1','2299','1','false'),
('01a2aee8-19a8-8d5e-83d2-7aa9b0bbd711','01a2aee8-19a8-7456-bce7-69b2fb5232e1','conversation','01a2aee8-19a8-7456-bce7-69b2fb5232e1','label','day','latest','current','1','1','5','1','false'),
('01a2aee8-19c0-8716-a106-4867b8238ce0','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','conversation','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','board',NULL,'rewindable','as_of','1','1','1869','1','false'),
('01a2aee8-19c0-8a79-9f6f-d647c20d1e97','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','conversation','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','label','day','latest','current','1','1','5','1','false'),
('01a2aee8-19ce-84bc-9173-66d2d5358463','01a2aee8-19ce-7623-8be8-cb9a73df9166','conversation','01a2aee8-19ce-7623-8be8-cb9a73df9166','board',NULL,'rewindable','as_of','1','1','1863','1','false'),
('01a2aee8-19ce-8fea-9bac-45fae82b1a51','01a2aee8-19ce-7623-8be8-cb9a73df9166','conversation','01a2aee8-19ce-7623-8be8-cb9a73df9166','label','day','latest','current','1','1','5','1','false'),
('01a2aee8-1bd7-85d1-9b1a-00de3780f943','01a2aee8-1bd7-7c79-858b-c518c5574fa3','task','01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','scratch',NULL,'latest','initial','1','1','10','1','false'),
('01a2aee8-1d08-8187-bfcd-12fc80b5678b','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','conversation','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','agent.overrides',NULL,'rewindable','as_of','1','1','94','1','false'),
('01a2aee8-1d08-8363-b1dd-9afb9b837f39','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','conversation','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','agent.usage',NULL,'latest','initial','3','3','111','1','false'),
('01a2aee8-1d08-8dc4-9e72-b12b3844c934','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','conversation','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','agent.compaction',NULL,'latest','initial','2','2','100','1','false'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','7bc48a08-8b02-8dec-85ed-84fca034ea4f','global',NULL,'ledger',NULL,'rewindable','initial','2','2','20','1','false');

INSERT INTO perdure.entries (id, family_id, conversation_id, seq, kind, data, head, by_task_id, at) VALUES
('01a2aee8-1874-7e08-bda2-062f950648d3','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','edit','0',NULL,NULL,'2025-01-01 00:00:00.03364+00'),
('01a2aee8-189c-7498-8036-f3eac6810311','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','4','edit','1',NULL,NULL,'2025-01-02 00:00:00.015373+00'),
('01a2aee8-18c8-71ea-8b9f-9857bb8f2fa7','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','7','edit','2',NULL,NULL,'2025-01-03 00:00:00.020573+00'),
('01a2aee8-18ea-7def-bb9e-4713dbecad76','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','10','edit','3',NULL,NULL,'2025-01-04 00:00:00.011968+00'),
('01a2aee8-1919-76b6-bad0-f8ce52a81c9c','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','13','edit','4',NULL,NULL,'2025-01-05 00:00:00.024103+00'),
('01a2aee8-193b-702b-a5f1-9f04224a7c57','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','16','edit','5',NULL,NULL,'2025-01-06 00:00:00.016976+00'),
('01a2aee8-1959-7598-a8f1-0356d67e0c66','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','19','edit','6',NULL,NULL,'2025-01-07 00:00:00.01476+00'),
('01a2aee8-19a2-7385-8e7e-d622829388b7','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','26','reset','{"text":"A new page."}','01a2aee8-19a2-7385-8e7e-d622829388b7',NULL,'2025-01-08 00:00:00.054295+00'),
('01a2aee8-19ba-7aa0-ab27-087d03737725','01a2aee8-19a8-7456-bce7-69b2fb5232e1','01a2aee8-19a8-7456-bce7-69b2fb5232e1','10','edit','"branch"',NULL,NULL,'2025-01-08 00:00:00.080146+00'),
('01a2aee8-1cba-792d-b37d-847a3e61dbbb','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','2','input','"first"',NULL,NULL,'2025-01-08 00:00:00.85126+00'),
('01a2aee8-1ccf-7fec-95a0-6e17194f1261','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','4','answer','"re: first"',NULL,'01a2aee8-1cba-7914-815c-af39219bfcbb','2025-01-08 00:00:00.862051+00'),
('01a2aee8-1ce0-7c6f-8908-d4514a8d64ec','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','7','input','"second"',NULL,NULL,'2025-01-08 00:00:00.886087+00'),
('01a2aee8-1d1d-708f-9259-541dfe4ee3bf','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','3','input','"Count the hats."',NULL,NULL,'2025-01-08 00:00:00.947872+00'),
('01a2aee8-1d31-74f3-88e9-8b7a58b0f159','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','5','assistant','{"text":"","tool_calls":[{"id":"C0","name":"count","arguments":{"item":"hats"}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee8-1d1d-7075-b231-03b0d718b9a4','2025-01-08 00:00:00.977295+00'),
('01a2aee8-1d79-71b2-8368-a8c970f226f9','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','7','tool_result','{"call_id":"C0","name":"count","output":"4","error":null,"index":0}',NULL,'01a2aee8-1d1d-7075-b231-03b0d718b9a4','2025-01-08 00:00:01.043963+00'),
('01a2aee8-1d8d-7ec4-ab2c-5ce91996375a','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','9','assistant','{"text":"4","tool_calls":[],"stop":"stop","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee8-1d1d-7075-b231-03b0d718b9a4','2025-01-08 00:00:01.060401+00'),
('01a2aee8-1dd3-7797-a16f-9198a9591cb1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','14','summary','{"text":"There are 4 hats."}','01a2aee8-1d31-74f3-88e9-8b7a58b0f159','01a2aee8-1daf-795c-9d55-ea89888150c8','2025-01-08 00:00:01.120953+00'),
('01a2aee8-1de8-7943-b481-e0ec8c271bee','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','18','input','"Do it all."',NULL,NULL,'2025-01-08 00:00:01.148791+00'),
('01a2aee8-1df8-7da3-9dda-0ccf9286f38b','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','20','assistant','{"text":"","tool_calls":[{"id":"D0","name":"count","arguments":{"item":"gloves"}},{"id":"D1","name":"count","arguments":{"item":"boots"}},{"id":"D2","name":"ship","arguments":{}},{"id":"D3","name":"refund","arguments":{"cents":500}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee8-1de8-7927-9654-3a81a174b53f','2025-01-08 00:00:01.168762+00'),
('01a2aee8-1e25-759e-80fa-187364a90ea5','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','22','approval','{"call_id":"D3","name":"refund","arguments":{"cents":500},"reason":"It is money."}',NULL,'01a2aee8-1de8-8811-9b98-0e5595c8fe4c','2025-01-08 00:00:01.219494+00'),
('01a2aee8-1e62-7099-97d5-a9c8e074ac0c','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','24','tool_result','{"call_id":"D0","name":"count","output":"6","error":null,"index":0}',NULL,'01a2aee8-1de8-7927-9654-3a81a174b53f','2025-01-08 00:00:01.289273+00'),
('01a2aee8-1e9b-73f0-9503-fd3b57c7fe0d','01a2aee8-1e8e-7525-b063-f3f9918989fb','01a2aee8-1e8e-7525-b063-f3f9918989fb','2','input','"Tell a story."',NULL,NULL,'2025-01-08 00:00:01.326831+00');

INSERT INTO perdure.events (conversation_id, seq, family_id, type, data, task_id, step, epoch) VALUES
('01a2aee8-1847-70d7-8b8e-0814f64845ae','11','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-18eb-7550-9915-0fa52e09728c","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','12','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-18f0-777c-83d6-6d3ea337479d","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','14','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1919-7cd1-858b-7d29a0987bfb","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','15','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1922-737b-8fe1-40ab26cd0a07","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','17','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-193b-75a8-80f8-1f4c3c7acaf1","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','18','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1940-79da-84d9-a1432f8b48c8","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','2','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1875-7620-abf2-e13ba4e2d0e0","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','20','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1959-7961-86d0-7cf1522c0eca","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','21','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1960-7515-bddf-5f9ffeebb142","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','22','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-197c-71dc-a157-7006ccbb58a4","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','23','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-198a-7d0e-9145-fbe7dcb10dde","retired":true}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','24','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1998-7186-8ded-f17dc9c125b6","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','27','01a2aee8-1847-70d7-8b8e-0814f64845ae','submission','{"id":"01a2aee8-19a2-728e-8f2f-412d1851220f","request_id":"reset","status":"done","reason":null,"entry_id":"01a2aee8-19a2-7385-8e7e-d622829388b7","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','28','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"cursor","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-19e9-7378-91c8-6fb1a1a0deb6","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','29','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"charter","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-19e9-7493-9df3-93ffc74b9378","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','3','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-1875-775e-98a6-47f29d59e30d","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','30','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"charter","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-19f1-749f-bfaf-df2f05d2da10","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','5','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-189c-797c-9cc3-968f2ffb31e0","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','6','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-18a3-7fbf-ba20-233afe5e8609","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','8','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"board","key":null,"of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-18c8-7836-b083-f948f2a419bf","retired":false}',NULL,NULL,NULL),
('01a2aee8-1847-70d7-8b8e-0814f64845ae','9','01a2aee8-1847-70d7-8b8e-0814f64845ae','doc','{"kind":"label","key":"day","of":"01a2aee8-1847-70d7-8b8e-0814f64845ae","revision_id":"01a2aee8-18cd-7db2-8679-e7d4de99b7b1","retired":false}',NULL,NULL,NULL),
('01a2aee8-19a8-7456-bce7-69b2fb5232e1','11','01a2aee8-19a8-7456-bce7-69b2fb5232e1','doc','{"kind":"board","key":null,"of":"01a2aee8-19a8-7456-bce7-69b2fb5232e1","revision_id":"01a2aee8-19ba-7dfe-9a69-785713156008","retired":false}',NULL,NULL,NULL),
('01a2aee8-19a8-7456-bce7-69b2fb5232e1','8','01a2aee8-19a8-7456-bce7-69b2fb5232e1','doc','{"kind":"board","key":null,"of":"01a2aee8-19a8-7456-bce7-69b2fb5232e1","revision_id":"01a2aee8-19ad-7c08-b382-8b9a9e2fa5bb","retired":false}',NULL,NULL,NULL),
('01a2aee8-19a8-7456-bce7-69b2fb5232e1','9','01a2aee8-19a8-7456-bce7-69b2fb5232e1','doc','{"kind":"label","key":"day","of":"01a2aee8-19a8-7456-bce7-69b2fb5232e1","revision_id":"01a2aee8-19af-77d2-bd24-9ecbccc6bf7f","retired":false}',NULL,NULL,NULL),
('01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','11','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','doc','{"kind":"board","key":null,"of":"01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2","revision_id":"01a2aee8-19c9-736e-8d52-824a7d69bc77","retired":false}',NULL,NULL,NULL),
('01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','12','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','doc','{"kind":"label","key":"day","of":"01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2","revision_id":"01a2aee8-19cb-70b0-b33d-6732d85a3f96","retired":false}',NULL,NULL,NULL),
('01a2aee8-19ce-7623-8be8-cb9a73df9166','6','01a2aee8-19ce-7623-8be8-cb9a73df9166','doc','{"kind":"board","key":null,"of":"01a2aee8-19ce-7623-8be8-cb9a73df9166","revision_id":"01a2aee8-19d5-7897-a0a6-406e202cde97","retired":false}',NULL,NULL,NULL),
('01a2aee8-19ce-7623-8be8-cb9a73df9166','7','01a2aee8-19ce-7623-8be8-cb9a73df9166','doc','{"kind":"label","key":"day","of":"01a2aee8-19ce-7623-8be8-cb9a73df9166","revision_id":"01a2aee8-19d8-70e1-be92-a975b97628ea","retired":false}',NULL,NULL,NULL),
('01a2aee8-1bd7-7c79-858b-c518c5574fa3','1','01a2aee8-1bd7-7c79-858b-c518c5574fa3','doc','{"kind":"scratch","key":null,"of":"01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a","revision_id":"01a2aee8-1c12-75e2-96d1-16f783417650","retired":false}',NULL,NULL,NULL),
('01a2aee8-1bd7-7c79-858b-c518c5574fa3','2','01a2aee8-1bd7-7c79-858b-c518c5574fa3','output','"sending"','01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','1','1'),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','10','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cea-78a6-85ae-4775787f1649","request_id":"third","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','12','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cf1-792d-91c6-52da5602c569","request_id":"steer","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','14','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cf7-735e-abb9-479111d2c4e9","request_id":"note","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','16','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cfc-743f-83b0-8974f5bbe265","request_id":"withdrawn","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','17','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cfc-743f-83b0-8974f5bbe265","request_id":"withdrawn","status":"unanswered","reason":"aborted","entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','3','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cba-7865-a6d9-4ea4480e0b76","request_id":"first","status":"placed","reason":null,"entry_id":"01a2aee8-1cba-792d-b37d-847a3e61dbbb","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','5','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1cba-7865-a6d9-4ea4480e0b76","request_id":"first","status":"done","reason":null,"entry_id":"01a2aee8-1cba-792d-b37d-847a3e61dbbb","answer_id":"01a2aee8-1ccf-7fec-95a0-6e17194f1261"}',NULL,NULL,NULL),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','8','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','submission','{"id":"01a2aee8-1ce0-7b67-8b55-1881f85c2312","request_id":"second","status":"placed","reason":null,"entry_id":"01a2aee8-1ce0-7c6f-8908-d4514a8d64ec","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.overrides","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1d13-7b79-979e-a49bf74013f9","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','10','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.usage","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1d9c-7364-a825-d8308ae81169","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','11','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','submission','{"id":"01a2aee8-1d1d-7015-b119-d164ffafcab3","request_id":null,"status":"done","reason":null,"entry_id":"01a2aee8-1d1d-708f-9259-541dfe4ee3bf","answer_id":"01a2aee8-1d8d-7ec4-ab2c-5ce91996375a"}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','12','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.compaction","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1dbf-747c-91cf-e8fc2f3b7d4e","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','15','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','submission','{"id":"01a2aee8-1dcf-7496-ac83-b6d0d499c61c","request_id":null,"status":"done","reason":null,"entry_id":"01a2aee8-1dd3-7797-a16f-9198a9591cb1","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','16','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.compaction","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1dda-79d0-b839-a9391375102d","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','19','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','submission','{"id":"01a2aee8-1de8-7894-8f7f-42e352589f1e","request_id":"all","status":"placed","reason":null,"entry_id":"01a2aee8-1de8-7943-b481-e0ec8c271bee","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','21','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.usage","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1e01-7ba8-ab19-d749b805e3a3","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','23','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','output','"loading the van"','01a2aee8-1de8-8121-841e-0ce6773eefdb','1','1'),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','4','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','submission','{"id":"01a2aee8-1d1d-7015-b119-d164ffafcab3","request_id":null,"status":"placed","reason":null,"entry_id":"01a2aee8-1d1d-708f-9259-541dfe4ee3bf","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','6','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','doc','{"kind":"agent.usage","key":null,"of":"01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8","revision_id":"01a2aee8-1d39-7b43-8d75-455a9f6fdea3","retired":false}',NULL,NULL,NULL),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','output','"4"','01a2aee8-1d1d-7075-b231-03b0d718b9a4','3','2'),
('01a2aee8-1e8e-7525-b063-f3f9918989fb','3','01a2aee8-1e8e-7525-b063-f3f9918989fb','submission','{"id":"01a2aee8-1e9b-7340-8387-2b261359c195","request_id":"story","status":"placed","reason":null,"entry_id":"01a2aee8-1e9b-73f0-9503-fd3b57c7fe0d","answer_id":null}',NULL,NULL,NULL),
('01a2aee8-1e8e-7525-b063-f3f9918989fb','4','01a2aee8-1e8e-7525-b063-f3f9918989fb','output','"Once upon"','01a2aee8-1e9b-73d8-addc-172aa0db683a','0','1');

INSERT INTO perdure.families (id, version, handle) VALUES
('01a2aee8-1847-70d7-8b8e-0814f64845ae','20','6f20bfa9-1b88-8f0f-b8aa-3f5a0fa70ced'),
('01a2aee8-19a8-7456-bce7-69b2fb5232e1','2','ed0da0f0-ea49-86d1-a44f-4571350e9d34'),
('01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','1','9ce65836-4af5-8ce3-850a-bb0d27e2068e'),
('01a2aee8-19ce-7623-8be8-cb9a73df9166','1','acc12524-38b3-8737-8f00-514601db6b8a'),
('01a2aee8-1a34-78e1-8259-3b689da9375c','2','64815d57-3bc7-8735-aa8d-349ba88d5e97'),
('01a2aee8-1a4e-72e9-8984-088cc23c5013','2','4bd61f84-9e7d-83b6-9808-dfcd958d3255'),
('01a2aee8-1a60-75a4-b6dd-78d8e77a360c','2','7b36de12-c9ab-83b6-b389-cc5407f0c945'),
('01a2aee8-1a69-797c-8346-6350a42c9eaa','5','080c95b6-9bca-8591-9d05-cf38541a6d6e'),
('01a2aee8-1a70-7d2b-99bb-77854790d71b','2','1c26f294-1637-8b7e-8445-ee71b271b575'),
('01a2aee8-1a80-757e-b6d2-9de258b78739','2','a92c35ec-3204-8ce9-b5e2-5d91a84c4eaf'),
('01a2aee8-1a85-7799-b340-19bcad784bfc','3','c4fd9754-ed8f-86db-850d-d82231bac0e8'),
('01a2aee8-1a93-7fac-8081-6db6125f8b93','2','97d6b5fc-a8f1-8fec-b51f-ebca6746b93e'),
('01a2aee8-1aa7-7341-8788-7069301503c9','4','3255d9f6-4d15-8c4d-a59a-ad4349755249'),
('01a2aee8-1ab0-74a1-b63b-264797caf8af','4','4dbeb353-fef9-8d1b-ab85-b7d8e7506d7a'),
('01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','4','a94b1222-42ba-8af9-9145-25d1a18fa246'),
('01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','7','c4df070e-b92f-8110-8acb-1c1fbcd4a563'),
('01a2aee8-1ade-7836-874c-70cfc04716f8','3','45a05e71-ff07-8423-9923-43bd00557362'),
('01a2aee8-1b44-7340-9313-00d030b152e9','3','02b75f08-2383-8c9b-a2ea-f0fd7c63bbe4'),
('01a2aee8-1bd7-7c79-858b-c518c5574fa3','3','4e0cc77f-6110-865c-b026-74598c413c02'),
('01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7','1','cbba9c5d-f2db-84c2-a6df-13960b1945f2'),
('01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','5','dcc185ce-9ff1-8e61-af1d-20ebeeab53eb'),
('01a2aee8-1bff-7837-b92c-142397b73ec8','8','d951b5f7-16aa-8908-82a1-08652d28cc0e'),
('01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','2','7b8ea521-cd08-8908-aaf2-cb36bbfe17ad'),
('01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','10','79a946a6-70f0-8928-9e7e-0000d999ee3f'),
('01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','29','c9d8bf3c-f43c-83a7-b088-ccb6b18771a0'),
('01a2aee8-1e8e-7525-b063-f3f9918989fb','3','e72f908d-e1c9-8f38-8392-be01531d97c6'),
('01a2aee8-1f2d-76b8-a6a4-17644b24fcfd','1','9fd8861e-19e6-894f-a873-8f3ae50f3345'),
('01a2aee8-1f34-7e3e-a2ad-16e59cb436bf','1','7668966d-af6c-86ae-a461-89eaa4ef0af7'),
('01a2aee8-1f3b-7528-abb5-16a99eeb98a6','1','9f848429-e7f0-89fc-a221-0e60ed469ad4'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2',NULL);

INSERT INTO perdure.memos (id, family_id, task_id, name, value, step, after) VALUES
('01a2aee8-1a69-8680-b051-aa2879b48556','01a2aee8-1a69-797c-8346-6350a42c9eaa','01a2aee8-1a69-78a2-a6b2-ac2b9f7f4923','dream','"cut short"','0','0'),
('01a2aee8-1a85-8ec8-aed7-1f5e5998143e','01a2aee8-1a85-7799-b340-19bcad784bfc','01a2aee8-1a85-76f9-8e4f-781fb9bfbe33','dream','"of tea"','0','0'),
('01a2aee8-1ab0-88ce-b431-1cec1a6cc14b','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-8f01-abd0-b71c12430bb2','dream','"a"','0','0'),
('01a2aee8-1ab0-8ad7-96af-704b9090d3b5','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e','dream','"b"','0','0'),
('01a2aee8-1abc-8d13-a233-73b846464c07','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','01a2aee8-1abc-8deb-98f3-718dba489c14','dream','"left behind"','0','0'),
('01a2aee8-1ad3-862c-b233-85884b17aedb','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','title','"On bees"','0','0'),
('01a2aee8-1b44-8638-90c9-1734af9d13f2','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7309-8314-332e2ae4f0aa','title','"On bees"','0','0'),
('01a2aee8-1bd7-8950-a3c9-baf34b28f475','01a2aee8-1bd7-7c79-858b-c518c5574fa3','01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','token','"of start 0"','1','0'),
('01a2aee8-1c04-839c-a54c-eb7c164f9a1b','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','01a2aee8-1c04-7d03-87a8-9744f3213117','delay 0 0','"2025-01-15T00:00:00.723331+00:00"','0','0'),
('01a2aee8-1de8-866e-afa4-624eb0d6d72c','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-8121-841e-0ce6773eefdb','agent.first_run','"0e3cd133c15d40d6a3956a62e37d616c"','1','0'),
('01a2aee8-1de8-8e2b-9110-4aec6d262492','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-8121-841e-0ce6773eefdb','flush','null','1','0'),
('01a2aee8-1f3b-8aa5-a856-ee49a1246d95','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-74f7-8cc1-e6a631853991','title','"On bees"','0','0');

INSERT INTO perdure.needs (family_id, task_id) VALUES
('01a2aee8-1aa7-7341-8788-7069301503c9','01a2aee8-1ade-77a5-8504-42309bafedd5');

INSERT INTO perdure.receipts (id, number, skipped, closed, at) VALUES
('01a2aee8-184e-7b43-99d4-5a01f436d870','21','{}','false','2025-01-08 00:00:01.569515+00'),
('01a2aee8-1877-76de-8a54-56372f20e848','20','{}','false','2025-01-08 00:00:01.569513+00'),
('01a2aee8-1ab7-7789-934b-c2d8f90692cd','5','{}','false','2025-01-08 00:00:01.569516+00'),
('01a2aee8-1ada-733a-94f5-0fa507c4001d','3','{}','false','2025-01-08 00:00:01.569514+00'),
('01a2aee8-1adf-78c2-9276-564280126b7f','1','{}','false','2025-01-08 00:00:01.569512+00'),
('01a2aee8-1af5-7cf5-a61f-1cba2d2b57d7','1','{}','false','2025-01-08 00:00:01.569514+00'),
('01a2aee8-1be5-70de-bd07-ffbd9442646f','23','{}','false','2025-01-08 00:00:01.56951+00'),
('01a2aee8-1c12-786a-b7fe-3fae413f1ecb','4','{}','false','2025-01-08 00:00:01.569518+00'),
('01a2aee8-1c1f-7d05-b4a1-d17106746463','2','{}','false','2025-01-08 00:00:01.569517+00'),
('01a2aee8-1c3f-7090-9083-40cbc34c310f','4','{}','false','2025-01-08 00:00:01.569506+00'),
('01a2aee8-1c47-7090-9be9-5083190a1317','1','{}','false','2025-01-08 00:00:01.569517+00'),
('01a2aee8-1c59-782d-81c3-ce874cb10419','21','{}','false','2025-01-08 00:00:01.569511+00');

INSERT INTO perdure.requests (id, family_id, purpose, target_id, fingerprint) VALUES
('01a2aee8-1847-8e8b-a117-e32d105178d4','01a2aee8-1847-70d7-8b8e-0814f64845ae','a write','01a2aee8-19a2-728e-8f2f-412d1851220f','5cc7fe2a-df72-8f77-8c72-f861d8e5f4d9'),
('01a2aee8-1a34-86ee-a083-2062f09a437b','01a2aee8-1a34-78e1-8259-3b689da9375c','starting echo','01a2aee8-1a2d-72e3-beb0-fce9984c8037','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aee8-1a4e-8771-9035-dd794b318d6e','01a2aee8-1a4e-72e9-8984-088cc23c5013','starting go_wrong','01a2aee8-1a4e-71c6-b336-bf7d476c56b7','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aee8-1a60-8855-8829-5746ccce7ba7','01a2aee8-1a60-75a4-b6dd-78d8e77a360c','starting go_wrong','01a2aee8-1a60-74ad-b7f7-bba26614b526','32cf986a-f9ea-8021-b3da-ab0be8eeb7ae'),
('01a2aee8-1a69-8744-ad29-284eaf40bddf','01a2aee8-1a69-797c-8346-6350a42c9eaa','starting nap','01a2aee8-1a69-78a2-a6b2-ac2b9f7f4923','ded8c8f9-d19a-8bc0-8114-396b85de6c3f'),
('01a2aee8-1a70-8b73-9d9d-d99ab8a86765','01a2aee8-1a70-7d2b-99bb-77854790d71b','starting retired','01a2aee8-1a70-7c99-9412-32394f3d808d','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1a80-8be7-8b44-820837518322','01a2aee8-1a80-757e-b6d2-9de258b78739','starting flaky','01a2aee8-1a80-74a7-8d33-a520536c98e3','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1a85-84e7-986c-68df1de6f3d6','01a2aee8-1a85-7799-b340-19bcad784bfc','starting nap','01a2aee8-1a85-76f9-8e4f-781fb9bfbe33','e47d5e4e-ac27-8505-91cf-36b7e8239c71'),
('01a2aee8-1a93-8f42-8632-10e021b5622a','01a2aee8-1a93-7fac-8081-6db6125f8b93','starting review','01a2aee8-1a93-7eae-bf03-8999ac59b6ce','5816d2fc-ffb2-835a-88fc-f591807860c3'),
('01a2aee8-1aa7-8bc2-bcbc-1fea5207a80f','01a2aee8-1aa7-7341-8788-7069301503c9','starting review','01a2aee8-1aa7-727e-a634-686a812683d4','d5d33866-d916-8b28-97cd-719ea9d97dd5'),
('01a2aee8-1ab0-854f-b356-247b46f34cfb','01a2aee8-1ab0-74a1-b63b-264797caf8af','starting gather','01a2aee8-1ab0-7407-ae37-db35921981e5','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1abc-8d0f-a8b2-8096a1bf151b','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','starting leave_early','01a2aee8-1abc-7cfd-9da1-594ecbfff0cd','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1ad3-8e68-9ce2-1f086ea1d7db','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','starting essay','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','31da22f4-c64b-82c3-af22-5b2cf9d2d6c7'),
('01a2aee8-1ade-8df9-ad31-a3dc57d73276','01a2aee8-1ade-7836-874c-70cfc04716f8','starting gather','01a2aee8-1ade-77a5-8504-42309bafedd5','031e713f-ebb3-8486-8d62-bb2ebbc48846'),
('01a2aee8-1b44-8957-b5b8-39a59f1f0949','01a2aee8-1b44-7340-9313-00d030b152e9','forking task 01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','01a2aee8-1b44-7309-8314-332e2ae4f0aa','b6d18e7a-4988-8e63-9c3a-27083e33bbb4'),
('01a2aee8-1bd7-8f8e-993a-021a9a0d1701','01a2aee8-1bd7-7c79-858b-c518c5574fa3','starting upload','01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1bf2-83a8-952a-a31e109e7a7e','01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7','starting email','01a2aee8-1bf2-7d81-abdd-238157cb726c','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1bfb-8e28-b916-e50eaef3539c','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','starting booking','01a2aee8-1bfb-7cc6-bc87-b982db8e564d','b30ee95e-c6cd-801e-b712-d912431fe867'),
('01a2aee8-1bff-8ea4-8414-27635147c34c','01a2aee8-1bff-7837-b92c-142397b73ec8','starting order','01a2aee8-1bff-77a7-9d69-07b120374ce2','98a89624-8fc4-8b18-aa47-fb666cdaa28a'),
('01a2aee8-1c04-8bac-ae2c-8ecb8596a66f','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','starting trial','01a2aee8-1c04-7d03-87a8-9744f3213117','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee8-1cb0-83d5-aeff-1e4400cf3f58','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','an input','01a2aee8-1cf1-792d-91c6-52da5602c569','8662a5bf-1347-8aa8-9cd3-7d7125854770'),
('01a2aee8-1cb0-83f1-a2a0-d7a2aa0c91fd','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','an input','01a2aee8-1cba-7865-a6d9-4ea4480e0b76','1f303462-fe1b-8048-bdbe-136a4f54871f'),
('01a2aee8-1cb0-880e-ad72-be84e67644c7','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','a write','01a2aee8-1cf7-735e-abb9-479111d2c4e9','a1086566-0dff-87ae-9a13-d7c7ee811b78'),
('01a2aee8-1cb0-8a2b-b75a-a0f22498266e','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','an input','01a2aee8-1cfc-743f-83b0-8974f5bbe265','a71df9af-1b12-8446-8926-efb8fa00b8ce'),
('01a2aee8-1cb0-8d71-855f-2a9528c289a0','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','an input','01a2aee8-1ce0-7b67-8b55-1881f85c2312','039cd2f3-3192-8142-818d-c056be8a01b1'),
('01a2aee8-1cb0-8e2b-9c1c-021a36a6bf0d','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','an input','01a2aee8-1cea-78a6-85ae-4775787f1649','f4bfa138-4a93-8f85-b4ae-4811a95528ea'),
('01a2aee8-1d08-8cc6-8d53-ceeb0b09f8b1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','an input','01a2aee8-1de8-7894-8f7f-42e352589f1e','3b8879d2-e445-88e8-9259-03b439b788ed'),
('01a2aee8-1e8e-8eb0-9bff-5d9d4b4bcb0b','01a2aee8-1e8e-7525-b063-f3f9918989fb','an input','01a2aee8-1e9b-7340-8387-2b261359c195','5d352fd7-dac8-8c1d-af61-68e23ce727a9'),
('01a2aee8-1f2d-8ded-9761-410a0198cfb1','01a2aee8-1f2d-76b8-a6a4-17644b24fcfd','starting echo','01a2aee8-1f2d-755f-a058-0e332902db9b','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aee8-1f34-83a0-8ab7-a989ee92a576','01a2aee8-1f34-7e3e-a2ad-16e59cb436bf','starting go_wrong','01a2aee8-1f34-7d95-9605-5f501315e1c5','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aee8-1f3b-8477-9a9b-84e7695dce87','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','forking task 01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','01a2aee8-1f3b-74f7-8cc1-e6a631853991','0e11962e-2cd7-866f-b6e4-0f7337300c93');

INSERT INTO perdure.revisions (document_id, number, id, family_id, base, body, checksum, version, seq, since, by_task_id, at) VALUES
('01a2aee8-1847-84fc-9e61-2161686ad186','1','01a2aee8-1875-7620-abf2-e13ba4e2d0e0','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false}],"n":1}','889946634','1','2','1',NULL,'2025-01-01 00:00:00.03364+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','10','01a2aee8-1998-7186-8ded-f17dc9c125b6','01a2aee8-1847-70d7-8b8e-0814f64845ae','10','{"fresh":true}','1872936095','1','24','24',NULL,'2025-01-08 00:00:00.043193+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','2','01a2aee8-189c-797c-9cc3-968f2ffb31e0','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','["dict",[],[],"cards",["list",[[0,3],{"new":[{"title":"Card 3, with a title that is long enough","done":false}]}]],"n",["set",1.0]]','427125232','1','5','4',NULL,'2025-01-02 00:00:00.015373+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','3','01a2aee8-18c8-7836-b083-f948f2a419bf','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','["dict",[],[],"prose",["text",["\ud83e\uded6 ",[0,500],"\u0000",[520,1569]]]]','3873471848','1','8','7',NULL,'2025-01-03 00:00:00.020573+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','4','01a2aee8-18eb-7550-9915-0fa52e09728c','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','["dict",[],[],"prose",["text",[[2,502],"tence 39. Sentence 4",[503,1552]]],"cards",["list",null,2,["dict",[],[],"done",["set",true]]],"n",["set",true]]','1726237058','1','11','10',NULL,'2025-01-04 00:00:00.011968+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','5','01a2aee8-1919-7cd1-858b-7d29a0987bfb','01a2aee8-1847-70d7-8b8e-0814f64845ae','5','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 3, with a title that is long enough","done":false},{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":true}],"n":true}','4083631570','1','14','13',NULL,'2025-01-05 00:00:00.024103+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','6','01a2aee8-193b-75a8-80f8-1f4c3c7acaf1','01a2aee8-1847-70d7-8b8e-0814f64845ae','5','["dict",["n"],[[0,1],[2,3]],"cards",["list",[[2,3],{"new":["new"]},[0,1]]],"owner",["set",null]]','889947083','1','17','16',NULL,'2025-01-06 00:00:00.016976+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','7','01a2aee8-1959-7961-86d0-7cf1522c0eca','01a2aee8-1847-70d7-8b8e-0814f64845ae','5','["dict",[],[[0,2]],"cards",["set",[]],"owner",["set","Ada"]]','1498899799','1','20','19',NULL,'2025-01-07 00:00:00.01476+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','8','01a2aee8-197c-71dc-a157-7006ccbb58a4','01a2aee8-1847-70d7-8b8e-0814f64845ae','5','["dict",["owner"],[[0,1],[2,3]],"cards",["set",[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}]],"n",["set",1.0]]','427125232','1','22','22',NULL,'2025-01-08 00:00:00.017923+00'),
('01a2aee8-1847-84fc-9e61-2161686ad186','9','01a2aee8-198a-7d0e-9145-fbe7dcb10dde','01a2aee8-1847-70d7-8b8e-0814f64845ae','9',NULL,'0','1','23','23',NULL,'2025-01-08 00:00:00.032034+00'),
('01a2aee8-1847-8604-be92-c2e9abe59bb0','1','01a2aee8-19e9-7493-9df3-93ffc74b9378','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119."}','281269022','1','29','28',NULL,'2025-01-08 00:00:00.124971+00'),
('01a2aee8-1847-8604-be92-c2e9abe59bb0','2','01a2aee8-19f1-749f-bfaf-df2f05d2da10','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','[]','281269022','2','30','30',NULL,'2025-01-08 00:00:00.131957+00'),
('01a2aee8-1847-888f-b5ba-f3bad066499a','7','01a2aee8-1960-7515-bddf-5f9ffeebb142','01a2aee8-1847-70d7-8b8e-0814f64845ae','7','["6"]','290757689','1','21','19',NULL,'2025-01-07 00:00:00.01476+00'),
('01a2aee8-1847-8e5e-8021-003dd4baa7bf','1','01a2aee8-19e9-7378-91c8-6fb1a1a0deb6','01a2aee8-1847-70d7-8b8e-0814f64845ae','1','["20.f64845ae"]','2656029883','1','28','28',NULL,'2025-01-08 00:00:00.124971+00'),
('01a2aee8-19a8-828b-b74a-30f47642718c','1','01a2aee8-19ad-7c08-b382-8b9a9e2fa5bb','01a2aee8-19a8-7456-bce7-69b2fb5232e1','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','3873471848','1','8','8',NULL,'2025-01-08 00:00:00.068251+00'),
('01a2aee8-19a8-828b-b74a-30f47642718c','2','01a2aee8-19ba-7dfe-9a69-785713156008','01a2aee8-19a8-7456-bce7-69b2fb5232e1','1','["dict",[],[],"n",["set","branched"]]','387975541','1','11','10',NULL,'2025-01-08 00:00:00.080146+00'),
('01a2aee8-19a8-8d5e-83d2-7aa9b0bbd711','1','01a2aee8-19af-77d2-bd24-9ecbccc6bf7f','01a2aee8-19a8-7456-bce7-69b2fb5232e1','1','["6"]','290757689','1','9','8',NULL,'2025-01-08 00:00:00.068251+00'),
('01a2aee8-19c0-8716-a106-4867b8238ce0','1','01a2aee8-19c9-736e-8d52-824a7d69bc77','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":"branched"}','387975541','1','11','11',NULL,'2025-01-08 00:00:00.093553+00'),
('01a2aee8-19c0-8a79-9f6f-d647c20d1e97','1','01a2aee8-19cb-70b0-b33d-6732d85a3f96','01a2aee8-19c0-7d9e-920a-4d9ddb0c28c2','1','["6"]','290757689','1','12','11',NULL,'2025-01-08 00:00:00.093553+00'),
('01a2aee8-19ce-84bc-9173-66d2d5358463','1','01a2aee8-19d5-7897-a0a6-406e202cde97','01a2aee8-19ce-7623-8be8-cb9a73df9166','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','427125232','1','6','6',NULL,'2025-01-08 00:00:00.106775+00'),
('01a2aee8-19ce-8fea-9bac-45fae82b1a51','1','01a2aee8-19d8-70e1-be92-a975b97628ea','01a2aee8-19ce-7623-8be8-cb9a73df9166','1','["6"]','290757689','1','7','6',NULL,'2025-01-08 00:00:00.106775+00'),
('01a2aee8-1bd7-85d1-9b1a-00de3780f943','1','01a2aee8-1c12-75e2-96d1-16f783417650','01a2aee8-1bd7-7c79-858b-c518c5574fa3','1','["part 1"]','4070819864','1','1','1','01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','2025-01-08 00:00:00.692926+00'),
('01a2aee8-1d08-8187-bfcd-12fc80b5678b','1','01a2aee8-1d13-7b79-979e-a49bf74013f9','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','1','{"model":null,"context_window":null,"instructions":"Be brief.","tools":null,"compaction":null}','3581868223','1','1','1',NULL,'2025-01-08 00:00:00.935486+00'),
('01a2aee8-1d08-8363-b1dd-9afb9b837f39','3','01a2aee8-1e01-7ba8-ab19-d749b805e3a3','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','3','{"scripted":{"input_tokens":300,"output_tokens":30,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.03"}}','2178229789','1','21','20','01a2aee8-1de8-7927-9654-3a81a174b53f','2025-01-08 00:00:01.168762+00'),
('01a2aee8-1d08-8dc4-9e72-b12b3844c934','2','01a2aee8-1dda-79d0-b839-a9391375102d','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','2','{"task_id":"01a2aee8-1daf-795c-9d55-ea89888150c8","replaced":"01a2aee8-1d1d-708f-9259-541dfe4ee3bf"}','2586759102','1','16','13','01a2aee8-1daf-795c-9d55-ea89888150c8','2025-01-08 00:00:01.120953+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','01a2aee8-19e9-7418-845b-8cfa41387818','7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','["opened"]','1689224625','1','1','1',NULL,'2025-01-08 00:00:00.124971+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','01a2aee8-1c72-7e18-a4b8-57e599124640','7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','["opened","ordered"]','4007632117','1','2','2','01a2aee8-1bff-853b-bf3b-79e49876dd0f','2025-01-08 00:00:00.776829+00');

INSERT INTO perdure.signals (id, family_id, task_id, name, key, state, value, step, after, deadline, sent_at) VALUES
('01a2aee8-1aa7-804f-b471-bb8e67190f2c','01a2aee8-1aa7-7341-8788-7069301503c9','01a2aee8-1aa7-727e-a634-686a812683d4','approval','early','sent','"Grace"','-1','-1',NULL,'2025-01-08 00:00:00.431007+00'),
('01a2aee8-1bff-817e-bd73-44468b4bcc4f','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-77a7-9d69-07b120374ce2','approval','default','used','"Ada"','0','2',NULL,'2025-01-08 00:00:00.722984+00'),
('01a2aee8-1c04-8231-9b6c-2334471e7c07','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','01a2aee8-1c04-7d03-87a8-9744f3213117','approval','default','awaited',NULL,'0','0','2124-09-06 00:00:00.723331+00',NULL);

INSERT INTO perdure.submissions (id, family_id, conversation_id, seq, request_id, mode, status, kind, content, head, by_task_id, entry_id, run_id, answer_id, reason, detail, trace, created_at) VALUES
('01a2aee8-19a2-728e-8f2f-412d1851220f','01a2aee8-1847-70d7-8b8e-0814f64845ae','01a2aee8-1847-70d7-8b8e-0814f64845ae','25','reset','write','done','reset','{"text":"A new page."}','self',NULL,'01a2aee8-19a2-7385-8e7e-d622829388b7',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.054295+00'),
('01a2aee8-1cba-7865-a6d9-4ea4480e0b76','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','1','first','follow_up','done','input','"first"',NULL,NULL,'01a2aee8-1cba-792d-b37d-847a3e61dbbb','01a2aee8-1cba-7914-815c-af39219bfcbb','01a2aee8-1ccf-7fec-95a0-6e17194f1261',NULL,NULL,NULL,'2025-01-08 00:00:00.85126+00'),
('01a2aee8-1ce0-7b67-8b55-1881f85c2312','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','6','second','follow_up','placed','input','"second"',NULL,NULL,'01a2aee8-1ce0-7c6f-8908-d4514a8d64ec','01a2aee8-1ce0-7c4b-8ef9-ea01f882c65a',NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.886087+00'),
('01a2aee8-1cea-78a6-85ae-4775787f1649','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','9','third','follow_up','queued','input','"third"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.894059+00'),
('01a2aee8-1cf1-792d-91c6-52da5602c569','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','11','steer','steer','queued','input','"steer"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.900275+00'),
('01a2aee8-1cf7-735e-abb9-479111d2c4e9','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','13','note','write','queued','note','{"text":"written"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.905851+00'),
('01a2aee8-1cfc-743f-83b0-8974f5bbe265','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','15','withdrawn','follow_up','unanswered','input','"withdrawn"',NULL,NULL,NULL,NULL,NULL,'aborted','"It was aborted while queued."',NULL,'2025-01-08 00:00:00.910799+00'),
('01a2aee8-1d1d-7015-b119-d164ffafcab3','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','2',NULL,'follow_up','done','input','"Count the hats."',NULL,NULL,'01a2aee8-1d1d-708f-9259-541dfe4ee3bf','01a2aee8-1d1d-7075-b231-03b0d718b9a4','01a2aee8-1d8d-7ec4-ab2c-5ce91996375a',NULL,NULL,NULL,'2025-01-08 00:00:00.947872+00'),
('01a2aee8-1dcf-7496-ac83-b6d0d499c61c','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','13',NULL,'write','done','summary','{"text":"There are 4 hats."}','01a2aee8-1d31-74f3-88e9-8b7a58b0f159','01a2aee8-1daf-795c-9d55-ea89888150c8','01a2aee8-1dd3-7797-a16f-9198a9591cb1',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.120953+00'),
('01a2aee8-1de8-7894-8f7f-42e352589f1e','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','17','all','follow_up','placed','input','"Do it all."',NULL,NULL,'01a2aee8-1de8-7943-b481-e0ec8c271bee','01a2aee8-1de8-7927-9654-3a81a174b53f',NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.148791+00'),
('01a2aee8-1e9b-7340-8387-2b261359c195','01a2aee8-1e8e-7525-b063-f3f9918989fb','01a2aee8-1e8e-7525-b063-f3f9918989fb','1','story','follow_up','placed','input','"Tell a story."',NULL,NULL,'01a2aee8-1e9b-73f0-9503-fd3b57c7fe0d','01a2aee8-1e9b-73d8-addc-172aa0db683a',NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.326831+00');

INSERT INTO perdure.task_events (task_id, number, family_id, type, step, phase, args, counts, detail, at) VALUES
('01a2aee8-1a69-78a2-a6b2-ac2b9f7f4923','1','01a2aee8-1a69-797c-8346-6350a42c9eaa','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.286534+00:00","signals":[]}','2025-01-08 00:00:00.29141+00'),
('01a2aee8-1a80-74a7-8d33-a520536c98e3','1','01a2aee8-1a80-757e-b6d2-9de258b78739','retry','0','start',NULL,NULL,'{"attempt":1,"delay":3018.8987401769323,"error_type":"ConnectionError","message":""}','2025-01-08 00:00:00.340687+00'),
('01a2aee8-1a85-76f9-8e4f-781fb9bfbe33','1','01a2aee8-1a85-7799-b340-19bcad784bfc','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.355780+00:00","signals":[]}','2025-01-08 00:00:00.375134+00'),
('01a2aee8-1a93-7eae-bf03-8999ac59b6ce','1','01a2aee8-1a93-7fac-8081-6db6125f8b93','sleep','1','decide','{}','{}','{"until":"2025-01-15T00:00:00.321261+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.33175+00'),
('01a2aee8-1aa7-727e-a634-686a812683d4','1','01a2aee8-1aa7-7341-8788-7069301503c9','sleep','1','decide','{}','{}','{"until":"2124-09-06T00:00:00.365933+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.379708+00'),
('01a2aee8-1ab0-7407-ae37-db35921981e5','1','01a2aee8-1ab0-74a1-b63b-264797caf8af','wait','1','collect','{"members":["01a2aee8-1ab0-8f01-abd0-b71c12430bb2","01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e"]}','{"nap":2}','{"on":["01a2aee8-1ab0-8f01-abd0-b71c12430bb2","01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e"],"policy":"fail_fast"}','2025-01-08 00:00:00.349858+00'),
('01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e','1','01a2aee8-1ab0-74a1-b63b-264797caf8af','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.385229+00:00","signals":[]}','2025-01-08 00:00:00.390248+00'),
('01a2aee8-1ab0-8f01-abd0-b71c12430bb2','1','01a2aee8-1ab0-74a1-b63b-264797caf8af','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.385229+00:00","signals":[]}','2025-01-08 00:00:00.390248+00'),
('01a2aee8-1abc-8deb-98f3-718dba489c14','1','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.388506+00:00","signals":[]}','2025-01-08 00:00:00.393935+00'),
('01a2aee8-1ade-77a5-8504-42309bafedd5','1','01a2aee8-1ade-7836-874c-70cfc04716f8','wait','1','collect','{"members":["01a2aee8-1aa7-727e-a634-686a812683d4"]}','{}','{"on":["01a2aee8-1aa7-727e-a634-686a812683d4"],"policy":"any"}','2025-01-08 00:00:00.398622+00'),
('01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','1','01a2aee8-1bd7-7c79-858b-c518c5574fa3','checkpoint','1','send','{"part":2}','{}',NULL,'2025-01-08 00:00:00.692926+00'),
('01a2aee8-1bfb-7cc6-bc87-b982db8e564d','1','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','sleep','1','keep_booking','{"children":["01a2aee8-1bfb-8283-ac1f-55a62c3ed156"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.684577+00:00","signals":[]}','2025-01-08 00:00:00.707818+00'),
('01a2aee8-1bfb-8283-ac1f-55a62c3ed156','1','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','sleep','1','keep_booking','{"children":[]}','{}','{"until":"2124-09-06T00:00:00.743701+00:00","signals":[]}','2025-01-08 00:00:00.752365+00'),
('01a2aee8-1bfb-8283-ac1f-55a62c3ed156','2','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','abort','1','keep_booking',NULL,NULL,NULL,'2025-01-08 00:00:00.802367+00'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aee8-1d31-74f3-88e9-8b7a58b0f159","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:00.977295+00'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','2','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','wait','2','call_tools','{"round":{"number":1,"response":"01a2aee8-1d31-74f3-88e9-8b7a58b0f159","sequential":false,"started":1,"live":{"0":"01a2aee8-1d1d-86d1-97fe-7b8e50449d41"}}}','{"clerk.tool":1}','{"on":["01a2aee8-1d1d-86d1-97fe-7b8e50449d41"],"policy":"any"}','2025-01-08 00:00:00.993852+00'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','3','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aee8-1d1d-86d1-97fe-7b8e50449d41"]}','2025-01-08 00:00:01.023573+00'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','4','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','3','ask','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}',NULL,'2025-01-08 00:00:01.043963+00'),
('01a2aee8-1d1d-86d1-97fe-7b8e50449d41','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','execute','{"arguments":{"item":"hats"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:01.003604+00'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aee8-1df8-7da3-9dda-0ccf9286f38b","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:01.168762+00'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','2','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','wait','2','call_tools','{"round":{"number":1,"response":"01a2aee8-1df8-7da3-9dda-0ccf9286f38b","sequential":false,"started":4,"live":{"0":"01a2aee8-1de8-8b59-b551-313a64ab8ba5","1":"01a2aee8-1de8-8550-901c-b59004c75655","2":"01a2aee8-1de8-8121-841e-0ce6773eefdb","3":"01a2aee8-1de8-8811-9b98-0e5595c8fe4c"}}}','{"clerk.tool":4}','{"on":["01a2aee8-1de8-8b59-b551-313a64ab8ba5","01a2aee8-1de8-8550-901c-b59004c75655","01a2aee8-1de8-8121-841e-0ce6773eefdb","01a2aee8-1de8-8811-9b98-0e5595c8fe4c"],"policy":"any"}','2025-01-08 00:00:01.191029+00'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','3','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aee8-1de8-8b59-b551-313a64ab8ba5"]}','2025-01-08 00:00:01.241124+00'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','4','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','wait','3','call_tools','{"round":{"number":1,"response":"01a2aee8-1df8-7da3-9dda-0ccf9286f38b","sequential":false,"started":4,"live":{"1":"01a2aee8-1de8-8550-901c-b59004c75655","2":"01a2aee8-1de8-8121-841e-0ce6773eefdb","3":"01a2aee8-1de8-8811-9b98-0e5595c8fe4c"}}}','{"clerk.tool":4}','{"on":["01a2aee8-1de8-8550-901c-b59004c75655","01a2aee8-1de8-8121-841e-0ce6773eefdb","01a2aee8-1de8-8811-9b98-0e5595c8fe4c"],"policy":"any"}','2025-01-08 00:00:01.289273+00'),
('01a2aee8-1de8-8121-841e-0ce6773eefdb','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','execute','{"arguments":{},"replay":"unsafe"}','{}',NULL,'2025-01-08 00:00:01.219494+00'),
('01a2aee8-1de8-8550-901c-b59004c75655','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','execute','{"arguments":{"item":"boots"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:01.219494+00'),
('01a2aee8-1de8-8811-9b98-0e5595c8fe4c','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','sleep','1','decide','{"approval":"01a2aee8-1e25-759e-80fa-187364a90ea5","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:01.215498+00:00","signals":[["agent.approval","01a2aee8-1e25-759e-80fa-187364a90ea5"]]}','2025-01-08 00:00:01.219494+00'),
('01a2aee8-1de8-8b59-b551-313a64ab8ba5','1','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','checkpoint','1','execute','{"arguments":{"item":"gloves"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:01.20776+00');

INSERT INTO perdure.tasks (id, family_id, conversation_id, owner_id, background, name, version, maker_id, identity, made_in, ordinal, batch, called, "position", reuse, replays_in, status, phase, step, events, first_made_in, last_made_in, active, holds, marked, unwinding, orphan_reason, policy, awaiting, awaited_in, has_waiters, has_memos, has_documents, run_at, lane, unfit_workers, unfit_reason, unfit_detail, worker_id, epoch, output_pieces, attempt, restarts, unsafe, effects, has_handler, dozing, outcome_status, trace, input, args, counts, wake, outcome, origin, created_at, decided_at, ended_at) VALUES
('01a2aee8-1a2d-72e3-beb0-fce9984c8037','01a2aee8-1a34-78e1-8259-3b689da9375c','01a2aee8-1a34-78e1-8259-3b689da9375c',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null','{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}',NULL,'2025-01-08 00:00:00.21836+00','2025-01-08 00:00:00.237363+00','2025-01-08 00:00:00.237363+00'),
('01a2aee8-1a4e-71c6-b336-bf7d476c56b7','01a2aee8-1a4e-72e9-8984-088cc23c5013','01a2aee8-1a4e-72e9-8984-088cc23c5013',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','failed',NULL,'"fail"','{}','{}','null','{"message":"declined","detail":{"code":51}}',NULL,'2025-01-08 00:00:00.237363+00','2025-01-08 00:00:00.248597+00','2025-01-08 00:00:00.248597+00'),
('01a2aee8-1a60-74ad-b7f7-bba26614b526','01a2aee8-1a60-75a4-b6dd-78d8e77a360c','01a2aee8-1a60-75a4-b6dd-78d8e77a360c',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','faulted',NULL,'"fault"','{}','{}','null','{"message":"a bug","error_type":"ValueError","traceback":"Traceback (most recent call last):\n  File \"_execution.py\", line 172, in _call\n    return await _run_code(attempt), None\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"_execution.py\", line 40, in _run_code\n    return attempt.completion(await function(Context(attempt), claim.input))\n                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"app.py\", line 114, in go_wrong\n    raise Fail(\"declined\", {\"code\": 51}) if how == \"fail\" else ValueError(\"a bug\")\nValueError: a bug\n"}',NULL,'2025-01-08 00:00:00.248597+00','2025-01-08 00:00:00.256224+00','2025-01-08 00:00:00.256224+00'),
('01a2aee8-1a69-78a2-a6b2-ac2b9f7f4923','01a2aee8-1a69-797c-8346-6350a42c9eaa','01a2aee8-1a69-797c-8346-6350a42c9eaa',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','wake_up','1','1','-1','-1','false','0','true','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','aborted',NULL,'"cut short"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.286534+00:00","signals":[]}','{"reason":"abort requested"}',NULL,'2025-01-08 00:00:00.256224+00','2025-01-08 00:00:00.461175+00','2025-01-08 00:00:00.461175+00'),
('01a2aee8-1a70-7c99-9412-32394f3d808d','01a2aee8-1a70-7d2b-99bb-77854790d71b','01a2aee8-1a70-7d2b-99bb-77854790d71b',NULL,'false','retired',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','true','false','missing_task',NULL,'0',NULL,'false','false','false',NULL,'0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','orphaned',NULL,'null','{}','{}','null','{"reason":"missing_task"}',NULL,'2025-01-08 00:00:00.269245+00','2025-01-08 00:00:00.459593+00','2025-01-08 00:00:00.459593+00'),
('01a2aee8-1a80-74a7-8d33-a520536c98e3','01a2aee8-1a80-757e-b6d2-9de258b78739','01a2aee8-1a80-757e-b6d2-9de258b78739',NULL,'false','flaky','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:50:19.226431+00','1',NULL,NULL,NULL,NULL,'1','0','2','0','false','false','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.277283+00',NULL,NULL),
('01a2aee8-1a85-76f9-8e4f-781fb9bfbe33','01a2aee8-1a85-7799-b340-19bcad784bfc','01a2aee8-1a85-7799-b340-19bcad784bfc',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.35578+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"of tea"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.355780+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.282697+00',NULL,NULL),
('01a2aee8-1a93-7eae-bf03-8999ac59b6ce','01a2aee8-1a93-7fac-8081-6db6125f8b93','01a2aee8-1a93-7fac-8081-6db6125f8b93',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-15 00:00:00.321261+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'604800','{}','{}','{"until":"2025-01-15T00:00:00.321261+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.308636+00',NULL,NULL),
('01a2aee8-1aa7-727e-a634-686a812683d4','01a2aee8-1aa7-7341-8788-7069301503c9','01a2aee8-1aa7-7341-8788-7069301503c9',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'true','false','false','2124-09-06 00:00:00.365933+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'3144960000','{}','{}','{"until":"2124-09-06T00:00:00.365933+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.315279+00',NULL,NULL),
('01a2aee8-1ab0-7407-ae37-db35921981e5','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-74a1-b63b-264797caf8af',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','0','0','true','2','false','false',NULL,'fail_fast','2',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'null','{"members":["01a2aee8-1ab0-8f01-abd0-b71c12430bb2","01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e"]}','{"nap":2}','{"reason":"tasks","ended":["01a2aee8-1ab0-8f01-abd0-b71c12430bb2","01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e"]}',NULL,NULL,'2025-01-08 00:00:00.322903+00',NULL,NULL),
('01a2aee8-1ab0-86f1-a4c0-4b275a7b0b0e','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-7407-ae37-db35921981e5','false','nap','1','01a2aee8-1ab0-7407-ae37-db35921981e5','nap:1','0','2','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.385229+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"b"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.385229+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.349858+00',NULL,NULL),
('01a2aee8-1ab0-8f01-abd0-b71c12430bb2','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-74a1-b63b-264797caf8af','01a2aee8-1ab0-7407-ae37-db35921981e5','false','nap','1','01a2aee8-1ab0-7407-ae37-db35921981e5','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.385229+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"a"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.385229+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.349858+00',NULL,NULL),
('01a2aee8-1abc-7cfd-9da1-594ecbfff0cd','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f',NULL,'false','leave_early','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'completing','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"left"',NULL,'2025-01-08 00:00:00.349858+00','2025-01-08 00:00:00.361408+00',NULL),
('01a2aee8-1abc-8deb-98f3-718dba489c14','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','01a2aee8-1abc-7dd7-ac8c-dc23f961b85f','01a2aee8-1abc-7cfd-9da1-594ecbfff0cd','false','nap','1','01a2aee8-1abc-7cfd-9da1-594ecbfff0cd','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.388506+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"left behind"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.388506+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.361408+00',NULL,NULL),
('01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"bees","tone":"pompous"}','{}','{}','null','"On bees: POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.361408+00','2025-01-08 00:00:00.421848+00','2025-01-08 00:00:00.421848+00'),
('01a2aee8-1ad3-82f3-9f0f-5c3477597d1e','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','false','ask','1','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/why"','{}','{}','null','"BEES/WHY"',NULL,'2025-01-08 00:00:00.386319+00','2025-01-08 00:00:00.386319+00','2025-01-08 00:00:00.386319+00'),
('01a2aee8-1ad3-8bd8-8ae5-23af60772934','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','false','ask','1','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/who"','{}','{}','null','"BEES/WHO"',NULL,'2025-01-08 00:00:00.386319+00','2025-01-08 00:00:00.386319+00','2025-01-08 00:00:00.386319+00'),
('01a2aee8-1ad3-8c68-b92d-9cb83bbdca48','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','false','ask','1','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"pompous SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.416897+00','2025-01-08 00:00:00.416897+00','2025-01-08 00:00:00.416897+00'),
('01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','false','research','1','01a2aee8-1ad3-72fa-8e34-ecb913d0ff67','research:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.386319+00','2025-01-08 00:00:00.40805+00','2025-01-08 00:00:00.40805+00'),
('01a2aee8-1ad3-8d73-9fa4-6c0cc0e685f9','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','false','ask','1','01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9','ask:0','0','3',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.397906+00','2025-01-08 00:00:00.397906+00','2025-01-08 00:00:00.397906+00'),
('01a2aee8-1ade-77a5-8504-42309bafedd5','01a2aee8-1ade-7836-874c-70cfc04716f8','01a2aee8-1ade-7836-874c-70cfc04716f8',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','-1','-1','true','0','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"01a2aee8-1aa7-727e-a634-686a812683d4"','{"members":["01a2aee8-1aa7-727e-a634-686a812683d4"]}','{}','{"reason":"tasks","ended":["01a2aee8-1aa7-727e-a634-686a812683d4"]}',NULL,NULL,'2025-01-08 00:00:00.369959+00',NULL,NULL),
('01a2aee8-1b44-7309-8314-332e2ae4f0aa','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,'0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"wasps","tone":"plain"}','{}','{}','null','"On bees: PLAIN SUM OF BEES/WHO AND BEES/WHY"','{"source_id":"01a2aee8-1ad3-72fa-8e34-ecb913d0ff67","cut":"ask","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.515955+00','2025-01-08 00:00:00.515955+00'),
('01a2aee8-1b44-82df-88b2-1c11abf746a7','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7309-8314-332e2ae4f0aa','false','research','1','01a2aee8-1b44-7309-8314-332e2ae4f0aa','research:0','0','1',NULL,'true','0','stale',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00'),
('01a2aee8-1b44-8367-b763-c3bc33e37419','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-82df-88b2-1c11abf746a7','false','ask','1','01a2aee8-1b44-82df-88b2-1c11abf746a7','ask:0','0','3',NULL,'true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00'),
('01a2aee8-1b44-8457-8d56-bec8240fcedd','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-82df-88b2-1c11abf746a7','false','ask','1','01a2aee8-1b44-82df-88b2-1c11abf746a7','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00'),
('01a2aee8-1b44-852a-b56a-2e7e9b652891','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-82df-88b2-1c11abf746a7','false','ask','1','01a2aee8-1b44-82df-88b2-1c11abf746a7','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00','2025-01-08 00:00:00.495245+00'),
('01a2aee8-1b44-8e92-a505-e5ed57c6db78','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7340-9313-00d030b152e9','01a2aee8-1b44-7309-8314-332e2ae4f0aa','false','ask','1','01a2aee8-1b44-7309-8314-332e2ae4f0aa','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"plain SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"PLAIN SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.508492+00','2025-01-08 00:00:00.508492+00','2025-01-08 00:00:00.508492+00'),
('01a2aee8-1bd7-7b85-99a8-bf2cc7c1a74a','01a2aee8-1bd7-7c79-858b-c518c5574fa3','01a2aee8-1bd7-7c79-858b-c518c5574fa3',NULL,'false','upload','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','send','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','true',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','1','1','0','false','false','false','false',NULL,NULL,'null','{"part":2}','{}','null',NULL,NULL,'2025-01-08 00:00:00.641092+00',NULL,NULL),
('01a2aee8-1bf2-7d81-abdd-238157cb726c','01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7','01a2aee8-1bf2-7e4f-915a-bd0cbf0087a7',NULL,'false','email','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','true','true','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.645945+00',NULL,NULL),
('01a2aee8-1bfb-7cc6-bc87-b982db8e564d','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7',NULL,'false','booking','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','keep_booking','1','1','0','0','true','1','true','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','true','false',NULL,NULL,'true','{"children":["01a2aee8-1bfb-8283-ac1f-55a62c3ed156"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.684577+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.654567+00',NULL,NULL),
('01a2aee8-1bfb-8283-ac1f-55a62c3ed156','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','01a2aee8-1bfb-7d89-9bd5-e1f07aed79b7','01a2aee8-1bfb-7cc6-bc87-b982db8e564d','false','booking','1','01a2aee8-1bfb-7cc6-bc87-b982db8e564d','booking:0','0','1','booking:0','false','0',NULL,NULL,'running','keep_booking','1','2','-1','-1','true','0','true','true',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','2','0','1','0','false','false','true','false',NULL,NULL,'false','{"children":[]}','{}','null',NULL,NULL,'2025-01-08 00:00:00.707818+00',NULL,NULL),
('01a2aee8-1bff-77a7-9d69-07b120374ce2','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8',NULL,'false','order','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','false','false','false','true',NULL,NULL,'["tea","jam","oat"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.660225+00',NULL,NULL),
('01a2aee8-1bff-8472-a56b-15f3ea8ab1a8','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-77a7-9d69-07b120374ce2','false','pack','1','01a2aee8-1bff-77a7-9d69-07b120374ce2','pack:1','0','4','pack:0','true','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','false','false','false','false',NULL,NULL,'"jam"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.841435+00',NULL,NULL),
('01a2aee8-1bff-853b-bf3b-79e49876dd0f','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-77a7-9d69-07b120374ce2','false','book_keeping','1','01a2aee8-1bff-77a7-9d69-07b120374ce2','book_keeping:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"ordered"','{}','{}','null','2',NULL,'2025-01-08 00:00:00.744852+00','2025-01-08 00:00:00.776829+00','2025-01-08 00:00:00.776829+00'),
('01a2aee8-1bff-8b73-9952-f73ef0404537','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-77a7-9d69-07b120374ce2','false','ask','1','01a2aee8-1bff-77a7-9d69-07b120374ce2','ask:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"price"','{}','{}','null','"PRICE"',NULL,'2025-01-08 00:00:00.674781+00','2025-01-08 00:00:00.674781+00','2025-01-08 00:00:00.674781+00'),
('01a2aee8-1bff-8e78-838d-b90c20900a65','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-7837-b92c-142397b73ec8','01a2aee8-1bff-77a7-9d69-07b120374ce2','false','pack','1','01a2aee8-1bff-77a7-9d69-07b120374ce2','pack:0','0','3','pack:0','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"tea"','{}','{}','null','"packed tea"',NULL,'2025-01-08 00:00:00.812167+00','2025-01-08 00:00:00.812167+00','2025-01-08 00:00:00.812167+00'),
('01a2aee8-1c04-7d03-87a8-9744f3213117','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7','01a2aee8-1c04-7da6-ab1e-e6d0000ea1b7',NULL,'false','trial','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.665185+00',NULL,NULL),
('01a2aee8-1cba-7914-815c-af39219bfcbb','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'["first"]','{}','{}','null','"re: first"',NULL,'2025-01-08 00:00:00.85126+00','2025-01-08 00:00:00.862051+00','2025-01-08 00:00:00.862051+00'),
('01a2aee8-1ce0-7c4b-8ef9-ea01f882c65a','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469','01a2aee8-1cb0-79ff-b11e-38ea1ea5f469',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','false','false','false','false',NULL,NULL,'["second"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.886087+00',NULL,NULL),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','ask','3','4','1','1','false','0','false','false',NULL,'any','0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','1','1','0','false','false','true','false','completed',NULL,'["Count the hats."]','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}','null','"4"',NULL,'2025-01-08 00:00:00.947872+00','2025-01-08 00:00:01.060401+00','2025-01-08 00:00:01.060401+00'),
('01a2aee8-1d1d-86d1-97fe-7b8e50449d41','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d1d-7075-b231-03b0d718b9a4','false','clerk.tool','1','01a2aee8-1d1d-7075-b231-03b0d718b9a4','clerk.tool:0','1','1','clerk.tool:0','false','6',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"C0","name":"count","arguments":{"item":"hats"}}','{"arguments":{"item":"hats"},"replay":"safe"}','{}','null','"4"',NULL,'2025-01-08 00:00:00.993852+00','2025-01-08 00:00:01.011209+00','2025-01-08 00:00:01.011209+00'),
('01a2aee8-1daf-795c-9d55-ea89888150c8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8',NULL,'false','clerk.compact','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"01a2aee8-1dcf-7496-ac83-b6d0d499c61c"',NULL,'2025-01-08 00:00:01.0945+00','2025-01-08 00:00:01.120953+00','2025-01-08 00:00:01.120953+00'),
('01a2aee8-1daf-8268-9274-a58c9e313d95','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1daf-795c-9d55-ea89888150c8','false','clerk.summarize','1','01a2aee8-1daf-795c-9d55-ea89888150c8','clerk.summarize:0','0','1',NULL,'true','12',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','{"text":"There are 4 hats.","cut":"01a2aee8-1d31-74f3-88e9-8b7a58b0f159","replaces":"01a2aee8-1d1d-708f-9259-541dfe4ee3bf"}',NULL,'2025-01-08 00:00:01.113534+00','2025-01-08 00:00:01.113534+00','2025-01-08 00:00:01.113534+00'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','call_tools','3','4','1','1','true','3','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','0','1','0','false','false','true','false',NULL,NULL,'["Do it all."]','{"round":{"number":1,"response":"01a2aee8-1df8-7da3-9dda-0ccf9286f38b","sequential":false,"started":4,"live":{"1":"01a2aee8-1de8-8550-901c-b59004c75655","2":"01a2aee8-1de8-8121-841e-0ce6773eefdb","3":"01a2aee8-1de8-8811-9b98-0e5595c8fe4c"}}}','{"clerk.tool":4}','{"reason":"tasks","ended":["01a2aee8-1de8-8550-901c-b59004c75655","01a2aee8-1de8-8121-841e-0ce6773eefdb","01a2aee8-1de8-8811-9b98-0e5595c8fe4c"]}',NULL,NULL,'2025-01-08 00:00:01.148791+00',NULL,NULL),
('01a2aee8-1de8-8121-841e-0ce6773eefdb','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-7927-9654-3a81a174b53f','false','clerk.tool','1','01a2aee8-1de8-7927-9654-3a81a174b53f','clerk.tool:2','1','3','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','1','1','0','false','true','false','false',NULL,NULL,'{"id":"D2","name":"ship","arguments":{}}','{"arguments":{},"replay":"unsafe"}','{}','null',NULL,NULL,'2025-01-08 00:00:01.191029+00',NULL,NULL),
('01a2aee8-1de8-8550-901c-b59004c75655','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-7927-9654-3a81a174b53f','false','clerk.tool','1','01a2aee8-1de8-7927-9654-3a81a174b53f','clerk.tool:1','1','2','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D1","name":"count","arguments":{"item":"boots"}}','{"arguments":{"item":"boots"},"replay":"safe"}','{}','null',NULL,NULL,'2025-01-08 00:00:01.191029+00',NULL,NULL),
('01a2aee8-1de8-8811-9b98-0e5595c8fe4c','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-7927-9654-3a81a174b53f','false','clerk.tool','1','01a2aee8-1de8-7927-9654-3a81a174b53f','clerk.tool:3','1','4','clerk.tool:0','false','21',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false','2124-09-06 00:00:01.215498+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D3","name":"refund","arguments":{"cents":500}}','{"approval":"01a2aee8-1e25-759e-80fa-187364a90ea5","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:01.215498+00:00","signals":[["agent.approval","01a2aee8-1e25-759e-80fa-187364a90ea5"]]}',NULL,NULL,'2025-01-08 00:00:01.191029+00',NULL,NULL),
('01a2aee8-1de8-8b59-b551-313a64ab8ba5','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','01a2aee8-1de8-7927-9654-3a81a174b53f','false','clerk.tool','1','01a2aee8-1de8-7927-9654-3a81a174b53f','clerk.tool:0','1','1','clerk.tool:0','false','21',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"D0","name":"count","arguments":{"item":"gloves"}}','{"arguments":{"item":"gloves"},"replay":"safe"}','{}','null','"6"',NULL,'2025-01-08 00:00:01.191029+00','2025-01-08 00:00:01.241124+00','2025-01-08 00:00:01.241124+00'),
('01a2aee8-1e9b-73d8-addc-172aa0db683a','01a2aee8-1e8e-7525-b063-f3f9918989fb','01a2aee8-1e8e-7525-b063-f3f9918989fb',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee8-1bbd-761f-8f5d-9263d56502c4','1','1','1','0','false','false','true','false',NULL,NULL,'["Tell a story."]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.326831+00',NULL,NULL),
('01a2aee8-1f2d-755f-a058-0e332902db9b','01a2aee8-1f2d-76b8-a6a4-17644b24fcfd','01a2aee8-1f2d-76b8-a6a4-17644b24fcfd',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:01.476783+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.476783+00',NULL,NULL),
('01a2aee8-1f34-7d95-9605-5f501315e1c5','01a2aee8-1f34-7e3e-a2ad-16e59cb436bf','01a2aee8-1f34-7e3e-a2ad-16e59cb436bf',NULL,'false','go_wrong',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:01.480194+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"fail"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.480194+00',NULL,NULL),
('01a2aee8-1f3b-74f7-8cc1-e6a631853991','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-7528-abb5-16a99eeb98a6',NULL,'false','essay',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,'0','pending','start','0','0','0','0','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-08 00:00:01.510269+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"topic":"bees","tone":"brief"}','{}','{}','null',NULL,'{"source_id":"01a2aee8-1ad3-72fa-8e34-ecb913d0ff67","cut":"research:0/ask:0","next_call":"research:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:01.510269+00',NULL,NULL),
('01a2aee8-1f3b-829a-ab58-1faeef04f5f2','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-8317-ad4b-9967f8488f7c','false','ask','1','01a2aee8-1f3b-8317-ad4b-9967f8488f7c','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00'),
('01a2aee8-1f3b-8317-ad4b-9967f8488f7c','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-74f7-8cc1-e6a631853991','false','research','1','01a2aee8-1f3b-74f7-8cc1-e6a631853991','research:0','0','1',NULL,'true','0','dormant','0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','aborted',NULL,'"bees"','{}','{}','null','{"reason":"the fork has not reached this call"}','{"source_id":"01a2aee8-1ad3-8cd3-93e8-6e6df167ebd9","cut":"research:0/ask:0","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00'),
('01a2aee8-1f3b-8435-b8ce-eb8c0c11ccd1','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','01a2aee8-1f3b-8317-ad4b-9967f8488f7c','false','ask','1','01a2aee8-1f3b-8317-ad4b-9967f8488f7c','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00','2025-01-08 00:00:01.510269+00');

INSERT INTO perdure.usages (task_id, id, family_id, model, input_tokens, output_tokens, cost) VALUES
('01a2aee8-1ad3-82f3-9f0f-5c3477597d1e','01a2aee8-1ae8-7c2a-a670-d4ebfb1bfc70','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','oracle','10','2','0.25'),
('01a2aee8-1ad3-8bd8-8ae5-23af60772934','01a2aee8-1ae8-7ab2-a3af-e20742f93ee9','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','oracle','10','2','0.25'),
('01a2aee8-1ad3-8c68-b92d-9cb83bbdca48','01a2aee8-1b0e-7fbf-b5aa-5ebb15dc1151','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','oracle','10','2','0.25'),
('01a2aee8-1ad3-8d73-9fa4-6c0cc0e685f9','01a2aee8-1af7-7b8d-a99e-a07a116875d8','01a2aee8-1ad3-73e0-b184-45f11ca0e5a4','oracle','10','2','0.25'),
('01a2aee8-1b44-8367-b763-c3bc33e37419','01a2aee8-1b55-744d-9adb-df8d05bc923b','01a2aee8-1b44-7340-9313-00d030b152e9','oracle','10','2','0.25'),
('01a2aee8-1b44-8457-8d56-bec8240fcedd','01a2aee8-1b55-737d-9c44-97330d1b973a','01a2aee8-1b44-7340-9313-00d030b152e9','oracle','10','2','0.25'),
('01a2aee8-1b44-852a-b56a-2e7e9b652891','01a2aee8-1b55-740e-8e22-f78d17caf970','01a2aee8-1b44-7340-9313-00d030b152e9','oracle','10','2','0.25'),
('01a2aee8-1b44-8e92-a505-e5ed57c6db78','01a2aee8-1b6a-7810-b04b-0dce3babb364','01a2aee8-1b44-7340-9313-00d030b152e9','oracle','10','2','0.25'),
('01a2aee8-1bff-8b73-9952-f73ef0404537','01a2aee8-1c08-7cfe-85c0-2a0494d03398','01a2aee8-1bff-7837-b92c-142397b73ec8','oracle','10','2','0.25'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','01a2aee8-1d31-75f5-9523-fe0e81b5707e','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','scripted','100','10','0.01'),
('01a2aee8-1d1d-7075-b231-03b0d718b9a4','01a2aee8-1d8e-7007-a570-c649cd6fc644','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','scripted','100','10','0.01'),
('01a2aee8-1de8-7927-9654-3a81a174b53f','01a2aee8-1df8-7e77-8097-287738d9956c','01a2aee8-1d08-78c7-8a2f-d0b0b26fb5f8','scripted','100','10','0.01'),
('01a2aee8-1f3b-829a-ab58-1faeef04f5f2','01a2aee8-1f4c-7533-b472-9333d1528f96','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','oracle','10','2','0.25'),
('01a2aee8-1f3b-8435-b8ce-eb8c0c11ccd1','01a2aee8-1f4c-742a-8beb-d9a7afec38e4','01a2aee8-1f3b-7528-abb5-16a99eeb98a6','oracle','10','2','0.25');

INSERT INTO perdure.waits (member_id, waiter_id, step, family_id, due) VALUES
('01a2aee8-1aa7-727e-a634-686a812683d4','01a2aee8-1ade-77a5-8504-42309bafedd5','1','01a2aee8-1ade-7836-874c-70cfc04716f8','false');

INSERT INTO perdure.worker_tasks (worker_id, name, version, migrates) VALUES
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','ask','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','echo','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','essay','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','flaky','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','gather','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','go_wrong','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','leave_early','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','nap','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','research','1','false'),
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','review','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','ask','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','book_keeping','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','booking','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','clerk','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','clerk.compact','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','clerk.summarize','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','clerk.tool','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','desk','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','email','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','order','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','pack','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','trial','1','false'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','upload','1','false');

INSERT INTO perdure.workers (id, host, pid, state, lease, lock_key, started_at, beat_at) VALUES
('01a2aee8-1a04-7aef-921c-4c3b8adf4f57','gone','1','stopped','30','5370286902509505439','2025-01-08 00:00:01.582049+00','2025-01-08 00:00:01.582052+00'),
('01a2aee8-1bbd-761f-8f5d-9263d56502c4','gone','1','live','30','1640702103634925807','2025-01-08 00:00:01.582054+00','2025-01-08 00:00:01.582055+00');
