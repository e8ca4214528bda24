-- A type that is limited by key has a queue for each key of each tenant, and key_head says which may go on.

-- The turn of every job whose type is not ordered.
CREATE OR REPLACE FUNCTION pgbroker.last_turn() RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT 9223372036854775807
$$;

-- Writes the rows in key_head anew for the keys that have gained queued jobs, have taken or freed permits, or
-- are only to be checked again. Nothing else adds to key_head.
CREATE OR REPLACE FUNCTION pgbroker.update_keys(
    a pgbroker.admission, queued pgbroker.key_queue[] DEFAULT '{}', taken pgbroker.permit[] DEFAULT '{}',
    freed pgbroker.permit[] DEFAULT '{}', checked pgbroker.key_head[] DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    concurrency CONSTANT integer := CASE WHEN a.limits ? 'ordered' THEN 1 ELSE (a.limits ->> 'concurrencyPerKey')::integer END;
    rate CONSTANT jsonb := a.limits -> 'ratePerKey';
    new_version bigint;
    opened record;
BEGIN
    IF cardinality(queued) + cardinality(taken) + cardinality(freed) + cardinality(checked) = 0 THEN
        RETURN;
    END IF;
    new_version := nextval('pgbroker.limit_version');
    FOR opened IN
        WITH change AS (
            SELECT tenant, key, sum(permits) AS permits, min(turn) AS turn, min(rank) AS rank, min(run_at) AS run_at, min(id) AS id
            FROM (SELECT tenant, key, 0 AS permits, turn, rank, run_at, id FROM unnest(queued)
                  UNION ALL SELECT tenant, key, 1, NULL, NULL, NULL, NULL FROM unnest(taken)
                  UNION ALL SELECT tenant, key, -1, NULL, NULL, NULL, NULL FROM unnest(freed)
                  UNION ALL SELECT tenant, key, 0, NULL, NULL, NULL, NULL FROM unnest(checked)) every_change
            GROUP BY tenant, key
        ), changed AS MATERIALIZED (
            SELECT old.ctid AS tid, c.tenant, c.key, coalesce(old.permits, 0) + c.permits AS permits, head.*
            FROM change c
                LEFT JOIN LATERAL (SELECT ctid, * FROM pgbroker.key_head WHERE (type, tenant, key) = (a.type, c.tenant, c.key)
                                   ORDER BY version DESC LIMIT 1) old ON true
                LEFT JOIN LATERAL (
                    SELECT turn, rank, run_at, id FROM pgbroker.key_queue
                    WHERE (type, tenant, key) = (a.type, c.tenant, c.key) AND (turn, rank, run_at, id) >=
                        (least(old.turn, c.turn), least(old.rank, c.rank), least(old.run_at, c.run_at), least(old.id, c.id))
                    ORDER BY turn, rank, run_at, id LIMIT 1) head ON true
        ), removed AS (
            DELETE FROM pgbroker.key_head WHERE ctid = ANY (ARRAY(SELECT tid FROM changed))
        ), added AS (
            INSERT INTO pgbroker.key_head
            SELECT a.type, tenant, key, new_version, permits,
                   CASE WHEN vacant > 0 AND closed_until IS NULL THEN least(vacant, by_rate) ELSE 0 END,
                   CASE WHEN vacant > 0 THEN closed_until END, turn, rank, run_at, id
            FROM (SELECT changed.*, r.room AS by_rate,
                         CASE WHEN id IS NOT NULL THEN coalesce(concurrency - permits, 2147483647) ELSE 0 END AS vacant,
                         greatest(CASE WHEN r.room <= 0 THEN r.renewed_at END,
                                  CASE WHEN a.has_holds THEN pgbroker.held_until(a.type, tenant, key, a.clock) END) AS closed_until
                  FROM changed, pgbroker.rate_room(a.type, 'KEY', tenant, key, rate, a.clock) r
                  WHERE id IS NOT NULL OR permits > 0 OFFSET 0) live
            RETURNING tenant, room, rank, run_at, id
        )
        SELECT tenant, min(rank) AS rank, min(run_at) AS run_at, min(id) AS id FROM added WHERE room > 0 GROUP BY tenant
    LOOP
        PERFORM pgbroker.rewind_lane(a.type, opened.tenant, true, opened.rank, opened.run_at, opened.id);
    END LOOP;
END $$;

-- Moves a batch of a lane's ready jobs to the queues of their keys, and returns whether there may be more.
CREATE OR REPLACE FUNCTION pgbroker.queue_by_key(a pgbroker.admission, lane pgbroker.limit_lane, stored_type text)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    ordered CONSTANT boolean := a.limits ? 'ordered';
    jobs pgbroker.key_queue[] := pgbroker.take_ready(a, lane, stored_type, batch_size);
    returned pgbroker.permit[];
BEGIN
    -- A job that is back for another run gives up the permit of its last, and keeps the front of an ordered key.
    WITH earlier_run AS (
        DELETE FROM pgbroker.permit p WHERE id = ANY (ARRAY(SELECT id FROM unnest(jobs) WHERE token > 0)) RETURNING p, id
    ), queued AS (
        INSERT INTO pgbroker.key_queue AS q
        SELECT id, run_at, rank, token, type, key, tenant,
               CASE WHEN NOT ordered THEN turn WHEN id IN (SELECT id FROM earlier_run) THEN 0 ELSE id END
        FROM unnest(jobs)
        RETURNING q
    )
    SELECT ARRAY(SELECT q FROM queued), ARRAY(SELECT p FROM earlier_run) INTO jobs, returned;
    PERFORM pgbroker.update_keys(a, queued => jobs, freed => returned);
    RETURN cardinality(jobs) = batch_size;
END $$;

-- Checks a batch of the keys whose time has come, and returns the time to go on from.
CREATE OR REPLACE FUNCTION pgbroker.open_due_keys(a pgbroker.admission) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    batch_size CONSTANT integer := 2000;
    due CONSTANT pgbroker.key_head[] := ARRAY(
        SELECT h FROM pgbroker.key_head h WHERE type = a.type AND open_at BETWEEN a.opened_until AND a.clock
        ORDER BY open_at LIMIT batch_size);
BEGIN
    PERFORM pgbroker.update_keys(a, checked => due);
    RETURN coalesce((due[batch_size]).open_at, a.clock);
END $$;

-- The lowest id of each key's jobs that are still in ready: those that queue_by_key found locked, or that have
-- only just committed. No later job of an ordered key may start before them.
CREATE OR REPLACE FUNCTION pgbroker.first_unqueued(a pgbroker.admission, lane pgbroker.limit_lane) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_object_agg(key, id) FROM (
            SELECT (SELECT pgbroker.short_key(coalesce(key, '')) FROM pgbroker.job WHERE id = unqueued.id) AS key, min(id) AS id
            FROM (SELECT id FROM unnest(a.names) AS name, pgbroker.ready_in(lane, name, NULL) WHERE lane.ready_id IS NOT NULL
                  UNION ALL SELECT id FROM pgbroker.arrivals(a.names, a.seen) WHERE tenant = lane.tenant) unqueued
            GROUP BY 1) by_key);
