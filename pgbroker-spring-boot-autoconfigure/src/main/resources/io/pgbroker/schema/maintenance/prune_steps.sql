-- Steps and signals stay while their job is live or in history. So there are none to delete until a history
-- partition has been emptied, and then only among the jobs that are older than all that is left of history.

-- Deletes up to max_rows of a job's steps and signals, and returns how many.
CREATE OR REPLACE FUNCTION pgbroker.delete_steps(its_job bigint, max_rows integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    steps integer;
    signals integer;
BEGIN
    DELETE FROM pgbroker.step
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.step WHERE job_id = its_job LIMIT max_rows FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS steps = ROW_COUNT;
    DELETE FROM pgbroker.signal
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.signal WHERE job_id = its_job LIMIT max_rows - steps FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS signals = ROW_COUNT;
    RETURN steps + signals;
END $$;

-- Goes on with the sweep that an emptied partition asks for, and returns whether there may be more to do. A job
-- that keeps its steps counts as one of max_rows, since only its first is read.
CREATE OR REPLACE FUNCTION pgbroker.prune_steps(max_rows integer) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    its_slot smallint;
    last_id bigint;
    oldest timestamptz;
    next_id bigint;
    enqueued timestamptz;
    rows_left integer := max_rows;
BEGIN
    -- The lock of prune_history, which could not truncate while this reads history.
    IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('history')) THEN
        RETURN false;
    END IF;
    SELECT slot, swept_to INTO its_slot, last_id FROM pgbroker.history_partition
    WHERE swept_to IS NOT NULL ORDER BY swept_to DESC LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    oldest := (SELECT min(opened_at) FROM pgbroker.history_partition);
    WHILE rows_left > 0 LOOP
        next_id := least((SELECT job_id FROM pgbroker.step WHERE job_id > last_id ORDER BY job_id LIMIT 1),
                         (SELECT job_id FROM pgbroker.signal WHERE job_id > last_id ORDER BY job_id LIMIT 1));
        -- One snapshot, so that a job which is moving to history is found in one of the two.
        enqueued := coalesce((SELECT enqueued_at FROM pgbroker.job WHERE id = next_id),
                             (SELECT enqueued_at FROM pgbroker.history WHERE id = next_id LIMIT 1));
        IF next_id IS NULL OR enqueued >= oldest THEN
            last_id := NULL;
            EXIT;
        ELSIF enqueued IS NULL THEN
            rows_left := rows_left - pgbroker.delete_steps(next_id, rows_left);
            -- The job may have rows left.
            EXIT WHEN rows_left = 0;
        END IF;
        rows_left := rows_left - 1;
        last_id := next_id;
    END LOOP;
    UPDATE pgbroker.history_partition SET swept_to = last_id WHERE slot = its_slot;
    RETURN true;
END $$;
