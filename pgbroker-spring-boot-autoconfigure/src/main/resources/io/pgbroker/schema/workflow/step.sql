-- Notes that a run has finished a step, and returns whether the run is still current.
CREATE OR REPLACE FUNCTION pgbroker.finish_step(
    run_id bigint, run_token integer, step_name text, its_occurrence integer, result bytea)
RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO pgbroker.step (job_id, name, occurrence, value, tenant)
    SELECT id, step_name, its_occurrence, result, tenant FROM pgbroker.job WHERE (id, token) = (run_id, run_token)
    ON CONFLICT (job_id, name, occurrence) DO UPDATE SET value = excluded.value;
    RETURN FOUND;
END $$;
