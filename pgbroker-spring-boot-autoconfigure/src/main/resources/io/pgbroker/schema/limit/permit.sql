-- Limits. A claim of a type that has a gate locks its row, frees the slots of runs that are over, and
-- admits what then fits. No outcome has to free a slot, so no way of ending can leak a slot.
--
-- Limits are a JSON object with any of: concurrency, concurrencyPerKey, rate and ratePerKey (each
-- {permits, seconds}), ordered, skipFailed.

-- Gives each type the limits of the newest live node that declares any, and removes the gates that
-- have nothing left to do. A type that no live node handles keeps its limits.
CREATE OR REPLACE FUNCTION pgbroker.apply_limits() RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    change record;
BEGIN
    FOR change IN
        SELECT type, newest.limits
        FROM (SELECT jsonb_object_keys(limits) COLLATE "C" FROM pgbroker.node
              UNION SELECT type FROM pgbroker.type_limit) AS known (type)
            LEFT JOIN LATERAL (SELECT limits -> known.type AS limits FROM pgbroker.node WHERE known.type = ANY (types)
                               ORDER BY limits -> known.type IS NULL, connected_at DESC LIMIT 1) newest ON true
            LEFT JOIN LATERAL (SELECT declared, override FROM pgbroker.type_limit WHERE type = known.type LIMIT 1) g ON true
        WHERE EXISTS (SELECT FROM pgbroker.node WHERE known.type = ANY (types))
          AND (newest.limits IS DISTINCT FROM g.declared OR coalesce(g.declared, g.override) IS NULL)
        ORDER BY type
    LOOP
        INSERT INTO pgbroker.type_limit (type, declared) VALUES (change.type, change.limits)
        ON CONFLICT (type) DO UPDATE SET declared = excluded.declared;
        DELETE FROM pgbroker.type_limit
        WHERE type = change.type AND coalesce(declared, override) IS NULL
          AND NOT EXISTS (SELECT FROM pgbroker.key_queue WHERE type = change.type)
          AND NOT EXISTS (SELECT FROM pgbroker.rate_usage
                          WHERE type = change.type AND kind = 'HOLD' AND until > pgbroker.now());
        IF FOUND THEN
            DELETE FROM pgbroker.key_head WHERE type = change.type;
            DELETE FROM pgbroker.permit
            WHERE id = ANY (ARRAY(SELECT id FROM pgbroker.permit WHERE type = change.type FOR UPDATE SKIP LOCKED));
        END IF;
    END LOOP;
END $$;

-- Keeps the other jobs of this job's key from starting until it is due again itself.
CREATE OR REPLACE FUNCTION pgbroker.hold_key(j pgbroker.job) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.type_limit (type) SELECT j.type WHERE NOT EXISTS (SELECT FROM pgbroker.type_limit WHERE type = j.type)
    ON CONFLICT DO NOTHING;
    INSERT INTO pgbroker.rate_usage VALUES (j.type, 'HOLD', coalesce(j.key, ''), j.run_at, 0, j.tenant)
    ON CONFLICT DO NOTHING;
END $$;

-- Notes that the handlers of these runs have left. That matters only for those that were cancelled.
CREATE OR REPLACE FUNCTION pgbroker.free_cancelled_slots(ids bigint[], tokens integer[]) RETURNS void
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

-- Frees the slots of runs that are over. Returns how many runs the claimer still has, how many handlers may be
-- running on other nodes, and the freed slots, whose keys have room again. An ordered key's slot stays for as
-- long as its job does.
CREATE OR REPLACE FUNCTION pgbroker.free_slots(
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
        FROM pgbroker.permit s LEFT JOIN LATERAL (SELECT token FROM pgbroker.job WHERE id = s.id LIMIT 1) j ON true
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
CREATE OR REPLACE FUNCTION pgbroker.take_slots(runs pgbroker.permit[], limits jsonb, clock timestamptz) RETURNS void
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
