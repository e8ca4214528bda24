-- Finding jobs, acting on many, and saying why one waits.

-- The newest jobs that match. It is planned for each call, so that conditions that are null fall away.
-- The state LIVE is any but succeeded and cancelled.
CREATE OR REPLACE FUNCTION pgbroker.search(
    its_id bigint, its_state text, its_type text, its_tenant text, its_key text, since timestamptz, until timestamptz,
    error text, its_cause text, before bigint, max_jobs integer)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET jit = off SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    -- Neither table is in the order of ids. Few rows are sorted, and many are found by going through job.
    many_ready CONSTANT boolean := its_state = 'READY' AND EXISTS (
        SELECT FROM pgbroker.ready WHERE its_type IS NULL OR type = its_type OFFSET 1000);
    many_scheduled CONSTANT boolean := its_state = 'SCHEDULED' AND EXISTS (SELECT FROM pgbroker.scheduled OFFSET 1000);
BEGIN
    RETURN QUERY
    WITH matching AS NOT MATERIALIZED (
        SELECT * FROM (
            SELECT id, type, tenant, key, enqueued_at, errors, priority, run_at, token, NULL::boolean AS cancelled, true AS live
            FROM pgbroker.job
            UNION ALL
            SELECT id, type, tenant, key, enqueued_at, errors, priority, run_at, NULL, cancelled, false FROM pgbroker.history
        ) every
        WHERE id < before AND (its_id IS NULL OR id = its_id) AND (its_type IS NULL OR type = its_type)
          AND (its_tenant IS NULL OR tenant = its_tenant) AND (its_key IS NULL OR key = its_key)
          AND (since IS NULL OR enqueued_at >= since) AND (until IS NULL OR enqueued_at < until)
          AND (its_cause IS NULL OR errors -> -1 ->> 'type' = its_cause)
          AND (error IS NULL OR strpos(lower((errors -> -1 ->> 'type') || ': ' || (errors -> -1 ->> 'message')), lower(error)) > 0)
    )
    (SELECT id FROM matching WHERE its_state IS NULL OR (its_state = 'LIVE' AND live) ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM matching WHERE its_state IN ('SUCCEEDED', 'CANCELLED') AND NOT live AND cancelled = (its_state = 'CANCELLED')
     ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM pgbroker.failed JOIN matching USING (id) WHERE its_state = 'FAILED' AND live AND failed.id < before
       AND (its_cause IS NULL OR cause = its_cause) ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM pgbroker.blocked JOIN matching USING (id) WHERE its_state = 'BLOCKED' AND live AND blocked.id < before
     ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM pgbroker.key_queue JOIN matching USING (id) WHERE its_state = 'BLOCKED' AND live AND key_queue.id < before
     ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM matching j WHERE many_ready AND live AND (
         SELECT true FROM pgbroker.ready r
         WHERE (r.type, r.tenant, r.rank, r.run_at, r.id) = (j.type, j.tenant, ~j.priority, j.run_at, j.id))
     ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM matching j WHERE many_scheduled AND live AND j.run_at > clock AND (
         SELECT true FROM pgbroker.scheduled s WHERE (s.run_at, s.id) = (j.run_at, j.id))
     ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM (
         SELECT id FROM pgbroker.ready WHERE its_state = 'READY' AND NOT many_ready AND (its_type IS NULL OR type = its_type)
         UNION ALL SELECT id FROM pgbroker.scheduled WHERE its_state = 'READY' AND run_at <= clock
         UNION ALL SELECT id FROM pgbroker.scheduled WHERE its_state = 'SCHEDULED' AND NOT many_scheduled AND run_at > clock
         ORDER BY id DESC) few
     WHERE (SELECT true FROM matching WHERE live AND id = few.id) ORDER BY id DESC LIMIT max_jobs)
    UNION ALL
    (SELECT id FROM (SELECT unnest(job_ids) AS id, unnest(tokens) AS token FROM pgbroker.lease) run,
         LATERAL (SELECT FROM matching WHERE live AND (id, token) = (run.id, run.token) LIMIT 1) j
     WHERE its_state = 'RUNNING' ORDER BY id DESC LIMIT max_jobs)
    ORDER BY id DESC LIMIT max_jobs;
