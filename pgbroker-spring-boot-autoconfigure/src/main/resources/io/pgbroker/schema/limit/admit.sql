-- Which jobs of a gated type start next. Tenants take turns, and keys are each tenant's own.

-- Moves a batch of a lane's ready jobs to the lines of their keys, and returns the keys that it touched,
-- at least once for each job.
CREATE OR REPLACE FUNCTION pgbroker.sort_into_lines(job_type text, turn text, ordered boolean, batch_size integer)
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    moved_keys text[];
BEGIN
    WITH taken AS (
        DELETE FROM pgbroker.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.ready WHERE (type, tenant) = (job_type, turn) ORDER BY rank, run_at, id LIMIT batch_size
            FOR UPDATE SKIP LOCKED))
        RETURNING id, run_at, rank, token
    ), returning_holder AS (
        -- An ordered key's job that is back for another run trades its slot for the front of the line.
        DELETE FROM pgbroker.permit WHERE ordered AND id = ANY (ARRAY(SELECT id FROM taken WHERE token > 0))
        RETURNING id, key
    ), moved AS (
        INSERT INTO pgbroker.key_queue
        SELECT id, CASE WHEN ordered THEN 'epoch' ELSE run_at END,
               CASE WHEN NOT ordered THEN rank WHEN id IN (SELECT id FROM returning_holder) THEN -2 ELSE -1 END,
               token, job_type, coalesce((SELECT key FROM pgbroker.job WHERE id = taken.id), ''), turn
        FROM taken
        RETURNING key
    )
    SELECT ARRAY(SELECT key FROM moved UNION ALL SELECT key FROM returning_holder) INTO moved_keys;
    RETURN moved_keys;
END $$;

-- How many jobs of a key may start, null being any number, and when time alone makes that more than none.
CREATE OR REPLACE FUNCTION pgbroker.key_room(
    job_type text, turn text, job_key text, concurrency integer, permits integer, timed boolean, clock timestamptz)
