-- Where a job is. Its narrow row says, and a job that has none is running.

-- Null for a job that is unknown, or has been pruned.
CREATE OR REPLACE FUNCTION pgbroker.state_of(job_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE
            WHEN EXISTS (SELECT FROM pgbroker.ready r
                         WHERE (r.type, r.tenant, r.rank, r.run_at, r.id) = (j.type, j.tenant, ~j.priority, j.run_at, job_id))
                THEN 'READY'
            WHEN EXISTS (SELECT FROM pgbroker.scheduled s WHERE (s.run_at, s.id) = (j.run_at, job_id))
                THEN CASE WHEN j.run_at > pgbroker.now() THEN 'SCHEDULED' ELSE 'READY' END
            WHEN EXISTS (SELECT FROM pgbroker.failed WHERE id = job_id) THEN 'FAILED'
            WHEN EXISTS (SELECT FROM pgbroker.blocked WHERE id = job_id) THEN 'BLOCKED'
            WHEN EXISTS (SELECT FROM pgbroker.key_queue WHERE id = job_id) THEN 'BLOCKED'
            ELSE 'RUNNING' END
        FROM pgbroker.job j WHERE id = job_id
        UNION ALL
        SELECT CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END FROM pgbroker.history WHERE id = job_id
        LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION pgbroker.tenant_of(job_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT tenant FROM pgbroker.job WHERE id = job_id),
                    (SELECT tenant FROM pgbroker.history WHERE id = job_id LIMIT 1));
END $$;

-- Takes a job out of the line in which it waits for time or for a worker, and returns whether it was in one.
CREATE OR REPLACE FUNCTION pgbroker.leave_line(j pgbroker.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    -- In the order in which a job moves, and each with a new snapshot, so that a moving job is caught.
    DELETE FROM pgbroker.scheduled WHERE (run_at, id) = (j.run_at, j.id);
    IF NOT FOUND THEN
        DELETE FROM pgbroker.ready WHERE (type, tenant, rank, run_at, id) = (j.type, j.tenant, ~j.priority, j.run_at, j.id);
    END IF;
    IF NOT FOUND THEN
        DELETE FROM pgbroker.key_queue WHERE id = j.id;
    END IF;
    RETURN FOUND;
END $$;

-- Puts a job in line, and returns whether it is ready rather than scheduled.
CREATE OR REPLACE FUNCTION pgbroker.join_line(j pgbroker.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF j.run_at > pgbroker.now() THEN
        INSERT INTO pgbroker.scheduled VALUES (j.run_at, j.id, ~j.priority, j.token, j.type, j.tenant);
        RETURN false;
    END IF;
    INSERT INTO pgbroker.ready VALUES (j.run_at, j.id, ~j.priority, j.token, j.type, j.tenant);
    RETURN true;
END $$;

-- Enqueues a job that follows from another job or a group, and returns its position.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_follow_up(j pgbroker.job, cause_header text, cause_id bigint)
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint, tenant text)
LANGUAGE sql AS $$
    SELECT j.type, ~j.priority, run_at, id, j.tenant
    FROM pgbroker.enqueue_one(j.type, j.payload, j.priority, NULL, NULL, j.key,
        (coalesce(j.headers::jsonb, '{}') || jsonb_build_object(cause_header, cause_id::text))::json, j.tenant)
$$;
