-- What a node reads of the jobs that it has claimed.

-- The jobs of a lease. A payload in the job's row comes along. So does a large one of up to max_each bytes, if it
-- fits into the job's share of max_bytes. The node reads the others when their jobs start.
CREATE OR REPLACE FUNCTION pgbroker.leased_jobs(claimer uuid, lease_number bigint, max_bytes bigint, max_each integer)
RETURNS TABLE (
    type text, tenant text, rank integer, run_at timestamptz, id bigint, token integer, attempt integer, rescues integer,
    scheduled_for timestamptz, key text, headers json, payload_size integer, payload bytea)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    l pgbroker.lease;
    share bigint;
    are_first_runs boolean;
BEGIN
    SELECT * INTO l FROM pgbroker.lease WHERE (node_id, number) = (claimer, lease_number);
    share := least(max_each, max_bytes / cardinality(l.job_ids));
    -- As in succeed.
    are_first_runs := 0 = ALL (l.tokens);
    RETURN QUERY
    SELECT type, tenant, ~priority, run_at, id, token, attempt, rescues, scheduled_for, key, headers,
           -- octet_length reads only the header of a large value.
           coalesce(octet_length(payload), (SELECT octet_length(value) FROM pgbroker.large_payload WHERE job_id = id)),
           coalesce(payload, (SELECT value FROM pgbroker.large_payload WHERE job_id = id AND octet_length(value) <= share))
    FROM pgbroker.job
    WHERE id = ANY (l.job_ids)
      AND (are_first_runs AND token = 0 OR (id, token) IN (SELECT unnest(l.job_ids), unnest(l.tokens)));
END $$;
