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

-- A standby replays the lock of a TRUNCATE by cancelling whoever has read the table there, such as pg_dump. Its
-- locks cannot be seen from here, but with hot_standby_feedback its oldest snapshot can, by any role. An idle standby
-- reports one too, and a reader may have begun since the report, so any report forbids truncating.
CREATE OR REPLACE FUNCTION pgbroker.standbys_allow_truncate() RETURNS boolean
LANGUAGE sql AS $$
    SELECT NOT EXISTS (SELECT FROM pg_catalog.pg_stat_replication WHERE backend_xmin IS NOT NULL)
       AND NOT EXISTS (SELECT FROM pg_catalog.pg_replication_slots WHERE xmin IS NOT NULL)
$$;

-- Empties a history partition, and returns whether it is done. Any open transaction that has looked up an ended
-- job holds a lock on every partition. Waiting to truncate would stall all who come later, and might never end,
-- so then up to max_rows are deleted instead, as they are where a standby may have a reader.
CREATE OR REPLACE FUNCTION pgbroker.empty_partition(expired pgbroker.history_partition, max_rows integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    its_table CONSTANT text := format('pgbroker.history_%s', expired.slot);
    deleted integer;
    last_id bigint;
BEGIN
    BEGIN
        IF pgbroker.standbys_allow_truncate() THEN
            EXECUTE format('LOCK %s NOWAIT', its_table);
            EXECUTE format('TRUNCATE %s', its_table);
            RETURN true;
        END IF;
    EXCEPTION WHEN lock_not_available THEN
        NULL;
    END;
    EXECUTE format('
        WITH gone AS (
            DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE id > $1 ORDER BY id LIMIT $2)) RETURNING id)
        SELECT count(*), max(id) FROM gone', its_table)
    INTO deleted, last_id USING coalesce(expired.deleted_to, 0), max_rows;
    UPDATE pgbroker.history_partition SET deleted_to = last_id WHERE slot = expired.slot;
    RETURN deleted = 0;
END $$;

-- Turns the ring of history partitions: works on one that is past its retention, and opens the next. Returns
-- whether there may be more to do. If it is late, the open partition just grows. It runs as the owner, since
-- TRUNCATE is the owner's.
CREATE OR REPLACE FUNCTION pgbroker.prune_history(retention interval, max_rows integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    expired pgbroker.history_partition;
    empty smallint;
BEGIN
    IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('history')) THEN
        RETURN false;
    END IF;

    -- After downtime, a child may have yet to hear how its parent ended.
    SELECT * INTO expired FROM pgbroker.history_partition p
    WHERE CASE WHEN closed_at + retention < clock THEN (
        SELECT true FROM pgbroker.recheck r
        WHERE r.id <= (SELECT max(id) FROM pgbroker.history WHERE slot = p.slot)
          AND (SELECT true FROM pgbroker.history WHERE (id, slot) = (r.id, p.slot))
        LIMIT 1) IS NULL END
    ORDER BY closed_at LIMIT 1;
    IF FOUND THEN
        IF pgbroker.empty_partition(expired, max_rows) THEN
            UPDATE pgbroker.history_partition SET (opened_at, closed_at, deleted_to, swept_to) = (NULL, NULL, NULL, 0)
            WHERE slot = expired.slot;
        END IF;
    END IF;

    -- Of eight partitions, six span the retention, one is open and one is being emptied.
    SELECT slot INTO empty FROM pgbroker.history_partition WHERE opened_at IS NULL LIMIT 1;
    UPDATE pgbroker.history_partition SET closed_at = clock
    WHERE empty IS NOT NULL AND closed_at IS NULL AND opened_at + retention / 6 < clock;
    IF FOUND THEN
        UPDATE pgbroker.history_partition SET opened_at = clock WHERE slot = empty;
    END IF;
    RETURN expired.slot IS NOT NULL;
END $$;

-- Goes through about max_rows in each table whose rows end with their job, from the job after the given one, and
-- deletes those whose job has ended. Returns the last job that it looked at, or null at the end of the tables.
CREATE OR REPLACE FUNCTION pgbroker.prune_orphans(after_id bigint, max_rows integer) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    last_id CONSTANT bigint := least(
        (SELECT child_id FROM pgbroker.dependency WHERE state <> 'WAITING' AND child_id > after_id
         ORDER BY child_id OFFSET max_rows - 1 LIMIT 1),
        (SELECT job_id FROM pgbroker.progress WHERE job_id > after_id ORDER BY job_id OFFSET max_rows - 1 LIMIT 1));
    up_to CONSTANT bigint := coalesce(last_id, 9223372036854775807);
    deleted integer;
BEGIN
    WITH edges AS (
        DELETE FROM pgbroker.dependency WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.dependency
            WHERE state <> 'WAITING' AND child_id > after_id AND child_id <= up_to
              AND (SELECT id FROM pgbroker.job WHERE id = child_id) IS NULL
            LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), progress AS (
        DELETE FROM pgbroker.progress WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.progress
            WHERE job_id > after_id AND job_id <= up_to AND (SELECT id FROM pgbroker.job WHERE id = job_id) IS NULL
            FOR UPDATE SKIP LOCKED))
    )
    SELECT count(*) INTO deleted FROM edges;
    -- The last job may have rows left.
    RETURN CASE WHEN deleted = max_rows THEN last_id - 1 ELSE last_id END;
END $$;

-- Deletes up to max_rows from each table whose rows expire, and returns the most that one lost.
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
        RETURNING id
    ), members AS (
        DELETE FROM pgbroker.group_history WHERE group_id = ANY (ARRAY(SELECT id FROM groups))
    ), usage AS (
        DELETE FROM pgbroker.rate_usage WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.rate_usage WHERE until > '-infinity' AND until < clock
            ORDER BY until LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), batches AS (
        DELETE FROM pgbroker.outbox_batch WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.outbox_batch WHERE ended_at < clock - retention
            ORDER BY ended_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    )
    SELECT greatest((SELECT count(*) FROM due_keys), (SELECT count(*) FROM results), (SELECT count(*) FROM groups),
                    (SELECT count(*) FROM usage), (SELECT count(*) FROM batches), pgbroker.prune_firings(max_rows))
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

-- Those of the busy tables in vacuum.sql that are mostly dead rows, and that the caller may vacuum. One with very many
-- live rows would take too long, and one whose owner has turned autovacuum off is left alone.
-- A row of lease lists a whole claim, so a few of them take much room. It is due once that many jobs have ended.
CREATE OR REPLACE FUNCTION pgbroker.tables_to_vacuum() RETURNS SETOF text
LANGUAGE sql STABLE AS $$
    SELECT oid::regclass::text FROM pg_catalog.pg_class
    WHERE relnamespace = (SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = 'pgbroker.job'::regclass)
      AND relname = ANY (pgbroker.own_tables()) AND pg_catalog.pg_has_role(relowner, 'USAGE')
      AND (SELECT count(*) FILTER (WHERE option_name = 'autovacuum_vacuum_cost_limit') = 1
                  AND bool_and(CASE WHEN option_name = 'autovacuum_enabled' THEN option_value::boolean ELSE true END)
           FROM pg_catalog.pg_options_to_table(reloptions))
      AND pg_catalog.pg_stat_get_live_tuples(oid) < 1000000
      AND pg_catalog.pg_stat_get_dead_tuples(CASE WHEN relname = 'lease' THEN 'pgbroker.job'::regclass::oid ELSE oid END)
          > 100000 + pg_catalog.pg_stat_get_live_tuples(oid)
$$;
