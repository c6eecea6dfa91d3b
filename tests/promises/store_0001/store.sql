-- 0001_create_tables.py 726d68378d27c450f9fe8742b9e02b3d146793b33ae932606d0305b82b99ce61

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

CREATE INDEX waits_due ON "perdure".waits (family_id) WHERE due;

CREATE TABLE "perdure".needs (
    family_id UUID NOT NULL,
    task_id UUID NOT NULL,
    PRIMARY KEY (family_id, task_id)
);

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
('01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','notes',NULL,NULL,NULL,NULL,'[]','30','0',NULL,NULL,NULL,'0','2025-01-01 00:00:00.016787+00'),
('01a2aee0-44f8-77ff-b515-79cbada6a371','01a2aee0-44f8-77ff-b515-79cbada6a371','branch',NULL,NULL,'01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-447f-7988-bf33-a5516305c20e','[["01a2aee0-43ee-78ff-9f47-766b24dee231", 7]]','11','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.053996+00'),
('01a2aee0-4514-72be-af1b-7201d9943b66','01a2aee0-4514-72be-af1b-7201d9943b66','twig',NULL,NULL,'01a2aee0-44f8-77ff-b515-79cbada6a371','01a2aee0-450d-73ef-b036-81483eb39491','[["01a2aee0-43ee-78ff-9f47-766b24dee231", 7], ["01a2aee0-44f8-77ff-b515-79cbada6a371", 10]]','12','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.07912+00'),
('01a2aee0-4523-74a9-b290-3f363d65c0ca','01a2aee0-4523-74a9-b290-3f363d65c0ca','second day',NULL,NULL,'01a2aee0-43ee-78ff-9f47-766b24dee231','2025-01-02T12:00:00+00:00','[["01a2aee0-43ee-78ff-9f47-766b24dee231", 5]]','7','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.092997+00'),
('01a2aee0-456f-70d1-a5fb-3049c8cac741','01a2aee0-456f-70d1-a5fb-3049c8cac741',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.174472+00'),
('01a2aee0-458a-78a6-a490-e2bffa655e89','01a2aee0-458a-78a6-a490-e2bffa655e89',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.217492+00'),
('01a2aee0-45b2-7362-95c2-45cf8c2f0e1e','01a2aee0-45b2-7362-95c2-45cf8c2f0e1e',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.229175+00'),
('01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.23992+00'),
('01a2aee0-45c6-77bb-8946-b6527d746083','01a2aee0-45c6-77bb-8946-b6527d746083',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.255311+00'),
('01a2aee0-45d3-754c-b9b1-4ed91a8bde30','01a2aee0-45d3-754c-b9b1-4ed91a8bde30',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.260004+00'),
('01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.267053+00'),
('01a2aee0-45eb-72ed-a628-af59129b0bb5','01a2aee0-45eb-72ed-a628-af59129b0bb5',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.289918+00'),
('01a2aee0-45fd-7e59-b230-13519bd017e6','01a2aee0-45fd-7e59-b230-13519bd017e6',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.305938+00'),
('01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-794c-ba97-69efeb32ad23',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.315819+00'),
('01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.339903+00'),
('01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36',NULL,NULL,NULL,NULL,NULL,'[]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.354309+00'),
('01a2aee0-4635-7b5e-b194-21d8d5364886','01a2aee0-4635-7b5e-b194-21d8d5364886',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.359141+00'),
('01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991',NULL,NULL,NULL,'01a2aee0-462c-7448-86a0-38287d03ac36','2025-01-08T00:00:00.428478+00:00','[["01a2aee0-462c-7448-86a0-38287d03ac36", 0]]','0','0',NULL,NULL,NULL,'0','2025-01-08 00:00:00.466862+00'),
('01a2aee0-46f6-7437-b1e0-e5edcb720ebb','01a2aee0-46f6-7437-b1e0-e5edcb720ebb',NULL,NULL,NULL,NULL,NULL,'[]','2','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.576525+00'),
('01a2aee0-4712-71df-9981-32270a99ef74','01a2aee0-4712-71df-9981-32270a99ef74',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.578873+00'),
('01a2aee0-4719-713e-86b0-f07b29234405','01a2aee0-4719-713e-86b0-f07b29234405',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.586088+00'),
('01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.592475+00'),
('01a2aee0-472c-7db7-a43f-b00d02b51e42','01a2aee0-472c-7db7-a43f-b00d02b51e42',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:00.606307+00'),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','desk',NULL,'desk',NULL,NULL,'[]','17','1','01a2aee0-480f-776a-9aa8-55c22d089b96',NULL,NULL,'3','2025-01-08 00:00:00.790648+00'),
('01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','shop',NULL,'clerk',NULL,NULL,'[]','24','1','01a2aee0-48f5-7854-ab97-0a49e1681577',NULL,NULL,'0','2025-01-08 00:00:00.876324+00'),
('01a2aee0-49bb-74b1-aca9-48463c923453','01a2aee0-49bb-74b1-aca9-48463c923453','story',NULL,'clerk',NULL,NULL,'[]','4','1','01a2aee0-49c1-706e-a175-fbe66a1c7584',NULL,NULL,'0','2025-01-08 00:00:01.259809+00'),
('01a2aee0-4a53-7352-94f8-2e92d31d3198','01a2aee0-4a53-7352-94f8-2e92d31d3198',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.415026+00'),
('01a2aee0-4a5b-7806-9866-e64ac8be7831','01a2aee0-4a5b-7806-9866-e64ac8be7831',NULL,NULL,NULL,NULL,NULL,'[]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.420265+00'),
('01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-719a-b5e9-14da41313156',NULL,NULL,NULL,'01a2aee0-462c-7448-86a0-38287d03ac36','2025-01-08T00:00:00.390533+00:00','[["01a2aee0-462c-7448-86a0-38287d03ac36", 0]]','0','1',NULL,NULL,NULL,'0','2025-01-08 00:00:01.458951+00');

INSERT INTO perdure.documents (id, family_id, scope, scope_id, kind, key, history, fork, number, base, chain_cost, version, retired) VALUES
('01a2aee0-43ee-8378-8607-1fa8007b868b','01a2aee0-43ee-78ff-9f47-766b24dee231','conversation','01a2aee0-43ee-78ff-9f47-766b24dee231','label','cursor','latest','current','1','1','15','1','false'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','01a2aee0-43ee-78ff-9f47-766b24dee231','conversation','01a2aee0-43ee-78ff-9f47-766b24dee231','board',NULL,'rewindable','as_of','10','10','14','1','false'),
('01a2aee0-43ee-886e-9fa3-40728cf08af1','01a2aee0-43ee-78ff-9f47-766b24dee231','conversation','01a2aee0-43ee-78ff-9f47-766b24dee231','label','day','latest','current','7','7','5','1','false'),
('01a2aee0-43ee-8e91-be37-285de0517c2b','01a2aee0-43ee-78ff-9f47-766b24dee231','conversation','01a2aee0-43ee-78ff-9f47-766b24dee231','charter',NULL,'rewindable','initial','2','1','1983','2','false'),
('01a2aee0-44f8-8559-869d-bab901fc5d12','01a2aee0-44f8-77ff-b515-79cbada6a371','conversation','01a2aee0-44f8-77ff-b515-79cbada6a371','label','day','latest','current','1','1','5','1','false'),
('01a2aee0-44f8-8e92-b9c7-bceaf7ed4b96','01a2aee0-44f8-77ff-b515-79cbada6a371','conversation','01a2aee0-44f8-77ff-b515-79cbada6a371','board',NULL,'rewindable','as_of','2','1','2299','1','false'),
('01a2aee0-4514-8705-98c9-aa047114fe72','01a2aee0-4514-72be-af1b-7201d9943b66','conversation','01a2aee0-4514-72be-af1b-7201d9943b66','board',NULL,'rewindable','as_of','1','1','1869','1','false'),
('01a2aee0-4514-8872-b60e-f1a2700ca3e5','01a2aee0-4514-72be-af1b-7201d9943b66','conversation','01a2aee0-4514-72be-af1b-7201d9943b66','label','day','latest','current','1','1','5','1','false'),
('01a2aee0-4523-84b8-890f-c22357a0242e','01a2aee0-4523-74a9-b290-3f363d65c0ca','conversation','01a2aee0-4523-74a9-b290-3f363d65c0ca','label','day','latest','current','1','1','5','1','false'),
('01a2aee0-4523-8bd7-b309-a90075412705','01a2aee0-4523-74a9-b290-3f363d65c0ca','conversation','01a2aee0-4523-74a9-b290-3f363d65c0ca','board',NULL,'rewindable','as_of','1','1','1863','1','false'),
('01a2aee0-46f6-8b91-a86f-010b577cff35','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','task','01a2aee0-46f6-734b-82fd-5174af72cb8a','scratch',NULL,'latest','initial','1','1','10','1','false'),
('01a2aee0-483b-83ed-8073-3b41ef2fcc3d','01a2aee0-483b-7d0e-8cc1-28d278839107','conversation','01a2aee0-483b-7d0e-8cc1-28d278839107','agent.usage',NULL,'latest','initial','3','3','111','1','false'),
('01a2aee0-483b-87dd-b62f-0719971d1cf7','01a2aee0-483b-7d0e-8cc1-28d278839107','conversation','01a2aee0-483b-7d0e-8cc1-28d278839107','agent.compaction',NULL,'latest','initial','2','2','100','1','false'),
('01a2aee0-483b-8c77-89a0-16a491da2999','01a2aee0-483b-7d0e-8cc1-28d278839107','conversation','01a2aee0-483b-7d0e-8cc1-28d278839107','agent.overrides',NULL,'rewindable','as_of','1','1','94','1','false'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','7bc48a08-8b02-8dec-85ed-84fca034ea4f','global',NULL,'ledger',NULL,'rewindable','initial','2','2','20','1','false');

INSERT INTO perdure.entries (id, family_id, conversation_id, seq, kind, data, head, by_task_id, at) VALUES
('01a2aee0-440d-7cae-8ad0-25cba13a1f2f','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','1','edit','0',NULL,NULL,'2025-01-01 00:00:00.038675+00'),
('01a2aee0-4468-710a-aa5d-c713c9d6307c','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','4','edit','1',NULL,NULL,'2025-01-02 00:00:00.035725+00'),
('01a2aee0-447f-7988-bf33-a5516305c20e','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','7','edit','2',NULL,NULL,'2025-01-03 00:00:00.009189+00'),
('01a2aee0-4493-781a-a669-0095ded14b2d','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','10','edit','3',NULL,NULL,'2025-01-04 00:00:00.008406+00'),
('01a2aee0-44a6-7510-b66e-71fdd2bec67c','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','13','edit','4',NULL,NULL,'2025-01-05 00:00:00.008343+00'),
('01a2aee0-44b6-70a2-8901-dd5821554ca6','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','16','edit','5',NULL,NULL,'2025-01-06 00:00:00.00697+00'),
('01a2aee0-44c5-71cd-a83c-5d3b25127048','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','19','edit','6',NULL,NULL,'2025-01-07 00:00:00.006302+00'),
('01a2aee0-44f2-73ab-8288-86b2b8027fb4','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','26','reset','{"text":"A new page."}','01a2aee0-44f2-73ab-8288-86b2b8027fb4',NULL,'2025-01-08 00:00:00.036897+00'),
('01a2aee0-450d-73ef-b036-81483eb39491','01a2aee0-44f8-77ff-b515-79cbada6a371','01a2aee0-44f8-77ff-b515-79cbada6a371','10','edit','"branch"',NULL,NULL,'2025-01-08 00:00:00.06663+00'),
('01a2aee0-47f3-7a0b-bf05-2dfeae78328c','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','2','input','"first"',NULL,NULL,'2025-01-08 00:00:00.810246+00'),
('01a2aee0-4805-7bce-b90e-52228c0a76f0','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','4','answer','"re: first"',NULL,'01a2aee0-47f3-79ed-9552-573b8ed7d4e2','2025-01-08 00:00:00.81829+00'),
('01a2aee0-480f-7786-842a-6fa1890f66f3','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','7','input','"second"',NULL,NULL,'2025-01-08 00:00:00.83379+00'),
('01a2aee0-4853-7369-8ad5-41c51e08fdc5','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','3','input','"Count the hats."',NULL,NULL,'2025-01-08 00:00:00.90285+00'),
('01a2aee0-4863-7990-9942-533d711daa79','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','5','assistant','{"text":"","tool_calls":[{"id":"C0","name":"count","arguments":{"item":"hats"}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee0-4853-7348-97e4-04d5ed503251','2025-01-08 00:00:00.924514+00'),
('01a2aee0-4890-723f-ae4b-f19332163ad0','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','7','tool_result','{"call_id":"C0","name":"count","output":"4","error":null,"index":0}',NULL,'01a2aee0-4853-7348-97e4-04d5ed503251','2025-01-08 00:00:00.966818+00'),
('01a2aee0-489d-74f3-ac7a-958f4929e67d','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','9','assistant','{"text":"4","tool_calls":[],"stop":"stop","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee0-4853-7348-97e4-04d5ed503251','2025-01-08 00:00:00.976264+00'),
('01a2aee0-48e5-704f-b71a-5dabd29f29fa','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','14','summary','{"text":"There are 4 hats."}','01a2aee0-4863-7990-9942-533d711daa79','01a2aee0-48b7-746b-8ba1-f79870f6da6e','2025-01-08 00:00:01.037663+00'),
('01a2aee0-48f5-7872-bff1-1a3ea7ca9762','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','18','input','"Do it all."',NULL,NULL,'2025-01-08 00:00:01.063736+00'),
('01a2aee0-4913-7458-9f31-3b14b8cf7933','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','20','assistant','{"text":"","tool_calls":[{"id":"D0","name":"count","arguments":{"item":"gloves"}},{"id":"D1","name":"count","arguments":{"item":"boots"}},{"id":"D2","name":"ship","arguments":{}},{"id":"D3","name":"refund","arguments":{"cents":500}}],"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.01"},"provider_data":null,"model":"scripted"}',NULL,'01a2aee0-48f5-7854-ab97-0a49e1681577','2025-01-08 00:00:01.097998+00'),
('01a2aee0-4964-7127-af98-fcf7a440b9f8','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','22','approval','{"call_id":"D3","name":"refund","arguments":{"cents":500},"reason":"It is money."}',NULL,'01a2aee0-48f5-898b-be07-a19a08026ad0','2025-01-08 00:00:01.180468+00'),
('01a2aee0-4990-75bc-8ede-9f975dcc7c03','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','23','tool_result','{"call_id":"D0","name":"count","output":"6","error":null,"index":0}',NULL,'01a2aee0-48f5-7854-ab97-0a49e1681577','2025-01-08 00:00:01.232543+00'),
('01a2aee0-49c1-709b-80b7-3173e6d757fa','01a2aee0-49bb-74b1-aca9-48463c923453','01a2aee0-49bb-74b1-aca9-48463c923453','2','input','"Tell a story."',NULL,NULL,'2025-01-08 00:00:01.267259+00');

INSERT INTO perdure.events (conversation_id, seq, family_id, type, data, task_id, step, epoch) VALUES
('01a2aee0-43ee-78ff-9f47-766b24dee231','11','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4494-7132-952c-793ae7920b50","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','12','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4497-7529-9899-c09ce392d066","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','14','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44a6-7998-868a-6d4c2bcf7c26","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','15','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44a9-7330-b0c4-aa670bb1cfd7","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','17','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44b6-7534-a9f5-f5e03f9b39c2","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','18','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44b8-7d46-a7fa-00ab434a9a67","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','2','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-440e-7508-adcc-046aa8012fe2","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','20','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44c5-7504-a114-7e25c4d3c831","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','21','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44c8-7dbd-a43a-d598ec9230b4","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','22','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44d6-7bd4-88e0-7cb10c5c0230","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','23','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44dd-7c6b-806a-ab8137825a16","retired":true}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','24','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-44ea-7682-86ef-0dde9ca771b7","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','27','01a2aee0-43ee-78ff-9f47-766b24dee231','submission','{"id":"01a2aee0-44f2-72c5-ab0b-5d90ea217515","request_id":"reset","status":"done","reason":null,"entry_id":"01a2aee0-44f2-73ab-8288-86b2b8027fb4","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','28','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"cursor","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4536-73de-8730-abfdd38a8f7a","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','29','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"charter","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4536-74ff-b2d7-26ee27cd1f54","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','3','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-440e-7641-8327-1a291df25f5b","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','30','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"charter","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-453d-7da3-9643-1c57d89fa780","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','5','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4468-771b-90a5-f9b1a8544d71","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','6','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-446e-7695-ac0d-a30ca8a91e58","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','8','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"board","key":null,"of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4480-7371-a40f-4afc707c106b","retired":false}',NULL,NULL,NULL),
('01a2aee0-43ee-78ff-9f47-766b24dee231','9','01a2aee0-43ee-78ff-9f47-766b24dee231','doc','{"kind":"label","key":"day","of":"01a2aee0-43ee-78ff-9f47-766b24dee231","revision_id":"01a2aee0-4484-71ea-b89b-a1dc51867ddd","retired":false}',NULL,NULL,NULL),
('01a2aee0-44f8-77ff-b515-79cbada6a371','11','01a2aee0-44f8-77ff-b515-79cbada6a371','doc','{"kind":"board","key":null,"of":"01a2aee0-44f8-77ff-b515-79cbada6a371","revision_id":"01a2aee0-450d-77c3-a431-9a92e05d0956","retired":false}',NULL,NULL,NULL),
('01a2aee0-44f8-77ff-b515-79cbada6a371','8','01a2aee0-44f8-77ff-b515-79cbada6a371','doc','{"kind":"board","key":null,"of":"01a2aee0-44f8-77ff-b515-79cbada6a371","revision_id":"01a2aee0-4501-745d-9044-055e6d63e892","retired":false}',NULL,NULL,NULL),
('01a2aee0-44f8-77ff-b515-79cbada6a371','9','01a2aee0-44f8-77ff-b515-79cbada6a371','doc','{"kind":"label","key":"day","of":"01a2aee0-44f8-77ff-b515-79cbada6a371","revision_id":"01a2aee0-4503-715f-8aed-9b1438d13e9a","retired":false}',NULL,NULL,NULL),
('01a2aee0-4514-72be-af1b-7201d9943b66','11','01a2aee0-4514-72be-af1b-7201d9943b66','doc','{"kind":"board","key":null,"of":"01a2aee0-4514-72be-af1b-7201d9943b66","revision_id":"01a2aee0-451c-7c86-b2fb-33caa6d1209f","retired":false}',NULL,NULL,NULL),
('01a2aee0-4514-72be-af1b-7201d9943b66','12','01a2aee0-4514-72be-af1b-7201d9943b66','doc','{"kind":"label","key":"day","of":"01a2aee0-4514-72be-af1b-7201d9943b66","revision_id":"01a2aee0-451d-7d7f-9dc4-a9649e204536","retired":false}',NULL,NULL,NULL),
('01a2aee0-4523-74a9-b290-3f363d65c0ca','6','01a2aee0-4523-74a9-b290-3f363d65c0ca','doc','{"kind":"board","key":null,"of":"01a2aee0-4523-74a9-b290-3f363d65c0ca","revision_id":"01a2aee0-452a-7b8d-884a-0caad9654465","retired":false}',NULL,NULL,NULL),
('01a2aee0-4523-74a9-b290-3f363d65c0ca','7','01a2aee0-4523-74a9-b290-3f363d65c0ca','doc','{"kind":"label","key":"day","of":"01a2aee0-4523-74a9-b290-3f363d65c0ca","revision_id":"01a2aee0-452b-7ac3-a994-be652e7482f8","retired":false}',NULL,NULL,NULL),
('01a2aee0-46f6-7437-b1e0-e5edcb720ebb','1','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','doc','{"kind":"scratch","key":null,"of":"01a2aee0-46f6-734b-82fd-5174af72cb8a","revision_id":"01a2aee0-4720-7ac3-ba8f-1d31732d9b58","retired":false}',NULL,NULL,NULL),
('01a2aee0-46f6-7437-b1e0-e5edcb720ebb','2','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','output','"sending"','01a2aee0-46f6-734b-82fd-5174af72cb8a','1','1'),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','10','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-4817-7bdc-bfc3-d756f9fe96ad","request_id":"third","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','12','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-4823-779a-8334-d752f7ec437a","request_id":"steer","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','14','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-4828-723e-8528-5c323cdb1066","request_id":"note","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','16','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-482f-7075-9741-125f8a111645","request_id":"withdrawn","status":"queued","reason":null,"entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','17','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-482f-7075-9741-125f8a111645","request_id":"withdrawn","status":"unanswered","reason":"aborted","entry_id":null,"answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','3','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-47f3-78d6-8a7a-8f85af1f12cf","request_id":"first","status":"placed","reason":null,"entry_id":"01a2aee0-47f3-7a0b-bf05-2dfeae78328c","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','5','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-47f3-78d6-8a7a-8f85af1f12cf","request_id":"first","status":"done","reason":null,"entry_id":"01a2aee0-47f3-7a0b-bf05-2dfeae78328c","answer_id":"01a2aee0-4805-7bce-b90e-52228c0a76f0"}',NULL,NULL,NULL),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','8','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','submission','{"id":"01a2aee0-480f-76af-857d-3a71ddd90715","request_id":"second","status":"placed","reason":null,"entry_id":"01a2aee0-480f-7786-842a-6fa1890f66f3","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','1','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.overrides","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-4849-7313-b704-b94184ebc654","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','10','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.usage","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-48a5-7065-9b5a-ee6159238c2b","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','11','01a2aee0-483b-7d0e-8cc1-28d278839107','submission','{"id":"01a2aee0-4853-72d5-a5d2-a4d92796e9e7","request_id":null,"status":"done","reason":null,"entry_id":"01a2aee0-4853-7369-8ad5-41c51e08fdc5","answer_id":"01a2aee0-489d-74f3-ac7a-958f4929e67d"}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','12','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.compaction","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-48c4-7843-86c3-3e18a22a0105","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','15','01a2aee0-483b-7d0e-8cc1-28d278839107','submission','{"id":"01a2aee0-48dc-79d1-a57a-f8ae6b531b1d","request_id":null,"status":"done","reason":null,"entry_id":"01a2aee0-48e5-704f-b71a-5dabd29f29fa","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','16','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.compaction","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-48ea-77bb-bf8a-0062a3ddd365","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','19','01a2aee0-483b-7d0e-8cc1-28d278839107','submission','{"id":"01a2aee0-48f5-77c5-9072-83d802e2e565","request_id":"all","status":"placed","reason":null,"entry_id":"01a2aee0-48f5-7872-bff1-1a3ea7ca9762","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','21','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.usage","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-4926-7016-992e-e2cc65e4e69d","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','24','01a2aee0-483b-7d0e-8cc1-28d278839107','output','"loading the van"','01a2aee0-48f5-865f-8885-0cd7d457a20b','1','1'),
('01a2aee0-483b-7d0e-8cc1-28d278839107','4','01a2aee0-483b-7d0e-8cc1-28d278839107','submission','{"id":"01a2aee0-4853-72d5-a5d2-a4d92796e9e7","request_id":null,"status":"placed","reason":null,"entry_id":"01a2aee0-4853-7369-8ad5-41c51e08fdc5","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','6','01a2aee0-483b-7d0e-8cc1-28d278839107','doc','{"kind":"agent.usage","key":null,"of":"01a2aee0-483b-7d0e-8cc1-28d278839107","revision_id":"01a2aee0-4867-7b69-af7b-aa6f0827e26d","retired":false}',NULL,NULL,NULL),
('01a2aee0-483b-7d0e-8cc1-28d278839107','8','01a2aee0-483b-7d0e-8cc1-28d278839107','output','"4"','01a2aee0-4853-7348-97e4-04d5ed503251','3','2'),
('01a2aee0-49bb-74b1-aca9-48463c923453','3','01a2aee0-49bb-74b1-aca9-48463c923453','submission','{"id":"01a2aee0-49c0-7fb1-8324-dea6134d5d3f","request_id":"story","status":"placed","reason":null,"entry_id":"01a2aee0-49c1-709b-80b7-3173e6d757fa","answer_id":null}',NULL,NULL,NULL),
('01a2aee0-49bb-74b1-aca9-48463c923453','4','01a2aee0-49bb-74b1-aca9-48463c923453','output','"Once upon"','01a2aee0-49c1-706e-a175-fbe66a1c7584','0','1');

INSERT INTO perdure.families (id, version, handle) VALUES
('01a2aee0-43ee-78ff-9f47-766b24dee231','20','6f20bfa9-1b88-8f0f-b8aa-3f5a0fa70ced'),
('01a2aee0-44f8-77ff-b515-79cbada6a371','2','ed0da0f0-ea49-86d1-a44f-4571350e9d34'),
('01a2aee0-4514-72be-af1b-7201d9943b66','1','9ce65836-4af5-8ce3-850a-bb0d27e2068e'),
('01a2aee0-4523-74a9-b290-3f363d65c0ca','1','acc12524-38b3-8737-8f00-514601db6b8a'),
('01a2aee0-456f-70d1-a5fb-3049c8cac741','2','64815d57-3bc7-8735-aa8d-349ba88d5e97'),
('01a2aee0-458a-78a6-a490-e2bffa655e89','2','4bd61f84-9e7d-83b6-9808-dfcd958d3255'),
('01a2aee0-45b2-7362-95c2-45cf8c2f0e1e','2','7b36de12-c9ab-83b6-b389-cc5407f0c945'),
('01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','5','080c95b6-9bca-8591-9d05-cf38541a6d6e'),
('01a2aee0-45c6-77bb-8946-b6527d746083','2','1c26f294-1637-8b7e-8445-ee71b271b575'),
('01a2aee0-45d3-754c-b9b1-4ed91a8bde30','2','a92c35ec-3204-8ce9-b5e2-5d91a84c4eaf'),
('01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','3','c4fd9754-ed8f-86db-850d-d82231bac0e8'),
('01a2aee0-45eb-72ed-a628-af59129b0bb5','2','97d6b5fc-a8f1-8fec-b51f-ebca6746b93e'),
('01a2aee0-45fd-7e59-b230-13519bd017e6','4','3255d9f6-4d15-8c4d-a59a-ad4349755249'),
('01a2aee0-4608-794c-ba97-69efeb32ad23','4','4dbeb353-fef9-8d1b-ab85-b7d8e7506d7a'),
('01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','4','a94b1222-42ba-8af9-9145-25d1a18fa246'),
('01a2aee0-462c-7448-86a0-38287d03ac36','7','c4df070e-b92f-8110-8acb-1c1fbcd4a563'),
('01a2aee0-4635-7b5e-b194-21d8d5364886','3','45a05e71-ff07-8423-9923-43bd00557362'),
('01a2aee0-4694-7ca3-a00a-b9b6b1c01991','3','02b75f08-2383-8c9b-a2ea-f0fd7c63bbe4'),
('01a2aee0-46f6-7437-b1e0-e5edcb720ebb','3','4e0cc77f-6110-865c-b026-74598c413c02'),
('01a2aee0-4712-71df-9981-32270a99ef74','1','cbba9c5d-f2db-84c2-a6df-13960b1945f2'),
('01a2aee0-4719-713e-86b0-f07b29234405','5','dcc185ce-9ff1-8e61-af1d-20ebeeab53eb'),
('01a2aee0-471f-7464-a37a-0d57ca233ae8','8','d951b5f7-16aa-8908-82a1-08652d28cc0e'),
('01a2aee0-472c-7db7-a43f-b00d02b51e42','2','7b8ea521-cd08-8908-aaf2-cb36bbfe17ad'),
('01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','10','79a946a6-70f0-8928-9e7e-0000d999ee3f'),
('01a2aee0-483b-7d0e-8cc1-28d278839107','30','c9d8bf3c-f43c-83a7-b088-ccb6b18771a0'),
('01a2aee0-49bb-74b1-aca9-48463c923453','3','e72f908d-e1c9-8f38-8392-be01531d97c6'),
('01a2aee0-4a53-7352-94f8-2e92d31d3198','1','9fd8861e-19e6-894f-a873-8f3ae50f3345'),
('01a2aee0-4a5b-7806-9866-e64ac8be7831','1','7668966d-af6c-86ae-a461-89eaa4ef0af7'),
('01a2aee0-4a62-719a-b5e9-14da41313156','1','9f848429-e7f0-89fc-a221-0e60ed469ad4'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2',NULL);

INSERT INTO perdure.memos (id, family_id, task_id, name, value, step, after) VALUES
('01a2aee0-45bd-85ee-be33-3cd8d4b94bc8','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','01a2aee0-45bd-7eda-9a68-12867b8f364b','dream','"cut short"','0','0'),
('01a2aee0-45d6-861a-a877-df9e6157873a','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','01a2aee0-45d6-721e-a458-8edf46ccb52e','dream','"of tea"','0','0'),
('01a2aee0-4608-879a-9c89-ee9573b99e99','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-82fb-b5ad-659b5fc8b480','dream','"b"','0','0'),
('01a2aee0-4608-8fb9-946a-c605e4de7a0e','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-84be-84ee-aaa149f86dc9','dream','"a"','0','0'),
('01a2aee0-4611-8ea1-ba88-2b7d57c132d5','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','01a2aee0-4611-831c-9903-306c37c6245c','dream','"left behind"','0','0'),
('01a2aee0-462c-8ebf-bfb1-d9809350c714','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7362-8ac9-940c8280a3c6','title','"On bees"','0','0'),
('01a2aee0-4694-8635-b690-e97c0a5883a6','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7c62-9803-c70e6e16e86e','title','"On bees"','0','0'),
('01a2aee0-46f6-8797-9b71-b5d6ade54dcb','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','01a2aee0-46f6-734b-82fd-5174af72cb8a','token','"of start 0"','1','0'),
('01a2aee0-472c-87b5-a0a5-91ea43da5c43','01a2aee0-472c-7db7-a43f-b00d02b51e42','01a2aee0-472c-7c7c-a414-3a3d40e407c3','delay 0 0','"2025-01-15T00:00:00.675389+00:00"','0','0'),
('01a2aee0-48f5-8572-8b05-171e5fd5adce','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-865f-8885-0cd7d457a20b','flush','null','1','0'),
('01a2aee0-48f5-8b6c-8ea4-008eb3a5e799','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-865f-8885-0cd7d457a20b','agent.first_run','"3eb18fcc9cc1494b922257c761a9f076"','1','0'),
('01a2aee0-4a62-8aa3-bab4-3610de251f44','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-7169-8c95-6f57c163f6d7','title','"On bees"','0','0');

INSERT INTO perdure.needs (family_id, task_id) VALUES
('01a2aee0-45fd-7e59-b230-13519bd017e6','01a2aee0-4635-7a94-ae22-edd2b9217e12');

INSERT INTO perdure.receipts (id, number, skipped, closed, at) VALUES
('01a2aee0-43f3-745c-8ac9-21c5f965aad5','21','{}','false','2025-01-08 00:00:01.515297+00'),
('01a2aee0-440e-7a2f-8ebb-b3835dc35148','20','{}','false','2025-01-08 00:00:01.515294+00'),
('01a2aee0-45fa-733e-8774-2e86eb127cb2','2','{}','false','2025-01-08 00:00:01.515295+00'),
('01a2aee0-4629-714b-abe6-88467b0adf1c','5','{}','false','2025-01-08 00:00:01.515298+00'),
('01a2aee0-462b-721c-9f0e-e11097302463','1','{}','false','2025-01-08 00:00:01.515293+00'),
('01a2aee0-466f-71f2-a24c-38ef801037e1','2','{}','false','2025-01-08 00:00:01.515296+00'),
('01a2aee0-4707-74b3-afeb-c65ba5fba077','23','{}','false','2025-01-08 00:00:01.515292+00'),
('01a2aee0-4720-7cbb-af53-54d22c1e6cc5','2','{}','false','2025-01-08 00:00:01.515298+00'),
('01a2aee0-475f-7fba-a949-a8c40d7928c6','20','{}','false','2025-01-08 00:00:01.515299+00'),
('01a2aee0-4782-763f-8d2d-bbca2902aec7','6','{}','false','2025-01-08 00:00:01.515293+00'),
('01a2aee0-479b-7f03-b135-c29f53d4a843','3','{}','false','2025-01-08 00:00:01.5153+00'),
('01a2aee0-497a-7291-90a9-3f83efe9fb57','1','{}','false','2025-01-08 00:00:01.515286+00'),
('01a2aee0-4996-78a9-b1b8-8882e3161428','2','{}','false','2025-01-08 00:00:01.515291+00');

INSERT INTO perdure.requests (id, family_id, purpose, target_id, fingerprint) VALUES
('01a2aee0-43ee-8007-812b-c31fe27741ad','01a2aee0-43ee-78ff-9f47-766b24dee231','a write','01a2aee0-44f2-72c5-ab0b-5d90ea217515','5cc7fe2a-df72-8f77-8c72-f861d8e5f4d9'),
('01a2aee0-456f-8e2d-b6af-9c2d80520bc7','01a2aee0-456f-70d1-a5fb-3049c8cac741','starting echo','01a2aee0-456e-7f39-a375-729819f61c60','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aee0-458a-80ff-8245-536948b90b2f','01a2aee0-458a-78a6-a490-e2bffa655e89','starting go_wrong','01a2aee0-458a-77b3-abfc-620ec4e18379','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aee0-45b2-8061-9b53-13f930da3a47','01a2aee0-45b2-7362-95c2-45cf8c2f0e1e','starting go_wrong','01a2aee0-45b2-7234-b0c0-adce1044e67f','32cf986a-f9ea-8021-b3da-ab0be8eeb7ae'),
('01a2aee0-45bd-8b01-ab18-12a273200549','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','starting nap','01a2aee0-45bd-7eda-9a68-12867b8f364b','ded8c8f9-d19a-8bc0-8114-396b85de6c3f'),
('01a2aee0-45c6-8141-8940-6f35896f0350','01a2aee0-45c6-77bb-8946-b6527d746083','starting retired','01a2aee0-45c6-767b-99cf-16b12ff85d15','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-45d3-8ae6-84c1-534fb040a101','01a2aee0-45d3-754c-b9b1-4ed91a8bde30','starting flaky','01a2aee0-45d3-7451-8de7-377dc8de73f4','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-45d6-8558-ac4c-676a3c5f4076','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','starting nap','01a2aee0-45d6-721e-a458-8edf46ccb52e','e47d5e4e-ac27-8505-91cf-36b7e8239c71'),
('01a2aee0-45eb-8677-afa5-26d2eb495af9','01a2aee0-45eb-72ed-a628-af59129b0bb5','starting review','01a2aee0-45eb-71f9-b138-53b8a5a451c0','5816d2fc-ffb2-835a-88fc-f591807860c3'),
('01a2aee0-45fd-8035-a455-49b12fd1d901','01a2aee0-45fd-7e59-b230-13519bd017e6','starting review','01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0','d5d33866-d916-8b28-97cd-719ea9d97dd5'),
('01a2aee0-4608-8744-916e-6ba995236f31','01a2aee0-4608-794c-ba97-69efeb32ad23','starting gather','01a2aee0-4608-784a-a150-fd5d2ca3bde3','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-4611-87fb-aa6c-77e778124209','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','starting leave_early','01a2aee0-4611-7db9-9915-08e406bfc628','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-462c-819d-9e48-18808776fc92','01a2aee0-462c-7448-86a0-38287d03ac36','starting essay','01a2aee0-462c-7362-8ac9-940c8280a3c6','31da22f4-c64b-82c3-af22-5b2cf9d2d6c7'),
('01a2aee0-4635-8c8e-aec9-d23fb841ce2d','01a2aee0-4635-7b5e-b194-21d8d5364886','starting gather','01a2aee0-4635-7a94-ae22-edd2b9217e12','00a47c6c-c4ce-8b49-afcf-2596d997e7d5'),
('01a2aee0-4694-8ea1-b707-97c6b8b2c609','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','forking task 01a2aee0-462c-7362-8ac9-940c8280a3c6','01a2aee0-4694-7c62-9803-c70e6e16e86e','b6d18e7a-4988-8e63-9c3a-27083e33bbb4'),
('01a2aee0-46f6-8cfa-89ea-3fe195acbc91','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','starting upload','01a2aee0-46f6-734b-82fd-5174af72cb8a','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-4712-8c3a-a4e0-8b01f258dc52','01a2aee0-4712-71df-9981-32270a99ef74','starting email','01a2aee0-4712-70f3-bcd4-e434a4d05fbc','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-4719-8480-9074-2fefd4a1c469','01a2aee0-4719-713e-86b0-f07b29234405','starting booking','01a2aee0-4719-707b-a5e9-d3f356000383','b30ee95e-c6cd-801e-b712-d912431fe867'),
('01a2aee0-471f-8d47-b6ba-b607c0f87a6a','01a2aee0-471f-7464-a37a-0d57ca233ae8','starting order','01a2aee0-471f-73a4-b408-b16ff045eaae','98a89624-8fc4-8b18-aa47-fb666cdaa28a'),
('01a2aee0-472c-8743-85a4-9c9de621ca88','01a2aee0-472c-7db7-a43f-b00d02b51e42','starting trial','01a2aee0-472c-7c7c-a414-3a3d40e407c3','941dffce-4e43-88ce-b33e-87326003257d'),
('01a2aee0-47e5-824f-b663-8fc9c9c4327b','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','an input','01a2aee0-47f3-78d6-8a7a-8f85af1f12cf','1f303462-fe1b-8048-bdbe-136a4f54871f'),
('01a2aee0-47e5-8251-9bd1-94f753512ae6','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','an input','01a2aee0-480f-76af-857d-3a71ddd90715','039cd2f3-3192-8142-818d-c056be8a01b1'),
('01a2aee0-47e5-8788-b110-623b8db08d3b','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','an input','01a2aee0-482f-7075-9741-125f8a111645','a71df9af-1b12-8446-8926-efb8fa00b8ce'),
('01a2aee0-47e5-8a9b-ac2f-dce7a5f7d7a2','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','an input','01a2aee0-4823-779a-8334-d752f7ec437a','8662a5bf-1347-8aa8-9cd3-7d7125854770'),
('01a2aee0-47e5-8bd7-a473-a1f83a135e30','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','an input','01a2aee0-4817-7bdc-bfc3-d756f9fe96ad','f4bfa138-4a93-8f85-b4ae-4811a95528ea'),
('01a2aee0-47e5-8e32-8338-58d4c69e6d47','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','a write','01a2aee0-4828-723e-8528-5c323cdb1066','a1086566-0dff-87ae-9a13-d7c7ee811b78'),
('01a2aee0-483b-8a9c-99c9-6ee7115b3f53','01a2aee0-483b-7d0e-8cc1-28d278839107','an input','01a2aee0-48f5-77c5-9072-83d802e2e565','3b8879d2-e445-88e8-9259-03b439b788ed'),
('01a2aee0-49bb-817a-85a2-b1bcb0f86c56','01a2aee0-49bb-74b1-aca9-48463c923453','an input','01a2aee0-49c0-7fb1-8324-dea6134d5d3f','5d352fd7-dac8-8c1d-af61-68e23ce727a9'),
('01a2aee0-4a53-8aa7-88bc-9230a2b9810f','01a2aee0-4a53-7352-94f8-2e92d31d3198','starting echo','01a2aee0-4a53-71ef-9b98-95c10f6ebdc6','d925964b-b4fe-822c-b7e1-3f9d08089afc'),
('01a2aee0-4a5b-8bf7-9254-93073090a8cf','01a2aee0-4a5b-7806-9866-e64ac8be7831','starting go_wrong','01a2aee0-4a5b-7758-97b2-18e9c77b0327','7c042743-a997-87c6-8243-1c2f4e1f312b'),
('01a2aee0-4a62-84dd-be37-3c31242586d1','01a2aee0-4a62-719a-b5e9-14da41313156','forking task 01a2aee0-462c-7362-8ac9-940c8280a3c6','01a2aee0-4a62-7169-8c95-6f57c163f6d7','0e11962e-2cd7-866f-b6e4-0f7337300c93');

INSERT INTO perdure.revisions (document_id, number, id, family_id, base, body, checksum, version, seq, since, by_task_id, at) VALUES
('01a2aee0-43ee-8378-8607-1fa8007b868b','1','01a2aee0-4536-73de-8730-abfdd38a8f7a','01a2aee0-43ee-78ff-9f47-766b24dee231','1','["20.24dee231"]','1747058617','1','28','28',NULL,'2025-01-08 00:00:00.106371+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','1','01a2aee0-440e-7508-adcc-046aa8012fe2','01a2aee0-43ee-78ff-9f47-766b24dee231','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false}],"n":1}','889946634','1','2','1',NULL,'2025-01-01 00:00:00.038675+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','10','01a2aee0-44ea-7682-86ef-0dde9ca771b7','01a2aee0-43ee-78ff-9f47-766b24dee231','10','{"fresh":true}','1872936095','1','24','24',NULL,'2025-01-08 00:00:00.028071+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','2','01a2aee0-4468-771b-90a5-f9b1a8544d71','01a2aee0-43ee-78ff-9f47-766b24dee231','1','["dict",[],[],"cards",["list",[[0,3],{"new":[{"title":"Card 3, with a title that is long enough","done":false}]}]],"n",["set",1.0]]','427125232','1','5','4',NULL,'2025-01-02 00:00:00.035725+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','3','01a2aee0-4480-7371-a40f-4afc707c106b','01a2aee0-43ee-78ff-9f47-766b24dee231','1','["dict",[],[],"prose",["text",["\ud83e\uded6 ",[0,500],"\u0000",[520,1569]]]]','3873471848','1','8','7',NULL,'2025-01-03 00:00:00.009189+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','4','01a2aee0-4494-7132-952c-793ae7920b50','01a2aee0-43ee-78ff-9f47-766b24dee231','1','["dict",[],[],"prose",["text",[[2,502],"tence 39. Sentence 4",[503,1552]]],"cards",["list",null,2,["dict",[],[],"done",["set",true]]],"n",["set",true]]','1726237058','1','11','10',NULL,'2025-01-04 00:00:00.008406+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','5','01a2aee0-44a6-7998-868a-6d4c2bcf7c26','01a2aee0-43ee-78ff-9f47-766b24dee231','5','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 3, with a title that is long enough","done":false},{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":true}],"n":true}','4083631570','1','14','13',NULL,'2025-01-05 00:00:00.008343+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','6','01a2aee0-44b6-7534-a9f5-f5e03f9b39c2','01a2aee0-43ee-78ff-9f47-766b24dee231','5','["dict",["n"],[[0,1],[2,3]],"cards",["list",[[2,3],{"new":["new"]},[0,1]]],"owner",["set",null]]','889947083','1','17','16',NULL,'2025-01-06 00:00:00.00697+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','7','01a2aee0-44c5-7504-a114-7e25c4d3c831','01a2aee0-43ee-78ff-9f47-766b24dee231','5','["dict",[],[[0,2]],"cards",["set",[]],"owner",["set","Ada"]]','1498899799','1','20','19',NULL,'2025-01-07 00:00:00.006302+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','8','01a2aee0-44d6-7bd4-88e0-7cb10c5c0230','01a2aee0-43ee-78ff-9f47-766b24dee231','5','["dict",["owner"],[[0,1],[2,3]],"cards",["set",[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}]],"n",["set",1.0]]','427125232','1','22','22',NULL,'2025-01-08 00:00:00.009298+00'),
('01a2aee0-43ee-8426-b99b-3ae98df1724a','9','01a2aee0-44dd-7c6b-806a-ab8137825a16','01a2aee0-43ee-78ff-9f47-766b24dee231','9',NULL,'0','1','23','23',NULL,'2025-01-08 00:00:00.01528+00'),
('01a2aee0-43ee-886e-9fa3-40728cf08af1','7','01a2aee0-44c8-7dbd-a43a-d598ec9230b4','01a2aee0-43ee-78ff-9f47-766b24dee231','7','["6"]','290757689','1','21','19',NULL,'2025-01-07 00:00:00.006302+00'),
('01a2aee0-43ee-8e91-be37-285de0517c2b','1','01a2aee0-4536-74ff-b2d7-26ee27cd1f54','01a2aee0-43ee-78ff-9f47-766b24dee231','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119."}','281269022','1','29','28',NULL,'2025-01-08 00:00:00.106371+00'),
('01a2aee0-43ee-8e91-be37-285de0517c2b','2','01a2aee0-453d-7da3-9643-1c57d89fa780','01a2aee0-43ee-78ff-9f47-766b24dee231','1','[]','281269022','2','30','30',NULL,'2025-01-08 00:00:00.111155+00'),
('01a2aee0-44f8-8559-869d-bab901fc5d12','1','01a2aee0-4503-715f-8aed-9b1438d13e9a','01a2aee0-44f8-77ff-b515-79cbada6a371','1','["6"]','290757689','1','9','8',NULL,'2025-01-08 00:00:00.053996+00'),
('01a2aee0-44f8-8e92-b9c7-bceaf7ed4b96','1','01a2aee0-4501-745d-9044-055e6d63e892','01a2aee0-44f8-77ff-b515-79cbada6a371','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','3873471848','1','8','8',NULL,'2025-01-08 00:00:00.053996+00'),
('01a2aee0-44f8-8e92-b9c7-bceaf7ed4b96','2','01a2aee0-450d-77c3-a431-9a92e05d0956','01a2aee0-44f8-77ff-b515-79cbada6a371','1','["dict",[],[],"n",["set","branched"]]','387975541','1','11','10',NULL,'2025-01-08 00:00:00.06663+00'),
('01a2aee0-4514-8705-98c9-aa047114fe72','1','01a2aee0-451c-7c86-b2fb-33caa6d1209f','01a2aee0-4514-72be-af1b-7201d9943b66','1','{"prose":"\ud83e\uded6 Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sen\u00000. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":"branched"}','387975541','1','11','11',NULL,'2025-01-08 00:00:00.07912+00'),
('01a2aee0-4514-8872-b60e-f1a2700ca3e5','1','01a2aee0-451d-7d7f-9dc4-a9649e204536','01a2aee0-4514-72be-af1b-7201d9943b66','1','["6"]','290757689','1','12','11',NULL,'2025-01-08 00:00:00.07912+00'),
('01a2aee0-4523-84b8-890f-c22357a0242e','1','01a2aee0-452b-7ac3-a994-be652e7482f8','01a2aee0-4523-74a9-b290-3f363d65c0ca','1','["6"]','290757689','1','7','6',NULL,'2025-01-08 00:00:00.092997+00'),
('01a2aee0-4523-8bd7-b309-a90075412705','1','01a2aee0-452a-7b8d-884a-0caad9654465','01a2aee0-4523-74a9-b290-3f363d65c0ca','1','{"prose":"Sentence 0. Sentence 1. Sentence 2. Sentence 3. Sentence 4. Sentence 5. Sentence 6. Sentence 7. Sentence 8. Sentence 9. Sentence 10. Sentence 11. Sentence 12. Sentence 13. Sentence 14. Sentence 15. Sentence 16. Sentence 17. Sentence 18. Sentence 19. Sentence 20. Sentence 21. Sentence 22. Sentence 23. Sentence 24. Sentence 25. Sentence 26. Sentence 27. Sentence 28. Sentence 29. Sentence 30. Sentence 31. Sentence 32. Sentence 33. Sentence 34. Sentence 35. Sentence 36. Sentence 37. Sentence 38. Sentence 39. Sentence 40. Sentence 41. Sentence 42. Sentence 43. Sentence 44. Sentence 45. Sentence 46. Sentence 47. Sentence 48. Sentence 49. Sentence 50. Sentence 51. Sentence 52. Sentence 53. Sentence 54. Sentence 55. Sentence 56. Sentence 57. Sentence 58. Sentence 59. Sentence 60. Sentence 61. Sentence 62. Sentence 63. Sentence 64. Sentence 65. Sentence 66. Sentence 67. Sentence 68. Sentence 69. Sentence 70. Sentence 71. Sentence 72. Sentence 73. Sentence 74. Sentence 75. Sentence 76. Sentence 77. Sentence 78. Sentence 79. Sentence 80. Sentence 81. Sentence 82. Sentence 83. Sentence 84. Sentence 85. Sentence 86. Sentence 87. Sentence 88. Sentence 89. Sentence 90. Sentence 91. Sentence 92. Sentence 93. Sentence 94. Sentence 95. Sentence 96. Sentence 97. Sentence 98. Sentence 99. Sentence 100. Sentence 101. Sentence 102. Sentence 103. Sentence 104. Sentence 105. Sentence 106. Sentence 107. Sentence 108. Sentence 109. Sentence 110. Sentence 111. Sentence 112. Sentence 113. Sentence 114. Sentence 115. Sentence 116. Sentence 117. Sentence 118. Sentence 119.","cards":[{"title":"Card 0, with a title that is long enough","done":false},{"title":"Card 1, with a title that is long enough","done":false},{"title":"Card 2, with a title that is long enough","done":false},{"title":"Card 3, with a title that is long enough","done":false}],"n":1.0}','427125232','1','6','6',NULL,'2025-01-08 00:00:00.092997+00'),
('01a2aee0-46f6-8b91-a86f-010b577cff35','1','01a2aee0-4720-7ac3-ba8f-1d31732d9b58','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','1','["part 1"]','4070819864','1','1','1','01a2aee0-46f6-734b-82fd-5174af72cb8a','2025-01-08 00:00:00.615386+00'),
('01a2aee0-483b-83ed-8073-3b41ef2fcc3d','3','01a2aee0-4926-7016-992e-e2cc65e4e69d','01a2aee0-483b-7d0e-8cc1-28d278839107','3','{"scripted":{"input_tokens":300,"output_tokens":30,"cache_read_tokens":0,"cache_write_tokens":0,"cost":"0.03"}}','2178229789','1','21','20','01a2aee0-48f5-7854-ab97-0a49e1681577','2025-01-08 00:00:01.097998+00'),
('01a2aee0-483b-87dd-b62f-0719971d1cf7','2','01a2aee0-48ea-77bb-bf8a-0062a3ddd365','01a2aee0-483b-7d0e-8cc1-28d278839107','2','{"task_id":"01a2aee0-48b7-746b-8ba1-f79870f6da6e","replaced":"01a2aee0-4853-7369-8ad5-41c51e08fdc5"}','2968428492','1','16','13','01a2aee0-48b7-746b-8ba1-f79870f6da6e','2025-01-08 00:00:01.037663+00'),
('01a2aee0-483b-8c77-89a0-16a491da2999','1','01a2aee0-4849-7313-b704-b94184ebc654','01a2aee0-483b-7d0e-8cc1-28d278839107','1','{"model":null,"context_window":null,"instructions":"Be brief.","tools":null,"compaction":null}','3581868223','1','1','1',NULL,'2025-01-08 00:00:00.891632+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','01a2aee0-4536-7482-b36a-cbda8a855341','7bc48a08-8b02-8dec-85ed-84fca034ea4f','1','["opened"]','1689224625','1','1','1',NULL,'2025-01-08 00:00:00.106371+00'),
('7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','01a2aee0-4795-7ebe-a04c-ad80495a5f83','7bc48a08-8b02-8dec-85ed-84fca034ea4f','2','["opened","ordered"]','4007632117','1','2','2','01a2aee0-471f-83aa-8b44-2b13324667db','2025-01-08 00:00:00.713921+00');

INSERT INTO perdure.signals (id, family_id, task_id, name, key, state, value, step, after, deadline, sent_at) VALUES
('01a2aee0-45fd-8855-803b-aef7aa6df705','01a2aee0-45fd-7e59-b230-13519bd017e6','01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0','approval','early','sent','"Grace"','-1','-1',NULL,'2025-01-08 00:00:00.381311+00'),
('01a2aee0-471f-8acc-909f-3df5e4665c10','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-73a4-b408-b16ff045eaae','approval','default','used','"Ada"','0','2',NULL,'2025-01-08 00:00:00.654197+00'),
('01a2aee0-472c-87a9-b6a3-8b3346de66a0','01a2aee0-472c-7db7-a43f-b00d02b51e42','01a2aee0-472c-7c7c-a414-3a3d40e407c3','approval','default','awaited',NULL,'0','0','2124-09-06 00:00:00.675389+00',NULL);

INSERT INTO perdure.submissions (id, family_id, conversation_id, seq, request_id, mode, status, kind, content, head, by_task_id, entry_id, run_id, answer_id, reason, detail, trace, created_at) VALUES
('01a2aee0-44f2-72c5-ab0b-5d90ea217515','01a2aee0-43ee-78ff-9f47-766b24dee231','01a2aee0-43ee-78ff-9f47-766b24dee231','25','reset','write','done','reset','{"text":"A new page."}','self',NULL,'01a2aee0-44f2-73ab-8288-86b2b8027fb4',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.036897+00'),
('01a2aee0-47f3-78d6-8a7a-8f85af1f12cf','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','1','first','follow_up','done','input','"first"',NULL,NULL,'01a2aee0-47f3-7a0b-bf05-2dfeae78328c','01a2aee0-47f3-79ed-9552-573b8ed7d4e2','01a2aee0-4805-7bce-b90e-52228c0a76f0',NULL,NULL,NULL,'2025-01-08 00:00:00.810246+00'),
('01a2aee0-480f-76af-857d-3a71ddd90715','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','6','second','follow_up','placed','input','"second"',NULL,NULL,'01a2aee0-480f-7786-842a-6fa1890f66f3','01a2aee0-480f-776a-9aa8-55c22d089b96',NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.83379+00'),
('01a2aee0-4817-7bdc-bfc3-d756f9fe96ad','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','9','third','follow_up','queued','input','"third"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.842354+00'),
('01a2aee0-4823-779a-8334-d752f7ec437a','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','11','steer','steer','queued','input','"steer"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.853059+00'),
('01a2aee0-4828-723e-8528-5c323cdb1066','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','13','note','write','queued','note','{"text":"written"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:00.857482+00'),
('01a2aee0-482f-7075-9741-125f8a111645','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','15','withdrawn','follow_up','unanswered','input','"withdrawn"',NULL,NULL,NULL,NULL,NULL,'aborted','"It was aborted while queued."',NULL,'2025-01-08 00:00:00.864513+00'),
('01a2aee0-4853-72d5-a5d2-a4d92796e9e7','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','2',NULL,'follow_up','done','input','"Count the hats."',NULL,NULL,'01a2aee0-4853-7369-8ad5-41c51e08fdc5','01a2aee0-4853-7348-97e4-04d5ed503251','01a2aee0-489d-74f3-ac7a-958f4929e67d',NULL,NULL,NULL,'2025-01-08 00:00:00.90285+00'),
('01a2aee0-48dc-79d1-a57a-f8ae6b531b1d','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','13',NULL,'write','done','summary','{"text":"There are 4 hats."}','01a2aee0-4863-7990-9942-533d711daa79','01a2aee0-48b7-746b-8ba1-f79870f6da6e','01a2aee0-48e5-704f-b71a-5dabd29f29fa',NULL,NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.037663+00'),
('01a2aee0-48f5-77c5-9072-83d802e2e565','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','17','all','follow_up','placed','input','"Do it all."',NULL,NULL,'01a2aee0-48f5-7872-bff1-1a3ea7ca9762','01a2aee0-48f5-7854-ab97-0a49e1681577',NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.063736+00'),
('01a2aee0-49c0-7fb1-8324-dea6134d5d3f','01a2aee0-49bb-74b1-aca9-48463c923453','01a2aee0-49bb-74b1-aca9-48463c923453','1','story','follow_up','placed','input','"Tell a story."',NULL,NULL,'01a2aee0-49c1-709b-80b7-3173e6d757fa','01a2aee0-49c1-706e-a175-fbe66a1c7584',NULL,NULL,NULL,NULL,'2025-01-08 00:00:01.267259+00');

INSERT INTO perdure.task_events (task_id, number, family_id, type, step, phase, args, counts, detail, at) VALUES
('01a2aee0-45bd-7eda-9a68-12867b8f364b','1','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.274346+00:00","signals":[]}','2025-01-08 00:00:00.282592+00'),
('01a2aee0-45d3-7451-8de7-377dc8de73f4','1','01a2aee0-45d3-754c-b9b1-4ed91a8bde30','retry','0','start',NULL,NULL,'{"attempt":1,"delay":3190.1352741069504,"error_type":"ConnectionError","message":""}','2025-01-08 00:00:00.305916+00'),
('01a2aee0-45d6-721e-a458-8edf46ccb52e','1','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.346291+00:00","signals":[]}','2025-01-08 00:00:00.355148+00'),
('01a2aee0-45eb-71f9-b138-53b8a5a451c0','1','01a2aee0-45eb-72ed-a628-af59129b0bb5','sleep','1','decide','{}','{}','{"until":"2025-01-15T00:00:00.316007+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.340856+00'),
('01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0','1','01a2aee0-45fd-7e59-b230-13519bd017e6','sleep','1','decide','{}','{}','{"until":"2124-09-06T00:00:00.343679+00:00","signals":[["approval","default"]]}','2025-01-08 00:00:00.351611+00'),
('01a2aee0-4608-784a-a150-fd5d2ca3bde3','1','01a2aee0-4608-794c-ba97-69efeb32ad23','wait','1','collect','{"members":["01a2aee0-4608-84be-84ee-aaa149f86dc9","01a2aee0-4608-82fb-b5ad-659b5fc8b480"]}','{"nap":2}','{"on":["01a2aee0-4608-84be-84ee-aaa149f86dc9","01a2aee0-4608-82fb-b5ad-659b5fc8b480"],"policy":"fail_fast"}','2025-01-08 00:00:00.339903+00'),
('01a2aee0-4608-82fb-b5ad-659b5fc8b480','1','01a2aee0-4608-794c-ba97-69efeb32ad23','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.372487+00:00","signals":[]}','2025-01-08 00:00:00.378381+00'),
('01a2aee0-4608-84be-84ee-aaa149f86dc9','1','01a2aee0-4608-794c-ba97-69efeb32ad23','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.372487+00:00","signals":[]}','2025-01-08 00:00:00.378381+00'),
('01a2aee0-4611-831c-9903-306c37c6245c','1','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','sleep','1','wake_up','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.380596+00:00","signals":[]}','2025-01-08 00:00:00.384728+00'),
('01a2aee0-4635-7a94-ae22-edd2b9217e12','1','01a2aee0-4635-7b5e-b194-21d8d5364886','wait','1','collect','{"members":["01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0"]}','{}','{"on":["01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0"],"policy":"any"}','2025-01-08 00:00:00.391377+00'),
('01a2aee0-46f6-734b-82fd-5174af72cb8a','1','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','checkpoint','1','send','{"part":2}','{}',NULL,'2025-01-08 00:00:00.615386+00'),
('01a2aee0-4719-707b-a5e9-d3f356000383','1','01a2aee0-4719-713e-86b0-f07b29234405','sleep','1','keep_booking','{"children":["01a2aee0-4719-8e70-b1b3-35d80b31060d"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.649606+00:00","signals":[]}','2025-01-08 00:00:00.665542+00'),
('01a2aee0-4719-8e70-b1b3-35d80b31060d','1','01a2aee0-4719-713e-86b0-f07b29234405','sleep','1','keep_booking','{"children":[]}','{}','{"until":"2124-09-06T00:00:00.715586+00:00","signals":[]}','2025-01-08 00:00:00.721255+00'),
('01a2aee0-4719-8e70-b1b3-35d80b31060d','2','01a2aee0-4719-713e-86b0-f07b29234405','abort','1','keep_booking',NULL,NULL,NULL,'2025-01-08 00:00:00.75465+00'),
('01a2aee0-4853-7348-97e4-04d5ed503251','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aee0-4863-7990-9942-533d711daa79","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:00.924514+00'),
('01a2aee0-4853-7348-97e4-04d5ed503251','2','01a2aee0-483b-7d0e-8cc1-28d278839107','wait','2','call_tools','{"round":{"number":1,"response":"01a2aee0-4863-7990-9942-533d711daa79","sequential":false,"started":1,"live":{"0":"01a2aee0-4853-8976-849b-396cc08886c9"}}}','{"clerk.tool":1}','{"on":["01a2aee0-4853-8976-849b-396cc08886c9"],"policy":"any"}','2025-01-08 00:00:00.933084+00'),
('01a2aee0-4853-7348-97e4-04d5ed503251','3','01a2aee0-483b-7d0e-8cc1-28d278839107','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aee0-4853-8976-849b-396cc08886c9"]}','2025-01-08 00:00:00.951943+00'),
('01a2aee0-4853-7348-97e4-04d5ed503251','4','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','3','ask','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}',NULL,'2025-01-08 00:00:00.966818+00'),
('01a2aee0-4853-8976-849b-396cc08886c9','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','execute','{"arguments":{"item":"hats"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:00.941813+00'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','call_tools','{"round":{"number":1,"response":"01a2aee0-4913-7458-9f31-3b14b8cf7933","sequential":false,"started":0,"live":{}}}','{}',NULL,'2025-01-08 00:00:01.097998+00'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','2','01a2aee0-483b-7d0e-8cc1-28d278839107','wait','2','call_tools','{"round":{"number":1,"response":"01a2aee0-4913-7458-9f31-3b14b8cf7933","sequential":false,"started":4,"live":{"0":"01a2aee0-48f5-8272-aab1-3e3f40d1c653","1":"01a2aee0-48f5-8584-b55c-40850ed3d5aa","2":"01a2aee0-48f5-865f-8885-0cd7d457a20b","3":"01a2aee0-48f5-898b-be07-a19a08026ad0"}}}','{"clerk.tool":4}','{"on":["01a2aee0-48f5-8272-aab1-3e3f40d1c653","01a2aee0-48f5-8584-b55c-40850ed3d5aa","01a2aee0-48f5-865f-8885-0cd7d457a20b","01a2aee0-48f5-898b-be07-a19a08026ad0"],"policy":"any"}','2025-01-08 00:00:01.133439+00'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','3','01a2aee0-483b-7d0e-8cc1-28d278839107','woke','2','call_tools',NULL,NULL,'{"reason":"tasks","ended":["01a2aee0-48f5-8272-aab1-3e3f40d1c653"]}','2025-01-08 00:00:01.197306+00'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','4','01a2aee0-483b-7d0e-8cc1-28d278839107','wait','3','call_tools','{"round":{"number":1,"response":"01a2aee0-4913-7458-9f31-3b14b8cf7933","sequential":false,"started":4,"live":{"1":"01a2aee0-48f5-8584-b55c-40850ed3d5aa","2":"01a2aee0-48f5-865f-8885-0cd7d457a20b","3":"01a2aee0-48f5-898b-be07-a19a08026ad0"}}}','{"clerk.tool":4}','{"on":["01a2aee0-48f5-8584-b55c-40850ed3d5aa","01a2aee0-48f5-865f-8885-0cd7d457a20b","01a2aee0-48f5-898b-be07-a19a08026ad0"],"policy":"any"}','2025-01-08 00:00:01.232543+00'),
('01a2aee0-48f5-8272-aab1-3e3f40d1c653','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','execute','{"arguments":{"item":"gloves"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:01.164399+00'),
('01a2aee0-48f5-8584-b55c-40850ed3d5aa','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','execute','{"arguments":{"item":"boots"},"replay":"safe"}','{}',NULL,'2025-01-08 00:00:01.164399+00'),
('01a2aee0-48f5-865f-8885-0cd7d457a20b','1','01a2aee0-483b-7d0e-8cc1-28d278839107','checkpoint','1','execute','{"arguments":{},"replay":"unsafe"}','{}',NULL,'2025-01-08 00:00:01.214038+00'),
('01a2aee0-48f5-898b-be07-a19a08026ad0','1','01a2aee0-483b-7d0e-8cc1-28d278839107','sleep','1','decide','{"approval":"01a2aee0-4964-7127-af98-fcf7a440b9f8","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:01.177263+00:00","signals":[["agent.approval","01a2aee0-4964-7127-af98-fcf7a440b9f8"]]}','2025-01-08 00:00:01.180468+00');

INSERT INTO perdure.tasks (id, family_id, conversation_id, owner_id, background, name, version, maker_id, identity, made_in, ordinal, batch, called, "position", reuse, replays_in, status, phase, step, events, first_made_in, last_made_in, active, holds, marked, unwinding, orphan_reason, policy, awaiting, awaited_in, has_waiters, has_memos, has_documents, run_at, lane, unfit_workers, unfit_reason, unfit_detail, worker_id, epoch, output_pieces, attempt, restarts, unsafe, effects, has_handler, dozing, outcome_status, trace, input, args, counts, wake, outcome, origin, created_at, decided_at, ended_at) VALUES
('01a2aee0-456e-7f39-a375-729819f61c60','01a2aee0-456f-70d1-a5fb-3049c8cac741','01a2aee0-456f-70d1-a5fb-3049c8cac741',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null','{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}',NULL,'2025-01-08 00:00:00.174472+00','2025-01-08 00:00:00.217492+00','2025-01-08 00:00:00.217492+00'),
('01a2aee0-458a-77b3-abfc-620ec4e18379','01a2aee0-458a-78a6-a490-e2bffa655e89','01a2aee0-458a-78a6-a490-e2bffa655e89',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','failed',NULL,'"fail"','{}','{}','null','{"message":"declined","detail":{"code":51}}',NULL,'2025-01-08 00:00:00.217492+00','2025-01-08 00:00:00.229175+00','2025-01-08 00:00:00.229175+00'),
('01a2aee0-45b2-7234-b0c0-adce1044e67f','01a2aee0-45b2-7362-95c2-45cf8c2f0e1e','01a2aee0-45b2-7362-95c2-45cf8c2f0e1e',NULL,'false','go_wrong','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','faulted',NULL,'"fault"','{}','{}','null','{"message":"a bug","error_type":"ValueError","traceback":"Traceback (most recent call last):\n  File \"_execution.py\", line 172, in _call\n    return await _run_code(attempt), None\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"_execution.py\", line 40, in _run_code\n    return attempt.completion(await function(Context(attempt), claim.input))\n                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"app.py\", line 114, in go_wrong\n    raise Fail(\"declined\", {\"code\": 51}) if how == \"fail\" else ValueError(\"a bug\")\nValueError: a bug\n"}',NULL,'2025-01-08 00:00:00.229175+00','2025-01-08 00:00:00.23992+00','2025-01-08 00:00:00.23992+00'),
('01a2aee0-45bd-7eda-9a68-12867b8f364b','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66','01a2aee0-45bd-7f8d-b3f5-0d09dc622d66',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','wake_up','1','1','-1','-1','false','0','true','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','aborted',NULL,'"cut short"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.274346+00:00","signals":[]}','{"reason":"abort requested"}',NULL,'2025-01-08 00:00:00.23992+00','2025-01-08 00:00:00.448127+00','2025-01-08 00:00:00.448127+00'),
('01a2aee0-45c6-767b-99cf-16b12ff85d15','01a2aee0-45c6-77bb-8946-b6527d746083','01a2aee0-45c6-77bb-8946-b6527d746083',NULL,'false','retired',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','true','false','missing_task',NULL,'0',NULL,'false','false','false',NULL,'0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','orphaned',NULL,'null','{}','{}','null','{"reason":"missing_task"}',NULL,'2025-01-08 00:00:00.255311+00','2025-01-08 00:00:00.44559+00','2025-01-08 00:00:00.44559+00'),
('01a2aee0-45d3-7451-8de7-377dc8de73f4','01a2aee0-45d3-754c-b9b1-4ed91a8bde30','01a2aee0-45d3-754c-b9b1-4ed91a8bde30',NULL,'false','flaky','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:53:10.431617+00','1',NULL,NULL,NULL,NULL,'1','0','2','0','false','false','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.260004+00',NULL,NULL),
('01a2aee0-45d6-721e-a458-8edf46ccb52e','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7','01a2aee0-45d6-72a9-9350-c6cb68c4f5c7',NULL,'false','nap','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.346291+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"of tea"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.346291+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.267053+00',NULL,NULL),
('01a2aee0-45eb-71f9-b138-53b8a5a451c0','01a2aee0-45eb-72ed-a628-af59129b0bb5','01a2aee0-45eb-72ed-a628-af59129b0bb5',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-15 00:00:00.316007+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'604800','{}','{}','{"until":"2025-01-15T00:00:00.316007+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.289918+00',NULL,NULL),
('01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0','01a2aee0-45fd-7e59-b230-13519bd017e6','01a2aee0-45fd-7e59-b230-13519bd017e6',NULL,'false','review','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'true','false','false','2124-09-06 00:00:00.343679+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'3144960000','{}','{}','{"until":"2124-09-06T00:00:00.343679+00:00","signals":[["approval","default"]]}',NULL,NULL,'2025-01-08 00:00:00.305938+00',NULL,NULL),
('01a2aee0-4608-784a-a150-fd5d2ca3bde3','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-794c-ba97-69efeb32ad23',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','0','0','true','2','false','false',NULL,'fail_fast','2',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'null','{"members":["01a2aee0-4608-84be-84ee-aaa149f86dc9","01a2aee0-4608-82fb-b5ad-659b5fc8b480"]}','{"nap":2}','{"reason":"tasks","ended":["01a2aee0-4608-84be-84ee-aaa149f86dc9","01a2aee0-4608-82fb-b5ad-659b5fc8b480"]}',NULL,NULL,'2025-01-08 00:00:00.315819+00',NULL,NULL),
('01a2aee0-4608-82fb-b5ad-659b5fc8b480','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-784a-a150-fd5d2ca3bde3','false','nap','1','01a2aee0-4608-784a-a150-fd5d2ca3bde3','nap:1','0','2','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.372487+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"b"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.372487+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.339903+00',NULL,NULL),
('01a2aee0-4608-84be-84ee-aaa149f86dc9','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-794c-ba97-69efeb32ad23','01a2aee0-4608-784a-a150-fd5d2ca3bde3','false','nap','1','01a2aee0-4608-784a-a150-fd5d2ca3bde3','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','1','false','true','false','2025-01-15 00:00:00.372487+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"a"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.372487+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.339903+00',NULL,NULL),
('01a2aee0-4611-7db9-9915-08e406bfc628','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b',NULL,'false','leave_early','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'completing','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"left"',NULL,'2025-01-08 00:00:00.339903+00','2025-01-08 00:00:00.354309+00',NULL),
('01a2aee0-4611-831c-9903-306c37c6245c','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','01a2aee0-4611-7ee2-90a1-5e928ba6fc0b','01a2aee0-4611-7db9-9915-08e406bfc628','false','nap','1','01a2aee0-4611-7db9-9915-08e406bfc628','nap:0','0','1','nap:0','false','0',NULL,NULL,'sleeping','wake_up','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-15 00:00:00.380596+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"left behind"','{"price":"1.10"}','{}','{"until":"2025-01-15T00:00:00.380596+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.354309+00',NULL,NULL),
('01a2aee0-462c-7362-8ac9-940c8280a3c6','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"bees","tone":"pompous"}','{}','{}','null','"On bees: POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.354309+00','2025-01-08 00:00:00.437138+00','2025-01-08 00:00:00.437138+00'),
('01a2aee0-462c-88bd-bcb9-05b1a626537b','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7362-8ac9-940c8280a3c6','false','research','1','01a2aee0-462c-7362-8ac9-940c8280a3c6','research:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.374957+00','2025-01-08 00:00:00.412142+00','2025-01-08 00:00:00.412142+00'),
('01a2aee0-462c-8d30-806c-4b9d4e43329a','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7362-8ac9-940c8280a3c6','false','ask','1','01a2aee0-462c-7362-8ac9-940c8280a3c6','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"pompous SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"POMPOUS SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.428478+00','2025-01-08 00:00:00.428478+00','2025-01-08 00:00:00.428478+00'),
('01a2aee0-462c-8df5-ba77-27b5a60e12d5','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-88bd-bcb9-05b1a626537b','false','ask','1','01a2aee0-462c-88bd-bcb9-05b1a626537b','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/who"','{}','{}','null','"BEES/WHO"',NULL,'2025-01-08 00:00:00.374957+00','2025-01-08 00:00:00.374957+00','2025-01-08 00:00:00.374957+00'),
('01a2aee0-462c-8e88-ac8d-f3f49262c32a','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-88bd-bcb9-05b1a626537b','false','ask','1','01a2aee0-462c-88bd-bcb9-05b1a626537b','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"bees/why"','{}','{}','null','"BEES/WHY"',NULL,'2025-01-08 00:00:00.374957+00','2025-01-08 00:00:00.374957+00','2025-01-08 00:00:00.374957+00'),
('01a2aee0-462c-8ffc-8ab0-d2a9ea79602f','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-7448-86a0-38287d03ac36','01a2aee0-462c-88bd-bcb9-05b1a626537b','false','ask','1','01a2aee0-462c-88bd-bcb9-05b1a626537b','ask:0','0','3',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"','{}','{}','null','"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.390533+00','2025-01-08 00:00:00.390533+00','2025-01-08 00:00:00.390533+00'),
('01a2aee0-4635-7a94-ae22-edd2b9217e12','01a2aee0-4635-7b5e-b194-21d8d5364886','01a2aee0-4635-7b5e-b194-21d8d5364886',NULL,'false','gather','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','collect','1','1','-1','-1','true','0','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false',NULL,NULL,'"01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0"','{"members":["01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0"]}','{}','{"reason":"tasks","ended":["01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0"]}',NULL,NULL,'2025-01-08 00:00:00.359141+00',NULL,NULL),
('01a2aee0-4694-7c62-9803-c70e6e16e86e','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991',NULL,'false','essay','1',NULL,NULL,'0','0',NULL,'false','0',NULL,'0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'{"topic":"wasps","tone":"plain"}','{}','{}','null','"On bees: PLAIN SUM OF BEES/WHO AND BEES/WHY"','{"source_id":"01a2aee0-462c-7362-8ac9-940c8280a3c6","cut":"ask","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.480455+00','2025-01-08 00:00:00.480455+00'),
('01a2aee0-4694-83ac-8ab7-57e71c3b465c','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7c62-9803-c70e6e16e86e','false','research','1','01a2aee0-4694-7c62-9803-c70e6e16e86e','research:0','0','1',NULL,'true','0','stale',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00'),
('01a2aee0-4694-860d-9521-4fac33ee245d','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-83ac-8ab7-57e71c3b465c','false','ask','1','01a2aee0-4694-83ac-8ab7-57e71c3b465c','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00'),
('01a2aee0-4694-877d-a6f0-801d01f81d56','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7c62-9803-c70e6e16e86e','false','ask','1','01a2aee0-4694-7c62-9803-c70e6e16e86e','ask:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"plain SUM OF BEES/WHO AND BEES/WHY"','{}','{}','null','"PLAIN SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.47485+00','2025-01-08 00:00:00.47485+00','2025-01-08 00:00:00.47485+00'),
('01a2aee0-4694-8bb4-90f7-891cd1c30272','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-83ac-8ab7-57e71c3b465c','false','ask','1','01a2aee0-4694-83ac-8ab7-57e71c3b465c','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00'),
('01a2aee0-4694-8d41-b0ef-d78098d46480','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','01a2aee0-4694-83ac-8ab7-57e71c3b465c','false','ask','1','01a2aee0-4694-83ac-8ab7-57e71c3b465c','ask:0','0','3',NULL,'true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"sum of BEES/WHO and BEES/WHY"',NULL,NULL,NULL,'"SUM OF BEES/WHO AND BEES/WHY"',NULL,'2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00','2025-01-08 00:00:00.466862+00'),
('01a2aee0-46f6-734b-82fd-5174af72cb8a','01a2aee0-46f6-7437-b1e0-e5edcb720ebb','01a2aee0-46f6-7437-b1e0-e5edcb720ebb',NULL,'false','upload','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','send','1','1','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','true',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','1','1','0','false','false','false','false',NULL,NULL,'null','{"part":2}','{}','null',NULL,NULL,'2025-01-08 00:00:00.576525+00',NULL,NULL),
('01a2aee0-4712-70f3-bcd4-e434a4d05fbc','01a2aee0-4712-71df-9981-32270a99ef74','01a2aee0-4712-71df-9981-32270a99ef74',NULL,'false','email','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','true','true','false','false',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.578873+00',NULL,NULL),
('01a2aee0-4719-707b-a5e9-d3f356000383','01a2aee0-4719-713e-86b0-f07b29234405','01a2aee0-4719-713e-86b0-f07b29234405',NULL,'false','booking','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'sleeping','keep_booking','1','1','0','0','true','1','true','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','true','false',NULL,NULL,'true','{"children":["01a2aee0-4719-8e70-b1b3-35d80b31060d"]}','{"booking":1}','{"until":"2124-09-06T00:00:00.649606+00:00","signals":[]}',NULL,NULL,'2025-01-08 00:00:00.586088+00',NULL,NULL),
('01a2aee0-4719-8e70-b1b3-35d80b31060d','01a2aee0-4719-713e-86b0-f07b29234405','01a2aee0-4719-713e-86b0-f07b29234405','01a2aee0-4719-707b-a5e9-d3f356000383','false','booking','1','01a2aee0-4719-707b-a5e9-d3f356000383','booking:0','0','1','booking:0','false','0',NULL,NULL,'running','keep_booking','1','2','-1','-1','true','0','true','true',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','2','0','1','0','false','false','true','false',NULL,NULL,'false','{"children":[]}','{}','null',NULL,NULL,'2025-01-08 00:00:00.665542+00',NULL,NULL),
('01a2aee0-471f-73a4-b408-b16ff045eaae','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8',NULL,'false','order','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','0','0','true','1','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','false','false','false','true',NULL,NULL,'["tea","jam","oat"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.592475+00',NULL,NULL),
('01a2aee0-471f-8278-bc1c-bffd6738cdb4','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-73a4-b408-b16ff045eaae','false','ask','1','01a2aee0-471f-73a4-b408-b16ff045eaae','ask:0','0','1',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"price"','{}','{}','null','"PRICE"',NULL,'2025-01-08 00:00:00.623293+00','2025-01-08 00:00:00.623293+00','2025-01-08 00:00:00.623293+00'),
('01a2aee0-471f-83aa-8b44-2b13324667db','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-73a4-b408-b16ff045eaae','false','book_keeping','1','01a2aee0-471f-73a4-b408-b16ff045eaae','book_keeping:0','0','2',NULL,'true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"ordered"','{}','{}','null','2',NULL,'2025-01-08 00:00:00.688504+00','2025-01-08 00:00:00.713921+00','2025-01-08 00:00:00.713921+00'),
('01a2aee0-471f-867f-9d99-1b5b7c554276','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-73a4-b408-b16ff045eaae','false','pack','1','01a2aee0-471f-73a4-b408-b16ff045eaae','pack:1','0','4','pack:0','true','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','false','false','false','false',NULL,NULL,'"jam"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.763217+00',NULL,NULL),
('01a2aee0-471f-8c7f-b9a7-da7286b9f0e1','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-7464-a37a-0d57ca233ae8','01a2aee0-471f-73a4-b408-b16ff045eaae','false','pack','1','01a2aee0-471f-73a4-b408-b16ff045eaae','pack:0','0','3','pack:0','true','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'"tea"','{}','{}','null','"packed tea"',NULL,'2025-01-08 00:00:00.734444+00','2025-01-08 00:00:00.734444+00','2025-01-08 00:00:00.734444+00'),
('01a2aee0-472c-7c7c-a414-3a3d40e407c3','01a2aee0-472c-7db7-a43f-b00d02b51e42','01a2aee0-472c-7db7-a43f-b00d02b51e42',NULL,'false','trial','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','false','false','false','true',NULL,NULL,'null','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.606307+00',NULL,NULL),
('01a2aee0-47f3-79ed-9552-573b8ed7d4e2','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'["first"]','{}','{}','null','"re: first"',NULL,'2025-01-08 00:00:00.810246+00','2025-01-08 00:00:00.81829+00','2025-01-08 00:00:00.81829+00'),
('01a2aee0-480f-776a-9aa8-55c22d089b96','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca','01a2aee0-47e5-7555-b31d-e0a3c0fa8aca',NULL,'false','desk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','false','false','false','false',NULL,NULL,'["second"]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:00.83379+00',NULL,NULL),
('01a2aee0-4853-7348-97e4-04d5ed503251','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','ask','3','4','1','1','false','0','false','false',NULL,'any','0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','1','1','0','false','false','true','false','completed',NULL,'["Count the hats."]','{"turn":{"rounds":1,"failures":0,"interruptions":0,"compacted":false,"overflowed":false}}','{"clerk.tool":1}','null','"4"',NULL,'2025-01-08 00:00:00.90285+00','2025-01-08 00:00:00.976264+00','2025-01-08 00:00:00.976264+00'),
('01a2aee0-4853-8976-849b-396cc08886c9','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-4853-7348-97e4-04d5ed503251','false','clerk.tool','1','01a2aee0-4853-7348-97e4-04d5ed503251','clerk.tool:0','1','1','clerk.tool:0','false','6',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"C0","name":"count","arguments":{"item":"hats"}}','{"arguments":{"item":"hats"},"replay":"safe"}','{}','null','"4"',NULL,'2025-01-08 00:00:00.933084+00','2025-01-08 00:00:00.94501+00','2025-01-08 00:00:00.94501+00'),
('01a2aee0-48b7-746b-8ba1-f79870f6da6e','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107',NULL,'false','clerk.compact','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','"01a2aee0-48dc-79d1-a57a-f8ae6b531b1d"',NULL,'2025-01-08 00:00:01.004997+00','2025-01-08 00:00:01.037663+00','2025-01-08 00:00:01.037663+00'),
('01a2aee0-48b7-824c-b3a9-170858bae5b4','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48b7-746b-8ba1-f79870f6da6e','false','clerk.summarize','1','01a2aee0-48b7-746b-8ba1-f79870f6da6e','clerk.summarize:0','0','1',NULL,'true','12',NULL,NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','false','false','false','completed',NULL,'null','{}','{}','null','{"text":"There are 4 hats.","cut":"01a2aee0-4863-7990-9942-533d711daa79","replaces":"01a2aee0-4853-7369-8ad5-41c51e08fdc5"}',NULL,'2025-01-08 00:00:01.026818+00','2025-01-08 00:00:01.026818+00','2025-01-08 00:00:01.026818+00'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'waiting','call_tools','3','4','1','1','true','3','false','false',NULL,'any','1',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'2','0','1','0','false','false','true','false',NULL,NULL,'["Do it all."]','{"round":{"number":1,"response":"01a2aee0-4913-7458-9f31-3b14b8cf7933","sequential":false,"started":4,"live":{"1":"01a2aee0-48f5-8584-b55c-40850ed3d5aa","2":"01a2aee0-48f5-865f-8885-0cd7d457a20b","3":"01a2aee0-48f5-898b-be07-a19a08026ad0"}}}','{"clerk.tool":4}','{"reason":"tasks","ended":["01a2aee0-48f5-8584-b55c-40850ed3d5aa","01a2aee0-48f5-865f-8885-0cd7d457a20b","01a2aee0-48f5-898b-be07-a19a08026ad0"]}',NULL,NULL,'2025-01-08 00:00:01.063736+00',NULL,NULL),
('01a2aee0-48f5-8272-aab1-3e3f40d1c653','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-7854-ab97-0a49e1681577','false','clerk.tool','1','01a2aee0-48f5-7854-ab97-0a49e1681577','clerk.tool:0','1','1','clerk.tool:0','false','21',NULL,NULL,'terminal','execute','1','1','-1','-1','false','0','false','false',NULL,NULL,'0','2','false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false','completed',NULL,'{"id":"D0","name":"count","arguments":{"item":"gloves"}}','{"arguments":{"item":"gloves"},"replay":"safe"}','{}','null','"6"',NULL,'2025-01-08 00:00:01.133439+00','2025-01-08 00:00:01.17036+00','2025-01-08 00:00:01.17036+00'),
('01a2aee0-48f5-8584-b55c-40850ed3d5aa','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-7854-ab97-0a49e1681577','false','clerk.tool','1','01a2aee0-48f5-7854-ab97-0a49e1681577','clerk.tool:1','1','2','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D1","name":"count","arguments":{"item":"boots"}}','{"arguments":{"item":"boots"},"replay":"safe"}','{}','null',NULL,NULL,'2025-01-08 00:00:01.133439+00',NULL,NULL),
('01a2aee0-48f5-865f-8885-0cd7d457a20b','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-7854-ab97-0a49e1681577','false','clerk.tool','1','01a2aee0-48f5-7854-ab97-0a49e1681577','clerk.tool:2','1','3','clerk.tool:0','false','21',NULL,NULL,'running','execute','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','true','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','1','1','0','false','true','false','false',NULL,NULL,'{"id":"D2","name":"ship","arguments":{}}','{"arguments":{},"replay":"unsafe"}','{}','null',NULL,NULL,'2025-01-08 00:00:01.133439+00',NULL,NULL),
('01a2aee0-48f5-898b-be07-a19a08026ad0','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-483b-7d0e-8cc1-28d278839107','01a2aee0-48f5-7854-ab97-0a49e1681577','false','clerk.tool','1','01a2aee0-48f5-7854-ab97-0a49e1681577','clerk.tool:3','1','4','clerk.tool:0','false','21',NULL,NULL,'sleeping','decide','1','1','-1','-1','true','0','false','false',NULL,NULL,'0','3','false','false','false','2124-09-06 00:00:01.177263+00','1',NULL,NULL,NULL,NULL,'1','0','1','0','false','true','false','false',NULL,NULL,'{"id":"D3","name":"refund","arguments":{"cents":500}}','{"approval":"01a2aee0-4964-7127-af98-fcf7a440b9f8","arguments":{"cents":500},"reason":"It is money."}','{}','{"until":"2124-09-06T00:00:01.177263+00:00","signals":[["agent.approval","01a2aee0-4964-7127-af98-fcf7a440b9f8"]]}',NULL,NULL,'2025-01-08 00:00:01.133439+00',NULL,NULL),
('01a2aee0-49c1-706e-a175-fbe66a1c7584','01a2aee0-49bb-74b1-aca9-48463c923453','01a2aee0-49bb-74b1-aca9-48463c923453',NULL,'false','clerk','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'running','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,'01a2aee0-46e2-73b3-b87d-450d1fba3369','1','1','1','0','false','false','true','false',NULL,NULL,'["Tell a story."]','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.267259+00',NULL,NULL),
('01a2aee0-4a53-71ef-9b98-95c10f6ebdc6','01a2aee0-4a53-7352-94f8-2e92d31d3198','01a2aee0-4a53-7352-94f8-2e92d31d3198',NULL,'false','echo','1',NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:01.415026+00','1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"text":"tea \u0000 \ud800 \u00e9 \ud83e\uded6 ''quoted'' \\ 100%","price":"9.50","sent":"2025-01-01T00:00:00+00:00","due":"2025-02-28","takes":"P2DT0.000001S","code":"00000000-0000-0000-0000-000000000007","seal":"/wA=","size":"large","tags":["a","b"],"weights":{"2":1.0,"1":1e+16},"place":[-1,1180591620717411303424]}','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.415026+00',NULL,NULL),
('01a2aee0-4a5b-7758-97b2-18e9c77b0327','01a2aee0-4a5b-7806-9866-e64ac8be7831','01a2aee0-4a5b-7806-9866-e64ac8be7831',NULL,'false','go_wrong',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,NULL,'pending','start','0','0','-1','-1','true','0','false','false',NULL,NULL,'0',NULL,'false','false','false','2025-01-08 00:00:01.420265+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'"fail"','{}','{}','null',NULL,NULL,'2025-01-08 00:00:01.420265+00',NULL,NULL),
('01a2aee0-4a62-7169-8c95-6f57c163f6d7','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-719a-b5e9-14da41313156',NULL,'false','essay',NULL,NULL,NULL,'0','0',NULL,'false','0',NULL,'0','pending','start','0','0','0','0','true','0','false','false',NULL,NULL,'0',NULL,'false','true','false','2025-01-08 00:00:01.458951+00','0',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false',NULL,NULL,'{"topic":"bees","tone":"brief"}','{}','{}','null',NULL,'{"source_id":"01a2aee0-462c-7362-8ac9-940c8280a3c6","cut":"research:0/ask:0","next_call":"research:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:01.458951+00',NULL,NULL),
('01a2aee0-4a62-8467-ba80-c3a908ded2aa','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-8f7c-9eaa-3d79fc0a9b48','false','ask','1','01a2aee0-4a62-8f7c-9eaa-3d79fc0a9b48','ask:key:%2Fwhy','0','2','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/why"',NULL,NULL,NULL,'"BEES/WHY"',NULL,'2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00'),
('01a2aee0-4a62-8710-824e-73bc375c1233','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-8f7c-9eaa-3d79fc0a9b48','false','ask','1','01a2aee0-4a62-8f7c-9eaa-3d79fc0a9b48','ask:key:%2Fwho','0','1','ask:key:%2Fwho','true','0','reused',NULL,'terminal','start','0','0','-1','-1','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','completed',NULL,'"bees/who"',NULL,NULL,NULL,'"BEES/WHO"',NULL,'2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00'),
('01a2aee0-4a62-8f7c-9eaa-3d79fc0a9b48','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-719a-b5e9-14da41313156','01a2aee0-4a62-7169-8c95-6f57c163f6d7','false','research','1','01a2aee0-4a62-7169-8c95-6f57c163f6d7','research:0','0','1',NULL,'true','0','dormant','0','terminal','start','0','0','0','0','false','0','false','false',NULL,NULL,'0',NULL,'false','false','false',NULL,'1',NULL,NULL,NULL,NULL,'0','0','1','0','false','false','false','false','aborted',NULL,'"bees"','{}','{}','null','{"reason":"the fork has not reached this call"}','{"source_id":"01a2aee0-462c-88bd-bcb9-05b1a626537b","cut":"research:0/ask:0","next_call":"ask:0","on_stale":"reuse","source_input":null}','2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00','2025-01-08 00:00:01.458951+00');

INSERT INTO perdure.usages (task_id, id, family_id, model, input_tokens, output_tokens, cost) VALUES
('01a2aee0-462c-8d30-806c-4b9d4e43329a','01a2aee0-4679-75ec-9d55-5a88a6be47f4','01a2aee0-462c-7448-86a0-38287d03ac36','oracle','10','2','0.25'),
('01a2aee0-462c-8df5-ba77-27b5a60e12d5','01a2aee0-463e-7f88-a68d-a2d890c3843e','01a2aee0-462c-7448-86a0-38287d03ac36','oracle','10','2','0.25'),
('01a2aee0-462c-8e88-ac8d-f3f49262c32a','01a2aee0-463f-715d-920f-5b2fe54bea41','01a2aee0-462c-7448-86a0-38287d03ac36','oracle','10','2','0.25'),
('01a2aee0-462c-8ffc-8ab0-d2a9ea79602f','01a2aee0-4652-7c8e-8609-eec6f2b8b377','01a2aee0-462c-7448-86a0-38287d03ac36','oracle','10','2','0.25'),
('01a2aee0-4694-860d-9521-4fac33ee245d','01a2aee0-469e-78c4-9b9b-a38bba81d20d','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','oracle','10','2','0.25'),
('01a2aee0-4694-877d-a6f0-801d01f81d56','01a2aee0-46aa-7360-a1f6-05d2fb1e60d3','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','oracle','10','2','0.25'),
('01a2aee0-4694-8bb4-90f7-891cd1c30272','01a2aee0-469e-7955-9a05-a614a386f0fa','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','oracle','10','2','0.25'),
('01a2aee0-4694-8d41-b0ef-d78098d46480','01a2aee0-469e-7999-b3a2-d29e7b80a8f2','01a2aee0-4694-7ca3-a00a-b9b6b1c01991','oracle','10','2','0.25'),
('01a2aee0-471f-8278-bc1c-bffd6738cdb4','01a2aee0-4738-73cc-a090-63886d729910','01a2aee0-471f-7464-a37a-0d57ca233ae8','oracle','10','2','0.25'),
('01a2aee0-4853-7348-97e4-04d5ed503251','01a2aee0-4863-7a82-85f3-9f3dada71a4b','01a2aee0-483b-7d0e-8cc1-28d278839107','scripted','100','10','0.01'),
('01a2aee0-4853-7348-97e4-04d5ed503251','01a2aee0-489d-75f8-8076-7c0f964de999','01a2aee0-483b-7d0e-8cc1-28d278839107','scripted','100','10','0.01'),
('01a2aee0-48f5-7854-ab97-0a49e1681577','01a2aee0-4913-7547-886e-fb5cd6f6f92a','01a2aee0-483b-7d0e-8cc1-28d278839107','scripted','100','10','0.01'),
('01a2aee0-4a62-8467-ba80-c3a908ded2aa','01a2aee0-4a7a-79d8-b020-caa39d2076df','01a2aee0-4a62-719a-b5e9-14da41313156','oracle','10','2','0.25'),
('01a2aee0-4a62-8710-824e-73bc375c1233','01a2aee0-4a7a-78f0-b82b-a8238f627929','01a2aee0-4a62-719a-b5e9-14da41313156','oracle','10','2','0.25');

INSERT INTO perdure.waits (member_id, waiter_id, step, family_id, due) VALUES
('01a2aee0-45fd-7d32-ac56-7e06a8fdb4b0','01a2aee0-4635-7a94-ae22-edd2b9217e12','1','01a2aee0-4635-7b5e-b194-21d8d5364886','false');

INSERT INTO perdure.worker_tasks (worker_id, name, version, migrates) VALUES
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','ask','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','echo','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','essay','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','flaky','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','gather','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','go_wrong','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','leave_early','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','nap','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','research','1','false'),
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','review','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','ask','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','book_keeping','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','booking','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','clerk','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','clerk.compact','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','clerk.summarize','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','clerk.tool','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','desk','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','email','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','order','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','pack','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','trial','1','false'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','upload','1','false');

INSERT INTO perdure.workers (id, host, pid, state, lease, lock_key, started_at, beat_at) VALUES
('01a2aee0-4544-7842-85a5-7bb3fb8bd380','gone','1','stopped','30','1346655824648931657','2025-01-08 00:00:01.527179+00','2025-01-08 00:00:01.527182+00'),
('01a2aee0-46e2-73b3-b87d-450d1fba3369','gone','1','live','30','278582839256864302','2025-01-08 00:00:01.527185+00','2025-01-08 00:00:01.527185+00');
