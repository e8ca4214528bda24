-- Reaching live jobs by their type and key, in the caller's transaction. A key belongs to one tenant, which is empty for none.

-- These names, and the other names that worker nodes have for the same type, sorted.
CREATE OR REPLACE FUNCTION pgbroker.with_aliases(given text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(given) COLLATE "C"
        UNION
        SELECT jsonb_array_elements_text(names)
        FROM (SELECT value || to_jsonb(key) AS names FROM pgbroker.node, jsonb_each(aliases) WHERE aliases <> '{}') declared
        WHERE jsonb_exists_any(names, given)
        ORDER BY 1);
END $$;

-- The ids of these jobs, in the order in which they are locked.
CREATE OR REPLACE FUNCTION pgbroker.jobs_with_key(types text[], its_key text, its_tenant text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    -- OFFSET keeps the planner from reading every job in the order of the ids.
    RETURN ARRAY(
        SELECT id FROM unnest(pgbroker.with_aliases(types)) its_type, LATERAL (
            SELECT id FROM pgbroker.live_job
            WHERE key = its_key AND type = its_type AND tenant::name = its_tenant::name AND tenant = its_tenant OFFSET 0) j
        ORDER BY id);
END $$;

-- Whether a job still has this key, once no debounce can give it another.
CREATE OR REPLACE FUNCTION pgbroker.keeps_key(job_id bigint, its_key text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgbroker.lock_key_of(job_id, NULL);
    RETURN coalesce((SELECT key FROM pgbroker.job WHERE id = job_id) = its_key, false);
END $$;

-- Returns a row for each job that it cancelled, which says whether that was running.
CREATE OR REPLACE FUNCTION pgbroker.cancel_by_key(types text[], its_key text, its_tenant text) RETURNS TABLE (was_running boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    job_id bigint;
BEGIN
    FOREACH job_id IN ARRAY pgbroker.jobs_with_key(types, its_key, its_tenant) LOOP
        CONTINUE WHEN NOT pgbroker.keeps_key(job_id, its_key);
        was_running := pgbroker.cancel_without_key(job_id, its_tenant);
        IF was_running IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END $$;

-- Returns as reschedule does, with a row for each job that it reached.
CREATE OR REPLACE FUNCTION pgbroker.reschedule_by_key(types text[], its_key text, its_tenant text, wanted_at timestamptz)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    job_id bigint;
BEGIN
    FOREACH job_id IN ARRAY pgbroker.jobs_with_key(types, its_key, its_tenant) LOOP
        CONTINUE WHEN NOT pgbroker.can_reschedule(job_id, its_tenant);
        CONTINUE WHEN NOT pgbroker.keeps_key(job_id, its_key);
        RETURN QUERY SELECT * FROM pgbroker.reschedule(job_id, wanted_at, its_tenant);
    END LOOP;
END $$;

-- Returns as send_signal does. A producer may call this, and not jobs_with_key.
CREATE OR REPLACE FUNCTION pgbroker.signal_by_key(
    types text[], its_key text, its_tenant text, signal_name text, its_value bytea, idempotency_key text,
    OUT reached integer, OUT full_job bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    SELECT * INTO reached, full_job
    FROM pgbroker.send_signal(pgbroker.jobs_with_key(types, its_key, its_tenant), signal_name, its_value, idempotency_key, its_tenant);
END $$;
