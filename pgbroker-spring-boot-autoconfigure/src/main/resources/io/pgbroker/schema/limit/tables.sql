CREATE TABLE pgbroker.pause (
    kind text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, name)
);
COMMENT ON TABLE pgbroker.pause IS 'Each TYPE, QUEUE and TENANT that no node claims from.';

CREATE TABLE pgbroker.type_limit (
    type         text COLLATE "C" PRIMARY KEY,
    declared     jsonb,
    override     jsonb,
    renamed_to   text COLLATE "C",
    clock_offset interval NOT NULL DEFAULT '0'
);
COMMENT ON TABLE pgbroker.type_limit IS 'The types that have limits. Claims of one type take turns on its row.';
COMMENT ON COLUMN pgbroker.type_limit.renamed_to IS 'Set on a former name. Its jobs are in key_queue, permit and rate_usage under this one.';
COMMENT ON COLUMN pgbroker.type_limit.declared IS 'The limits on the handler.';
COMMENT ON COLUMN pgbroker.type_limit.override IS 'The limits that were set at run time.';
COMMENT ON COLUMN pgbroker.type_limit.clock_offset IS 'How far the database''s clock has stepped back. The type''s rates run on a clock that has not.';

CREATE SEQUENCE pgbroker.limit_version;
COMMENT ON SEQUENCE pgbroker.limit_version IS 'Numbers the rows that claims replace. A search for the highest passes none of the dead ones that an old snapshot keeps.';

CREATE TABLE pgbroker.admission (
    type              text COLLATE "C" NOT NULL,
    version           bigint NOT NULL,
    node_id           uuid,
    lease_number      bigint,
    clock             timestamptz NOT NULL,
    limits            jsonb NOT NULL,
    names             text[] NOT NULL,
    by_key            boolean NOT NULL,
    has_holds         boolean NOT NULL,
    has_backlog       boolean NOT NULL,
    running           bigint[] NOT NULL,
    seen              pg_snapshot NOT NULL,
    marked_from       xid8 NOT NULL,
    server_started_at timestamptz NOT NULL,
    scanned_at        timestamptz NOT NULL,
    first_turn        bigint NOT NULL,
    opened_until      timestamptz NOT NULL,
    review_tenant     text COLLATE "C",
    review_key        text COLLATE "C",
    next_at           timestamptz,
    PRIMARY KEY (type, version)
);
COMMENT ON TABLE pgbroker.admission IS 'What the last claim of each limited type saw, and where the next one goes on.';
COMMENT ON COLUMN pgbroker.admission.names IS 'The type''s own name, and its former ones.';
COMMENT ON COLUMN pgbroker.admission.by_key IS 'Whether its jobs pass through key_queue.';
COMMENT ON COLUMN pgbroker.admission.has_backlog IS 'Whether an ordered type may have queued jobs from before it was ordered.';
COMMENT ON COLUMN pgbroker.admission.scanned_at IS 'When the first ready job of each tenant was last looked up.';
COMMENT ON COLUMN pgbroker.admission.running IS 'The permits whose runs were not over.';
COMMENT ON COLUMN pgbroker.admission.seen IS 'The transactions whose ready jobs limit_lane knows of.';
COMMENT ON COLUMN pgbroker.admission.marked_from IS 'Earlier transactions may not have seen that the type has limits.';
COMMENT ON COLUMN pgbroker.admission.first_turn IS 'No lane has an earlier turn.';
COMMENT ON COLUMN pgbroker.admission.opened_until IS 'No key has an earlier open_at.';
COMMENT ON COLUMN pgbroker.admission.review_key IS 'With review_tenant: the keys from this one on have yet to be checked against new limits.';
COMMENT ON COLUMN pgbroker.admission.next_at IS 'When time alone lets another job through, by the database''s clock.';
ALTER TABLE pgbroker.admission ALTER running SET STORAGE EXTERNAL;

CREATE TABLE pgbroker.limit_lane (
    type         text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL,
    version      bigint NOT NULL,
    turn         bigint,
    ready_rank   integer,
    ready_run_at timestamptz,
    ready_id     bigint,
    open_rank    integer,
    open_run_at  timestamptz,
    open_id      bigint,
    PRIMARY KEY (type, tenant, version)
);
CREATE INDEX limit_lane_turn ON pgbroker.limit_lane (type, turn) WHERE turn IS NOT NULL;
COMMENT ON TABLE pgbroker.limit_lane IS 'Where each tenant''s jobs of a limited type begin.';
COMMENT ON COLUMN pgbroker.limit_lane.turn IS 'Its place among the lanes that have work, or null if it has none.';
COMMENT ON COLUMN pgbroker.limit_lane.ready_id IS 'With ready_rank and ready_run_at: no job in ready comes before this. Null if there is none.';
COMMENT ON COLUMN pgbroker.limit_lane.open_id IS 'With open_rank and open_run_at: no key that has room comes before this. Null if there is none.';

