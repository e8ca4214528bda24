-- What becomes of jobs that share a unique key, after they have been enqueued. Nothing here waits for a
-- producer. What cannot be decided while one has the key is left to the resolver, in key_note.

-- Takes a job's key, and returns false if another transaction has it.
CREATE OR REPLACE FUNCTION pgbroker.try_key(j pgbroker.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pgbroker.job_key
    WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, pgbroker.short_key(j.unique_key)) FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END $$;

-- The job that requests with this job's key merge into.
CREATE OR REPLACE FUNCTION pgbroker.latest_twin(j pgbroker.job) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT job_id FROM pgbroker.job_key
            WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, pgbroker.short_key(j.unique_key)));
END $$;

CREATE OR REPLACE FUNCTION pgbroker.note_key(j pgbroker.job, note text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.key_note VALUES (j.id, note, j.tenant);
    PERFORM pgbroker.recheck_soon(j.id);
END $$;

-- Whether a live node has a handler for such jobs, and nothing pauses them.
CREATE OR REPLACE FUNCTION pgbroker.is_worked(job_type text, its_tenant text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pgbroker.node n
        WHERE job_type COLLATE "default" = ANY (types) AND renewed_at + lease > pgbroker.now() AND NOT EXISTS (
            SELECT FROM pgbroker.pause p
            WHERE CASE kind WHEN 'TYPE' THEN p.name = job_type WHEN 'TENANT' THEN p.name = its_tenant ELSE
                queues @> jsonb_build_array(jsonb_build_object('name', p.name, 'types', ARRAY[job_type])) END));
END $$;

-- Has the resolver see whether the next transaction takes a job's key straight after this one. Returns
-- whether it will.
CREATE OR REPLACE FUNCTION pgbroker.watch_key(job_id bigint, job_type text, its_tenant text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.recheck SELECT pgbroker.now(), job_id WHERE pgbroker.is_worked(job_type, its_tenant);
    RETURN FOUND;
END $$;

-- For a job that has gone back to wait, because it was REQUEUED by a worker or RETRIED by a caller. Returns the
-- twin that wins over it, or its own id if the key is this job's again, or null if it is too early to say.
CREATE OR REPLACE FUNCTION pgbroker.retake_key(j pgbroker.job, cause text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    has_key CONSTANT boolean := pgbroker.try_key(j);
    latest CONSTANT bigint := pgbroker.latest_twin(j);
    its_state CONSTANT text := pgbroker.state_of(nullif(latest, j.id));
BEGIN
    IF latest > j.id AND (its_state = 'RUNNING' OR (its_state = 'SUCCEEDED' AND cause = 'REQUEUED')) THEN
        RETURN latest;
    ELSIF its_state IN ('READY', 'SCHEDULED', 'BLOCKED') THEN
        -- Giving the twin an earlier start takes the key.
        RETURN (SELECT id FROM pgbroker.job WHERE id = latest AND (has_key OR run_at <= j.run_at));
    ELSIF has_key THEN
        -- Even if nothing changes: a producer whose snapshot shows the job running must not make another.
        UPDATE pgbroker.job_key SET job_id = j.id
        WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, pgbroker.short_key(j.unique_key));
    END IF;
    RETURN CASE WHEN has_key OR latest IS NULL THEN j.id END;
END $$;

-- Cancels a job in favour of its twin, which takes over its children and its start, if that is earlier.
CREATE OR REPLACE FUNCTION pgbroker.supersede(j pgbroker.job, winner bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    twin pgbroker.job;
BEGIN
    UPDATE pgbroker.dependency SET parent_id = winner WHERE parent_id = j.id AND state = 'WAITING';
    INSERT INTO pgbroker.recheck SELECT pgbroker.now(), winner WHERE FOUND;
    PERFORM pgbroker.cancel_without_key(j.id, NULL);
    SELECT * INTO twin FROM pgbroker.job
    WHERE id = winner AND run_at > j.run_at AND pgbroker.is_waiting(winner) FOR UPDATE SKIP LOCKED;
    IF FOUND AND pgbroker.remove_from_queue(twin) THEN
        UPDATE pgbroker.job SET run_at = j.run_at WHERE id = winner RETURNING * INTO twin;
        PERFORM pgbroker.add_to_queue(twin);
    END IF;
END $$;

-- As retake_key, and acts on the answer. The caller has locked the job. Returns the twin that won, if any.
-- A job with an unread signal does not give way, since its twin may be past the wait, or have the signal too.
CREATE OR REPLACE FUNCTION pgbroker.meet_twin(j pgbroker.job, cause text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    winner CONSTANT bigint := pgbroker.retake_key(j, cause);
BEGIN
    IF winner = j.id THEN
        RETURN NULL;
    END IF;
    -- send_signal holds one of these locks, shared, while its signal cannot be seen yet.
    IF winner IS NULL OR NOT pg_try_advisory_xact_lock(pgbroker.lock_key('signal ' || j.id % 1024))
        OR NOT pg_try_advisory_xact_lock(pgbroker.lock_key('spare signal ' || j.id % 1023))
    THEN
        PERFORM pgbroker.note_key(j, cause);
        RETURN NULL;
    END IF;
    IF EXISTS (SELECT FROM pgbroker.signal WHERE job_id = j.id AND read_at IS NULL) THEN
        RETURN NULL;
    END IF;
    PERFORM pgbroker.supersede(j, winner);
    RETURN winner;
END $$;

-- The resolver's look at a waiting job with a unique key. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.settle_key(subject bigint)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    j pgbroker.job;
    cause text;
    winner bigint;
BEGIN
    -- Of the two causes, RETRIED gives way to fewer twins.
    WITH seen AS (DELETE FROM pgbroker.key_note WHERE job_id = subject RETURNING note)
    SELECT max(note) INTO cause FROM seen WHERE note <> 'HELD';
    SELECT * INTO j FROM pgbroker.job WHERE id = subject AND unique_key IS NOT NULL;
    IF NOT FOUND OR NOT pgbroker.is_waiting(subject) THEN
        RETURN;
    END IF;

    IF pgbroker.latest_twin(j) = j.id AND pgbroker.is_worked(j.type, j.tenant) AND NOT pgbroker.try_key(j) THEN
        PERFORM pgbroker.note_key(j, 'HELD');
    END IF;
    IF cause IS NULL THEN
        RETURN;
    END IF;
    PERFORM FROM pgbroker.job WHERE (id, token, run_at) = (j.id, j.token, j.run_at) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pgbroker.note_key(j, cause);
        RETURN;
    END IF;
    winner := pgbroker.meet_twin(j, cause);
    RETURN QUERY
    SELECT state, type, tenant, ~priority, run_at, id FROM pgbroker.job, pgbroker.state_of(winner) AS state
    WHERE id = winner AND state IN ('READY', 'SCHEDULED');
END $$;
