-- A handler's record of its steps. A later run reads it, and so does not repeat them.

-- Notes steps that have SUCCEEDED or FAILED, and returns the job of each whose run is still current.
CREATE OR REPLACE FUNCTION pgbroker.finish_steps(
    ids bigint[], tokens integer[], names text[], occurrences integer[], numbers integer[], micros bigint[], results bytea[],
    their_state text)
RETURNS SETOF bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    INSERT INTO pgbroker.step (job_id, name, occurrence, number, state, value, started_at, finished_at, tenant)
    SELECT run.id, name, occurrence, number, their_state, result, clock - took * interval '1 microsecond', clock, tenant
    FROM unnest(ids, tokens, names, occurrences, numbers, micros, results) AS run (id, token, name, occurrence, number, took, result),
        LATERAL (SELECT tenant FROM pgbroker.job WHERE id = run.id AND token = run.token LIMIT 1) j
    ON CONFLICT (job_id, kind, name, occurrence) DO UPDATE SET (state, value) = (excluded.state, excluded.value)
    -- A commit that seemed to fail may have happened.
    WHERE excluded.state <> 'FAILED'
    RETURNING job_id;
END $$;

-- Notes a step, or the start of a child, in the transaction that did it. Otherwise it fails, so that a COMMIT sent
-- along with it is skipped. The lock keeps the job from passing to another run before that could see the step.
CREATE OR REPLACE FUNCTION pgbroker.commit_step(
    run_id bigint, run_token integer, step_name text, its_occurrence integer, its_number integer, micros bigint,
    result bytea, child_job bigint)
RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    is_unique boolean;
BEGIN
    INSERT INTO pgbroker.step (job_id, kind, name, occurrence, number, state, value, child_id, started_at, finished_at, tenant)
    SELECT id, CASE WHEN child_job IS NULL THEN 'STEP' ELSE 'CHILD' END, step_name, its_occurrence, its_number,
           CASE WHEN child_job IS NULL THEN 'SUCCEEDED' ELSE 'WAITING' END, result, child_job,
           pgbroker.now() - micros * interval '1 microsecond', CASE WHEN child_job IS NULL THEN pgbroker.now() END, tenant
    FROM pgbroker.job WHERE id = run_id AND token = run_token FOR SHARE SKIP LOCKED
    RETURNING (SELECT unique_key IS NOT NULL FROM pgbroker.job WHERE id = run_id) INTO is_unique;
    IF NOT FOUND THEN
        PERFORM pgbroker.refuse_run(run_id, run_token);
    ELSIF is_unique THEN
        -- A request that merged into it from now on would have this done again.
        UPDATE pgbroker.job SET unique_key = NULL WHERE id = run_id;
    END IF;
END $$;

-- A step as it stands at a time, with the signal that it has read.
CREATE OR REPLACE FUNCTION pgbroker.step_record(s pgbroker.step, clock timestamptz)
RETURNS TABLE (
    kind text, name text, occurrence integer, number integer, state text, started_at timestamptz, finished_at timestamptz,
    until timestamptz, child_id bigint, signal text, value bytea)
LANGUAGE sql STABLE AS $$
    SELECT s.kind, s.name, s.occurrence, s.number, CASE WHEN has_slept THEN 'SUCCEEDED' ELSE s.state END, s.started_at,
           CASE WHEN has_slept THEN greatest(s.started_at, s.until) ELSE s.finished_at END, s.until,
           s.child_id, read.name, coalesce(read.value, s.value, '')
    FROM (SELECT s.kind = 'SLEEP' AND s.until <= clock) AS sleep (has_slept)
        LEFT JOIN LATERAL (SELECT name, value FROM pgbroker.signal
                           WHERE s.signal_id IS NOT NULL AND (job_id, id) = (s.job_id, s.signal_id) LIMIT 1) read ON true
$$;

-- A job's steps in their order: all, or the max_steps that began last. Once the values add up to max_bytes, the rest
-- are null. No value is no bytes.
CREATE OR REPLACE FUNCTION pgbroker.steps_of(its_job bigint, max_bytes integer, max_steps integer DEFAULT NULL)
RETURNS TABLE (
    kind text, name text, occurrence integer, number integer, state text, started_at timestamptz, finished_at timestamptz,
    until timestamptz, child_id bigint, signal text, value bytea)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    SELECT r.kind, r.name, r.occurrence, r.number, r.state, r.started_at, r.finished_at, r.until, r.child_id,
           r.signal, CASE WHEN sum(octet_length(r.value)) OVER so_far <= max_bytes THEN r.value END
    FROM pgbroker.step s, pgbroker.step_record(s, clock) r
    WHERE s.ctid = ANY (ARRAY(SELECT l.ctid FROM pgbroker.step l WHERE l.job_id = its_job
                              ORDER BY l.started_at DESC NULLS LAST, l.number DESC LIMIT max_steps))
    WINDOW so_far AS (ORDER BY r.number, r.started_at ROWS UNBOUNDED PRECEDING)
    ORDER BY r.number, r.started_at;
END $$;

-- One of a job's steps, with its value.
CREATE OR REPLACE FUNCTION pgbroker.find_step(its_job bigint, its_kind text, step_name text, its_occurrence integer)
RETURNS TABLE (
    kind text, name text, occurrence integer, number integer, state text, started_at timestamptz, finished_at timestamptz,
    until timestamptz, child_id bigint, signal text, value bytea)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    SELECT r.* FROM pgbroker.step s, pgbroker.step_record(s, clock) r
    WHERE (s.job_id, s.kind, s.name, s.occurrence) = (its_job, its_kind, step_name, its_occurrence);
END $$;

-- Retries a failed job, which forgets the step of this number and all later ones. The signals of the later ones can be
-- read again, but not its own, which may be what went wrong. Their children that have not ended are cancelled.
-- Returns as retry does.
CREATE OR REPLACE FUNCTION pgbroker.retry_from(its_job bigint, first_number integer, scope text) RETURNS timestamptz
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    due timestamptz;
    forgotten record;
BEGIN
    IF EXISTS (SELECT FROM pgbroker.step WHERE job_id = its_job AND number = first_number) THEN
        due := pgbroker.retry(its_job, scope);
    END IF;
    FOR forgotten IN
        DELETE FROM pgbroker.step WHERE due IS NOT NULL AND job_id = its_job AND number >= first_number RETURNING number, signal_id, child_id
    LOOP
        UPDATE pgbroker.signal SET read_at = NULL WHERE (job_id, id) = (its_job, forgotten.signal_id) AND forgotten.number > first_number;
        PERFORM pgbroker.cancel(forgotten.child_id) WHERE forgotten.child_id IS NOT NULL;
    END LOOP;
    RETURN due;
END $$;
