-- How many jobs there are. Up to 10,000 are counted on demand. Past that, one node at a time counts them
-- in the background, so nobody who asks ever waits for a big table.

CREATE OR REPLACE FUNCTION pgbroker.count_jobs(clock timestamptz) RETURNS SETOF pgbroker.census
LANGUAGE sql STABLE AS $$
    SELECT tenant, type, state, cause, sum(jobs)::bigint, min(oldest), max(newest_id)
    FROM (
        SELECT tenant, type, 'READY' AS state, '' AS cause, count(*) AS jobs, min(run_at) AS oldest, max(id) AS newest_id
        FROM pgbroker.ready GROUP BY type, tenant
        UNION ALL
        SELECT tenant, type, CASE WHEN run_at > clock THEN 'SCHEDULED' ELSE 'READY' END, '', count(*), min(run_at), max(id)
        FROM pgbroker.scheduled GROUP BY 1, 2, 3
        UNION ALL
        SELECT tenant, type, 'BLOCKED', '', count(*), NULL, max(id) FROM pgbroker.blocked GROUP BY 1, 2
        UNION ALL
        SELECT tenant, type, 'BLOCKED', '', count(*), NULL, max(id) FROM pgbroker.key_queue GROUP BY 1, 2
        UNION ALL
        SELECT tenant, type, 'FAILED', cause, count(*), min(failed_at), max(id) FROM pgbroker.failed GROUP BY 1, 2, 4
        UNION ALL
        SELECT j.tenant, j.type, 'RUNNING', '', count(*), NULL, max(run.id)
        FROM pgbroker.lease l, unnest(l.job_ids, l.tokens) AS run (id, token),
            LATERAL (SELECT tenant, type FROM pgbroker.job WHERE (id, token) = (run.id, run.token) LIMIT 1) j
        GROUP BY 1, 2
    ) places
    GROUP BY 1, 2, 3, 4
$$;

CREATE OR REPLACE FUNCTION pgbroker.is_crowded() RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM ((SELECT id FROM pgbroker.failed ORDER BY id DESC)
                     UNION ALL (SELECT id FROM pgbroker.blocked ORDER BY id DESC)
                     UNION ALL (SELECT id FROM pgbroker.key_queue ORDER BY id DESC)
                     UNION ALL (SELECT id FROM pgbroker.scheduled ORDER BY run_at DESC)
                     UNION ALL (SELECT id FROM pgbroker.ready ORDER BY type DESC)) waiting OFFSET 10000);
END $$;

-- Takes no more than a thirtieth of the time.
CREATE OR REPLACE FUNCTION pgbroker.take_census() RETURNS void
LANGUAGE plpgsql SET jit = off SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('census')) THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM pgbroker.installation WHERE next_census_at > clock) THEN
        RETURN;
    END IF;
    DELETE FROM pgbroker.census;
    INSERT INTO pgbroker.census SELECT * FROM pgbroker.count_jobs(clock);
    UPDATE pgbroker.installation
    SET census_at = clock, next_census_at = clock + greatest(interval '2 seconds', 30 * (pgbroker.now() - clock));
END $$;

-- The counts, and when they were taken, which is null if they never were. A last row has only that and the time.
CREATE OR REPLACE FUNCTION pgbroker.job_counts(scope text)
RETURNS TABLE (counts pgbroker.census, counted_at timestamptz, clock timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    clock := pgbroker.now();
    IF pgbroker.is_crowded() THEN
        counted_at := (SELECT census_at FROM pgbroker.installation);
        RETURN QUERY SELECT c, counted_at, clock FROM pgbroker.census c WHERE c.tenant = coalesce(scope, c.tenant);
    ELSE
        counted_at := clock;
        RETURN QUERY SELECT c, counted_at, clock FROM pgbroker.count_jobs(clock) c WHERE c.tenant = coalesce(scope, c.tenant);
    END IF;
    RETURN NEXT;
END $$;

-- Adds one node's outcomes to the step that has just ended, and notes the backlog.
CREATE OR REPLACE FUNCTION pgbroker.record_activity(tenants text[], successes bigint[], failures bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    step CONSTANT timestamptz := to_timestamp(round(date_part('epoch', pgbroker.now()) / 5) * 5);
BEGIN
    IF pgbroker.is_crowded() THEN
        PERFORM pgbroker.take_census();
    END IF;
    INSERT INTO pgbroker.activity AS a
    SELECT step, sum(succeeded), sum(failed), sum(ready), coalesce(tenant, chr(1))
    FROM (SELECT *, 0 FROM unnest(tenants, successes, failures)
          UNION ALL
          SELECT (counts).tenant, 0, 0, (counts).jobs FROM pgbroker.job_counts(NULL) WHERE (counts).state = 'READY'
    ) AS seen (tenant, succeeded, failed, ready)
    GROUP BY ROLLUP (tenant) HAVING count(*) > 0 ORDER BY 5
    ON CONFLICT (at, tenant) DO UPDATE
    SET (succeeded, failed, ready) = (a.succeeded + excluded.succeeded, a.failed + excluded.failed, excluded.ready);
    DELETE FROM pgbroker.activity
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.activity WHERE at < step - interval '16 minutes' FOR UPDATE SKIP LOCKED));
END $$;
