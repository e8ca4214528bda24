-- Which jobs of a limited type start next. admit calls the steps in their order. Each step reads only what has
-- changed since the last claim, or what it may take, so jobs that only wait cost nothing.

-- Admits up to share jobs of one tenant. Also returns whether ready jobs are left that have yet to be queued by key,
-- and whether the lane has any work left.
CREATE OR REPLACE FUNCTION pgbroker.admit_tenant(
    a pgbroker.admission, lane pgbroker.limit_lane, share integer,
    OUT admitted pgbroker.permit[], OUT has_unqueued boolean, OUT has_more boolean)
LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    admitted := '{}';
    has_unqueued := false;
    IF a.by_key AND lane.ready_id IS NOT NULL THEN
        FOREACH name IN ARRAY a.names LOOP
            has_unqueued := pgbroker.queue_by_key(a, lane, name) OR has_unqueued;
        END LOOP;
    END IF;
    -- The first job of an ordered key may be among those that are still to be queued.
    IF share > 0 AND NOT (has_unqueued AND a.limits ? 'ordered') THEN
        admitted := CASE WHEN a.by_key THEN pgbroker.admit_by_key(a, lane.tenant, share)
                         ELSE pgbroker.take_permits(a, pgbroker.take_ready(a, lane, a.type, share)) END;
    END IF;
    has_more := pgbroker.advance_lane(a, lane.tenant, share > 0);
END $$;

CREATE OR REPLACE FUNCTION pgbroker.is_tenant_paused(its_tenant text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pgbroker.pause WHERE (kind, name) = ('TENANT', its_tenant));
END $$;

-- The lanes that have work and are not paused, in the order of their turns.
CREATE OR REPLACE FUNCTION pgbroker.waiting_lanes(a pgbroker.admission, max_lanes integer) RETURNS pgbroker.limit_lane[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT lane FROM pgbroker.limit_lane lane
        WHERE type = a.type AND turn >= a.first_turn AND NOT pgbroker.is_tenant_paused(tenant)
        ORDER BY turn LIMIT max_lanes);
END $$;

-- The turn that the next claim searches from. A paused tenant goes to the back, or it would hold that still.
CREATE OR REPLACE FUNCTION pgbroker.first_turn(a pgbroker.admission) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    first pgbroker.limit_lane;
BEGIN
    SELECT * INTO first FROM pgbroker.limit_lane WHERE type = a.type AND turn >= a.first_turn ORDER BY turn LIMIT 1;
    IF pgbroker.is_tenant_paused(first.tenant) THEN
        PERFORM pgbroker.advance_lane(a, first.tenant, true);
    END IF;
    RETURN coalesce(first.turn, nextval('pgbroker.limit_version'));
END $$;

-- Admits jobs of the tenants that a node has picked, as many as it asks of each. But a limit on the whole type is
-- shared equally among all tenants that wait, in turns. Returns as admit_tenant does.
CREATE OR REPLACE FUNCTION pgbroker.admit_lanes(
    a pgbroker.admission, tenants text[], counts integer[], room integer,
    OUT admitted pgbroker.permit[], OUT has_unqueued boolean, OUT has_more boolean)
LANGUAGE plpgsql AS $$
DECLARE
    in_turns CONSTANT boolean := a.limits ?| '{concurrency,rate}' AND room > 0;
    lane pgbroker.limit_lane;
    turn record;
BEGIN
    SELECT '{}', false, false INTO admitted, has_unqueued, has_more;
    IF in_turns THEN
        tenants := ARRAY(SELECT tenant FROM unnest(pgbroker.waiting_lanes(a, 32)));
    END IF;
    FOR i IN 1..cardinality(tenants) LOOP
        lane := pgbroker.lane_of(a.type, tenants[i]);
        CONTINUE WHEN lane.turn IS NULL OR pgbroker.is_tenant_paused(lane.tenant);
        turn := pgbroker.admit_tenant(a, lane, CASE
            WHEN in_turns THEN ceil((room - cardinality(admitted))::numeric / (cardinality(tenants) - i + 1))::integer
            ELSE least(room, counts[i]) END);
        admitted := admitted || turn.admitted;
        has_unqueued := has_unqueued OR turn.has_unqueued;
        has_more := has_more OR turn.has_more;
        EXIT WHEN in_turns AND cardinality(admitted) = room;
    END LOOP;
