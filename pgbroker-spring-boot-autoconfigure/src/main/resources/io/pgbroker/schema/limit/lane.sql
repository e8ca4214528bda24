-- Where a limited type's work begins, for each tenant. A claim searches from there, and so passes none of the
-- dead rows before it. The least rank, run_at and id of several jobs are a position that none of them comes before.

-- It has only nulls if the tenant has had no work.
CREATE OR REPLACE FUNCTION pgbroker.lane_of(job_type text, its_tenant text) RETURNS pgbroker.limit_lane
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT l FROM pgbroker.limit_lane l WHERE (type, tenant) = (job_type, its_tenant) ORDER BY version DESC LIMIT 1);
END $$;

-- Replaces a lane's row. If it has work and no turn, it gets the last one.
CREATE OR REPLACE FUNCTION pgbroker.save_lane(lane pgbroker.limit_lane) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgbroker.limit_lane WHERE (type, tenant, version) = (lane.type, lane.tenant, lane.version);
    lane.version := nextval('pgbroker.limit_version');
    lane.turn := CASE WHEN coalesce(lane.ready_id, lane.open_id) IS NOT NULL THEN coalesce(lane.turn, lane.version) END;
    INSERT INTO pgbroker.limit_lane SELECT lane.*;
END $$;

-- Notes that a tenant has ready jobs, or keys with room, from a position on.
CREATE OR REPLACE FUNCTION pgbroker.rewind_lane(
    job_type text, its_tenant text, for_keys boolean, rank integer, run_at timestamptz, id bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    lane pgbroker.limit_lane := pgbroker.lane_of(job_type, its_tenant);
BEGIN
    IF for_keys AND ((rank, run_at, id) >= (lane.open_rank, lane.open_run_at, lane.open_id)) IS NOT TRUE THEN
        lane.open_rank := rank;
        lane.open_run_at := run_at;
        lane.open_id := id;
    ELSIF NOT for_keys AND ((rank, run_at, id) >= (lane.ready_rank, lane.ready_run_at, lane.ready_id)) IS NOT TRUE THEN
        lane.ready_rank := rank;
        lane.ready_run_at := run_at;
        lane.ready_id := id;
    ELSE
        RETURN;
    END IF;
    lane.type := job_type;
    lane.tenant := its_tenant;
    PERFORM pgbroker.save_lane(lane);
END $$;

-- A lane's ready jobs that are stored under one name, in their order.
CREATE OR REPLACE FUNCTION pgbroker.ready_in(lane pgbroker.limit_lane, stored_type text, max_jobs bigint)
RETURNS SETOF pgbroker.ready
LANGUAGE sql STABLE AS $$
    SELECT * FROM pgbroker.ready
    WHERE (type, tenant) = (stored_type, lane.tenant) AND (rank, run_at, id) >= (lane.ready_rank, lane.ready_run_at, lane.ready_id)
    ORDER BY rank, run_at, id LIMIT max_jobs
$$;

-- A lane's keys that have room, in the order of their first jobs.
CREATE OR REPLACE FUNCTION pgbroker.open_keys_in(lane pgbroker.limit_lane, max_keys bigint) RETURNS SETOF pgbroker.key_head
LANGUAGE sql STABLE AS $$
    SELECT * FROM pgbroker.key_head
    WHERE (type, tenant) = (lane.type, lane.tenant) AND room > 0 AND (rank, run_at, id) >= (lane.open_rank, lane.open_run_at, lane.open_id)
    ORDER BY rank, run_at, id LIMIT max_keys
$$;

-- Takes a lane's first ready jobs that nobody has locked, and returns them with their keys.
CREATE OR REPLACE FUNCTION pgbroker.take_ready(a pgbroker.admission, lane pgbroker.limit_lane, stored_type text, max_jobs integer)
RETURNS pgbroker.key_queue[]
LANGUAGE plpgsql AS $$
DECLARE
    jobs pgbroker.key_queue[];
BEGIN
    WITH taken AS (
        DELETE FROM pgbroker.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.ready
            WHERE (type, tenant) = (stored_type, lane.tenant) AND (rank, run_at, id) >= (lane.ready_rank, lane.ready_run_at, lane.ready_id)
            ORDER BY rank, run_at, id LIMIT max_jobs FOR UPDATE SKIP LOCKED))
        RETURNING id, run_at, rank, token
    )
    SELECT ARRAY(SELECT ROW(id, run_at, rank, token, lane.type,
                            (SELECT pgbroker.short_key(coalesce(key, '')) FROM pgbroker.job WHERE id = taken.id),
                            lane.tenant, pgbroker.last_turn())::pgbroker.key_queue FROM taken)
    INTO jobs;
    -- A job may have gone back and become ready since free_permits looked.
    IF pgbroker.has_refunds(a.limits) THEN
        PERFORM pgbroker.refund_permits(ARRAY(SELECT id FROM unnest(jobs) WHERE token > 0), a.limits);
    END IF;
    RETURN jobs;
