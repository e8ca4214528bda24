-- Where payloads are kept. One that does not fit into its job's row would be written a second time when
-- the job moves to history, so it gets a row of its own.

-- Returns null, which is what the job's row then holds.
CREATE OR REPLACE FUNCTION pgbroker.store_large_payload(its_job bigint, its_tenant text, payload bytea) RETURNS bytea
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.large_payload VALUES (its_job, pgbroker.now(), its_tenant, payload);
    RETURN NULL;
END $$;

-- Returns what the job's row is to hold.
CREATE OR REPLACE FUNCTION pgbroker.place_payload(its_job bigint, its_tenant text, payload bytea) RETURNS bytea
LANGUAGE sql AS $$
    SELECT CASE WHEN pg_catalog.octet_length(payload) <= 2000 THEN payload
                ELSE pgbroker.store_large_payload(its_job, its_tenant, payload) END
$$;

-- The payload of a live job.
CREATE OR REPLACE FUNCTION pgbroker.payload(wanted bigint) RETURNS bytea
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT coalesce(payload, (SELECT value FROM pgbroker.large_payload WHERE job_id = wanted))
            FROM pgbroker.job WHERE id = wanted);
END $$;

-- Looks at up to max_rows payloads that are older than all of history, and returns how many. Those whose
-- job is left are looked at again when the partition that has it, or the open one, is emptied.
CREATE OR REPLACE FUNCTION pgbroker.prune_payloads(max_rows integer) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    oldest CONSTANT timestamptz := (SELECT min(opened_at) FROM pgbroker.history_partition);
    seen integer;
BEGIN
    WITH due AS MATERIALIZED (
        SELECT ctid AS tid, coalesce((SELECT pgbroker.now() FROM pgbroker.job WHERE id = job_id),
                                     (SELECT greatest(finished_at, oldest) FROM pgbroker.history WHERE id = job_id LIMIT 1)) AS needed_at
        FROM pgbroker.large_payload p WHERE p.needed_at < oldest ORDER BY p.needed_at LIMIT max_rows FOR UPDATE SKIP LOCKED
    ), kept AS (
        UPDATE pgbroker.large_payload p SET needed_at = due.needed_at FROM due WHERE p.ctid = due.tid AND due.needed_at IS NOT NULL
    ), removed AS (
        DELETE FROM pgbroker.large_payload WHERE ctid = ANY (ARRAY(SELECT tid FROM due WHERE needed_at IS NULL))
    )
    SELECT count(*) INTO seen FROM due;
    RETURN seen;
END $$;
