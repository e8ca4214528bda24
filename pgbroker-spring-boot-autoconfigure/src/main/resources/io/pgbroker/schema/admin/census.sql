-- How many jobs there are. Up to 10,000 are counted on demand. Past that, one node at a time counts them
-- in the background, so nobody who asks ever waits for a big table.

CREATE OR REPLACE FUNCTION pgbroker.count_jobs() RETURNS SETOF pgbroker.census
LANGUAGE sql STABLE AS $$
    SELECT tenant, type, state, cause, count(*), min(since), max(id) FROM pgbroker.waiting_job GROUP BY 1, 2, 3, 4
    UNION ALL
    SELECT tenant, type, state, '', count(*), NULL, max(id) FROM pgbroker.running_job GROUP BY 1, 2, 3
$$;

CREATE OR REPLACE FUNCTION pgbroker.is_crowded() RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    -- From the newest, since the dead rows are at the other end.
    RETURN EXISTS (SELECT FROM (SELECT FROM pgbroker.job ORDER BY id DESC OFFSET 10000 LIMIT 1) beyond);
END $$;

-- Takes no more than a thirtieth of the time.
CREATE OR REPLACE FUNCTION pgbroker.take_census() RETURNS void
LANGUAGE plpgsql SET jit = off SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('census')) THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM pgbroker.installation WHERE next_census_at > clock AND census_at <= pgbroker.now()) THEN
        RETURN;
    END IF;
    DELETE FROM pgbroker.census;
    INSERT INTO pgbroker.census SELECT * FROM pgbroker.count_jobs();
    UPDATE pgbroker.installation
    SET census_at = clock, next_census_at = clock + greatest(interval '2 seconds', 30 * (pgbroker.now() - clock));
END $$;

-- How many seconds old job_counts is, or null if the jobs have never been counted.
CREATE OR REPLACE FUNCTION pgbroker.counts_age() RETURNS double precision
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN CASE WHEN pgbroker.is_crowded() THEN (SELECT date_part('epoch', pgbroker.now() - census_at) FROM pgbroker.installation)
                ELSE 0 END;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.job_counts(scope text) RETURNS SETOF pgbroker.census
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    IF pgbroker.is_crowded() THEN
        RETURN QUERY SELECT * FROM pgbroker.census WHERE tenant = coalesce(scope, tenant);
    ELSE
        RETURN QUERY SELECT * FROM pgbroker.count_jobs() WHERE tenant = coalesce(scope, tenant);
    END IF;
END $$;

-- Adds one node's outcomes to the step that has just ended, and notes the backlog.
CREATE OR REPLACE FUNCTION pgbroker.record_activity(tenants text[], successes bigint[], failures bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    step CONSTANT timestamptz := to_timestamp(round(date_part('epoch', pgbroker.now()) / 5) * 5);
BEGIN
    WITH by_tenant AS (
        SELECT tenant, sum(succeeded) AS succeeded, sum(failed) AS failed, sum(ready) AS ready
        FROM (SELECT *, 0 FROM unnest(tenants, successes, failures)
              UNION ALL
              SELECT tenant, 0, 0, jobs FROM pgbroker.job_counts(NULL) WHERE state = 'READY'
        ) AS seen (tenant, succeeded, failed, ready)
        GROUP BY tenant
    ), total AS (
        INSERT INTO pgbroker.total_activity AS a
        SELECT step, sum(succeeded), sum(failed), sum(ready) FROM by_tenant HAVING count(*) > 0
        ON CONFLICT (at) DO UPDATE
        SET (succeeded, failed, ready) = (a.succeeded + excluded.succeeded, a.failed + excluded.failed, excluded.ready)
    )
    INSERT INTO pgbroker.activity AS a
    SELECT step, succeeded, failed, ready, tenant FROM by_tenant ORDER BY tenant
    ON CONFLICT (at, tenant) DO UPDATE
    SET (succeeded, failed, ready) = (a.succeeded + excluded.succeeded, a.failed + excluded.failed, excluded.ready);
    DELETE FROM pgbroker.activity
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.activity WHERE at < step - interval '16 minutes' FOR UPDATE SKIP LOCKED));
    DELETE FROM pgbroker.total_activity
    WHERE at = ANY (ARRAY(SELECT at FROM pgbroker.total_activity WHERE at < step - interval '16 minutes' FOR UPDATE SKIP LOCKED));
END $$;
