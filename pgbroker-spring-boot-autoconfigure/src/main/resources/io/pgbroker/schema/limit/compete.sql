-- How a limited type competes with the other types of its queue, by priority and age.

-- Brings these lanes up to date as a claim would, so that admissible can say what one would take. What a crash
-- loses of this is only done again, so the commit need not wait for the disk.
CREATE OR REPLACE FUNCTION pgbroker.refresh_limits(types text[], tenants text[]) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    limited text;
BEGIN
    FOR limited IN SELECT type FROM pgbroker.type_limit WHERE type = ANY (types) ORDER BY type LOOP
        SET LOCAL synchronous_commit = off;
        PERFORM pgbroker.admit(NULL, NULL, limited, array_agg(tenant), array_agg(0))
        FROM unnest(types, tenants) AS lane (type, tenant) WHERE type = limited;
    END LOOP;
END $$;

-- The first jobs of a tenant that their keys let start. With none, it is the first of all positions: only a claim
-- tells a node when to ask again.
CREATE OR REPLACE FUNCTION pgbroker.admissible(job_type text, its_tenant text, max_jobs integer)
RETURNS TABLE (rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    lane CONSTANT pgbroker.limit_lane := pgbroker.lane_of(job_type, its_tenant);
    by_key CONSTANT boolean := (pgbroker.last_admission(job_type)).by_key;
BEGIN
    RETURN QUERY
    SELECT rank, run_at, id FROM pgbroker.ready_in(lane, job_type, max_jobs) WHERE NOT by_key
    UNION ALL
    (SELECT next.* FROM pgbroker.open_keys_in(lane, max_jobs) WITH ORDINALITY AS head,
         LATERAL (SELECT rank, run_at, id FROM pgbroker.key_queue
                  WHERE (type, tenant, key) = (head.type, head.tenant, head.key)
                    AND (turn, rank, run_at, id) >= (head.turn, head.rank, head.run_at, head.id)
                  ORDER BY turn, rank, run_at, id LIMIT least(head.room, max_jobs / head.ordinality + 1)) next
     WHERE by_key ORDER BY 1, 2, 3 LIMIT max_jobs);
    IF NOT FOUND THEN
        RETURN QUERY SELECT -2147483648, 'epoch'::timestamptz, 0::bigint;
    END IF;
END $$;

-- For a poll: the tenants that may have a job to admit, and where. Any queued job stands for the keys that only a
-- claim would find to have room again.
CREATE OR REPLACE FUNCTION pgbroker.limited_heads(job_type text)
RETURNS TABLE (tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    a CONSTANT pgbroker.admission := pgbroker.last_admission(job_type);
BEGIN
    RETURN QUERY
    SELECT tenant, rank, run_at, id FROM pgbroker.first_ready(pgbroker.names_of(job_type))
    UNION ALL
    SELECT tenant, open_rank, open_run_at, open_id FROM unnest(pgbroker.waiting_lanes(a, 100)) WHERE open_id IS NOT NULL;
    IF NOT FOUND THEN
        RETURN QUERY
        SELECT tenant, rank, run_at, id FROM pgbroker.key_queue WHERE type = job_type ORDER BY tenant, key, turn, rank, run_at, id LIMIT 1;
    END IF;
END $$;

-- What a node needs to know after a claim about those of these types that have limits, and about their former names.
CREATE OR REPLACE FUNCTION pgbroker.limits_of(types text[])
RETURNS TABLE (type text, limited_as text, opens_in double precision, has_refunds boolean, tenants text[])
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT l.type, coalesce(renamed_to, l.type), date_part('epoch', a.next_at - pgbroker.now()), pgbroker.has_refunds(a.limits),
           ARRAY(SELECT tenant FROM unnest(pgbroker.waiting_lanes(a, 100)))
    FROM pgbroker.type_limit l, pgbroker.last_admission(coalesce(renamed_to, l.type)) a
    WHERE l.type > '' AND (renamed_to = ANY (types) OR l.type = ANY (types));
END $$;
