CREATE TABLE pgbroker.pause (
    kind text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, name)
);
COMMENT ON TABLE pgbroker.pause IS 'Each TYPE, QUEUE and TENANT that no node claims from.';

CREATE TABLE pgbroker.type_limit (
    type        text COLLATE "C" PRIMARY KEY,
    declared    jsonb,
    override    jsonb,
    applied     jsonb,
    next_at     timestamptz,
    next_tenant text COLLATE "C" NOT NULL DEFAULT '',
    renamed_to  text COLLATE "C"
);
COMMENT ON TABLE pgbroker.type_limit IS 'The types that have limits. Claims of one type take turns on its row.';
COMMENT ON COLUMN pgbroker.type_limit.renamed_to IS 'Set on a former name. Its jobs are in key_queue, permit and rate_usage under this one.';
COMMENT ON COLUMN pgbroker.type_limit.declared IS 'The limits on the handler.';
COMMENT ON COLUMN pgbroker.type_limit.override IS 'The limits that were set at run time.';
COMMENT ON COLUMN pgbroker.type_limit.applied IS 'The limits that the last claim saw.';
COMMENT ON COLUMN pgbroker.type_limit.next_tenant IS 'Tenants take turns in the order of their names, from this one on.';
COMMENT ON COLUMN pgbroker.type_limit.next_at IS 'When time alone lets another job through.';

CREATE TABLE pgbroker.key_queue (
    id     bigint PRIMARY KEY,
    run_at timestamptz NOT NULL,
    rank   integer NOT NULL,
    token  integer NOT NULL,
    type   text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT ''
);
-- The conditions of this index and the next are always true. On statistics from an empty table, they
-- keep a search by primary key from choosing them.
CREATE INDEX key_queue_order ON pgbroker.key_queue (type, tenant, key, rank, run_at, id) WHERE type IS NOT NULL;
COMMENT ON TABLE pgbroker.key_queue IS 'Due jobs of types that are limited by key, in a queue for each key. Jobs without one share the empty key.';
COMMENT ON COLUMN pgbroker.key_queue.rank IS 'With run_at: the same for all jobs of an ordered type, so that the id decides.';

CREATE TABLE pgbroker.key_head (
    open_at timestamptz NOT NULL,
    run_at  timestamptz NOT NULL,
    id      bigint NOT NULL,
    rank    integer NOT NULL,
    type    text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    tenant  text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (type, tenant, key)
);
CREATE INDEX key_head_order ON pgbroker.key_head (type, tenant, rank, run_at, id) WHERE open_at IS NOT NULL;
COMMENT ON TABLE pgbroker.key_head IS 'The first queued job of each key that has a free permit. A full key has no row, and so costs a claim nothing.';
COMMENT ON COLUMN pgbroker.key_head.open_at IS 'When its rate limit or hold lets it go on.';

CREATE TABLE pgbroker.permit (
    id           bigint PRIMARY KEY,
    lease_number bigint NOT NULL,
    node_id      uuid NOT NULL,
    token        integer NOT NULL,
    cancelled    boolean NOT NULL DEFAULT false,
    type         text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX permit_key ON pgbroker.permit (type, tenant, key);
COMMENT ON TABLE pgbroker.permit IS 'Runs that count against a limit. The next claim frees those that are over, however they ended.';
COMMENT ON COLUMN pgbroker.permit.cancelled IS 'The job is gone, but its handler may not have left yet.';

CREATE TABLE pgbroker.rate_usage (
    type   text COLLATE "C" NOT NULL,
    kind   text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    until  timestamptz NOT NULL,
    used   integer NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (type, kind, tenant, key, until)
);
CREATE INDEX rate_usage_until ON pgbroker.rate_usage (until);
COMMENT ON TABLE pgbroker.rate_usage IS 'Starts that still count against the rate of a TYPE or a KEY, and each HOLD on a key.';