RETURNS TABLE (room bigint, open_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT greatest(0, least(slots, permits - used, CASE WHEN held_until IS NOT NULL THEN 0 END, 2147483647)),
           CASE WHEN slots IS NULL OR slots > 0 THEN greatest(clock, held_until, CASE WHEN used >= permits THEN renewed_at END) END
    FROM (SELECT CASE WHEN concurrency IS NOT NULL THEN
              concurrency - (SELECT count(*) FROM pgbroker.permit WHERE (type, tenant, key) = (job_type, turn, job_key)) END AS slots
          OFFSET 0) concurrent,
        (SELECT coalesce(sum(used), 0) AS used, min(until) FILTER (WHERE kind = 'KEY') AS renewed_at,
                max(until) FILTER (WHERE kind = 'HOLD') AS held_until
         FROM pgbroker.rate_usage WHERE timed AND type = job_type AND kind IN ('KEY', 'HOLD') AND (tenant, key) = (turn, job_key)) rate
$$;

-- Takes up to room jobs from a tenant's first open lines and those of the touched keys, and gives them slots.
CREATE OR REPLACE FUNCTION pgbroker.admit_held(
    claimer uuid, lease_number bigint, job_type text, turn text, limits jsonb, touched text[], room integer,
    clock timestamptz)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := limits ? 'ordered';
    concurrency CONSTANT integer := CASE WHEN ordered THEN 1 ELSE (limits ->> 'concurrencyPerKey')::integer END;
    permits CONSTANT integer := limits -> 'ratePerKey' ->> 'permits';
    timed CONSTANT boolean := permits IS NOT NULL
        OR EXISTS (SELECT FROM pgbroker.rate_usage WHERE type = job_type AND kind = 'HOLD');
    candidates text[];
    stalled text[];
    admitted pgbroker.permit[];
BEGIN
    candidates := ARRAY(
        SELECT unnest(touched) UNION
        (SELECT key FROM pgbroker.key_head WHERE (type, tenant) = (job_type, turn) AND open_at <= clock
         ORDER BY rank, run_at, id LIMIT room));
    DELETE FROM pgbroker.key_head WHERE (type, tenant) = (job_type, turn) AND key = ANY (candidates);

    WITH skipped AS MATERIALIZED (
        -- What sort_into_lines found locked may be first in an ordered line.
        SELECT id, coalesce((SELECT key FROM pgbroker.job WHERE id = r.id), '') AS key
        FROM pgbroker.ready r WHERE ordered AND (type, tenant) = (job_type, turn) AND room > 0
        ORDER BY rank, run_at, id LIMIT 1000
    ), picked AS MATERIALIZED (
        SELECT h.tid, h.id, h.key
        FROM unnest(candidates) AS candidate, pgbroker.key_room(job_type, turn, candidate, concurrency, permits, timed, clock) k,
            -- Reading a whole batch of every key would cost keys times batch.
            LATERAL (SELECT ctid AS tid, id, key, rank, run_at FROM pgbroker.key_queue
                     WHERE (type, tenant, key) = (job_type, turn, candidate) ORDER BY rank, run_at, id
                     LIMIT least(k.room, admit_held.room, 2 * admit_held.room / cardinality(candidates) + 1)) h
        ORDER BY h.rank, h.run_at, h.id LIMIT admit_held.room
    ), taken AS (
        DELETE FROM pgbroker.key_queue
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.key_queue
            WHERE ctid = ANY (ARRAY(
                SELECT tid FROM picked WHERE (SELECT true FROM skipped WHERE key = picked.key AND id < picked.id LIMIT 1) IS NULL))
            FOR UPDATE SKIP LOCKED))
        RETURNING id, token, key
    )
    SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type, key, turn)::pgbroker.permit FROM taken),
           ARRAY(SELECT key FROM picked WHERE (id IN (SELECT id FROM taken)) IS FALSE)
    INTO admitted, stalled;
    PERFORM pgbroker.take_slots(admitted, limits, clock);
    IF concurrency = 1 THEN
        candidates := ARRAY(SELECT unnest(candidates) COLLATE "C" EXCEPT SELECT key FROM unnest(admitted));
    END IF;

    -- A key whose first job an open transaction has locked steps aside for a moment.
    INSERT INTO pgbroker.key_head
    SELECT greatest(k.open_at, CASE WHEN candidate = ANY (stalled) THEN clock + interval '100 ms' END),
           head.run_at, head.id, head.rank, job_type, candidate, turn
    FROM unnest(candidates) AS candidate, pgbroker.key_room(job_type, turn, candidate, concurrency, permits, timed, clock) k,
        LATERAL (SELECT run_at, id, rank FROM pgbroker.key_queue WHERE k.open_at IS NOT NULL AND (type, tenant, key) = (job_type, turn, candidate)
                 ORDER BY rank, run_at, id LIMIT 1) head;
    RETURN admitted;
END $$;

-- As admit_held, for a type whose keys do not matter.
CREATE OR REPLACE FUNCTION pgbroker.admit_ready(
    claimer uuid, lease_number bigint, job_type text, turn text, limits jsonb, room integer, clock timestamptz)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    admitted pgbroker.permit[];
BEGIN
    WITH taken AS (
        DELETE FROM pgbroker.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.ready WHERE (type, tenant) = (job_type, turn) ORDER BY rank, run_at, id
            LIMIT room FOR UPDATE SKIP LOCKED))
        RETURNING id, token
    )
    SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type,
                            coalesce((SELECT key FROM pgbroker.job WHERE id = taken.id), ''), turn)::pgbroker.permit FROM taken)
    INTO admitted;
    PERFORM pgbroker.take_slots(admitted, limits, clock);
    RETURN admitted;
END $$;

-- Up to max_tenants that are not paused and have a ready job or an open line, from the given name on and
-- then from the start.
CREATE OR REPLACE FUNCTION pgbroker.waiting_tenants(
    job_type text, first text, paused text[], max_tenants integer, clock timestamptz)
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    tenants text[] := '{}';
    next text COLLATE "C" := first;
    next_line text COLLATE "C";
    wrapped boolean := false;
    fresh boolean := true;
