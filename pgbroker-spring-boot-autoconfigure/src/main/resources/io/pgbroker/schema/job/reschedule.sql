-- Giving a job another start, in the caller's transaction.

-- Whether a job waits for its time, a worker, its key or its parents.
CREATE OR REPLACE FUNCTION pgbroker.can_reschedule(job_id bigint, scope text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pgbroker.job, pgbroker.live_state(job)
        WHERE id = job_id AND tenant = coalesce(scope, tenant)
          AND (state IN ('READY', 'SCHEDULED') OR blocked_by IN ('KEY', 'PARENTS')));
END $$;

-- Moves a job's start, and the end of its sleep. The past means now. If it reaches the job it returns one row: a hint,
-- as poll does, or one of the kind BLOCKED or UNCHANGED, which ask for nothing.
CREATE OR REPLACE FUNCTION pgbroker.reschedule(its_job bigint, wanted_at timestamptz, scope text)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    j pgbroker.job;
    clock timestamptz;
    has_parents boolean;
BEGIN
    -- Before the lock, which would keep a running job from ending until the caller commits.
    IF NOT pgbroker.can_reschedule(its_job, scope) THEN
        RETURN;
    END IF;
    -- One that is due and stays so keeps its place. A claim may take it, so it must not be locked either.
    RETURN QUERY SELECT 'UNCHANGED', type, tenant, ~priority, run_at, id FROM pgbroker.job
    WHERE id = its_job AND greatest(run_at, wanted_at) <= pgbroker.now();
    IF FOUND THEN
        RETURN;
    END IF;
    PERFORM pgbroker.lock_key_of(its_job, scope);
    SELECT * INTO j FROM pgbroker.job WHERE id = its_job FOR UPDATE;
    IF NOT FOUND OR NOT pgbroker.can_reschedule(its_job, scope) THEN
        RETURN;
    END IF;
    clock := pgbroker.now();
    has_parents := EXISTS (SELECT FROM pgbroker.blocked WHERE id = its_job);
    -- A job that has begun, and is next on its ordered key, has only that row to keep the others behind it.
    IF EXISTS (SELECT FROM pgbroker.key_queue WHERE id = its_job AND turn = 0) THEN
        RETURN;
    ELSIF has_parents OR pgbroker.remove_from_queue(j) THEN
        UPDATE pgbroker.job SET run_at = greatest(wanted_at, clock) WHERE id = its_job RETURNING * INTO j;
        UPDATE pgbroker.step SET until = j.run_at WHERE job_id = its_job AND kind = 'SLEEP' AND until > clock;
        RETURN QUERY
        SELECT CASE WHEN has_parents THEN 'BLOCKED' ELSE pgbroker.add_to_queue(j) END, j.type, j.tenant, ~j.priority, j.run_at, j.id;
    END IF;
END $$;
