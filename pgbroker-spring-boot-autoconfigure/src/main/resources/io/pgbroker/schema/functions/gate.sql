-- Limits. A claim of a type that has a gate locks its row, frees the slots of runs that are over, and
-- admits what then fits. No outcome has to free a slot, so no way of ending can leak a slot.
--
-- Limits are a JSON object with any of: concurrency, concurrencyPerKey, rate and ratePerKey (each
-- {permits, seconds}), ordered, skipFailed.

-- Gives each type the limits of the newest live node that declares any, and removes the gates that
-- have nothing left to do. A type that no live node handles keeps its limits.
CREATE OR REPLACE FUNCTION ${schema}.apply_limits() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    change record;
BEGIN
    FOR change IN
        SELECT type, newest.limits
        FROM (SELECT jsonb_object_keys(limits) COLLATE "C" FROM ${schema}.node
              UNION SELECT type FROM ${schema}.gate) AS known (type)
            LEFT JOIN LATERAL (SELECT limits -> known.type AS limits FROM ${schema}.node WHERE known.type = ANY (types)
                               ORDER BY limits -> known.type IS NULL, connected_at DESC LIMIT 1) newest ON true
            LEFT JOIN LATERAL (SELECT declared, override FROM ${schema}.gate WHERE type = known.type LIMIT 1) g ON true
        WHERE EXISTS (SELECT FROM ${schema}.node WHERE known.type = ANY (types))
          AND (newest.limits IS DISTINCT FROM g.declared OR coalesce(g.declared, g.override) IS NULL)
        ORDER BY type
    LOOP
        INSERT INTO ${schema}.gate (type, declared) VALUES (change.type, change.limits)
        ON CONFLICT (type) DO UPDATE SET declared = excluded.declared;
        DELETE FROM ${schema}.gate
        WHERE type = change.type AND coalesce(declared, override) IS NULL
          AND NOT EXISTS (SELECT FROM ${schema}.held WHERE type = change.type)
          AND NOT EXISTS (SELECT FROM ${schema}.allowance
                          WHERE type = change.type AND kind = 'HOLD' AND until > ${schema}.now());
        IF FOUND THEN
            DELETE FROM ${schema}.line WHERE type = change.type;
            DELETE FROM ${schema}.slot
            WHERE id = ANY (ARRAY(SELECT id FROM ${schema}.slot WHERE type = change.type FOR UPDATE SKIP LOCKED));
        END IF;
    END LOOP;
END $$;

-- Keeps the other jobs of this job's key from starting until it is due again itself.
CREATE OR REPLACE FUNCTION ${schema}.hold_key(j ${schema}.job) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ${schema}.gate (type) SELECT j.type WHERE NOT EXISTS (SELECT FROM ${schema}.gate WHERE type = j.type)
    ON CONFLICT DO NOTHING;
    INSERT INTO ${schema}.allowance VALUES (j.type, 'HOLD', coalesce(j.key, ''), j.run_at, 0) ON CONFLICT DO NOTHING;
END $$;

