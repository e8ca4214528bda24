-- What a node reads of the jobs that it has claimed.

-- The jobs of a lease. Payloads of up to 16 kB come along, as far as they fit into max_bytes together. The node
-- reads the others when their jobs start.
CREATE OR REPLACE FUNCTION pgbroker.leased_jobs(claimer uuid, lease_number bigint, max_bytes bigint)
RETURNS TABLE (
    type text, tenant text, rank integer, run_at timestamptz, id bigint, token integer, attempt integer, rescues integer,
    scheduled_for timestamptz, key text, headers json, payload_size integer, payload bytea)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    small CONSTANT integer := 16384;
    l pgbroker.lease;
BEGIN
    SELECT * INTO l FROM pgbroker.lease WHERE (node_id, number) = (claimer, lease_number);
    RETURN QUERY
    SELECT type, tenant, ~priority, run_at, id, token, attempt, rescues, scheduled_for, key, headers, size,
           CASE WHEN size <= small AND sum(size) FILTER (WHERE size <= small) OVER (ROWS UNBOUNDED PRECEDING) <= max_bytes
                THEN coalesce(payload, (SELECT value FROM pgbroker.large_payload WHERE job_id = id)) END
    FROM (
        -- octet_length reads only the header of a large value.
        SELECT type, tenant, priority, run_at, id, token, attempt, rescues, scheduled_for, key, headers, payload,
               coalesce(octet_length(payload), (SELECT octet_length(value) FROM pgbroker.large_payload WHERE job_id = id)) AS size
        FROM pgbroker.job
        WHERE id = ANY (l.job_ids) AND ((id, token) IN (SELECT unnest(l.job_ids), unnest(l.tokens))) IS TRUE
        OFFSET 0) leased;
END $$;