END $$;

-- For a type with several names: whether one is paused, or the node could be given a job under a name that
-- it has no handler for.
CREATE OR REPLACE FUNCTION pgbroker.must_leave_alone(claimer uuid, names text[]) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM pgbroker.pause WHERE kind = 'TYPE' AND name = ANY (names))
        OR NOT EXISTS (SELECT FROM pgbroker.node WHERE id = claimer AND types @> names)
$$;

-- Takes up to counts[i] of each tenant's jobs of a type, as far as its limits allow. Claims of one type take
-- turns on its row in type_limit.
CREATE OR REPLACE FUNCTION pgbroker.admit(claimer uuid, lease_number bigint, job_type text, tenants text[], counts integer[])
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    wanted CONSTANT integer := (SELECT sum(count) FROM unnest(counts) AS count);
    l pgbroker.type_limit;
    a pgbroker.admission;
    permits record;
    rate record;
    room integer;
    handed_on pgbroker.permit[] := '{}';
    turns record;
    wait interval;
BEGIN
    SELECT * INTO l FROM pgbroker.type_limit WHERE type = job_type AND renamed_to IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;
    a := pgbroker.begin_admission(l);
    a.node_id := claimer;
    a.lease_number := lease_number;

    permits := pgbroker.free_permits(a);
    IF a.by_key THEN
        a.opened_until := pgbroker.open_due_keys(a);
        a := CASE WHEN a.review_key IS NOT NULL THEN pgbroker.review_keys(a) ELSE a END;
    END IF;
    a := pgbroker.note_arrivals(a);
    SELECT * INTO rate FROM pgbroker.rate_room(a.type, 'TYPE', '', '', a.limits -> 'rate', a.clock);
    IF wanted > 0 AND cardinality(a.names) > 1 AND pgbroker.must_leave_alone(claimer, a.names) THEN
        permits.room := 0;
    END IF;
    room := CASE WHEN a.review_key IS NULL THEN greatest(0, least(wanted, permits.room, rate.room)) ELSE 0 END;

    IF room > 0 AND pgbroker.concurrency_per_key(a.limits) = 1 AND NOT (a.has_backlog OR a.limits ?| '{concurrency,rate,ratePerKey}') THEN
        FOR i IN 1..cardinality(tenants) LOOP
            handed_on := handed_on || pgbroker.hand_on(a, tenants[i], permits.freed, counts[i]);
            counts[i] := counts[i] - (SELECT count(*) FROM unnest(handed_on) WHERE tenant = tenants[i]);
        END LOOP;
    END IF;
    IF a.by_key THEN
        PERFORM pgbroker.update_keys(a, freed => ARRAY(
            SELECT p FROM unnest(permits.freed) p WHERE ((tenant, key) IN (SELECT tenant, key FROM unnest(handed_on))) IS NOT TRUE));
    END IF;
    turns := pgbroker.admit_lanes(a, tenants, counts, room);
    turns.admitted := handed_on || turns.admitted;

    a.running := permits.running || ARRAY(SELECT id FROM unnest(turns.admitted));
    a.first_turn := pgbroker.first_turn(a);
    wait := CASE
        WHEN turns.has_unqueued OR a.review_key IS NOT NULL THEN interval '0'
        -- Only the end of a run makes room, and it sends a hint.
        WHEN permits.room <= cardinality(turns.admitted) THEN NULL
        WHEN rate.room <= cardinality(turns.admitted) THEN coalesce(rate.renewed_at - a.clock, interval '0')
        -- Open transactions have locked what there is.
        WHEN wanted > 0 AND cardinality(turns.admitted) = 0 AND turns.has_more THEN interval '50 ms'
        WHEN cardinality(pgbroker.waiting_lanes(a, 1)) > 0 THEN interval '0'
        WHEN a.by_key THEN (SELECT open_at FROM pgbroker.key_head WHERE type = a.type AND open_at >= a.opened_until
                            ORDER BY open_at LIMIT 1) - a.clock END;
    a.next_at := pgbroker.now() + wait;
    PERFORM pgbroker.save_admission(a);
    RETURN turns.admitted;
END $$;