-- Notes that the handlers of these runs have left. That matters only for those that were cancelled.
CREATE OR REPLACE FUNCTION ${schema}.free_cancelled_slots(ids bigint[], tokens integer[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE ${schema}.slot SET cancelled = false
    WHERE id = ANY (ARRAY(
        SELECT id FROM ${schema}.slot
        WHERE id = ANY (ids) AND cancelled AND ((id, token) IN (SELECT unnest(ids), unnest(tokens))) IS TRUE
        FOR UPDATE SKIP LOCKED));
END $$;

-- Frees the slots of runs that are over. Returns how many handlers may still be running, and the keys
-- that have room again. An ordered key's slot stays for as long as its job does.
CREATE OR REPLACE FUNCTION ${schema}.free_slots(job_type text, limits jsonb, OUT running integer, OUT freed text[])
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := limits ? 'ordered';
    skip_failed CONSTANT boolean := limits ? 'skipFailed';
BEGIN
    WITH state AS MATERIALIZED (
        SELECT s.ctid AS tid,
               coalesce(j.token = s.token, s.cancelled AND EXISTS (
                   SELECT FROM ${schema}.lease WHERE (node_id, number) = (s.node_id, s.lease_number) OFFSET 0)) AS is_running,
               ordered AND j.token IS NOT NULL AND NOT (skip_failed AND EXISTS (
                   SELECT FROM ${schema}.failed WHERE id = s.id OFFSET 0)) AS keeps_its_place
        FROM ${schema}.slot s LEFT JOIN LATERAL (SELECT token FROM ${schema}.job WHERE id = s.id LIMIT 1) j ON true
        WHERE s.type = job_type
    ), removed AS (
        DELETE FROM ${schema}.slot
        WHERE ctid = ANY (ARRAY(SELECT tid FROM state WHERE NOT is_running AND NOT keeps_its_place))
        RETURNING key
    )
    SELECT (SELECT count(*) FROM state WHERE is_running), ARRAY(SELECT key FROM removed) INTO running, freed;
END $$;

-- Moves a batch of a type's ready jobs to the lines of their keys, and returns the keys that it touched,
-- at least once for each job.
CREATE OR REPLACE FUNCTION ${schema}.sort_into_lines(job_type text, ordered boolean, batch_size integer) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    moved_keys text[];
BEGIN
    WITH taken AS (
        DELETE FROM ${schema}.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ${schema}.ready WHERE type = job_type ORDER BY rank, run_at, id LIMIT batch_size
            FOR UPDATE SKIP LOCKED))
        RETURNING id, run_at, rank, token
    ), returning_holder AS (
        -- An ordered key's job that is back for another run trades its slot for the front of the line.
        DELETE FROM ${schema}.slot WHERE ordered AND id = ANY (ARRAY(SELECT id FROM taken WHERE token > 0))
        RETURNING id, key
    ), moved AS (
        INSERT INTO ${schema}.held
        SELECT id, CASE WHEN ordered THEN 'epoch' ELSE run_at END,
               CASE WHEN NOT ordered THEN rank WHEN id IN (SELECT id FROM returning_holder) THEN -2 ELSE -1 END,
               token, job_type, coalesce((SELECT key FROM ${schema}.job WHERE id = taken.id), '')
        FROM taken
        RETURNING key
    )
    SELECT ARRAY(SELECT key FROM moved UNION ALL SELECT key FROM returning_holder) INTO moved_keys;
    RETURN moved_keys;
END $$;

-- How many jobs of a key may start, null being any number, and when time alone makes that more than none.
CREATE OR REPLACE FUNCTION ${schema}.key_room(
    job_type text, job_key text, concurrency integer, permits integer, timed boolean, clock timestamptz)
