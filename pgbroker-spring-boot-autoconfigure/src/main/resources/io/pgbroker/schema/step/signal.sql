-- Signals. A sender locks no row: it commits the signal with a recheck row, as a job that begins to wait does too,
-- and the resolver brings the two together whichever commits first.

-- Of these jobs, the first that can take no more signals.
CREATE OR REPLACE FUNCTION pgbroker.first_with_full_inbox(ids bigint[]) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT wanted FROM unnest(ids) wanted
            WHERE (SELECT true FROM pgbroker.signal WHERE job_id = wanted AND read_at IS NULL ORDER BY id OFFSET 999 LIMIT 1) LIMIT 1);
END $$;

-- Sends a signal to those of these jobs that are live, and returns how many they are. One that has had the
-- idempotency key counts, and gets nothing. If a job has 1,000 unread signals, it returns that job and sends none.
CREATE OR REPLACE FUNCTION pgbroker.send_signal(
    ids bigint[], signal_name text, its_value bytea, its_key text, scope text, OUT reached integer, OUT full_job bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    stored_key CONSTANT text := pgbroker.short_key(its_key);
BEGIN
    -- Keeps meet_twin from cancelling a job whose signal it cannot see yet. Jobs share 1,024 locks, so that a
    -- transaction with many signals cannot fill the server's lock table. If a transaction that replaces another
    -- job has that lock, a spare one does as well. Two jobs share both only if their ids are over a million apart.
    PERFORM CASE WHEN NOT pg_try_advisory_xact_lock_shared(pgbroker.lock_key('signal ' || id % 1024))
                 THEN pg_advisory_xact_lock_shared(pgbroker.lock_key('spare signal ' || id % 1023)) END
    FROM pgbroker.job WHERE id = ANY (ids) AND tenant = coalesce(scope, tenant) AND unique_key IS NOT NULL;
    ids := ARRAY(SELECT id FROM pgbroker.live_job WHERE id = ANY (ids) AND tenant = coalesce(scope, tenant) ORDER BY id);
    reached := cardinality(ids);
    IF its_key IS NOT NULL THEN
        ids := ARRAY(SELECT wanted FROM unnest(ids) wanted
                     WHERE (SELECT true FROM pgbroker.signal WHERE (job_id, idempotency_key) = (wanted, stored_key)) IS NULL);
    END IF;
    full_job := pgbroker.first_with_full_inbox(ids);
    IF full_job IS NULL THEN
        WITH sent AS (
            INSERT INTO pgbroker.signal (job_id, id, sent_at, name, value, idempotency_key, tenant)
            SELECT id, nextval('pgbroker.job_id'), clock, signal_name, its_value, stored_key, tenant
            FROM pgbroker.job WHERE id = ANY (ids)
            ON CONFLICT (job_id, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING
            RETURNING job_id
        )
        INSERT INTO pgbroker.recheck SELECT clock, job_id FROM sent;
    END IF;
END $$;

-- Ends a wait with the oldest signal that came in time, or with its time-out. Returns whether it has ended.
CREATE OR REPLACE FUNCTION pgbroker.read_signal(wait pgbroker.step) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    oldest CONSTANT bigint := (
        SELECT id FROM pgbroker.signal
        WHERE job_id = wait.job_id AND read_at IS NULL AND name = ANY (wait.signals) AND least(sent_at, clock) <= wait.until
        ORDER BY id LIMIT 1);
BEGIN
    IF oldest IS NULL AND wait.until > clock THEN
        RETURN false;
    END IF;
    UPDATE pgbroker.signal SET read_at = clock WHERE (job_id, id) = (wait.job_id, oldest);
    UPDATE pgbroker.step SET (state, signal_id, finished_at) = (CASE WHEN oldest IS NULL THEN 'TIMED_OUT' ELSE 'SUCCEEDED' END, oldest, clock)
    WHERE (job_id, kind, name, occurrence) = (wait.job_id, wait.kind, wait.name, wait.occurrence);
    RETURN true;
END $$;

-- The latest signals that were sent to a job, oldest first.
CREATE OR REPLACE FUNCTION pgbroker.signals_of(its_job bigint, max_signals integer)
RETURNS TABLE (name text, sent_at timestamptz, read_at timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT latest.name, latest.sent_at, latest.read_at
    FROM (SELECT * FROM pgbroker.signal WHERE job_id = its_job ORDER BY id DESC LIMIT max_signals) latest ORDER BY id;
END $$;
