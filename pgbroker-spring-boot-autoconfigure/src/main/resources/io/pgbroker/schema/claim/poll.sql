-- Finding work. A lane has the ready jobs of one type and tenant, and a position (rank, run_at, id) is a
-- place in it. A span reaches from a position to the end of a last rank. The functions that read spans take those
-- of all lanes in one set of arrays, and last_spans[i] is where those of lane i end.
--
-- A hint is a row that says where there is something to do. Its kind says which columns count:
--
--   READY      the lane of type and tenant has jobs from this position to the end of its rank
--   ONWARD     the same, to the end of the lane
--   SCHEDULED  a job falls due at run_at
--   RECHECK    a dependency, a wait or a group is to be looked at again
--   CANCELLED  a running job has been cancelled

-- Every hint that concerns a node with these types.
CREATE OR REPLACE FUNCTION pgbroker.poll(types text[])
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    max_spans CONSTANT integer := 8;
    limited CONSTANT text[] := ARRAY(SELECT type FROM pgbroker.type_limit WHERE type = ANY (types));
BEGIN
    RETURN QUERY
    -- The first job of each rank. The last of a lane's spans stands for all further ranks.
    WITH RECURSIVE head AS (
        SELECT first.*, 1 AS span
        FROM unnest(types) AS wanted (type),
            LATERAL (SELECT r.type, r.tenant, r.rank, r.run_at, r.id FROM pgbroker.ready r
                     WHERE r.type = wanted.type ORDER BY r.tenant, r.rank, r.run_at, r.id LIMIT 1) first
        WHERE wanted.type <> ALL (limited)
        UNION ALL
        SELECT next.*, CASE WHEN next.tenant = head.tenant THEN span + 1 ELSE 1 END
        FROM head, LATERAL (SELECT r.type, r.tenant, r.rank, r.run_at, r.id FROM pgbroker.ready r
                            WHERE r.type = head.type
                              AND (r.tenant, r.rank) > (head.tenant, CASE WHEN span < max_spans THEN head.rank ELSE 2147483647 END)
                            ORDER BY r.tenant, r.rank, r.run_at, r.id LIMIT 1) next
    )
    SELECT CASE WHEN span < max_spans THEN 'READY' ELSE 'ONWARD' END, type, tenant, rank, run_at, id
    FROM head WHERE (SELECT true FROM pgbroker.pause p WHERE (p.kind, name) = ('TENANT', tenant)) IS NULL
    UNION ALL
    SELECT 'READY', type, first.* FROM unnest(limited) AS limited_type (type), pgbroker.limited_heads(type) first
    UNION ALL
    (SELECT 'SCHEDULED', type, tenant, rank, run_at, id FROM pgbroker.scheduled ORDER BY run_at, id LIMIT 1)
    UNION ALL
    (SELECT 'RECHECK', NULL, NULL, NULL, NULL, NULL FROM pgbroker.recheck WHERE due_at <= clock LIMIT 1)
    UNION ALL
    (SELECT 'RECHECK', NULL, NULL, NULL, NULL, NULL FROM pgbroker.blocked WHERE until <= clock LIMIT 1);
END $$;

-- What claim would take, without taking it. A limited type needs refresh_limits first.
CREATE OR REPLACE FUNCTION pgbroker.peek(
    types text[], ranks integer[], run_ats timestamptz[], ids bigint[], counts integer[], tenants text[],
    last_ranks integer[], last_spans integer[])
RETURNS TABLE (type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    limited CONSTANT text[] := ARRAY(SELECT type FROM pgbroker.type_limit WHERE type = ANY (types));
BEGIN
    RETURN QUERY
    SELECT next.*
    FROM unnest(types, tenants, counts, last_spans) WITH ORDINALITY AS wanted (type, tenant, count, last_span, i),
        LATERAL (SELECT job.*
                 FROM generate_series(coalesce(last_spans[i - 1], 0) + 1, last_span) AS span,
                     LATERAL (SELECT r.type, r.tenant, r.rank, r.run_at, r.id FROM pgbroker.ready r
                              WHERE (r.type, r.tenant) = (wanted.type, wanted.tenant) AND r.rank <= last_ranks[span]
                                AND (r.rank, r.run_at, r.id) >= (ranks[span], run_ats[span], ids[span])
                              ORDER BY r.rank, r.run_at, r.id LIMIT wanted.count) job
                 LIMIT wanted.count) next
    WHERE wanted.type <> ALL (limited)
    UNION ALL
    SELECT wanted.type, wanted.tenant, head.*
    FROM unnest(types, counts, tenants) AS wanted (type, count, tenant), pgbroker.admissible(wanted.type, wanted.tenant, wanted.count) head
    WHERE wanted.type = ANY (limited);
END $$;
