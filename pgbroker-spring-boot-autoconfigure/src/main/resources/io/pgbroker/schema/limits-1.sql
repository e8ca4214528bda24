CREATE TABLE pgbroker.pause (
    kind text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, name)
);
COMMENT ON TABLE pgbroker.pause IS 'Each TYPE, QUEUE and TENANT that no node claims from.';

CREATE TABLE pgbroker.gate (
    type        text COLLATE "C" PRIMARY KEY,
    declared    jsonb,
    override    jsonb,
    applied     jsonb,
    next_at     timestamptz,
    next_tenant text COLLATE "C" NOT NULL DEFAULT ''
);
COMMENT ON TABLE pgbroker.gate IS 'The types that have limits. Claims of one type take turns on its row.';
COMMENT ON COLUMN pgbroker.gate.declared IS 'The limits on the handler.';
COMMENT ON COLUMN pgbroker.gate.override IS 'The limits that were set at run time.';
COMMENT ON COLUMN pgbroker.gate.applied IS 'The limits that the last claim saw.';
COMMENT ON COLUMN pgbroker.gate.next_tenant IS 'Tenants take turns in the order of their names, from this one on.';
COMMENT ON COLUMN pgbroker.gate.next_at IS 'When time alone lets another job through.';

CREATE TABLE pgbroker.held (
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
CREATE INDEX held_line ON pgbroker.held (type, tenant, key, rank, run_at, id) WHERE type IS NOT NULL;
COMMENT ON TABLE pgbroker.held IS 'Due jobs of types that are limited by key, in a line for each key. Jobs without one share the empty key.';
COMMENT ON COLUMN pgbroker.held.rank IS 'With run_at: the same for all jobs of an ordered type, so that the id decides.';

CREATE TABLE pgbroker.line (
    open_at timestamptz NOT NULL,
    run_at  timestamptz NOT NULL,
    id      bigint NOT NULL,
    rank    integer NOT NULL,
    type    text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    tenant  text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (type, tenant, key)
);
CREATE INDEX line_order ON pgbroker.line (type, tenant, rank, run_at, id) WHERE open_at IS NOT NULL;
COMMENT ON TABLE pgbroker.line IS 'The first held job of each key that has a free slot. A full key has no row, and so costs a claim nothing.';
COMMENT ON COLUMN pgbroker.line.open_at IS 'When its rate limit or hold lets it go on.';

CREATE TABLE pgbroker.slot (
    id           bigint PRIMARY KEY,
    lease_number bigint NOT NULL,
    node_id      uuid NOT NULL,
    token        integer NOT NULL,
    cancelled    boolean NOT NULL DEFAULT false,
    type         text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX slot_key ON pgbroker.slot (type, tenant, key);
COMMENT ON TABLE pgbroker.slot IS 'Runs that count against a limit. The next claim frees those that are over, however they ended.';
COMMENT ON COLUMN pgbroker.slot.cancelled IS 'The job is gone, but its handler may not have left yet.';

CREATE TABLE pgbroker.allowance (
    type   text COLLATE "C" NOT NULL,
    kind   text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    until  timestamptz NOT NULL,
    used   integer NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (type, kind, tenant, key, until)
);
CREATE INDEX allowance_until ON pgbroker.allowance (until);
COMMENT ON TABLE pgbroker.allowance IS 'Starts that still count against the rate of a TYPE or a KEY, and each HOLD on a key.';
