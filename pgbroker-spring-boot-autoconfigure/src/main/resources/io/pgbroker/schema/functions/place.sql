-- Where a job is. Its narrow row says, and a job that has none is running.

-- Null for a job that is unknown, or has been pruned.
CREATE OR REPLACE FUNCTION ${schema}.state_of(job_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE
            WHEN EXISTS (SELECT FROM ${schema}.ready r
                         WHERE (r.type, r.rank, r.run_at, r.id) = (j.type, ~j.priority, j.run_at, job_id)) THEN 'READY'
            WHEN EXISTS (SELECT FROM ${schema}.scheduled s WHERE (s.run_at, s.id) = (j.run_at, job_id))
                THEN CASE WHEN j.run_at > ${schema}.now() THEN 'SCHEDULED' ELSE 'READY' END
            WHEN EXISTS (SELECT FROM ${schema}.failed WHERE id = job_id) THEN 'FAILED'
            WHEN EXISTS (SELECT FROM ${schema}.blocked WHERE id = job_id) THEN 'BLOCKED'
            WHEN EXISTS (SELECT FROM ${schema}.held WHERE id = job_id) THEN 'BLOCKED'
            ELSE 'RUNNING' END
        FROM ${schema}.job j WHERE id = job_id
        UNION ALL
        SELECT CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END FROM ${schema}.history WHERE id = job_id
        LIMIT 1);
END $$;

-- Takes a job out of the line in which it waits for time or for a worker, and returns whether it was in one.
CREATE OR REPLACE FUNCTION ${schema}.leave_line(j ${schema}.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    -- In the order in which a job moves, and each with a new snapshot, so that a moving job is caught.
    DELETE FROM ${schema}.scheduled WHERE (run_at, id) = (j.run_at, j.id);
    IF NOT FOUND THEN
        DELETE FROM ${schema}.ready WHERE (type, rank, run_at, id) = (j.type, ~j.priority, j.run_at, j.id);
    END IF;
    IF NOT FOUND THEN
        DELETE FROM ${schema}.held WHERE id = j.id;
    END IF;
    RETURN FOUND;
END $$;

-- Puts a job in line, and returns whether it is ready rather than scheduled.
CREATE OR REPLACE FUNCTION ${schema}.join_line(j ${schema}.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF j.run_at > ${schema}.now() THEN
        INSERT INTO ${schema}.scheduled VALUES (j.run_at, j.id, ~j.priority, j.token, j.type);
        RETURN false;
    END IF;
    INSERT INTO ${schema}.ready VALUES (j.run_at, j.id, ~j.priority, j.token, j.type);
    RETURN true;
END $$;

-- Enqueues a job that follows from another job or a group, and returns its position.
CREATE OR REPLACE FUNCTION ${schema}.enqueue_follow_up(j ${schema}.job, cause_header text, cause_id bigint)
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint)
LANGUAGE sql AS $$
    SELECT j.type, ~j.priority, run_at, id
    FROM ${schema}.enqueue_all(ARRAY[j.type], ARRAY[j.payload], ARRAY[j.priority], NULL, NULL, ARRAY[j.key],
        ARRAY[(coalesce(j.headers::jsonb, '{}') || jsonb_build_object(cause_header, cause_id::text))::json])
$$;
