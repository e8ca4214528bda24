-- How jobs reach a worker. A lane has the ready jobs of one type and tenant, and a position
-- (rank, run_at, id) is a place in it. A gated type is asked for as one lane: see Lane.gate.

-- The head of each lane. A row with no type has the head of the scheduled jobs, or if it has
-- no time either, says that there is something to recheck.
CREATE OR REPLACE FUNCTION pgbroker.poll(types text[])
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint, tenant text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    gated CONSTANT text[] := ARRAY(SELECT type FROM pgbroker.type_limit WHERE type = ANY (types));
BEGIN
    RETURN QUERY
    WITH RECURSIVE head AS (
        SELECT first.*
        FROM unnest(types) AS wanted (type),
            LATERAL (SELECT r.type, r.rank, r.run_at, r.id, r.tenant FROM pgbroker.ready r
                     WHERE r.type = wanted.type ORDER BY r.tenant, r.rank, r.run_at, r.id LIMIT 1) first
        WHERE wanted.type <> ALL (gated)
        UNION ALL
        SELECT next.*
        FROM head, LATERAL (SELECT r.type, r.rank, r.run_at, r.id, r.tenant FROM pgbroker.ready r
                            WHERE r.type = head.type AND r.tenant > head.tenant
                            ORDER BY r.tenant, r.rank, r.run_at, r.id LIMIT 1) next
    )
    SELECT * FROM head WHERE (SELECT true FROM pgbroker.pause WHERE (kind, name) = ('TENANT', tenant)) IS NULL
    UNION ALL
    (SELECT NULL, rank, run_at, id, NULL FROM pgbroker.scheduled ORDER BY run_at, id LIMIT 1)
    UNION ALL
    SELECT type, first.*, CASE WHEN coalesce(
               (SELECT true FROM pgbroker.ready r WHERE r.type = gated_type.type AND tenant > '' ORDER BY tenant LIMIT 1),
               (SELECT true FROM pgbroker.key_queue h WHERE h.type = gated_type.type AND tenant > '' ORDER BY tenant LIMIT 1))
           THEN chr(1) || type ELSE '' END
    FROM unnest(gated) AS gated_type (type), pgbroker.gate_head(type) first
    UNION ALL
    (SELECT NULL, NULL, NULL, NULL, NULL FROM pgbroker.recheck WHERE due_at <= clock LIMIT 1);
END $$;

-- What claim would take, without taking it. For a gated type, only a claim can tell.
CREATE OR REPLACE FUNCTION pgbroker.peek(
    types text[], ranks integer[], run_ats timestamptz[], ids bigint[], counts integer[], tenants text[])
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint, tenant text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    gated CONSTANT text[] := ARRAY(SELECT type FROM pgbroker.type_limit WHERE type = ANY (types));
BEGIN
    RETURN QUERY
    SELECT next.*
    FROM unnest(types, ranks, run_ats, ids, counts, tenants) AS wanted (type, rank, run_at, id, count, tenant),
        LATERAL (SELECT r.type, r.rank, r.run_at, r.id, r.tenant FROM pgbroker.ready r
                 WHERE (r.type, r.tenant) = (wanted.type, wanted.tenant)
                   AND (r.rank, r.run_at, r.id) >= (wanted.rank, wanted.run_at, wanted.id)
                 ORDER BY r.rank, r.run_at, r.id LIMIT wanted.count) next
    WHERE wanted.type <> ALL (gated)
    UNION ALL
    SELECT wanted.type, head.*, wanted.tenant
    FROM unnest(types, counts, tenants) AS wanted (type, count, tenant), pgbroker.gate_head(wanted.type) head,
        generate_series(1, wanted.count)
    WHERE wanted.type = ANY (gated);
END $$;

-- Moves up to counts[i] jobs of each lane, from the given position on, into one new lease. No lane may be named twice.
CREATE OR REPLACE FUNCTION pgbroker.claim(
    claimer uuid, lease_number bigint, types text[], ranks integer[], run_ats timestamptz[], ids bigint[],
    counts integer[], queues text[] DEFAULT NULL, tenants text[] DEFAULT '{""}')
RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    special record;
    lane integer;
    admitted pgbroker.permit[] := '{}';
    places tid[];
    job_ids bigint[];
    tokens integer[];
