-- Which jobs of a limited type start next. admit, at the end, calls the steps in their order.

-- As admit_by_key, for a type whose keys do not matter.
CREATE OR REPLACE FUNCTION pgbroker.admit_ready(
    claimer uuid, lease_number bigint, job_type text, its_tenant text, limits jsonb, room integer, clock timestamptz)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    admitted pgbroker.permit[];
BEGIN
    WITH taken AS (
        DELETE FROM pgbroker.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.ready WHERE (type, tenant) = (job_type, its_tenant) ORDER BY rank, run_at, id
            LIMIT room FOR UPDATE SKIP LOCKED))
        RETURNING id, token
    )
    SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type,
                            coalesce((SELECT key FROM pgbroker.job WHERE id = taken.id), ''), its_tenant)::pgbroker.permit FROM taken)
    INTO admitted;
    PERFORM pgbroker.take_permits(admitted, limits, clock);
    RETURN admitted;
END $$;

-- Up to max_tenants that are not paused and have a ready job or an open key, in the order of their names:
-- from first_tenant on, and then from the start.
CREATE OR REPLACE FUNCTION pgbroker.waiting_tenants(
    job_type text, names text[], first_tenant text, paused text[], max_tenants integer, clock timestamptz)
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    tenants text[] := '{}';
    next text COLLATE "C" := first_tenant;
    next_with_open_key text COLLATE "C";
    wrapped boolean := false;
    at_start boolean := true;
BEGIN
    WHILE cardinality(tenants) < max_tenants LOOP
        -- Only when needed, since it may read through many keys that are closed.
        IF at_start OR next_with_open_key < next THEN
            next_with_open_key := (SELECT tenant FROM pgbroker.key_head WHERE type = job_type AND tenant >= next AND open_at <= clock
                                   ORDER BY tenant LIMIT 1);
        END IF;
        next := least(next_with_open_key, (
            SELECT min((SELECT tenant FROM pgbroker.ready WHERE type = name AND tenant >= next ORDER BY tenant LIMIT 1))
            FROM unnest(names) AS name));
        at_start := next IS NULL;
        EXIT WHEN wrapped AND (next < first_tenant) IS NOT TRUE;
        IF next <> ALL (paused) AND next IS NOT NULL THEN
            tenants := tenants || next;
        END IF;
        wrapped := wrapped OR next IS NULL;
        EXIT WHEN wrapped AND first_tenant = '';
        -- The first name that sorts after it.
        next := coalesce(next || chr(1), '');
    END LOOP;
    RETURN tenants;
END $$;

-- For limits that the last claim did not see. Returns all of the type's permits, since each of their keys
-- may have room now.
CREATE OR REPLACE FUNCTION pgbroker.adopt_limits(l pgbroker.type_limit, names text[], limits jsonb, clock timestamptz)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
BEGIN
    IF l.applied IS NULL THEN
        -- The jobs that were claimed before there were limits count too.
        INSERT INTO pgbroker.permit
        SELECT run.id, lease.number, lease.node_id, run.token, false, l.type, coalesce(j.key, ''), j.tenant
        FROM pgbroker.lease, pgbroker.open_runs(lease.job_ids, lease.tokens) run,
            LATERAL (SELECT key, tenant FROM pgbroker.job WHERE id = run.id AND type = ANY (names) LIMIT 1) j
        ON CONFLICT DO NOTHING;
    END IF;
    IF limits ? 'ordered' AND (l.applied ? 'ordered') IS NOT TRUE THEN
        UPDATE pgbroker.key_queue SET (rank, run_at) = (-1, 'epoch') WHERE type = l.type AND run_at <> 'epoch';
    END IF;
    UPDATE pgbroker.key_head SET open_at = clock WHERE type = l.type AND open_at > clock;
    RETURN ARRAY(SELECT p FROM pgbroker.permit p WHERE type = l.type);
END $$;

-- How many more jobs the type's concurrency and its rate allow, null being any number, and when the rate
-- next allows more.
CREATE OR REPLACE FUNCTION pgbroker.type_room(
    claimer uuid, job_type text, limits jsonb, running_here integer, running_elsewhere integer, clock timestamptz,
    OUT by_concurrency integer, OUT by_rate integer, OUT rate_renewed_at timestamptz)
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgbroker.rate_usage
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.rate_usage WHERE until <= clock ORDER BY until FOR UPDATE SKIP LOCKED));
    SELECT (limits -> 'rate' ->> 'permits')::integer - coalesce(sum(used), 0), min(until) INTO by_rate, rate_renewed_at
    FROM pgbroker.rate_usage WHERE type = job_type AND kind = 'TYPE';
    by_concurrency := (limits ->> 'concurrency')::integer - running_elsewhere;
    IF by_concurrency IS NOT NULL THEN
        -- With a permit for each of its workers, a node cannot pass the limit by claiming ahead.
        by_concurrency := CASE WHEN by_concurrency >= pgbroker.width(claimer, job_type) THEN NULL
                               ELSE by_concurrency - running_here END;
    END IF;
