-- How jobs reach a worker. A position is (rank, run_at, id): a place in one type's line.

-- The head of each type's line. A row with no type has the head of the scheduled jobs, or if it has
-- no time either, says that there is something to recheck.
CREATE OR REPLACE FUNCTION ${schema}.poll(types text[])
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := ${schema}.now();
BEGIN
    RETURN QUERY
    SELECT head.*
    FROM unnest(types) AS wanted (type),
        LATERAL (SELECT r.type, r.rank, r.run_at, r.id FROM ${schema}.ready r
                 WHERE r.type = wanted.type ORDER BY r.rank, r.run_at, r.id LIMIT 1) head
    UNION ALL
    (SELECT NULL, rank, run_at, id FROM ${schema}.scheduled ORDER BY run_at, id LIMIT 1)
    UNION ALL
    SELECT g.type, head.* FROM ${schema}.gate g, ${schema}.gate_head(g.type) head WHERE g.type = ANY (types)
    UNION ALL
    (SELECT NULL, NULL, NULL, NULL FROM ${schema}.recheck WHERE due_at <= clock LIMIT 1);
END $$;

-- What claim would take, without taking it. For a gated type, only a claim can tell.
CREATE OR REPLACE FUNCTION ${schema}.peek(
    types text[], ranks integer[], run_ats timestamptz[], ids bigint[], counts integer[])
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    gated CONSTANT text[] := ARRAY(SELECT type FROM ${schema}.gate WHERE type = ANY (types));
BEGIN
    RETURN QUERY
    SELECT next.*
    FROM unnest(types, ranks, run_ats, ids, counts) AS wanted (type, rank, run_at, id, count),
        LATERAL (SELECT r.type, r.rank, r.run_at, r.id FROM ${schema}.ready r
                 WHERE r.type = wanted.type AND (r.rank, r.run_at, r.id) >= (wanted.rank, wanted.run_at, wanted.id)
                 ORDER BY r.rank, r.run_at, r.id LIMIT wanted.count) next
    WHERE wanted.type <> ALL (gated)
    UNION ALL
    SELECT wanted.type, head.*
    FROM unnest(types, counts) AS wanted (type, count), ${schema}.gate_head(wanted.type) head, generate_series(1, wanted.count)
    WHERE wanted.type = ANY (gated);
END $$;

-- Moves up to counts[i] jobs of types[i], from the given position on, into one new lease.
CREATE OR REPLACE FUNCTION ${schema}.claim(
    claimer uuid, lease_number bigint, types text[], ranks integer[], run_ats timestamptz[], ids bigint[],
    counts integer[], queues text[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    special record;
    admitted ${schema}.slot[] := '{}';
BEGIN
    FOR special IN
        SELECT * FROM (
            SELECT wanted.*,
                   (SELECT true FROM ${schema}.pause WHERE name IN (type, queue)
                    AND name = CASE WHEN is_queue THEN queue ELSE type END LIMIT 1) AS paused,
                   (SELECT true FROM ${schema}.gate WHERE type = wanted.type) AS gated
            FROM unnest(types, queues) WITH ORDINALITY AS wanted (type, queue, i) OFFSET 0) flags
        WHERE paused OR gated
        ORDER BY type COLLATE "C"
    LOOP
        IF special.paused IS NULL THEN
            admitted := admitted || ${schema}.admit(claimer, lease_number, special.type, counts[special.i]);
        ELSE
            UPDATE ${schema}.gate SET next_at = NULL WHERE type = special.type AND next_at IS NOT NULL;
        END IF;
        counts[special.i] := 0;
    END LOOP;

    WITH claimed AS (
        DELETE FROM ${schema}.ready
        WHERE ctid = ANY (ARRAY(
            SELECT next.ctid
            FROM unnest(types, ranks, run_ats, ids, counts) AS wanted (type, rank, run_at, id, count),
                LATERAL (SELECT r.ctid FROM ${schema}.ready r
                         WHERE r.type = wanted.type
                           AND (r.rank, r.run_at, r.id) >= (wanted.rank, wanted.run_at, wanted.id)
                         ORDER BY r.rank, r.run_at, r.id LIMIT wanted.count
                         FOR UPDATE SKIP LOCKED) next))
        RETURNING id, token
    )
    INSERT INTO ${schema}.lease (node_id, number, job_ids, tokens)
    SELECT claimer, lease_number, array_agg(id), array_agg(token)
    FROM (SELECT * FROM claimed UNION ALL SELECT id, token FROM unnest(admitted)) runs
    HAVING count(*) > 0;
END $$;

-- The jobs of a lease. Payloads over max_bytes are left out, so that a claim's size is bounded.
-- Then, with no id, each of these types that is gated, and as its rank the milliseconds until time alone
-- lets another job through.
CREATE OR REPLACE FUNCTION ${schema}.leased_jobs(claimer uuid, lease_number bigint, max_bytes integer, types text[])
RETURNS TABLE (
    type text, rank integer, run_at timestamptz, id bigint, token integer, attempt integer, rescues integer,
    scheduled_for timestamptz, key text, headers json, payload bytea)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    l ${schema}.lease;
BEGIN
    SELECT * INTO l FROM ${schema}.lease WHERE (node_id, number) = (claimer, lease_number);
    RETURN QUERY
    SELECT type, ~priority, run_at, id, token, attempt, rescues, scheduled_for, key, headers,
           CASE WHEN octet_length(payload) <= max_bytes THEN payload END
    FROM ${schema}.job
    WHERE id = ANY (l.job_ids) AND ((id, token) IN (SELECT unnest(l.job_ids), unnest(l.tokens))) IS TRUE
    UNION ALL
    SELECT type, CASE WHEN next_at IS NOT NULL THEN
               greatest(0, least(ceil(date_part('epoch', next_at - ${schema}.now()) * 1000), 60000))::integer END,
           NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM ${schema}.gate WHERE type = ANY (types);
END $$;

CREATE OR REPLACE FUNCTION ${schema}.payload(job_id bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT payload FROM ${schema}.job WHERE id = job_id);
END $$;

-- Moves up to max_jobs due jobs from scheduled to ready, looking no further back than since.
-- Returns for each type a position at or before its moved jobs, and then, with a null type,
-- when the next job is due and how many seconds away that is.
CREATE OR REPLACE FUNCTION ${schema}.promote(since timestamptz, max_jobs integer)
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint, seconds double precision)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := ${schema}.now();
BEGIN
    RETURN QUERY
    WITH due AS (
        DELETE FROM ${schema}.scheduled
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ${schema}.scheduled WHERE run_at BETWEEN since AND clock
            ORDER BY run_at, id LIMIT max_jobs FOR UPDATE SKIP LOCKED))
        RETURNING run_at, id, rank, token, type
    ), moved AS (
        INSERT INTO ${schema}.ready (run_at, id, rank, token, type) SELECT * FROM due
    ), next AS (
        SELECT CASE WHEN count(*) = max_jobs THEN max(run_at) ELSE
            (SELECT s.run_at FROM ${schema}.scheduled s WHERE s.run_at > clock ORDER BY s.run_at LIMIT 1) END AS run_at
        FROM due
    )
    SELECT type, min(rank), min(run_at), min(id), NULL::double precision FROM due GROUP BY type
    UNION ALL
    SELECT NULL, NULL, run_at, NULL, date_part('epoch', run_at - clock) FROM next WHERE run_at IS NOT NULL;
END $$;
