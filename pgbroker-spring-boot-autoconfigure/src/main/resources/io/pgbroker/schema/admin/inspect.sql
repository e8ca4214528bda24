-- What there is to say about one job besides its row.

-- Why a job that waits is not running, as a WaitReason. The parts are those of InspectionStore.Parts.
CREATE OR REPLACE FUNCTION pgbroker.wait_reason(waiting bigint, scope text) RETURNS TABLE (kind text, description text, parts jsonb)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    j pgbroker.job;
    its_key text;
    limited_type text;
    limits jsonb;
    limit_clock timestamptz;
    workers record;
BEGIN
    SELECT * INTO j FROM pgbroker.job WHERE id = waiting AND pgbroker.state_of(waiting) IN ('READY', 'SCHEDULED', 'BLOCKED');
    IF NOT FOUND THEN
        RETURN;
    END IF;
    its_key := pgbroker.short_key(coalesce(j.key, ''));
    limited_type := pgbroker.limited_as(j.type);
    limit_clock := pgbroker.limit_clock(limited_type);
    limits := (SELECT pgbroker.limits_in_force(l) FROM pgbroker.type_limit l WHERE type = limited_type);
    SELECT array_agg(DISTINCT queue ->> 'name') AS queues, sum((queue ->> 'concurrency')::integer) FILTER (WHERE queue -> 'running' = 'true') AS total
    INTO workers
    FROM pgbroker.node, jsonb_array_elements(node.queues) queue WHERE renewed_at + lease > clock AND queue -> 'types' ? j.type;
    RETURN QUERY
    SELECT 'PARENT', 'It waits for ' || string_agg(CASE WHEN is_seen
               THEN 'job ' || parent_id || coalesce(' (' || lower(pgbroker.state_of(parent_id)) || ')', '')
               ELSE 'a job that is not this tenant''s' END, ', ') || '.',
           jsonb_build_object('jobs', array_agg(parent_id) FILTER (WHERE is_seen))
    FROM (SELECT parent_id, scope IS NULL OR pgbroker.tenant_of(parent_id) = scope AS is_seen
          FROM pgbroker.dependency WHERE child_id = waiting AND state = 'WAITING' LIMIT 5) parents
    WHERE (pgbroker.live_state(j)).blocked_by = 'PARENTS' HAVING count(*) > 0
    UNION ALL
    SELECT s.kind, CASE WHEN s.kind = 'CHILD'
        THEN format('It waits for its child, job %s (%s).', child_id, lower(pgbroker.state_of(child_id)))
        ELSE format('It waits for the signal %s until %s UTC.', (SELECT string_agg(quote_literal(name), ' or ') FROM unnest(signals) name),
                    to_char(s.until AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')) END,
           jsonb_build_object('jobs', array_remove(ARRAY[child_id], NULL), 'signals', signals)
    FROM pgbroker.blocked b, pgbroker.step s
    WHERE b.id = waiting AND (job_id, s.kind, s.name, occurrence) = (b.id, reason, step_name, step_occurrence)
    UNION ALL
    SELECT 'NOT_DUE', 'It is not due until ' || to_char(j.run_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS') || ' UTC.', '{}'
    WHERE j.run_at > clock
    UNION ALL
    SELECT 'PAUSED', format('The %s %L is paused.', lower(kind), name), jsonb_build_object(lower(kind), name) FROM pgbroker.pause
    WHERE (kind = 'TYPE' AND name = ANY (pgbroker.names_of(limited_type))) OR (kind, name) = ('TENANT', j.tenant)
       OR (kind = 'QUEUE' AND name = ANY (workers.queues))
    UNION ALL
    SELECT 'NO_HANDLER', CASE WHEN workers.queues IS NULL THEN format('No live node has a handler for %L.', j.type)
                              ELSE format('The queue %L is stopped on every node.', workers.queues[1]) END,
           jsonb_build_object('queue', workers.queues[1])
    WHERE workers.total IS NULL
    UNION ALL
    SELECT 'LIMIT', format('Its key is ordered, and job %s (%s) comes first.', id, lower(pgbroker.state_of(id))),
           jsonb_build_object('type', limited_type, 'limit', 'ordered', 'jobs', ARRAY[id])
    FROM pgbroker.permit WHERE limits ? 'ordered' AND (type, tenant, key) = (limited_type, j.tenant, its_key) AND id <> waiting
      AND pgbroker.state_of(id) NOT IN ('SUCCEEDED', 'CANCELLED')
    UNION ALL
    SELECT 'LIMIT', format('The limit %s of %s is reached.', name, limits ->> limit_key),
           jsonb_build_object('type', limited_type, 'limit', name, 'jobs', ARRAY(
               SELECT id FROM pgbroker.permit s
               WHERE type = limited_type AND tenant = coalesce(scope, tenant)
                 AND (limit_key = 'concurrency' OR (tenant, key) = (j.tenant, its_key))
                 AND (SELECT token FROM pgbroker.live_job WHERE id = s.id) = token LIMIT 5))
    FROM (VALUES ('maxConcurrencyPerKey', 'concurrencyPerKey'), ('maxConcurrency', 'concurrency')) AS named (name, limit_key)
    WHERE (limits ->> limit_key)::integer <= (
        SELECT sum(runs) FROM (
            SELECT least(count(*), CASE WHEN limit_key = 'concurrency' THEN pgbroker.width(node_id, limited_type) END) AS runs
            FROM pgbroker.permit s
            WHERE type = limited_type AND (limit_key = 'concurrency' OR (tenant, key) = (j.tenant, its_key))
              AND (cancelled OR (SELECT token FROM pgbroker.live_job WHERE id = s.id) = token)
            GROUP BY node_id) nodes)
    UNION ALL
    SELECT 'LIMIT', 'A handler has put its key on hold.', jsonb_build_object('type', limited_type)
    WHERE pgbroker.held_until(limited_type, j.tenant, its_key, limit_clock) IS NOT NULL
    UNION ALL
    SELECT 'LIMIT', format('The limit %s of %s in %s s is reached.', name, rate ->> 'permits', (rate ->> 'seconds')::float8),
           jsonb_build_object('type', limited_type, 'limit', name)
    FROM (VALUES ('KEY', j.tenant, its_key, 'rateLimitPerKey', limits -> 'ratePerKey'),
                 ('TYPE', '', '', 'rateLimit', limits -> 'rate')) AS named (kind, tenant, key, name, rate),
        pgbroker.rate_room(limited_type, kind, tenant, key, rate, limit_clock)
    WHERE room <= 0
    UNION ALL
    SELECT 'WORKERS_BUSY', format('Nothing holds it back but its turn at the %s workers of queue %L.', workers.total, workers.queues[1]),
           jsonb_build_object('queue', workers.queues[1])
    LIMIT 1;
END $$;

-- What is known of a job's attempts, oldest first. Only a failed one knows its number.
CREATE OR REPLACE FUNCTION pgbroker.attempts_of(its_job bigint)
RETURNS TABLE (state text, number integer, failed_at timestamptz, started_at timestamptz, millis bigint, node text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    SELECT 'FAILED', coalesce(error ->> 'number', error ->> 'attempt')::integer, (error ->> 'at')::timestamptz,
           (error ->> 'startedAt')::timestamptz, (error ->> 'millis')::bigint, error ->> 'node'
    FROM jsonb_array_elements(coalesce((SELECT errors FROM pgbroker.job WHERE id = its_job),
                                       (SELECT errors FROM pgbroker.history WHERE id = its_job LIMIT 1))) error;
    RETURN QUERY
    SELECT 'SUCCEEDED', 1, NULL::timestamptz, finished_at - start_millis * interval '1 millisecond', run_millis::bigint,
           (SELECT name FROM pgbroker.node_name WHERE number = run.node)
    FROM (SELECT finished_at, start_millis, run_millis, node FROM pgbroker.history WHERE id = its_job AND NOT cancelled
          UNION ALL
          SELECT finished_at, run_millis, run_millis, node FROM pgbroker.receipt WHERE job_id = its_job) run;
    RETURN QUERY
    SELECT 'RUNNING', 1, NULL::timestamptz, claimed_at, (1000 * date_part('epoch', clock - claimed_at))::bigint,
           (SELECT name FROM pgbroker.node WHERE id = node_id)
    FROM pgbroker.lease, (SELECT token FROM pgbroker.live_job WHERE id = its_job) j
    WHERE pgbroker.state_of(its_job) = 'RUNNING' AND tokens[array_position(job_ids, its_job)] = j.token LIMIT 1;
END $$;

-- Where a job comes from. A schedule forgets its firings after a week.
CREATE OR REPLACE FUNCTION pgbroker.origin_of(its_job bigint, scope text, OUT its_group bigint, OUT its_schedule text, OUT workflow bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    its_group := (SELECT g.id FROM pgbroker.job_group g
                  WHERE tenant = coalesce(scope, tenant) AND g.id = coalesce(
                      (SELECT group_id FROM pgbroker.group_member WHERE job_id = its_job),
                      -- Batches overlap, so one short part of the index is read for each size that a batch can have.
                      (SELECT group_id FROM generate_series(0, 62) AS bits, LATERAL (
                           SELECT group_id FROM pgbroker.group_history
                           WHERE span_bits = bits AND first_id > its_job - (1::bigint << bits) AND first_id <= its_job
                             AND last_id >= its_job AND its_job = ANY (job_ids) LIMIT 1) batch
                       LIMIT 1)));
    its_schedule := (SELECT schedule FROM pgbroker.firing WHERE job_id = its_job LIMIT 1);
    workflow := (SELECT job_id FROM pgbroker.step WHERE child_id = its_job AND tenant = coalesce(scope, tenant) LIMIT 1);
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
