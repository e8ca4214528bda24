CREATE TABLE ${schema}.pause (
    is_queue boolean NOT NULL,
    name     text COLLATE "C" NOT NULL,
    PRIMARY KEY (name, is_queue)
);
COMMENT ON TABLE ${schema}.pause IS 'The types and queues that no node claims from.';

CREATE TABLE ${schema}.gate (
    type     text COLLATE "C" PRIMARY KEY,
    declared jsonb,
    override jsonb,
    applied  jsonb,
    next_at  timestamptz
);
COMMENT ON TABLE ${schema}.gate IS 'The types that have limits. Claims of one type take turns on its row.';
COMMENT ON COLUMN ${schema}.gate.declared IS 'The limits on the handler.';
COMMENT ON COLUMN ${schema}.gate.override IS 'The limits that were set at run time.';
COMMENT ON COLUMN ${schema}.gate.applied IS 'The limits that the last claim saw.';
COMMENT ON COLUMN ${schema}.gate.next_at IS 'When time alone lets another job through.';

CREATE TABLE ${schema}.held (
    id     bigint PRIMARY KEY,
    run_at timestamptz NOT NULL,
    rank   integer NOT NULL,
    token  integer NOT NULL,
    type   text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL
);
-- The conditions of this index and the next are always true. On statistics from an empty table, they
-- keep a search by primary key from choosing them.
CREATE INDEX held_line ON ${schema}.held (type, key, rank, run_at, id) WHERE type IS NOT NULL;
COMMENT ON TABLE ${schema}.held IS 'Due jobs of types that are limited by key, in a line for each key. Jobs without one share the empty key.';
COMMENT ON COLUMN ${schema}.held.rank IS 'With run_at: the same for all jobs of an ordered type, so that the id decides.';

CREATE TABLE ${schema}.line (
    open_at timestamptz NOT NULL,
    run_at  timestamptz NOT NULL,
    id      bigint NOT NULL,
    rank    integer NOT NULL,
    type    text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    PRIMARY KEY (type, key)
);
CREATE INDEX line_order ON ${schema}.line (type, rank, run_at, id) WHERE open_at IS NOT NULL;
COMMENT ON TABLE ${schema}.line IS 'The first held job of each key that has a free slot. A full key has no row, and so costs a claim nothing.';
COMMENT ON COLUMN ${schema}.line.open_at IS 'When its rate limit or hold lets it go on.';

CREATE TABLE ${schema}.slot (
    id           bigint PRIMARY KEY,
    lease_number bigint NOT NULL,
    node_id      uuid NOT NULL,
    token        integer NOT NULL,
    cancelled    boolean NOT NULL DEFAULT false,
    type         text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL
);
CREATE INDEX slot_key ON ${schema}.slot (type, key);
COMMENT ON TABLE ${schema}.slot IS 'Runs that count against a limit. The next claim frees those that are over, however they ended.';
COMMENT ON COLUMN ${schema}.slot.cancelled IS 'The job is gone, but its handler may not have left yet.';

CREATE TABLE ${schema}.allowance (
    type  text COLLATE "C" NOT NULL,
    kind  text COLLATE "C" NOT NULL,
    key   text COLLATE "C" NOT NULL,
    until timestamptz NOT NULL,
    used  integer NOT NULL,
    PRIMARY KEY (type, kind, key, until)
);
CREATE INDEX allowance_until ON ${schema}.allowance (until);
COMMENT ON TABLE ${schema}.allowance IS 'Starts that still count against the rate of a TYPE or a KEY, and each HOLD on a key.';

DO $$
DECLARE
    busy text;
BEGIN
    -- As for the other tables whose rows die young.
    FOREACH busy IN ARRAY ARRAY['held', 'line', 'slot', 'allowance', 'blocked', 'recheck'] LOOP
        EXECUTE format('ALTER TABLE ${schema}.%I SET (
            autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000,
            autovacuum_vacuum_cost_limit = 2000, vacuum_truncate = off)', busy);
    END LOOP;
END $$;