END $$;

-- Admits up to share jobs of one tenant. A tenant whose turn it is not only has the keys reopened whose
-- permits were freed. Also returns whether ready jobs are left that have yet to be queued by key.
CREATE OR REPLACE FUNCTION pgbroker.admit_tenant(
    claimer uuid, lease_number bigint, job_type text, names text[], its_tenant text, limits jsonb, by_key boolean,
    freed_keys text[], has_turn boolean, share integer, clock timestamptz,
    OUT admitted pgbroker.permit[], OUT has_unqueued boolean)
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    name text;
    arrived text[] := '{}';
BEGIN
    admitted := '{}';
    IF by_key AND has_turn THEN
        FOREACH name IN ARRAY names LOOP
            arrived := arrived || pgbroker.queue_by_key(job_type, name, its_tenant, limits ? 'ordered', batch_size);
        END LOOP;
    END IF;
    has_unqueued := cardinality(arrived) >= batch_size;
    IF has_unqueued AND limits ? 'ordered' THEN
        -- The first job of a key may be among those that are still to be queued.
        share := 0;
    END IF;
    IF by_key OR EXISTS (SELECT FROM pgbroker.key_queue WHERE (type, tenant) = (job_type, its_tenant)) THEN
        admitted := pgbroker.admit_by_key(
            claimer, lease_number, job_type, names, its_tenant, limits, freed_keys || arrived, share, clock);
    END IF;
    IF NOT by_key AND share > cardinality(admitted) THEN
        admitted := admitted || pgbroker.admit_ready(
            claimer, lease_number, job_type, its_tenant, limits, share - cardinality(admitted), clock);
    END IF;
END $$;

-- Shares the room equally among the tenants whose turn it is. Also returns whose turn is next, whether
-- jobs may be left that this room was too small for, and whether any have yet to be queued by key.
CREATE OR REPLACE FUNCTION pgbroker.admit_in_turns(
    claimer uuid, lease_number bigint, l pgbroker.type_limit, names text[], limits jsonb, freed pgbroker.permit[],
    paused text[], room integer, clock timestamptz,
    OUT admitted pgbroker.permit[], OUT next_tenant text, OUT has_more boolean, OUT has_unqueued boolean)
LANGUAGE plpgsql AS $$
DECLARE
    max_tenants CONSTANT integer := least(room, 32) + 1;
    waiting CONSTANT text[] := pgbroker.waiting_tenants(l.type, names, l.next_tenant, paused, max_tenants, clock);
    -- Null if the list has every tenant that waits.
    last_listed CONSTANT text COLLATE "C" := waiting[max_tenants];
    -- Only the queues of keys can merge the jobs of several names into one order.
    by_key CONSTANT boolean := limits ?| '{concurrencyPerKey,ratePerKey,ordered}' OR cardinality(names) > 1
        OR EXISTS (SELECT FROM pgbroker.rate_usage WHERE type = l.type AND kind = 'HOLD');
    turn record;
    share integer;
    taken record;