RETURNS TABLE (room bigint, open_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT greatest(0, least(slots, permits - used, CASE WHEN held_until IS NOT NULL THEN 0 END, 2147483647)),
           CASE WHEN slots IS NULL OR slots > 0 THEN greatest(clock, held_until, CASE WHEN used >= permits THEN renewed_at END) END
    FROM (SELECT CASE WHEN concurrency IS NOT NULL THEN
              concurrency - (SELECT count(*) FROM ${schema}.slot WHERE (type, key) = (job_type, job_key)) END AS slots
          OFFSET 0) concurrent,
        (SELECT coalesce(sum(used), 0) AS used, min(until) FILTER (WHERE kind = 'KEY') AS renewed_at,
                max(until) FILTER (WHERE kind = 'HOLD') AS held_until
         FROM ${schema}.allowance WHERE timed AND type = job_type AND kind IN ('KEY', 'HOLD') AND key = job_key) rate
$$;

-- Takes up to room jobs from the first open lines and those of the touched keys, and gives them slots.
CREATE OR REPLACE FUNCTION ${schema}.admit_held(
    claimer uuid, lease_number bigint, job_type text, limits jsonb, touched text[], room integer, clock timestamptz)
RETURNS ${schema}.slot[]
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := limits ? 'ordered';
    concurrency CONSTANT integer := CASE WHEN ordered THEN 1 ELSE (limits ->> 'concurrencyPerKey')::integer END;
    permits CONSTANT integer := limits -> 'ratePerKey' ->> 'permits';
    timed CONSTANT boolean := permits IS NOT NULL
        OR EXISTS (SELECT FROM ${schema}.allowance WHERE type = job_type AND kind = 'HOLD');
    candidates text[];
    stalled text[];
    admitted ${schema}.slot[];
BEGIN
    candidates := ARRAY(
        SELECT unnest(touched) UNION
        (SELECT key FROM ${schema}.line WHERE type = job_type AND open_at <= clock ORDER BY rank, run_at, id LIMIT room));
    DELETE FROM ${schema}.line WHERE type = job_type AND key = ANY (candidates);

    WITH skipped AS MATERIALIZED (
        -- What sort_into_lines found locked may be first in an ordered line.
        SELECT id, coalesce((SELECT key FROM ${schema}.job WHERE id = r.id), '') AS key
        FROM ${schema}.ready r WHERE ordered AND type = job_type AND room > 0 ORDER BY rank, run_at, id LIMIT 1000
    ), picked AS MATERIALIZED (
        SELECT h.id, h.key
        FROM unnest(candidates) AS candidate, ${schema}.key_room(job_type, candidate, concurrency, permits, timed, clock) k,
            -- Reading a whole batch of every key would cost keys times batch.
            LATERAL (SELECT * FROM ${schema}.held WHERE (type, key) = (job_type, candidate) ORDER BY rank, run_at, id
                     LIMIT least(k.room, admit_held.room, 2 * admit_held.room / cardinality(candidates) + 1)) h
        ORDER BY h.rank, h.run_at, h.id LIMIT admit_held.room
    ), taken AS (
        DELETE FROM ${schema}.held
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ${schema}.held
            WHERE id = ANY (ARRAY(
                SELECT id FROM picked WHERE (SELECT true FROM skipped WHERE key = picked.key AND id < picked.id LIMIT 1) IS NULL))
            FOR UPDATE SKIP LOCKED))
        RETURNING id, token, key
    )
    SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type, key)::${schema}.slot FROM taken),
           ARRAY(SELECT key FROM picked WHERE (id IN (SELECT id FROM taken)) IS FALSE)
    INTO admitted, stalled;
    PERFORM ${schema}.take_slots(admitted, limits, clock);

    -- A key whose first job an open transaction has locked steps aside for a moment.
    INSERT INTO ${schema}.line
    SELECT greatest(k.open_at, CASE WHEN candidate = ANY (stalled) THEN clock + interval '100 ms' END),
           head.run_at, head.id, head.rank, job_type, candidate
    FROM unnest(candidates) AS candidate, ${schema}.key_room(job_type, candidate, concurrency, permits, timed, clock) k,
        LATERAL (SELECT run_at, id, rank FROM ${schema}.held WHERE k.open_at IS NOT NULL AND (type, key) = (job_type, candidate)
                 ORDER BY rank, run_at, id LIMIT 1) head;
    RETURN admitted;
END $$;

