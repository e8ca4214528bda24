-- The one clock. It moves during a transaction, so a delay counts from the call that gave it. The test
-- kit sets the offset, locally.
CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz
LANGUAGE sql VOLATILE AS $$
    SELECT pg_catalog.clock_timestamp()
        + coalesce(nullif(pg_catalog.current_setting('pgbroker_test.clock_offset', true), '')::interval, interval '0')
$$;

-- The same clock, for views. The planner would not look into one that calls a volatile function, and so
-- could use no index of its tables. Call it in a subquery, which reads it once.
CREATE OR REPLACE FUNCTION pgbroker.stable_now() RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT pgbroker.now()
$$;
