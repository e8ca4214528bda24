-- What producers call. These run in the caller's transaction, at its isolation level.

-- Stores one job for each position in the arrays, and returns them in that order.
CREATE OR REPLACE FUNCTION ${schema}.enqueue_all(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], their_unique_key text DEFAULT NULL)
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := ${schema}.now();
BEGIN
    RETURN QUERY
    WITH request AS (
        SELECT nextval('${schema}.job_id') AS id, type, payload, priority, key, headers,
               coalesce(run_at, clock + delay, clock) AS scheduled_for,
               greatest(run_at, clock + delay, clock) AS run_at
        FROM (SELECT unnest(types) AS type, unnest(payloads) AS payload, unnest(priorities) AS priority,
                     unnest(delays) AS delay, unnest(run_ats) AS run_at, unnest(keys) AS key,
                     unnest(header_maps) AS headers) given
    ), stored AS (
        INSERT INTO ${schema}.job (id, enqueued_at, scheduled_for, run_at, priority, type, payload, key, headers, unique_key)
        SELECT id, clock, scheduled_for, run_at, priority, type, payload, key, headers, their_unique_key FROM request
    ), due AS (
        INSERT INTO ${schema}.ready (run_at, id, rank, token, type)
        SELECT run_at, id, ~priority, 0, type FROM request WHERE run_at = clock
    ), later AS (
        INSERT INTO ${schema}.scheduled (run_at, id, rank, token, type)
        SELECT run_at, id, ~priority, 0, type FROM request WHERE run_at > clock
    )
    SELECT id, run_at, run_at = clock FROM request;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.find(job_id bigint)
RETURNS TABLE (
    id bigint, type text, state text, attempt integer, priority integer, key text, headers json, payload bytea,
    enqueued_at timestamptz, run_at timestamptz, finished_at timestamptz, errors jsonb)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT id, type, state, attempt + (state = 'RUNNING')::integer, priority, key, headers, payload,
           enqueued_at, run_at, (SELECT failed_at FROM ${schema}.failed WHERE id = job_id), errors
    FROM ${schema}.job, ${schema}.state_of(job_id) AS state
    WHERE id = job_id
    UNION ALL
    SELECT id, type, CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END, attempt, priority, key, headers,
           payload, enqueued_at, run_at, finished_at, errors
    FROM ${schema}.history
    WHERE id = job_id;
END $$;

-- Moves the job to history at once, even if it is running: with its row gone, no outcome can count.
-- Returns whether it was running, or null if there was nothing to cancel.
CREATE OR REPLACE FUNCTION ${schema}.cancel(job_id bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    j ${schema}.job;
    was_running boolean;
BEGIN
    -- Its key first, as an enqueue does, or the two could deadlock.
    PERFORM ${schema}.lock_keys(ARRAY[type], '{false}', ARRAY[unique_key]) FROM ${schema}.job
    WHERE id = job_id AND unique_key IS NOT NULL;
    DELETE FROM ${schema}.job WHERE id = job_id RETURNING * INTO j;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    was_running := NOT ${schema}.leave_line(j);
    DELETE FROM ${schema}.failed WHERE id = j.id;
    was_running := was_running AND NOT FOUND;
    DELETE FROM ${schema}.blocked WHERE id = j.id;
    was_running := was_running AND NOT FOUND;
    UPDATE ${schema}.slot SET cancelled = true WHERE was_running AND (id, token) = (j.id, j.token);
    UPDATE ${schema}.group_member m SET cancelled = true WHERE m.job_id = j.id;
    -- Even if nothing seems to depend on it: the caller's snapshot may be old.
    INSERT INTO ${schema}.recheck VALUES (${schema}.now(), j.id);
    INSERT INTO ${schema}.history (
        id, enqueued_at, run_at, finished_at, priority, attempt, slot, cancelled, type, payload, key, headers, errors)
    SELECT j.id, j.enqueued_at, j.run_at, ${schema}.now(), j.priority, j.attempt + was_running::integer,
           (SELECT slot FROM ${schema}.history_slot WHERE opened_at IS NOT NULL AND closed_at IS NULL),
           true, j.type, j.payload, j.key, j.headers, j.errors;
    RETURN was_running;
END $$;

-- Gives a failed job a fresh set of attempts. Returns when it is due, or null if it had not failed.
CREATE OR REPLACE FUNCTION ${schema}.retry(job_id bigint) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    j ${schema}.job;
BEGIN
    -- Its key, the job and its narrow row, in the order in which an enqueue or a cancel takes them.
    PERFORM ${schema}.lock_keys(ARRAY[type], '{false}', ARRAY[unique_key]) FROM ${schema}.job
    WHERE id = job_id AND unique_key IS NOT NULL AND EXISTS (SELECT FROM ${schema}.failed WHERE id = job_id);
    PERFORM FROM ${schema}.job WHERE id = job_id AND EXISTS (SELECT FROM ${schema}.failed WHERE id = job_id) FOR UPDATE;
    DELETE FROM ${schema}.failed WHERE id = job_id AND FOUND;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    UPDATE ${schema}.job SET attempt = 0, run_at = ${schema}.now() WHERE id = job_id RETURNING * INTO j;
    INSERT INTO ${schema}.scheduled VALUES (j.run_at, j.id, ~j.priority, j.token, j.type);
    IF j.unique_key IS NOT NULL THEN
        PERFORM ${schema}.supersede(j, winner) FROM ${schema}.retake_key(j, '{RUNNING}') AS winner WHERE winner <> j.id;
    END IF;
    RETURN j.run_at;
END $$;
