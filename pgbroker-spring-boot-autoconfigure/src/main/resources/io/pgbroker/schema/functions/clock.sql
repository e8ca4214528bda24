-- The one clock. It moves during a transaction, so a delay counts from the call that gave it.
CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz
LANGUAGE sql VOLATILE AS $$
    SELECT pg_catalog.clock_timestamp()
$$;
