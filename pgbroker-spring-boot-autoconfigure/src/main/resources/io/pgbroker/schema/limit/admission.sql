-- What one claim of a limited type passes on to the next, and how that follows a change of the limits.

-- It has only nulls before the type's first claim.
CREATE OR REPLACE FUNCTION pgbroker.last_admission(job_type text) RETURNS pgbroker.admission
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT a FROM pgbroker.admission a WHERE type = job_type ORDER BY version DESC LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION pgbroker.save_admission(a pgbroker.admission) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgbroker.admission WHERE (type, version) = (a.type, a.version);
    a.version := nextval('pgbroker.limit_version');
    a.server_started_at := pg_postmaster_start_time();
    INSERT INTO pgbroker.admission SELECT a.*;
END $$;

-- Has the next claim count the running jobs, and sort the waiting ones, afresh.
CREATE OR REPLACE FUNCTION pgbroker.forget_admission(job_type text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgbroker.admission WHERE type = job_type;
    DELETE FROM pgbroker.abandoned_permit WHERE type = job_type;
    DELETE FROM pgbroker.limit_lane WHERE type = job_type;
    DELETE FROM pgbroker.key_head WHERE type = job_type;
END $$;

-- For a type that cannot be claimed for now: no node need ask again at any time.
CREATE OR REPLACE FUNCTION pgbroker.suspend_admission(job_type text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    latest CONSTANT bigint := (pgbroker.last_admission(job_type)).version;
BEGIN
    UPDATE pgbroker.admission SET next_at = NULL WHERE (type, version) = (job_type, latest) AND next_at IS NOT NULL;
END $$;

-- Gives a permit to each job that was claimed before there were limits.
CREATE OR REPLACE FUNCTION pgbroker.count_running_jobs(a pgbroker.admission) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.permit
    SELECT run.id, lease.number, lease.node_id, run.token, false, a.type, pgbroker.short_key(coalesce(j.key, '')), j.tenant
    FROM pgbroker.lease, pgbroker.open_runs(lease.job_ids, lease.tokens) run,
        LATERAL (SELECT key, tenant FROM pgbroker.job WHERE id = run.id AND type = ANY (a.names) LIMIT 1) j
    WHERE (SELECT id FROM pgbroker.permit WHERE id = run.id) IS NULL;
END $$;

-- Checks a batch of the queued jobs' keys against new limits.
CREATE OR REPLACE FUNCTION pgbroker.review_keys(a pgbroker.admission) RETURNS pgbroker.admission
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    jobs CONSTANT pgbroker.key_queue[] := ARRAY(
        SELECT q FROM pgbroker.key_queue q WHERE type = a.type AND (tenant, key) >= (a.review_tenant, a.review_key)
        ORDER BY tenant, key, turn, rank, run_at, id LIMIT batch_size);
BEGIN
    PERFORM pgbroker.update_keys(a, queued => jobs);
    a.review_tenant := (jobs[batch_size]).tenant;
    -- The first key that sorts after it.
    a.review_key := (jobs[batch_size]).key || chr(1);
    RETURN a;
END $$;

-- Begins a claim where the last one ended, with today's limits and time. The caller has locked the type's row.
CREATE OR REPLACE FUNCTION pgbroker.begin_admission(l pgbroker.type_limit) RETURNS pgbroker.admission
LANGUAGE plpgsql AS $$
DECLARE
    last CONSTANT pgbroker.admission := pgbroker.last_admission(l.type);
    clock CONSTANT timestamptz := pgbroker.now() + l.clock_offset;
    a pgbroker.admission := last;
BEGIN
    IF clock < last.clock THEN
        UPDATE pgbroker.type_limit SET clock_offset = clock_offset + (last.clock - clock) WHERE type = l.type;
    END IF;
    a.type := l.type;
    a.clock := greatest(clock, last.clock);
    a.limits := pgbroker.limits_in_force(l);
    a.names := pgbroker.names_of(l.type);
    a.has_holds := pgbroker.has_holds(l.type, a.clock);
    -- Only the queues of keys can merge the jobs of several names into one order.
    a.by_key := a.limits ?| '{concurrencyPerKey,ratePerKey,ordered}' OR a.has_holds OR cardinality(a.names) > 1;
    IF NOT a.by_key AND last.by_key IS NOT FALSE THEN
        a.by_key := EXISTS (SELECT FROM pgbroker.key_queue WHERE type = l.type);
    END IF;
    IF a.limits IS DISTINCT FROM last.limits OR (a.has_backlog AND a.clock >= a.scanned_at + interval '1 second') THEN
        a.has_backlog := a.limits ? 'ordered'
            AND EXISTS (SELECT FROM pgbroker.key_queue WHERE type = l.type AND turn = pgbroker.last_turn());
    END IF;
    IF (a.limits, a.by_key) = (last.limits, last.by_key) THEN
        RETURN a;
    END IF;

    IF last.version IS NULL THEN
        PERFORM pgbroker.count_running_jobs(a);
        a.first_turn := 0;
        a.marked_from := pg_current_xact_id();
        a.opened_until := a.clock;
    END IF;
    IF a.by_key IS DISTINCT FROM last.by_key THEN
        DELETE FROM pgbroker.key_head WHERE type = l.type;
        PERFORM pgbroker.update_keys(a, taken => ARRAY(SELECT p FROM pgbroker.permit p WHERE type = l.type)) WHERE a.by_key;
    END IF;
    -- Jobs that kept their place on an ordered key may not do so any more.
    a.running := ARRAY(SELECT id FROM pgbroker.permit WHERE type = l.type);
    a.review_tenant := CASE WHEN a.by_key THEN '' END;
    a.review_key := a.review_tenant;
    RETURN a;
END $$;
