-- What counts against a limit. A claim of a limited type frees the permits of runs that are over before it
-- admits more. No outcome has to free a permit, so no way of ending can leak one.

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

-- Frees the permits of runs that are over. Returns those, the ids of the others, and how many more jobs the
-- type's concurrency allows the claimer, null being any number. The job at the front of an ordered key keeps
-- its permit for as long as it is live, and no claim looks at that until the job is due again or cancelled.
CREATE OR REPLACE FUNCTION pgbroker.free_permits(
    a pgbroker.admission, OUT freed pgbroker.permit[], OUT running bigint[], OUT room integer)
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := a.limits ? 'ordered';
    skip_failed CONSTANT boolean := a.limits ? 'skipFailed';
    unstarted bigint[];
    ended bigint[];
    here integer;
    elsewhere integer;
BEGIN
    WITH abandoned AS (
        DELETE FROM pgbroker.abandoned_permit WHERE type = ANY (a.names) RETURNING id
    ), live AS MATERIALIZED (
        SELECT id, token FROM pgbroker.live_job WHERE id = ANY (a.running || ARRAY(SELECT id FROM abandoned))
    ), state AS MATERIALIZED (
        SELECT p.id, p.node_id, p.refundable,
               CASE WHEN p.id IN (SELECT id FROM live) THEN (p.id, p.token) IN (SELECT id, token FROM live)
                    ELSE p.cancelled AND EXISTS (
                        SELECT FROM pgbroker.lease WHERE (node_id, number) = (p.node_id, p.lease_number) OFFSET 0) END AS is_running,
               ordered AND p.id IN (SELECT id FROM live) AND NOT (skip_failed AND EXISTS (
                   SELECT FROM pgbroker.failed WHERE id = p.id OFFSET 0)) AS keeps_its_place
        FROM pgbroker.permit p WHERE p.id = ANY (a.running || ARRAY(SELECT id FROM abandoned))
    )
    SELECT coalesce(sum(runs) FILTER (WHERE node_id = a.node_id), 0),
           coalesce(sum(least(runs, pgbroker.width(node_id, a.type))) FILTER (WHERE node_id <> a.node_id), 0),
           ARRAY(SELECT id FROM state WHERE is_running),
           ARRAY(SELECT id FROM state WHERE NOT is_running AND refundable),
           ARRAY(SELECT id FROM state WHERE NOT is_running AND NOT keeps_its_place)
    INTO here, elsewhere, running, unstarted, ended
    FROM (SELECT node_id, count(*) AS runs FROM state WHERE is_running GROUP BY node_id) nodes;

    IF unstarted <> '{}' THEN
        PERFORM pgbroker.refund_permits(unstarted, a.limits);
    END IF;
    WITH removed AS (DELETE FROM pgbroker.permit p WHERE id = ANY (ended) RETURNING p)
    SELECT ARRAY(SELECT p FROM removed) INTO freed;

    room := (a.limits ->> 'concurrency')::integer - elsewhere;
    IF room IS NOT NULL THEN
        -- With a permit for each of its workers, a node cannot pass the limit by claiming ahead.
        room := CASE WHEN room >= pgbroker.width(a.node_id, a.type) THEN NULL ELSE room - here END;
    END IF;
END $$;

-- Counts a run of each of these jobs against every limit.
CREATE OR REPLACE FUNCTION pgbroker.take_permits(a pgbroker.admission, jobs pgbroker.key_queue[]) RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    has_refunds CONSTANT boolean := pgbroker.has_refunds(a.limits);
    runs pgbroker.permit[];
BEGIN
    WITH taken AS (
        INSERT INTO pgbroker.permit AS p
        SELECT id, a.lease_number, a.node_id, token, false, a.type, key, tenant, a.clock, has_refunds FROM unnest(jobs)
        ON CONFLICT (id) DO UPDATE
        SET (lease_number, node_id, token, key, claimed_at, refundable) =
            (excluded.lease_number, excluded.node_id, excluded.token, excluded.key, excluded.claimed_at, excluded.refundable)
        RETURNING p
    )
    SELECT ARRAY(SELECT p FROM taken) INTO runs;
    IF a.limits ?| '{rate,ratePerKey}' THEN
        INSERT INTO pgbroker.rate_usage AS u SELECT * FROM pgbroker.usage_of(runs, a.limits)
        ON CONFLICT (type, kind, tenant, key, until) DO UPDATE SET used = u.used + excluded.used, last_at = excluded.last_at;
    END IF;
    RETURN runs;
END $$;
