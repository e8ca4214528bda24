-- Notes the retention that a node asks for, and returns the longest that any node does. A request stands for
-- a day after it was last made, or for its own length if that is less, so a restart erases nothing.
CREATE OR REPLACE FUNCTION pgbroker.agree_on_retention(asked interval) RETURNS interval
LANGUAGE plpgsql AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    gap CONSTANT interval := clock - (SELECT max(asked_at) FROM pgbroker.retention_request);
BEGIN
    IF gap > interval '1 hour' THEN
        -- No node was running, and the first to start must not take the others for gone.
        UPDATE pgbroker.retention_request SET asked_at = least(asked_at + gap, clock);
    END IF;
    INSERT INTO pgbroker.retention_request VALUES (asked, clock) ON CONFLICT (retention) DO UPDATE SET asked_at = clock;
    DELETE FROM pgbroker.retention_request
    WHERE retention = ANY (ARRAY(
        SELECT retention FROM pgbroker.retention_request WHERE asked_at + least(retention, interval '1 day') < clock
        FOR UPDATE SKIP LOCKED));
    RETURN (SELECT max(retention) FROM pgbroker.retention_request);
END $$;

-- Turns the ring of history partitions: empties one that is past its retention, and opens the next.
-- If it is late, the open partition just grows. It runs as the owner, since TRUNCATE is the owner's.
CREATE OR REPLACE FUNCTION pgbroker.prune_history(retention interval) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    expired smallint;
    empty smallint;
BEGIN
    IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('history')) THEN
        RETURN;
    END IF;

    -- After downtime, a child may have yet to hear how its parent ended.
    SELECT slot INTO expired FROM pgbroker.history_partition
    WHERE closed_at + retention < clock AND NOT EXISTS (SELECT FROM pgbroker.recheck WHERE due_at <= closed_at + interval '1 second')
    ORDER BY closed_at LIMIT 1;
    IF FOUND THEN
        BEGIN
            EXECUTE format('TRUNCATE pgbroker.history_%s', expired);
            UPDATE pgbroker.history_partition SET opened_at = NULL, closed_at = NULL WHERE slot = expired;
        EXCEPTION WHEN lock_not_available THEN
            NULL; -- A reader such as pg_dump has it. Next time.
        END;
    END IF;

    -- Of eight partitions, six span the retention, one is open and one is being emptied.
    SELECT slot INTO empty FROM pgbroker.history_partition WHERE opened_at IS NULL LIMIT 1;
    UPDATE pgbroker.history_partition SET closed_at = clock
    WHERE empty IS NOT NULL AND closed_at IS NULL AND opened_at + retention / 6 < clock;
    IF FOUND THEN
        UPDATE pgbroker.history_partition SET opened_at = clock WHERE slot = empty;
    END IF;
END $$;

-- Deletes up to max_rows from each table whose rows outlast their job, and returns the most that one lost.
CREATE OR REPLACE FUNCTION pgbroker.prune_leftovers(retention interval, max_rows integer) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    most integer;
BEGIN
    WITH due_keys AS MATERIALIZED (
        SELECT ctid AS tid, NOT idempotent AND (SELECT id FROM pgbroker.job WHERE id = job_id) IS NOT NULL AS in_use
        FROM pgbroker.job_key WHERE until < clock ORDER BY until LIMIT max_rows FOR UPDATE SKIP LOCKED
    ), kept_keys AS (
        UPDATE pgbroker.job_key SET until = clock + interval '1 hour'
        WHERE ctid = ANY (ARRAY(SELECT tid FROM due_keys WHERE in_use))
    ), old_keys AS (
        DELETE FROM pgbroker.job_key WHERE ctid = ANY (ARRAY(SELECT tid FROM due_keys WHERE NOT in_use))
    ), edges AS (
        DELETE FROM pgbroker.dependency WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.dependency
            WHERE state <> 'WAITING' AND (SELECT id FROM pgbroker.job WHERE id = child_id) IS NULL
            ORDER BY child_id LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), steps AS (
        DELETE FROM pgbroker.step WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.step WHERE (SELECT id FROM pgbroker.job WHERE id = job_id) IS NULL
            ORDER BY job_id LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), progress AS (
        DELETE FROM pgbroker.progress WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.progress WHERE (SELECT id FROM pgbroker.job WHERE id = job_id) IS NULL
            ORDER BY job_id LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), results AS (
        -- For as long as its job can be named as a parent, and then while a child is left.
        DELETE FROM pgbroker.result WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.result
            WHERE finished_at < least(clock - retention, (SELECT min(opened_at) FROM pgbroker.history_partition))
              AND (SELECT true FROM pgbroker.dependency WHERE parent_id = job_id LIMIT 1) IS NULL
            ORDER BY finished_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), groups AS (
        DELETE FROM pgbroker.job_group WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.job_group WHERE emptied_at < clock - retention
            ORDER BY emptied_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), batches AS (
        DELETE FROM pgbroker.outbox_batch WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.outbox_batch WHERE ended_at < clock - retention
            ORDER BY ended_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    )
    SELECT greatest((SELECT count(*) FROM due_keys), (SELECT count(*) FROM edges), (SELECT count(*) FROM steps),
                    (SELECT count(*) FROM results), (SELECT count(*) FROM groups), (SELECT count(*) FROM batches),
                    (SELECT count(*) FROM progress), pgbroker.prune_firings(max_rows))
    INTO most;
    RETURN most;
END $$;

-- Up to 20 types that have ready jobs, and no handler on any live node.
CREATE OR REPLACE FUNCTION pgbroker.unhandled_types() RETURNS SETOF text
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE waiting (type) AS (
        (SELECT type FROM pgbroker.ready ORDER BY type LIMIT 1)
        UNION ALL
        SELECT (SELECT r.type FROM pgbroker.ready r WHERE r.type > w.type ORDER BY r.type LIMIT 1)
        FROM waiting w WHERE w.type IS NOT NULL
    )
    SELECT type FROM waiting
    WHERE type IS NOT NULL AND NOT EXISTS (SELECT FROM pgbroker.node WHERE type = ANY (types))
    LIMIT 20;
END $$;

-- Those of the tables in vacuum.sql that are mostly dead rows, and that the caller may vacuum. One with very many
-- live rows would take too long, and one whose owner has turned autovacuum off is left alone.
CREATE OR REPLACE FUNCTION pgbroker.tables_to_vacuum() RETURNS SETOF text
LANGUAGE sql STABLE AS $$
    SELECT oid::regclass::text FROM pg_catalog.pg_class
    WHERE relnamespace = (SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = 'pgbroker.job'::regclass)
      AND relname = ANY (pgbroker.own_tables()) AND pg_catalog.pg_has_role(relowner, 'USAGE')
      AND (SELECT count(*) FILTER (WHERE option_name = 'vacuum_truncate') = 1
                  AND bool_and(CASE WHEN option_name = 'autovacuum_enabled' THEN option_value::boolean ELSE true END)
           FROM pg_catalog.pg_options_to_table(reloptions))
      AND pg_catalog.pg_stat_get_live_tuples(oid) < 1000000
      AND pg_catalog.pg_stat_get_dead_tuples(oid) > 100000 + pg_catalog.pg_stat_get_live_tuples(oid)
$$;