BEGIN
    WHILE cardinality(tenants) < max_tenants LOOP
        -- Only when needed, since it may read through many closed lines.
        IF fresh OR next_line < next THEN
            next_line := (SELECT tenant FROM pgbroker.key_head WHERE type = job_type AND tenant >= next AND open_at <= clock
                          ORDER BY tenant LIMIT 1);
        END IF;
        next := least(next_line, (SELECT tenant FROM pgbroker.ready WHERE type = job_type AND tenant >= next ORDER BY tenant LIMIT 1));
        fresh := next IS NULL;
        EXIT WHEN wrapped AND (next < first) IS NOT TRUE;
        IF next <> ALL (paused) AND next IS NOT NULL THEN
            tenants := tenants || next;
        END IF;
        wrapped := wrapped OR next IS NULL;
        EXIT WHEN wrapped AND first = '';
        next := coalesce(next || chr(1), '');
    END LOOP;
    RETURN tenants;
END $$;

-- Takes up to the wanted number of a type's jobs, as far as its limits allow.
CREATE OR REPLACE FUNCTION pgbroker.admit(claimer uuid, lease_number bigint, job_type text, wanted integer)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    paused CONSTANT text[] := ARRAY(SELECT name FROM pgbroker.pause WHERE kind = 'TENANT');
    g pgbroker.type_limit;
    limits jsonb;
    clock timestamptz;
    slots record;
    rate record;
    by_key boolean;
    vacant integer;
    room integer;
    waiting text[];
    turn record;
    next_turn text;
    share integer;
    arrived text[] := '{}';
    taken pgbroker.permit[];
    admitted pgbroker.permit[] := '{}';
    unsorted boolean := false;
    more boolean;