BEGIN
    -- Cheaper than starting the loop's query, which most claims have no use for.
    IF EXISTS (SELECT FROM pgbroker.pause) OR EXISTS (SELECT FROM pgbroker.type_limit WHERE type = ANY (types)) THEN
        FOR special IN
            SELECT type, array_agg(i) AS lanes, sum(count)::integer AS count, bool_or(paused) AS paused, bool_or(gated) AS gated
            FROM (
                SELECT wanted.*,
                       coalesce((SELECT true FROM pgbroker.pause WHERE (kind, name) = ('TYPE', type)),
                                (SELECT true FROM pgbroker.pause WHERE (kind, name) = ('QUEUE', queue))) AS paused,
                       (SELECT true FROM pgbroker.type_limit WHERE type = wanted.type) AS gated
                FROM unnest(types, queues, tenants, counts) WITH ORDINALITY AS wanted (type, queue, tenant, count, i)
                OFFSET 0) flags
            WHERE paused OR gated OR (SELECT true FROM pgbroker.pause WHERE (kind, name) = ('TENANT', tenant))
            GROUP BY type ORDER BY type COLLATE "C"
        LOOP
            IF special.paused THEN
                UPDATE pgbroker.type_limit SET next_at = NULL WHERE type = special.type AND next_at IS NOT NULL;
            ELSIF special.gated THEN
                admitted := admitted || pgbroker.admit(claimer, lease_number, special.type, special.count);
            END IF;
            FOREACH lane IN ARRAY special.lanes LOOP
                counts[lane] := 0;
            END LOOP;
        END LOOP;
    END IF;
    -- The locks keep these rows in place for the next statement.
    SELECT array_agg(next.ctid), array_agg(next.id), array_agg(next.token) INTO places, job_ids, tokens
    FROM unnest(types, ranks, run_ats, ids, counts, tenants) AS wanted (type, rank, run_at, id, count, tenant),
        LATERAL (SELECT r.ctid, r.id, r.token FROM pgbroker.ready r
                 WHERE (r.type, r.tenant) = (wanted.type, wanted.tenant)
                   AND (r.rank, r.run_at, r.id) >= (wanted.rank, wanted.run_at, wanted.id)
                 ORDER BY r.rank, r.run_at, r.id LIMIT wanted.count
                 FOR UPDATE SKIP LOCKED) next;
    DELETE FROM pgbroker.ready WHERE ctid = ANY (places);
    IF cardinality(admitted) > 0 THEN
        SELECT job_ids || array_agg(id), tokens || array_agg(token) INTO job_ids, tokens FROM unnest(admitted);
    END IF;
    IF job_ids IS NOT NULL THEN
        INSERT INTO pgbroker.lease VALUES (claimer, lease_number, job_ids, tokens);
    END IF;
END $$;

-- The jobs of a lease. Payloads over max_bytes are left out, so that a claim's size is bounded.
-- Then, with no id, each of these types that is gated, and as its rank the milliseconds until time alone
-- lets another job through. Last, with no type either, the time.
CREATE OR REPLACE FUNCTION pgbroker.leased_jobs(claimer uuid, lease_number bigint, max_bytes integer, types text[])
RETURNS TABLE (
    type text, rank integer, run_at timestamptz, id bigint, tenant text, token integer, attempt integer, rescues integer,
    scheduled_for timestamptz, key text, headers json, payload bytea)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    l pgbroker.lease;
BEGIN
    SELECT * INTO l FROM pgbroker.lease WHERE (node_id, number) = (claimer, lease_number);
    RETURN QUERY
    SELECT type, ~priority, run_at, id, tenant, token, attempt, rescues, scheduled_for, key, headers,
           coalesce(payload, (SELECT value FROM pgbroker.large_payload WHERE job_id = id AND octet_length(value) <= max_bytes))
    FROM pgbroker.job
    WHERE id = ANY (l.job_ids) AND ((id, token) IN (SELECT unnest(l.job_ids), unnest(l.tokens))) IS TRUE
    UNION ALL
    SELECT type, CASE WHEN next_at IS NOT NULL THEN
               greatest(0, least(ceil(date_part('epoch', next_at - pgbroker.now()) * 1000), 60000))::integer END,
           NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM pgbroker.type_limit WHERE type = ANY (types);
    run_at := pgbroker.now();
    RETURN NEXT;
END $$;

-- Moves up to max_jobs due jobs from scheduled to ready, looking no further back than since.
-- Returns for each lane a position at or before its moved jobs, and then, with a null type,
-- when the next job is due and how many seconds away that is.
CREATE OR REPLACE FUNCTION pgbroker.promote(since timestamptz, max_jobs integer)
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint, tenant text, seconds double precision)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    WITH due AS (
        DELETE FROM pgbroker.scheduled
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.scheduled WHERE run_at BETWEEN since AND clock
            ORDER BY run_at, id LIMIT max_jobs FOR UPDATE SKIP LOCKED))
        RETURNING run_at, id, rank, token, type, tenant
    ), moved AS (
        INSERT INTO pgbroker.ready (run_at, id, rank, token, type, tenant) SELECT * FROM due
    ), next AS (
        SELECT CASE WHEN count(*) = max_jobs THEN max(run_at) ELSE
            (SELECT s.run_at FROM pgbroker.scheduled s WHERE s.run_at > clock ORDER BY s.run_at LIMIT 1) END AS run_at
        FROM due
    )
    SELECT type, min(rank), min(run_at), min(id), tenant, NULL::double precision FROM due GROUP BY type, tenant
    UNION ALL
    SELECT NULL, NULL, run_at, NULL, NULL, date_part('epoch', run_at - clock) FROM next WHERE run_at IS NOT NULL;
END $$;
