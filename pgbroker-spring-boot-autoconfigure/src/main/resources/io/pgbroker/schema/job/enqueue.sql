-- What producers call. These run in the caller's transaction, at its isolation level. Here and
-- elsewhere, a scope is the tenant that the caller is confined to, or null if it is not.

-- A key as indexes hold it. One that would not fit beside the longest type and tenant gives way to its digest,
-- which is padded to a length that no key has.
CREATE OR REPLACE FUNCTION pgbroker.short_key(key text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN pg_catalog.octet_length(key) <= 1024 THEN key
                ELSE pg_catalog.rpad(pg_catalog.encode(pg_catalog.sha256(pg_catalog.convert_to(key, 'UTF8')), 'hex'), 513, '.') END
$$;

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
        INSERT INTO pgbroker.ready VALUES (run_at, id, ~priority, 0, type, tenant,
            (SELECT pg_current_xact_id() FROM pgbroker.type_limit l WHERE l.type = enqueue_one.type));
    ELSE
        INSERT INTO pgbroker.scheduled VALUES (run_at, id, ~priority, 0, type, tenant);
    END IF;
END $$;

-- As enqueue_one, for each position in the arrays. Returns the jobs in that order. The caller
-- gives those that are blocked their narrow row.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_all(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], tenants text[] DEFAULT NULL, are_blocked boolean[] DEFAULT NULL)
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    WITH request AS (
        SELECT nextval('pgbroker.job_id') AS id, type, payload, priority, key, headers,
               coalesce(tenant, '') AS tenant, is_blocked,
               coalesce(run_at, clock + delay, clock) AS scheduled_for,
               greatest(run_at, clock + delay, clock) AS run_at
        FROM (SELECT unnest(types) AS type, unnest(payloads) AS payload, unnest(priorities) AS priority,
                     unnest(delays) AS delay, unnest(run_ats) AS run_at, unnest(keys) AS key,
                     unnest(header_maps) AS headers, unnest(tenants) AS tenant, unnest(are_blocked) AS is_blocked) given
    ), stored AS (
        INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type, payload, key, headers, tenant)
        SELECT id, clock, scheduled_for, run_at, priority, type, pgbroker.place_payload(id, tenant, payload), key, headers, tenant
        FROM request
    ), due AS (
        INSERT INTO pgbroker.ready (run_at, id, rank, token, type, tenant, added_by)
        SELECT run_at, id, ~priority, 0, type, tenant,
               CASE WHEN type = ANY (ARRAY(SELECT type FROM pgbroker.type_limit)) THEN pg_current_xact_id() END
        FROM request WHERE run_at = clock AND is_blocked IS NOT TRUE
    ), later AS (
        INSERT INTO pgbroker.scheduled (run_at, id, rank, token, type, tenant)
        SELECT run_at, id, ~priority, 0, type, tenant FROM request WHERE run_at > clock AND is_blocked IS NOT TRUE
    )
    SELECT id, run_at, run_at = clock FROM request;
END $$;

-- Enqueues a job that follows from another job or a group. Returns a hint, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_follow_up(j pgbroker.job, cause_header text, cause_id bigint)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE sql AS $$
    SELECT 'READY', j.type, j.tenant, ~j.priority, run_at, id
    FROM pgbroker.enqueue_one(j.type, j.payload, j.priority, NULL, NULL, j.key,
        (coalesce(j.headers::jsonb, '{}') || jsonb_build_object(cause_header, cause_id::text))::json, j.tenant)
$$;
