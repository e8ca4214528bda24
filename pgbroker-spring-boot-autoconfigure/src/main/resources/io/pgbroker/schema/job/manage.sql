-- Finding, cancelling and retrying one job, in the caller's transaction.

CREATE OR REPLACE FUNCTION pgbroker.find(job_id bigint, scope text)
RETURNS TABLE (
    id bigint, type text, state text, attempt integer, priority integer, key text, headers json, payload bytea,
    enqueued_at timestamptz, run_at timestamptz, finished_at timestamptz, errors jsonb, tenant text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT id, type, state, attempt + (state = 'RUNNING')::integer, priority, key, headers, pgbroker.payload(id),
           enqueued_at, run_at, (SELECT failed_at FROM pgbroker.failed WHERE id = job_id), errors, tenant
    FROM pgbroker.job, pgbroker.live_state(job)
    WHERE EXISTS (SELECT FROM pgbroker.live_job WHERE id = job_id) AND id = job_id AND tenant = coalesce(scope, tenant)
    UNION ALL
    SELECT id, type, state, attempt, priority, key, headers,
           coalesce(payload, (SELECT value FROM pgbroker.large_payload p WHERE p.job_id = id)),
           enqueued_at, run_at, finished_at, errors, tenant
    FROM pgbroker.ended_job
    WHERE id = job_id AND tenant = coalesce(scope, tenant);
END $$;

-- Moves the job to history at once, even if it is running: with its row gone, no outcome can count.
-- Returns whether it was running, or null if there was nothing to cancel.
CREATE OR REPLACE FUNCTION pgbroker.cancel(job_id bigint, scope text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM pgbroker.lock_key_of(job_id, scope);
    RETURN pgbroker.cancel_without_key(job_id, scope);
END $$;

-- As cancel, for a worker, which must not wait for the job's unique key.
CREATE OR REPLACE FUNCTION pgbroker.cancel_without_key(job_id bigint, scope text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    j pgbroker.job;
    was_running boolean;
BEGIN
    SELECT * INTO j FROM pgbroker.job
    WHERE id = (SELECT id FROM pgbroker.live_job WHERE id = job_id) AND tenant = coalesce(scope, tenant) FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    was_running := NOT pgbroker.stop_waiting(j);
    IF was_running AND pgbroker.has_receipt(j) THEN
        RETURN NULL;
    END IF;
    DELETE FROM pgbroker.job WHERE id = j.id;
    UPDATE pgbroker.permit SET cancelled = true WHERE was_running AND (id, token) = (j.id, j.token);
    INSERT INTO pgbroker.abandoned_permit SELECT type, id, tenant FROM pgbroker.permit WHERE NOT was_running AND id = j.id;
    UPDATE pgbroker.group_member m SET cancelled = true WHERE m.job_id = j.id;
    -- Even if nothing seems to depend on it: the caller's snapshot may be old.
    INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), j.id);
    INSERT INTO pgbroker.history (
        id, enqueued_at, run_at, finished_at, priority, attempt, slot, cancelled, type, payload, key, headers, errors,
        tenant)
    SELECT j.id, j.enqueued_at, j.run_at, pgbroker.now(), j.priority, j.attempt + was_running::integer,
           (SELECT slot FROM pgbroker.history_partition WHERE opened_at IS NOT NULL AND closed_at IS NULL),
           true, j.type, j.payload, j.key, j.headers, j.errors, j.tenant;
    RETURN was_running;
END $$;

-- Gives a failed job a fresh set of attempts. Returns when it is due, or null if it had not failed.
CREATE OR REPLACE FUNCTION pgbroker.retry(job_id bigint, scope text DEFAULT NULL, delay interval DEFAULT '0')
RETURNS timestamptz
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    j pgbroker.job;
BEGIN
    IF NOT EXISTS (SELECT FROM pgbroker.failed WHERE id = job_id AND tenant = coalesce(scope, tenant)) THEN
        RETURN NULL;
    END IF;
    -- Its key, the job and its narrow row, in the order in which an enqueue or a cancel takes them.
    PERFORM pgbroker.lock_key_of(job_id, scope);
    PERFORM FROM pgbroker.job WHERE id = job_id FOR UPDATE;
    DELETE FROM pgbroker.failed WHERE id = job_id AND FOUND;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    UPDATE pgbroker.job SET attempt = 0, run_at = pgbroker.now() + delay WHERE id = job_id RETURNING * INTO j;
    INSERT INTO pgbroker.scheduled VALUES (j.run_at, j.id, ~j.priority, j.token, j.type, j.tenant);
    IF j.unique_key IS NULL OR pgbroker.retake_key(j, 'RETRIED') = j.id THEN
        RETURN j.run_at;
    END IF;
    -- An old snapshot may hide the twin's end or this job's children. And if the resolver has yet to tell a
    -- child of the failure, it would wait for this transaction.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
        OR EXISTS (SELECT FROM pgbroker.dependency WHERE parent_id = job_id AND state = 'WAITING' AND any_end)
    THEN
        INSERT INTO pgbroker.key_note VALUES (j.id, 'RETRIED', j.tenant);
        INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), j.id);
    ELSE
        PERFORM pgbroker.meet_twin(j, 'RETRIED');
    END IF;
    RETURN j.run_at;
END $$;