END $$;

-- Cancels a job if it is live, and removes all that is stored of it. Returns whether there was anything.
CREATE OR REPLACE FUNCTION pgbroker.erase(erased bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    ended text;
BEGIN
    PERFORM pgbroker.cancel(erased);
    DELETE FROM pgbroker.history WHERE id = erased
    RETURNING CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END INTO ended;
    IF ended IS NULL THEN
        RETURN false;
    END IF;
    -- Later, nobody could tell its children that it had succeeded.
    WITH edge AS (
        UPDATE pgbroker.dependency SET state = pgbroker.dependency_state(ended, any_end)
        WHERE parent_id = erased AND state = 'WAITING' RETURNING child_id
    )
    INSERT INTO pgbroker.recheck SELECT pgbroker.now(), child_id FROM edge;
    DELETE FROM pgbroker.large_payload WHERE job_id = erased;
    DELETE FROM pgbroker.result WHERE job_id = erased;
    DELETE FROM pgbroker.step WHERE job_id = erased;
    DELETE FROM pgbroker.progress WHERE job_id = erased;
    RETURN true;
END $$;

-- Acts on those of these jobs that are still in the given state, and returns how many it changed. With
-- several, it gives up on a lock sooner than a deadlock would abort someone else's transaction.
CREATE OR REPLACE FUNCTION pgbroker.apply_to(ids bigint[], its_state text, action text, spread interval) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    job_id bigint;
    changed bigint := 0;
BEGIN
    IF cardinality(ids) > 1 THEN
        SET LOCAL lock_timeout = '100ms';
    END IF;
    FOREACH job_id IN ARRAY ids LOOP
        IF action <> 'RETRY' AND its_state IS NOT NULL THEN
            -- The state is read once no retry or outcome can change it any more.
            PERFORM pgbroker.lock_key_of(job_id, NULL);
            PERFORM FROM pgbroker.job WHERE id = job_id FOR UPDATE;
            CONTINUE WHEN pgbroker.state_of(job_id) IS DISTINCT FROM its_state;
        END IF;
        changed := changed + (CASE action
            WHEN 'RETRY' THEN pgbroker.retry(job_id, NULL, spread * random()) IS NOT NULL
            WHEN 'CANCEL' THEN pgbroker.cancel(job_id) IS NOT NULL
            ELSE pgbroker.erase(job_id) END)::integer;
    END LOOP;
    RETURN changed;
END $$;

-- Why a job that waits is not running, as a WaitReason.
CREATE OR REPLACE FUNCTION pgbroker.wait_reason(waiting bigint) RETURNS TABLE (kind text, description text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    j pgbroker.job;
    its_key text;
    limits jsonb;
    workers record;
BEGIN
    SELECT * INTO j FROM pgbroker.job WHERE id = waiting AND pgbroker.state_of(waiting) IN ('READY', 'SCHEDULED', 'BLOCKED');
    IF NOT FOUND THEN
        RETURN;
    END IF;
    its_key := coalesce(j.key, '');
    limits := (SELECT jsonb_strip_nulls(coalesce(declared, '{}') || coalesce(override, '{}')) FROM pgbroker.type_limit WHERE type = j.type);
    SELECT array_agg(DISTINCT queue ->> 'name') AS queues, sum((queue ->> 'concurrency')::integer) FILTER (WHERE queue -> 'running' = 'true') AS total
    INTO workers
    FROM pgbroker.node, jsonb_array_elements(node.queues) queue WHERE renewed_at + lease > clock AND queue -> 'types' ? j.type;
    RETURN QUERY
    SELECT 'PARENT', 'It waits for ' || string_agg('job ' || parent_id || coalesce(' (' || lower(pgbroker.state_of(parent_id)) || ')', ''), ', ') || '.'
    FROM (SELECT parent_id FROM pgbroker.dependency WHERE child_id = waiting AND state = 'WAITING' LIMIT 5) parents HAVING count(*) > 0
    UNION ALL
    SELECT 'NOT_DUE', 'It is not due until ' || to_char(j.run_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS') || ' UTC.' WHERE j.run_at > clock
    UNION ALL
    SELECT 'PAUSED', format('The %s %L is paused.', lower(kind), name) FROM pgbroker.pause
    WHERE (kind, name) IN (('TYPE', j.type), ('TENANT', j.tenant)) OR (kind = 'QUEUE' AND name = ANY (workers.queues))
    UNION ALL
    SELECT 'NO_HANDLER', CASE WHEN workers.queues IS NULL THEN format('No live node has a handler for %L.', j.type)
                              ELSE format('The queue %L is stopped on every node.', workers.queues[1]) END
    WHERE workers.total IS NULL
    UNION ALL
    SELECT 'LIMIT', format('Its key is ordered, and job %s (%s) comes first.', id, lower(pgbroker.state_of(id)))
    FROM pgbroker.permit WHERE limits ? 'ordered' AND (type, tenant, key) = (j.type, j.tenant, its_key) AND id <> waiting
      AND pgbroker.state_of(id) NOT IN ('SUCCEEDED', 'CANCELLED')
    UNION ALL
    SELECT 'LIMIT', format('The limit %s of %s is reached.', name, limits ->> limit_key)
    FROM (VALUES ('maxConcurrencyPerKey', 'concurrencyPerKey'), ('maxConcurrency', 'concurrency')) AS named (name, limit_key)
    WHERE (limits ->> limit_key)::integer <= (
        SELECT sum(runs) FROM (
            SELECT least(count(*), CASE WHEN limit_key = 'concurrency' THEN pgbroker.width(node_id, j.type) END) AS runs
            FROM pgbroker.permit s
            WHERE type = j.type AND (limit_key = 'concurrency' OR (tenant, key) = (j.tenant, its_key))
              AND (cancelled OR (SELECT token FROM pgbroker.job WHERE id = s.id) = token)
            GROUP BY node_id) nodes)
    UNION ALL
    SELECT 'LIMIT', CASE WHEN kind = 'HOLD' THEN 'A handler has put its key on hold.'
                         ELSE format('The limit %s of %s in %s s is reached.', name, rate ->> 'permits', (rate ->> 'seconds')::float8) END
    FROM (VALUES ('HOLD', NULL, '{"permits": 0}'), ('KEY', 'rateLimitPerKey', limits -> 'ratePerKey'),
                 ('TYPE', 'rateLimit', limits -> 'rate')) AS named (kind, name, rate)
    WHERE (rate ->> 'permits')::integer <= (
        SELECT sum(used) FROM pgbroker.rate_usage a
        WHERE (a.type, a.kind) = (j.type, named.kind) AND until > clock AND (a.kind = 'TYPE' OR (tenant, key) = (j.tenant, its_key)))
    UNION ALL
    SELECT 'WORKERS_BUSY', format('Nothing holds it back but its turn at the %s workers of queue %L.', workers.total, workers.queues[1])
    LIMIT 1;
END $$;

-- Up to 100 dependencies within three steps of a job, each with how far its parent is from that job.
CREATE OR REPLACE FUNCTION pgbroker.relatives(center bigint) RETURNS TABLE (parent bigint, child bigint, depth integer)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE up (parent, child, depth) AS (
        SELECT center, NULL::bigint, 0
        UNION
        SELECT d.*, up.depth - 1
        FROM up, LATERAL (SELECT parent_id, child_id FROM pgbroker.dependency WHERE child_id = up.parent LIMIT 12) d WHERE up.depth > -3
    ), down (parent, child, depth) AS (
        SELECT NULL::bigint, center, -1
        UNION
        SELECT d.*, down.depth + 1
        FROM down, LATERAL (SELECT parent_id, child_id FROM pgbroker.dependency WHERE parent_id = down.child LIMIT 12) d WHERE down.depth < 2
    )
    (SELECT * FROM up WHERE up.child IS NOT NULL LIMIT 50) UNION ALL (SELECT * FROM down WHERE down.parent IS NOT NULL LIMIT 50);
END $$;