BEGIN
    SELECT '{}', l.next_tenant, last_listed IS NOT NULL, false INTO admitted, next_tenant, has_more, has_unqueued;
    FOR turn IN
        -- A tenant that comes after the last listed one gets no turn, even if it has freed a permit. It would
        -- go ahead of the waiting tenants between the two, which the list was too short for.
        SELECT tenant, array_remove(array_agg(key), NULL) AS freed_keys,
               tenant <> ALL (paused) AND
                   ((tenant < l.next_tenant, tenant) > (last_listed < l.next_tenant, last_listed)) IS NOT TRUE AS has_turn,
               count(*) OVER (ORDER BY tenant < l.next_tenant, tenant ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS tenants_left
        FROM (SELECT tenant, key FROM unnest(freed) UNION ALL SELECT unnest(waiting) COLLATE "C", NULL) touched
        GROUP BY tenant ORDER BY tenant < l.next_tenant, tenant
    LOOP
        share := CASE WHEN turn.has_turn THEN ceil((room - cardinality(admitted))::numeric / turn.tenants_left) ELSE 0 END;
        taken := pgbroker.admit_tenant(
            claimer, lease_number, l.type, names, turn.tenant, limits, by_key, turn.freed_keys, turn.has_turn, share, clock);
        IF share > 0 THEN
            next_tenant := turn.tenant || chr(1);
            has_more := has_more OR cardinality(taken.admitted) = share;
        END IF;
        has_unqueued := has_unqueued OR taken.has_unqueued;
        admitted := admitted || taken.admitted;
    END LOOP;
END $$;

-- When the next key of a type opens, which is now if one is open.
CREATE OR REPLACE FUNCTION pgbroker.next_open_key(job_type text, paused text[], clock timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM pgbroker.key_head WHERE type = job_type AND open_at <= clock AND tenant <> ALL (paused)) THEN
        RETURN clock;
    END IF;
    RETURN (SELECT min(open_at) FROM pgbroker.key_head WHERE type = job_type AND tenant <> ALL (paused));
END $$;

-- For a type with several names: whether one is paused, or the node could be given a job under a name that
-- it has no handler for.
CREATE OR REPLACE FUNCTION pgbroker.must_leave_alone(claimer uuid, names text[]) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM pgbroker.pause WHERE kind = 'TYPE' AND name = ANY (names))
        OR NOT EXISTS (SELECT FROM pgbroker.node WHERE id = claimer AND types @> names)
$$;

-- Takes up to the wanted number of a type's jobs, as far as its limits allow. Claims of one type take
-- turns on its row in type_limit.
CREATE OR REPLACE FUNCTION pgbroker.admit(claimer uuid, lease_number bigint, job_type text, wanted integer)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    paused CONSTANT text[] := ARRAY(SELECT name FROM pgbroker.pause WHERE kind = 'TENANT');
    l pgbroker.type_limit;
    names text[];
    limits jsonb;
    clock timestamptz;
    touched pgbroker.permit[] := '{}';
    permits record;
    room record;
    turns record;
BEGIN
    SELECT * INTO l FROM pgbroker.type_limit WHERE type = job_type AND renamed_to IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;
    names := pgbroker.names_of(job_type);
    IF cardinality(names) > 1 AND pgbroker.must_leave_alone(claimer, names) THEN
        UPDATE pgbroker.type_limit SET next_at = NULL WHERE type = job_type AND next_at IS NOT NULL;
        RETURN '{}';
    END IF;
    limits := pgbroker.limits_in_force(l);
    clock := pgbroker.now();
    IF limits IS DISTINCT FROM l.applied THEN
        touched := pgbroker.adopt_limits(l, names, limits, clock);
    END IF;
    permits := pgbroker.free_permits(claimer, job_type, limits);
    room := pgbroker.type_room(claimer, job_type, limits, permits.here, permits.elsewhere, clock);
    turns := pgbroker.admit_in_turns(claimer, lease_number, l, names, limits, touched || permits.freed, paused,
                                     greatest(0, least(wanted, room.by_concurrency, room.by_rate)), clock);

    UPDATE pgbroker.type_limit
    SET applied = limits, next_tenant = turns.next_tenant, next_at = CASE
        WHEN turns.has_unqueued THEN clock
        -- Only the end of a run makes room, and it sends a hint.
        WHEN room.by_concurrency <= cardinality(turns.admitted) THEN NULL
        WHEN room.by_rate <= cardinality(turns.admitted) THEN coalesce(room.rate_renewed_at, clock)
        WHEN turns.has_more THEN clock + CASE WHEN cardinality(turns.admitted) = 0 THEN interval '10 ms' ELSE interval '0' END
        ELSE pgbroker.next_open_key(job_type, paused, clock) END
    WHERE type = job_type;
    RETURN turns.admitted;
END $$;

-- The position that a limited type competes with: that of an open key, or else of anything that a claim might admit.
CREATE OR REPLACE FUNCTION pgbroker.limited_head(job_type text)
RETURNS TABLE (rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT ~priority, run_at, id FROM pgbroker.job WHERE id = coalesce(
        (SELECT id FROM pgbroker.key_queue WHERE id = (
            SELECT id FROM pgbroker.key_head WHERE type = job_type AND open_at <= pgbroker.now()
            ORDER BY tenant, rank, run_at, id LIMIT 1)),
        (SELECT first.id FROM unnest(pgbroker.names_of(job_type)) AS name,
             LATERAL (SELECT id FROM pgbroker.ready WHERE type = name ORDER BY tenant, rank, run_at, id LIMIT 1) first LIMIT 1),
        (SELECT id FROM pgbroker.key_queue WHERE type = job_type ORDER BY tenant, key, rank, run_at, id LIMIT 1));
END $$;