END $$;

-- Gives turns to the jobs of these keys that were queued before their type was ordered. Returns the keys that had
-- any, which cannot go on until a later look finds none: an open transaction may have locked one.
CREATE OR REPLACE FUNCTION pgbroker.put_in_order(a pgbroker.admission, keys pgbroker.key_head[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    unordered CONSTANT text[] := ARRAY(
        SELECT key FROM unnest(keys) head
        WHERE (SELECT true FROM pgbroker.key_queue
               WHERE (type, tenant, key, turn) = (head.type, head.tenant, head.key, pgbroker.last_turn()) LIMIT 1));
    jobs pgbroker.key_queue[];
BEGIN
    IF unordered <> '{}' THEN
        WITH ordered AS (
            UPDATE pgbroker.key_queue q SET turn = id
            WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM pgbroker.key_queue
                WHERE (type, tenant, turn) = (a.type, (keys[1]).tenant, pgbroker.last_turn()) AND key = ANY (unordered)
                LIMIT 5000 FOR UPDATE SKIP LOCKED))
            RETURNING q
        )
        SELECT ARRAY(SELECT q FROM ordered) INTO jobs;
        PERFORM pgbroker.update_keys(a, queued => jobs);
    END IF;
    RETURN unordered;
END $$;

-- Takes the best jobs of these keys that nobody has locked. An ordered key gives its first job or none.
CREATE OR REPLACE FUNCTION pgbroker.take_queued(
    a pgbroker.admission, lane pgbroker.limit_lane, keys pgbroker.key_head[], max_jobs integer)
