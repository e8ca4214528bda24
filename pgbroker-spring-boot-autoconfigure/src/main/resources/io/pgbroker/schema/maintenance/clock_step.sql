-- When the database's clock steps back, times that meant "now" or "soon" are left far in the future. Each is known
-- by being later than it could have been set to. Times that a caller chose, and those of cron, stay as they are.

-- Brings up to max_rows such times in each table back to the clock, and returns the most that one table had.
CREATE OR REPLACE FUNCTION pgbroker.follow_clock(max_rows integer) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    -- Leaves out what others write while this runs.
    horizon CONSTANT timestamptz := clock + interval '2 seconds';
    most integer;
BEGIN
    WITH schedules AS (
        -- A fixed rate or delay waits one period, so it never fires early. The extra microsecond keeps it off the
        -- instants at which it has already fired, since those would be left out.
        UPDATE pgbroker.schedule
        SET next_at = CASE WHEN NOT planned THEN clock ELSE greatest(starts_at,
            date_trunc('milliseconds', clock) + coalesce(rate_millis, delay_millis) * interval '1 millisecond'
            + (next_at - date_trunc('milliseconds', next_at)) + interval '1 microsecond') END
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.schedule
            WHERE NOT paused AND NOT dormant AND (next_at > ends_at) IS NOT TRUE AND next_at > horizon
              AND (NOT planned OR next_at IS DISTINCT FROM starts_at)
              AND ((NOT planned AND delay_millis IS NULL)
                   OR next_at > horizon + coalesce(rate_millis, delay_millis) * interval '1 millisecond')
            LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), rechecks AS (
        UPDATE pgbroker.recheck SET due_at = clock
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.recheck
            WHERE due_at > horizon AND (failures = 0 OR due_at > horizon + interval '1 minute')
            LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), partitions AS (
        UPDATE pgbroker.history_partition
        SET opened_at = least(opened_at, clock), closed_at = CASE WHEN closed_at > clock THEN clock ELSE closed_at END
        WHERE slot = ANY (ARRAY(
            SELECT slot FROM pgbroker.history_partition WHERE greatest(opened_at, closed_at) > horizon FOR UPDATE SKIP LOCKED))
    ), samples AS (
        -- They would be added to when the clock gets there again. A sample's time is rounded to five seconds.
        DELETE FROM pgbroker.activity WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.activity WHERE at > horizon + interval '5 seconds' LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), totals AS (
        DELETE FROM pgbroker.total_activity WHERE at > horizon + interval '5 seconds'
    )
    SELECT greatest((SELECT count(*) FROM schedules), (SELECT count(*) FROM rechecks), (SELECT count(*) FROM samples))
    INTO most;
    RETURN most;
END $$;
