-- Which of the queued jobs of a tenant's keys start next.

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
                             -- In spite of the limit, an index scan would compare the key's other jobs on the page.
                             AND turn <= CASE WHEN ordered THEN greatest(head.turn, head.id) ELSE pgbroker.last_turn() END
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
        IF a.has_backlog THEN
            unordered := pgbroker.put_in_order(a, keys);
        END IF;
        taken := pgbroker.take_permits(a, pgbroker.take_queued(
            a, lane, ARRAY(SELECT head FROM unnest(keys) head WHERE key <> ALL (unordered)), share - cardinality(admitted)));
        outdated := ARRAY(
            SELECT head FROM unnest(keys) head
            WHERE key NOT IN (SELECT key FROM unnest(taken))
              AND ((SELECT id FROM pgbroker.key_queue WHERE id = head.id AND key = head.key) IS NULL
                   OR (a.has_holds AND pgbroker.held_until(a.type, its_tenant, key, a.clock) IS NOT NULL)));
        IF pgbroker.concurrency_per_key(a.limits) = 1 THEN
            -- The usual case: each of these keys is now full, so its next job need not be looked up.
            UPDATE pgbroker.key_head SET (version, permits, room) = ((SELECT nextval('pgbroker.limit_version')), 1, 0)
            WHERE ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM pgbroker.key_head WHERE (type, tenant, key, version) = (head.type, head.tenant, head.key, head.version))
                FROM unnest(keys) head WHERE (head.key IN (SELECT key FROM unnest(taken))) IS TRUE));
            PERFORM pgbroker.update_keys(a, checked => outdated);
        ELSE
            PERFORM pgbroker.update_keys(a, taken => taken, checked => outdated);
        END IF;
        admitted := admitted || taken;
        EXIT WHEN cardinality(admitted) = share
            OR (cardinality(keys) < max_keys AND cardinality(taken) + cardinality(outdated) + cardinality(unordered) = 0);
        max_keys := CASE WHEN cardinality(taken) = 0 THEN max_keys * 4 ELSE max_keys END;
    END LOOP;
    RETURN admitted;
END $$;

-- Starts the next job of each key whose one permit has just been freed, if all that may start fit into the share, so
-- that their order does not matter. Such a key stays full, which spares writing its row twice.
CREATE OR REPLACE FUNCTION pgbroker.hand_on(a pgbroker.admission, its_tenant text, freed pgbroker.permit[], share integer)
RETURNS pgbroker.permit[]
LANGUAGE plpgsql AS $$
DECLARE
    freed_keys CONSTANT text[] := ARRAY(SELECT DISTINCT key FROM unnest(freed) WHERE tenant = its_tenant);
    lane pgbroker.limit_lane;
    keys pgbroker.key_head[];
    taken pgbroker.permit[];
BEGIN
    IF cardinality(freed_keys) NOT BETWEEN 1 AND share OR pgbroker.is_tenant_paused(its_tenant) THEN
        RETURN '{}';
    END IF;
    lane := pgbroker.lane_of(a.type, its_tenant);
    IF lane.ready_id IS NOT NULL THEN
        IF (pgbroker.admit_tenant(a, lane, 0)).has_unqueued THEN
            RETURN '{}';
        END IF;
        lane := pgbroker.lane_of(a.type, its_tenant);
    END IF;
    IF lane.open_id IS NOT NULL AND (SELECT count(*) FROM pgbroker.open_keys_in(lane, share)) > share - cardinality(freed_keys) THEN
        RETURN '{}';
    END IF;
    keys := ARRAY(
        SELECT ROW(a.type, its_tenant, old.key, version, 0, 1, NULL, next.turn, next.rank, next.run_at, next.id)::pgbroker.key_head
        FROM unnest(freed_keys) AS freed_key,
            LATERAL (SELECT * FROM pgbroker.key_head WHERE (type, tenant, key) = (a.type, its_tenant, freed_key)
                     ORDER BY version DESC LIMIT 1) old,
            LATERAL (SELECT * FROM pgbroker.key_queue
                     WHERE (type, tenant, key) = (a.type, its_tenant, freed_key)
                       AND (turn, rank, run_at, id) >= (old.turn, old.rank, old.run_at, old.id)
                     ORDER BY turn, rank, run_at, id LIMIT 1) next
        WHERE old.permits = 1);
    taken := pgbroker.take_permits(a, pgbroker.take_queued(a, lane, keys, share));
    -- Now and then, so that the search for a key's next job passes only a few dead rows.
    PERFORM pgbroker.update_keys(a, checked => ARRAY(SELECT head FROM unnest(keys) head WHERE random() < 0.05));
    RETURN taken;
END $$;