-- Counts these runs against every limit. A start counts against a rate until the twentieth of a period
-- that it falls into is a whole period old: no period ever has more starts, and few rows are needed.
CREATE OR REPLACE FUNCTION ${schema}.take_slots(runs ${schema}.slot[], limits jsonb, clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ${schema}.slot SELECT * FROM unnest(runs)
    ON CONFLICT (id) DO UPDATE
    SET (lease_number, node_id, token, key) = (excluded.lease_number, excluded.node_id, excluded.token, excluded.key);
    IF limits ?| '{rate,ratePerKey}' THEN
        INSERT INTO ${schema}.allowance AS a
        SELECT run.type, kind, CASE WHEN kind = 'KEY' THEN run.key ELSE '' END,
               to_timestamp((ceil(date_part('epoch', clock) * 20 / seconds) + 20) * seconds / 20), count(*)
        FROM unnest(runs) run,
            (VALUES ('TYPE', (limits -> 'rate' ->> 'seconds')::float8),
                    ('KEY', (limits -> 'ratePerKey' ->> 'seconds')::float8)) AS rate (kind, seconds)
        WHERE seconds IS NOT NULL
        GROUP BY 1, 2, 3, 4
        ON CONFLICT (type, kind, key, until) DO UPDATE SET used = a.used + excluded.used;
    END IF;
END $$;

-- Takes up to the wanted number of a type's jobs, as far as its limits allow.
CREATE OR REPLACE FUNCTION ${schema}.admit(claimer uuid, lease_number bigint, job_type text, wanted integer)
RETURNS ${schema}.slot[]
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    g ${schema}.gate;
    limits jsonb;
    clock timestamptz;
    slots record;
    rate record;
    by_key boolean;
    arrived text[] := '{}';
    room integer;
    admitted ${schema}.slot[] := '{}';
    unsorted ${schema}.slot[];
BEGIN
    SELECT * INTO g FROM ${schema}.gate WHERE type = job_type FOR UPDATE;
    IF NOT FOUND THEN
        RETURN admitted;
    END IF;
    clock := ${schema}.now();
    limits := jsonb_strip_nulls(coalesce(g.declared, '{}') || coalesce(g.override, '{}'));
    DELETE FROM ${schema}.allowance
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${schema}.allowance WHERE until <= clock ORDER BY until FOR UPDATE SKIP LOCKED));
    IF g.applied IS NULL THEN
        -- A new gate counts the jobs that were claimed before it.
        INSERT INTO ${schema}.slot
        SELECT run.id, l.number, l.node_id, run.token, false, job_type, coalesce(j.key, '')
        FROM ${schema}.lease l, ${schema}.open_runs(l.job_ids, l.tokens) run,
            LATERAL (SELECT key FROM ${schema}.job WHERE id = run.id AND type = job_type LIMIT 1) j
        ON CONFLICT DO NOTHING;
    ELSIF limits ? 'ordered' AND NOT g.applied ? 'ordered' THEN
        UPDATE ${schema}.held SET (rank, run_at) = (-1, 'epoch') WHERE type = job_type;
    END IF;
    SELECT * INTO slots FROM ${schema}.free_slots(job_type, limits);
    IF limits IS DISTINCT FROM g.applied THEN
        slots.freed := slots.freed || ARRAY(SELECT key FROM ${schema}.slot WHERE type = job_type);
        UPDATE ${schema}.line SET open_at = clock WHERE type = job_type AND open_at > clock;
    END IF;

    by_key := limits ?| '{concurrencyPerKey,ratePerKey,ordered}'
        OR EXISTS (SELECT FROM ${schema}.allowance WHERE type = job_type AND kind = 'HOLD');
    IF by_key THEN
        arrived := ${schema}.sort_into_lines(job_type, limits ? 'ordered', batch_size);
    END IF;

    SELECT (limits -> 'rate' ->> 'permits')::integer - coalesce(sum(used), 0) AS permits, min(until) AS renewed_at INTO rate
    FROM ${schema}.allowance WHERE type = job_type AND kind = 'TYPE';
    room := greatest(0, least(wanted, (limits ->> 'concurrency')::integer - slots.running, rate.permits,
        -- An ordered line's first job may be among those still to be sorted.
        CASE WHEN limits ? 'ordered' AND cardinality(arrived) >= batch_size THEN 0 END));

    IF by_key OR EXISTS (SELECT FROM ${schema}.held WHERE type = job_type) THEN
        admitted := ${schema}.admit_held(claimer, lease_number, job_type, limits, slots.freed || arrived, room, clock);
    END IF;
    IF NOT by_key THEN
        WITH taken AS (
            DELETE FROM ${schema}.ready
            WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM ${schema}.ready WHERE type = job_type ORDER BY rank, run_at, id
                LIMIT room - cardinality(admitted) FOR UPDATE SKIP LOCKED))
            RETURNING id, token
        )
        SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type,
                                coalesce((SELECT key FROM ${schema}.job WHERE id = taken.id), ''))::${schema}.slot FROM taken)
        INTO unsorted;
        PERFORM ${schema}.take_slots(unsorted, limits, clock);
        admitted := admitted || unsorted;
    END IF;

    UPDATE ${schema}.gate
    SET applied = limits, next_at = CASE
        WHEN cardinality(arrived) >= batch_size THEN clock
        WHEN slots.running + cardinality(admitted) >= (limits ->> 'concurrency')::integer THEN NULL
        WHEN rate.permits <= cardinality(admitted) THEN coalesce(rate.renewed_at, clock)
        WHEN EXISTS (SELECT FROM ${schema}.line WHERE type = job_type AND open_at <= clock) THEN clock
        ELSE (SELECT min(open_at) FROM ${schema}.line WHERE type = job_type) END
    WHERE type = job_type;
    RETURN admitted;
END $$;

-- Stands in for the head of a gated type's line: its best open key, or else anything that a claim might admit.
CREATE OR REPLACE FUNCTION ${schema}.gate_head(job_type text)
RETURNS TABLE (rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT ~priority, run_at, id FROM ${schema}.job WHERE id = coalesce(
        (SELECT id FROM ${schema}.held WHERE id = (
            SELECT id FROM ${schema}.line WHERE type = job_type AND open_at <= ${schema}.now() ORDER BY rank, run_at, id LIMIT 1)),
        (SELECT id FROM ${schema}.ready WHERE type = job_type ORDER BY rank, run_at, id LIMIT 1),
        (SELECT id FROM ${schema}.held WHERE type = job_type ORDER BY key, rank, run_at, id LIMIT 1));
END $$;