CREATE TABLE pgbroker.key_queue (
    id     bigint PRIMARY KEY,
    run_at timestamptz NOT NULL,
    rank   integer NOT NULL,
    token  integer NOT NULL,
    type   text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT '',
    turn   bigint NOT NULL DEFAULT 9223372036854775807
);
-- The condition is always true. On statistics from an empty table, it keeps a search by id from choosing this index.
CREATE INDEX key_queue_order ON pgbroker.key_queue (type, tenant, key, turn, rank, run_at, id) WHERE type IS NOT NULL;
COMMENT ON TABLE pgbroker.key_queue IS 'Due jobs of types that are limited by key, in a queue for each key. Jobs without one share the empty key.';
COMMENT ON COLUMN pgbroker.key_queue.turn IS 'Decides before priority. For an ordered type it is the id, or 0 once the job has begun. Other jobs share the last turn.';

CREATE TABLE pgbroker.key_head (
    type    text COLLATE "C" NOT NULL,
    tenant  text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    permits integer NOT NULL,
    room    integer NOT NULL,
    open_at timestamptz,
    turn    bigint,
    rank    integer,
    run_at  timestamptz,
    id      bigint,
    PRIMARY KEY (type, tenant, key, version)
);
CREATE INDEX key_head_order ON pgbroker.key_head (type, tenant, rank, run_at, id) WHERE room > 0;
CREATE INDEX key_head_opening ON pgbroker.key_head (type, open_at) WHERE open_at IS NOT NULL;
COMMENT ON TABLE pgbroker.key_head IS 'Each key that has queued jobs or permits. One without room costs a claim nothing.';
COMMENT ON COLUMN pgbroker.key_head.room IS 'How many of its jobs may start. It is 0 if it has none.';
COMMENT ON COLUMN pgbroker.key_head.open_at IS 'When its rate limit or hold lets it go on, if nothing else stops it.';
COMMENT ON COLUMN pgbroker.key_head.id IS 'With turn, rank and run_at: its first queued job, which a claim, cancel or merge may have taken since.';

CREATE TABLE pgbroker.permit (
    id           bigint PRIMARY KEY,
    lease_number bigint NOT NULL,
    node_id      uuid NOT NULL,
    token        integer NOT NULL,
    cancelled    boolean NOT NULL DEFAULT false,
    type         text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL DEFAULT '',
    claimed_at   timestamptz,
    refundable   boolean NOT NULL DEFAULT false
);
CREATE INDEX permit_key ON pgbroker.permit (type, tenant, key);
COMMENT ON TABLE pgbroker.permit IS 'Runs that count against a limit. The next claim frees those that are over, however they ended.';
COMMENT ON COLUMN pgbroker.permit.cancelled IS 'The job is gone, but its handler may not have left yet.';
COMMENT ON COLUMN pgbroker.permit.refundable IS 'It counts against a rate, and its worker has yet to say that it starts.';

CREATE TABLE pgbroker.abandoned_permit (
    type   text COLLATE "C" NOT NULL,
    id     bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    PRIMARY KEY (type, id)
);
COMMENT ON TABLE pgbroker.abandoned_permit IS 'Permits whose jobs were cancelled between two runs. Marking the permit itself would lock it.';

CREATE TABLE pgbroker.rate_usage (
    type    text COLLATE "C" NOT NULL,
    kind    text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    until   timestamptz NOT NULL,
    used    integer NOT NULL,
    tenant  text COLLATE "C" NOT NULL DEFAULT '',
    last_at timestamptz,
    PRIMARY KEY (type, kind, tenant, key, until)
);
-- The condition is always true, and keeps a search by key from choosing this index.
CREATE INDEX rate_usage_until ON pgbroker.rate_usage (until) WHERE until > '-infinity';
COMMENT ON TABLE pgbroker.rate_usage IS 'Starts that still count against the rate of a TYPE or a KEY, and each HOLD on a key.';
COMMENT ON COLUMN pgbroker.rate_usage.last_at IS 'The latest of these starts. They count for one period from then, of the limit that is in force.';