END $$;

-- Moves a lane on to what it still has, and returns whether it has any work. One that was served goes behind the others.
CREATE OR REPLACE FUNCTION pgbroker.advance_lane(a pgbroker.admission, its_tenant text, was_served boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    lane pgbroker.limit_lane := pgbroker.lane_of(a.type, its_tenant);
BEGIN
    IF lane.ready_id IS NOT NULL THEN
        SELECT rank, run_at, id INTO lane.ready_rank, lane.ready_run_at, lane.ready_id
        FROM unnest(a.names) AS name, pgbroker.ready_in(lane, name, 1) ORDER BY rank, run_at, id LIMIT 1;
    END IF;
    IF lane.open_id IS NOT NULL THEN
        SELECT rank, run_at, id INTO lane.open_rank, lane.open_run_at, lane.open_id FROM pgbroker.open_keys_in(lane, 1);
    END IF;
    lane.turn := CASE WHEN NOT was_served THEN lane.turn END;
    PERFORM pgbroker.save_lane(lane);
    RETURN coalesce(lane.ready_id, lane.open_id) IS NOT NULL;
END $$;

-- The ready jobs of the transactions that have committed since a snapshot. Positions could not tell, since a
-- job may commit long after those behind it, and hints may be lost.
CREATE OR REPLACE FUNCTION pgbroker.arrivals(names text[], seen pg_snapshot) RETURNS SETOF pgbroker.ready
LANGUAGE sql STABLE AS $$
    SELECT r.*
    FROM unnest(names) AS name,
        (SELECT xid, xid FROM pg_snapshot_xip(seen) AS xid WHERE pg_visible_in_snapshot(xid, pg_current_snapshot())
         UNION ALL SELECT pg_snapshot_xmax(seen), '18446744073709551615') AS ended (first, last),
        LATERAL (SELECT * FROM pgbroker.ready WHERE type = name AND added_by BETWEEN first AND last ORDER BY added_by OFFSET 0) r
$$;

-- Rewinds the lanes that have new ready jobs, and notes where to look on from.
CREATE OR REPLACE FUNCTION pgbroker.note_arrivals(a pgbroker.admission) RETURNS pgbroker.admission
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    seen CONSTANT pg_snapshot := pg_current_snapshot();
    noted bigint;
BEGIN
    -- After a failover or a restore, the ids of transactions may be used again. And a transaction that began before
    -- the type had limits may not have marked its jobs. Each claim looks for those until the writers of that time
    -- have ended, and then one claim a second does, for any that only had an old snapshot.
    IF a.server_started_at = pg_postmaster_start_time() AND a.clock < a.scanned_at + interval '1 second'
        AND pg_snapshot_xmin(a.seen) >= least(a.marked_from, pg_snapshot_xmax(a.seen))
    THEN
        SELECT coalesce(sum(jobs), 0) INTO noted
        FROM (SELECT tenant, count(*) AS jobs, min(rank) AS rank, min(run_at) AS run_at, min(id) AS id
              FROM (SELECT * FROM pgbroker.arrivals(a.names, a.seen) LIMIT batch_size) arrived GROUP BY tenant) lane,
            pgbroker.rewind_lane(a.type, tenant, false, rank, run_at, id);
    END IF;
    IF (noted < batch_size) IS NOT TRUE THEN
        PERFORM pgbroker.rewind_lane(a.type, tenant, false, rank, run_at, id) FROM pgbroker.first_ready(a.names);
        a.scanned_at := a.clock;
    END IF;
    a.seen := seen;
    RETURN a;
END $$;

-- The first ready job of each type and tenant.
CREATE OR REPLACE FUNCTION pgbroker.first_ready(names text[]) RETURNS SETOF pgbroker.ready
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE head AS (
        SELECT first.*
        FROM unnest(names) AS name, LATERAL (SELECT * FROM pgbroker.ready WHERE type = name ORDER BY tenant, rank, run_at, id LIMIT 1) first
        UNION ALL
        SELECT next.*
        FROM head, LATERAL (SELECT * FROM pgbroker.ready WHERE type = head.type AND tenant > head.tenant
                            ORDER BY tenant, rank, run_at, id LIMIT 1) next
    )
    SELECT * FROM head;
END $$;
