-- What counts against a limit. A claim of a limited type frees the permits of runs that are over before it
-- admits more. No outcome has to free a permit, so no way of ending can leak one.

-- Keeps the other jobs of this job's key from starting until it is due again itself.
CREATE OR REPLACE FUNCTION pgbroker.hold_key(j pgbroker.job) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    j.type := pgbroker.limited_as(j.type);
    INSERT INTO pgbroker.type_limit (type) SELECT j.type WHERE NOT EXISTS (SELECT FROM pgbroker.type_limit WHERE type = j.type)
    ON CONFLICT DO NOTHING;
    INSERT INTO pgbroker.rate_usage VALUES (j.type, 'HOLD', coalesce(j.key, ''), j.run_at, 0, j.tenant)
    ON CONFLICT DO NOTHING;
END $$;

-- Notes that the handlers of these runs have left. That matters only for those that were cancelled.
CREATE OR REPLACE FUNCTION pgbroker.free_cancelled_permits(ids bigint[], tokens integer[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pgbroker.permit SET cancelled = false
    WHERE id = ANY (ARRAY(
        SELECT id FROM pgbroker.permit
        WHERE id = ANY (ids) AND cancelled AND ((id, token) IN (SELECT unnest(ids), unnest(tokens))) IS TRUE
        FOR UPDATE SKIP LOCKED));
END $$;

-- How many jobs of a type a node can run at once, or null if the node is gone. However many more it has
-- claimed ahead, only that many count against the type's concurrency.
CREATE OR REPLACE FUNCTION pgbroker.width(its_id uuid, job_type text) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT widths[array_position(types, job_type COLLATE "default")] FROM pgbroker.node WHERE id = its_id);
END $$;

-- Frees the permits of runs that are over. Returns how many runs the claimer still has, how many handlers may be
-- running on other nodes, and the freed permits, whose keys have room again. The job at the front of an ordered
-- key keeps its permit for as long as it is live.
CREATE OR REPLACE FUNCTION pgbroker.free_permits(
    claimer uuid, job_type text, limits jsonb, OUT here integer, OUT elsewhere integer, OUT freed pgbroker.permit[])
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := limits ? 'ordered';
    skip_failed CONSTANT boolean := limits ? 'skipFailed';
BEGIN
    WITH state AS MATERIALIZED (
        SELECT s.ctid AS tid, s.node_id,
               coalesce(j.token = s.token, s.cancelled AND EXISTS (
                   SELECT FROM pgbroker.lease WHERE (node_id, number) = (s.node_id, s.lease_number) OFFSET 0)) AS is_running,
               ordered AND j.token IS NOT NULL AND NOT (skip_failed AND EXISTS (
                   SELECT FROM pgbroker.failed WHERE id = s.id OFFSET 0)) AS keeps_its_place
        FROM pgbroker.permit s LEFT JOIN LATERAL (SELECT token FROM pgbroker.live_job WHERE id = s.id LIMIT 1) j ON true
        WHERE s.type = job_type
    ), removed AS (
        DELETE FROM pgbroker.permit s
        WHERE ctid = ANY (ARRAY(SELECT tid FROM state WHERE NOT is_running AND NOT keeps_its_place))
        RETURNING s
    )
    SELECT coalesce(sum(runs) FILTER (WHERE node_id = claimer), 0),
           coalesce(sum(least(runs, pgbroker.width(node_id, job_type))) FILTER (WHERE node_id <> claimer), 0),
           ARRAY(SELECT s FROM removed)
    INTO here, elsewhere, freed
    FROM (SELECT node_id, count(*) AS runs FROM state WHERE is_running GROUP BY node_id) nodes;
END $$;

-- Counts these runs against every limit. A start counts against a rate until the twentieth of a period
-- that it falls into is a whole period old: no period ever has more starts, and few rows are needed.
CREATE OR REPLACE FUNCTION pgbroker.take_permits(runs pgbroker.permit[], limits jsonb, clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.permit SELECT * FROM unnest(runs)
    ON CONFLICT (id) DO UPDATE
    SET (lease_number, node_id, token, key) = (excluded.lease_number, excluded.node_id, excluded.token, excluded.key);
    IF limits ?| '{rate,ratePerKey}' THEN
        INSERT INTO pgbroker.rate_usage AS a
        SELECT run.type, kind, CASE WHEN kind = 'KEY' THEN run.key ELSE '' END,
               to_timestamp((ceil(date_part('epoch', clock) * 20 / seconds) + 20) * seconds / 20), count(*),
               CASE WHEN kind = 'KEY' THEN run.tenant ELSE '' END
        FROM unnest(runs) run,
            (VALUES ('TYPE', (limits -> 'rate' ->> 'seconds')::float8),
                    ('KEY', (limits -> 'ratePerKey' ->> 'seconds')::float8)) AS rate (kind, seconds)
        WHERE seconds IS NOT NULL
        GROUP BY 1, 2, 3, 4, 6
        ON CONFLICT (type, kind, tenant, key, until) DO UPDATE SET used = a.used + excluded.used;
    END IF;
END $$;