RETURNS pgbroker.key_queue[]
LANGUAGE plpgsql AS $$
DECLARE
    ordered CONSTANT boolean := a.limits ? 'ordered';
    unqueued CONSTANT jsonb := CASE WHEN ordered THEN pgbroker.first_unqueued(a, lane) END;
    jobs pgbroker.key_queue[];
BEGIN
    WITH seen AS MATERIALIZED (
        SELECT next.*
        -- Reading a whole batch of every key would cost keys times batch. The n-th rarely supplies more than an n-th.
        FROM unnest(keys) WITH ORDINALITY AS head, LATERAL (SELECT least(head.room, max_jobs / head.ordinality + 1)) AS quota (depth),
            LATERAL (SELECT *, row_number() OVER () = depth AND depth < head.room AS may_hide_more
                     FROM (SELECT ctid AS tid, rank, run_at, id FROM pgbroker.key_queue
                           WHERE (type, tenant, key) = (head.type, head.tenant, head.key)
                             AND (turn, rank, run_at, id) >= (head.turn, head.rank, head.run_at, head.id)
                           ORDER BY turn, rank, run_at, id LIMIT depth FOR UPDATE SKIP LOCKED) first) next
        WHERE (NOT ordered OR next.id = head.id) AND ((unqueued ->> head.key)::bigint < head.turn) IS NOT TRUE
          AND (NOT a.has_holds OR pgbroker.held_until(head.type, head.tenant, head.key, a.clock) IS NULL)
    ), taken AS (
        DELETE FROM pgbroker.key_queue q
        WHERE ctid = ANY (ARRAY(
            SELECT tid FROM seen
            WHERE ((rank, run_at, id) > (SELECT rank, run_at, id FROM seen WHERE may_hide_more ORDER BY 1, 2, 3 LIMIT 1)) IS NOT TRUE
            ORDER BY rank, run_at, id LIMIT max_jobs))
        RETURNING q
    )
    SELECT ARRAY(SELECT q FROM taken) INTO jobs;
    RETURN jobs;
END $$;

-- Gives permits to up to share jobs of a tenant's keys.
CREATE OR REPLACE FUNCTION pgbroker.admit_by_key(a pgbroker.admission, its_tenant text, share integer)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    max_keys bigint := share;
    lane pgbroker.limit_lane;
    keys pgbroker.key_head[];
    unordered text[] := '{}';
    outdated pgbroker.key_head[];
    taken pgbroker.permit[];
    admitted pgbroker.permit[] := '{}';
BEGIN
    -- Keys whose jobs an open transaction has locked stay at the front, so a round that gets nothing is followed by a wider one.
    FOR round IN 1..20 LOOP
        lane := pgbroker.lane_of(a.type, its_tenant);
        EXIT WHEN lane.open_id IS NULL;
        keys := ARRAY(SELECT head FROM pgbroker.open_keys_in(lane, max_keys) head);
        EXIT WHEN cardinality(keys) = 0;
        IF a.limits ? 'ordered' THEN
            unordered := pgbroker.put_in_order(a, keys);
        END IF;
        taken := pgbroker.take_permits(a, pgbroker.take_queued(
            a, lane, ARRAY(SELECT head FROM unnest(keys) head WHERE key <> ALL (unordered)), share - cardinality(admitted)));
        outdated := ARRAY(
            SELECT head FROM unnest(keys) head
            WHERE key NOT IN (SELECT key FROM unnest(taken))
              AND ((SELECT id FROM pgbroker.key_queue WHERE id = head.id AND key = head.key) IS NULL
                   OR (a.has_holds AND pgbroker.held_until(a.type, its_tenant, key, a.clock) IS NOT NULL)));
        PERFORM pgbroker.update_keys(a, taken => taken, checked => outdated);
        admitted := admitted || taken;
        EXIT WHEN cardinality(admitted) = share
            OR (cardinality(keys) < max_keys AND cardinality(taken) + cardinality(outdated) + cardinality(unordered) = 0);
        max_keys := CASE WHEN cardinality(taken) = 0 THEN max_keys * 4 ELSE max_keys END;
    END LOOP;
    RETURN admitted;
END $$;
