-- What producers call. These run in the caller's transaction, at its isolation level. Here and
-- elsewhere, a scope is the tenant that the caller is confined to, or null if it is not.

-- Stores a job. For one, starting the statement of enqueue_all would cost as much as the inserts.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_one(
    type text, payload bytea, priority integer, delay interval, wanted_at timestamptz, key text, headers json, tenant text,
    unique_key text DEFAULT NULL, OUT id bigint, OUT run_at timestamptz, OUT is_ready boolean)
LANGUAGE plpgsql AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    scheduled_for CONSTANT timestamptz := coalesce(wanted_at, clock + delay, clock);
BEGIN
    id := nextval('pgbroker.job_id');
    run_at := greatest(wanted_at, clock + delay, clock);
    is_ready := run_at = clock;
    payload := pgbroker.place_payload(id, tenant, payload);
    INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, payload, key, headers, unique_key, tenant)
    VALUES (id, clock, scheduled_for, run_at, priority, type, payload, key, headers, unique_key, tenant);
    IF is_ready THEN
        INSERT INTO pgbroker.ready VALUES (run_at, id, ~priority, 0, type, tenant);
    ELSE
        INSERT INTO pgbroker.scheduled VALUES (run_at, id, ~priority, 0, type, tenant);
    END IF;
END $$;

-- As enqueue_one, for each position in the arrays. Returns the jobs in that order.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_all(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], tenants text[] DEFAULT NULL)
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    WITH request AS (
        SELECT nextval('pgbroker.job_id') AS id, type, payload, priority, key, headers,
               coalesce(tenant, '') AS tenant,
               coalesce(run_at, clock + delay, clock) AS scheduled_for,
               greatest(run_at, clock + delay, clock) AS run_at
        FROM (SELECT unnest(types) AS type, unnest(payloads) AS payload, unnest(priorities) AS priority,
                     unnest(delays) AS delay, unnest(run_ats) AS run_at, unnest(keys) AS key,
                     unnest(header_maps) AS headers, unnest(tenants) AS tenant) given
    ), stored AS (
        INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, payload, key, headers, tenant)
        SELECT id, clock, scheduled_for, run_at, priority, type, pgbroker.place_payload(id, tenant, payload), key, headers, tenant
        FROM request
    ), due AS (
        INSERT INTO pgbroker.ready (run_at, id, rank, token, type, tenant)
        SELECT run_at, id, ~priority, 0, type, tenant FROM request WHERE run_at = clock
    ), later AS (
        INSERT INTO pgbroker.scheduled (run_at, id, rank, token, type, tenant)
        SELECT run_at, id, ~priority, 0, type, tenant FROM request WHERE run_at > clock
    )
    SELECT id, run_at, run_at = clock FROM request;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.find(job_id bigint, scope text)
RETURNS TABLE (
    id bigint, type text, state text, attempt integer, priority integer, key text, headers json, payload bytea,
    enqueued_at timestamptz, run_at timestamptz, finished_at timestamptz, errors jsonb, tenant text)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT id, type, state, attempt + (state = 'RUNNING')::integer, priority, key, headers, pgbroker.payload(id),
           enqueued_at, run_at, (SELECT failed_at FROM pgbroker.failed WHERE id = job_id), errors, tenant
    FROM pgbroker.job, pgbroker.state_of(job_id) AS state
    WHERE id = job_id AND tenant = coalesce(scope, tenant)
    UNION ALL
    SELECT id, type, CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END, attempt, priority, key, headers,
           coalesce(payload, (SELECT value FROM pgbroker.large_payload p WHERE p.job_id = id)),
           enqueued_at, run_at, finished_at, errors, tenant
    FROM pgbroker.history
    WHERE id = job_id AND tenant = coalesce(scope, tenant);
END $$;

-- Moves the job to history at once, even if it is running: with its row gone, no outcome can count.
-- Returns whether it was running, or null if there was nothing to cancel.
CREATE OR REPLACE FUNCTION pgbroker.cancel(job_id bigint, scope text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    j pgbroker.job;
    was_running boolean;
BEGIN
    PERFORM pgbroker.lock_key_of(job_id, scope);
    DELETE FROM pgbroker.job WHERE id = job_id AND tenant = coalesce(scope, tenant) RETURNING * INTO j;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    was_running := NOT pgbroker.leave_line(j);
    DELETE FROM pgbroker.failed WHERE id = j.id;
    was_running := was_running AND NOT FOUND;
    DELETE FROM pgbroker.blocked WHERE id = j.id;
    was_running := was_running AND NOT FOUND;
    UPDATE pgbroker.slot SET cancelled = true WHERE was_running AND (id, token) = (j.id, j.token);
    UPDATE pgbroker.group_member m SET cancelled = true WHERE m.job_id = j.id;
    -- Even if nothing seems to depend on it: the caller's snapshot may be old.
    INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), j.id);
    INSERT INTO pgbroker.history (
        id, enqueued_at, run_at, finished_at, priority, attempt, slot, cancelled, type, payload, key, headers, errors,
        tenant)
    SELECT j.id, j.enqueued_at, j.run_at, pgbroker.now(), j.priority, j.attempt + was_running::integer,
           (SELECT slot FROM pgbroker.history_slot WHERE opened_at IS NOT NULL AND closed_at IS NULL),
           true, j.type, j.payload, j.key, j.headers, j.errors, j.tenant;
    RETURN was_running;
END $$;

-- Gives a failed job a fresh set of attempts. Returns when it is due, or null if it had not failed.
CREATE OR REPLACE FUNCTION pgbroker.retry(job_id bigint, scope text DEFAULT NULL, delay interval DEFAULT '0')
RETURNS timestamptz
LANGUAGE plpgsql AS $$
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
    IF j.unique_key IS NOT NULL THEN
        PERFORM pgbroker.supersede(j, winner) FROM pgbroker.retake_key(j, '{RUNNING}') AS winner WHERE winner <> j.id;
    END IF;
    RETURN j.run_at;
END $$;