BEGIN
    SELECT * INTO g FROM pgbroker.type_limit WHERE type = job_type FOR UPDATE;
    IF NOT FOUND THEN
        RETURN admitted;
    END IF;
    clock := pgbroker.now();
    limits := jsonb_strip_nulls(coalesce(g.declared, '{}') || coalesce(g.override, '{}'));
    DELETE FROM pgbroker.rate_usage
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.rate_usage WHERE until <= clock ORDER BY until FOR UPDATE SKIP LOCKED));
    IF g.applied IS NULL THEN
        -- A new gate counts the jobs that were claimed before it.
        INSERT INTO pgbroker.permit
        SELECT run.id, l.number, l.node_id, run.token, false, job_type, coalesce(j.key, ''), j.tenant
        FROM pgbroker.lease l, pgbroker.open_runs(l.job_ids, l.tokens) run,
            LATERAL (SELECT key, tenant FROM pgbroker.job WHERE id = run.id AND type = job_type LIMIT 1) j
        ON CONFLICT DO NOTHING;
    ELSIF limits ? 'ordered' AND NOT g.applied ? 'ordered' THEN
        UPDATE pgbroker.key_queue SET (rank, run_at) = (-1, 'epoch') WHERE type = job_type;
    END IF;
    SELECT * INTO slots FROM pgbroker.free_slots(claimer, job_type, limits);
    IF limits IS DISTINCT FROM g.applied THEN
        slots.freed := slots.freed || ARRAY(SELECT s FROM pgbroker.permit s WHERE type = job_type);
        UPDATE pgbroker.key_head SET open_at = clock WHERE type = job_type AND open_at > clock;
    END IF;
    by_key := limits ?| '{concurrencyPerKey,ratePerKey,ordered}'
        OR EXISTS (SELECT FROM pgbroker.rate_usage WHERE type = job_type AND kind = 'HOLD');
    SELECT (limits -> 'rate' ->> 'permits')::integer - coalesce(sum(used), 0) AS permits, min(until) AS renewed_at INTO rate
    FROM pgbroker.rate_usage WHERE type = job_type AND kind = 'TYPE';
    vacant := (limits ->> 'concurrency')::integer - slots.elsewhere;
    -- With a place for each of its workers, a node cannot pass the limit by claiming ahead.
    vacant := CASE WHEN vacant IS NULL OR vacant >= pgbroker.width(claimer, job_type) THEN NULL ELSE vacant - slots.here END;
    room := greatest(0, least(wanted, vacant, rate.permits));
    waiting := pgbroker.waiting_tenants(job_type, g.next_tenant, paused, least(room, 32) + 1, clock);
    more := cardinality(waiting) > least(room, 32);

    FOR turn IN
        SELECT tenant, array_remove(array_agg(key), NULL) AS freed_keys, count(*) OVER () AS tenants,
               row_number() OVER (ORDER BY tenant < g.next_tenant, tenant) AS number
        FROM (SELECT tenant, key FROM unnest(slots.freed) UNION ALL SELECT unnest(waiting) COLLATE "C", NULL) touched
        GROUP BY tenant ORDER BY number
    LOOP
        share := ceil((room - cardinality(admitted))::numeric / (turn.tenants - turn.number + 1));
        -- Past the last one that was looked at, the turn may be that of a tenant that was not.
        IF turn.tenant = ANY (paused) OR (cardinality(waiting) > least(room, 32) AND (turn.tenant < g.next_tenant, turn.tenant)
                > (waiting[cardinality(waiting)] < g.next_tenant, waiting[cardinality(waiting)])) THEN
            share := 0;
        ELSIF by_key THEN
            arrived := pgbroker.sort_into_lines(job_type, turn.tenant, limits ? 'ordered', batch_size);
            unsorted := unsorted OR cardinality(arrived) >= batch_size;
        END IF;
        next_turn := CASE WHEN share > 0 THEN turn.tenant || chr(1) ELSE next_turn END;
        -- An ordered line's first job may be among those still to be sorted.
        share := CASE WHEN limits ? 'ordered' AND cardinality(arrived) >= batch_size THEN 0 ELSE share END;
        taken := '{}';
        IF by_key OR EXISTS (SELECT FROM pgbroker.key_queue WHERE (type, tenant) = (job_type, turn.tenant)) THEN
            taken := pgbroker.admit_held(
                claimer, lease_number, job_type, turn.tenant, limits, turn.freed_keys || arrived, share, clock);
        END IF;
        IF NOT by_key AND share > cardinality(taken) THEN
            taken := taken || pgbroker.admit_ready(
                claimer, lease_number, job_type, turn.tenant, limits, share - cardinality(taken), clock);
        END IF;
        more := more OR (share > 0 AND cardinality(taken) = share);
        admitted := admitted || taken;
        arrived := '{}';
    END LOOP;

    UPDATE pgbroker.type_limit
    SET applied = limits, next_tenant = coalesce(next_turn, next_tenant), next_at = CASE
        WHEN unsorted THEN clock
        WHEN vacant <= cardinality(admitted) THEN NULL
        WHEN rate.permits <= cardinality(admitted) THEN coalesce(rate.renewed_at, clock)
        WHEN more THEN clock + CASE WHEN cardinality(admitted) = 0 THEN interval '10 ms' ELSE interval '0' END
        WHEN EXISTS (SELECT FROM pgbroker.key_head WHERE type = job_type AND open_at <= clock AND tenant <> ALL (paused)) THEN clock
        ELSE (SELECT min(open_at) FROM pgbroker.key_head WHERE type = job_type AND tenant <> ALL (paused)) END
    WHERE type = job_type;
    RETURN admitted;
END $$;

-- Stands in for the head of a gated type's lane: an open key, or else anything that a claim might admit.
CREATE OR REPLACE FUNCTION pgbroker.gate_head(job_type text)
RETURNS TABLE (rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT ~priority, run_at, id FROM pgbroker.job WHERE id = coalesce(
        (SELECT id FROM pgbroker.key_queue WHERE id = (
            SELECT id FROM pgbroker.key_head WHERE type = job_type AND open_at <= pgbroker.now()
            ORDER BY tenant, rank, run_at, id LIMIT 1)),
        (SELECT id FROM pgbroker.ready WHERE type = job_type ORDER BY tenant, rank, run_at, id LIMIT 1),
        (SELECT id FROM pgbroker.key_queue WHERE type = job_type ORDER BY tenant, key, rank, run_at, id LIMIT 1));
END $$;
