-- A type that is limited by key has a queue for each key of each tenant, and key_head says which may go on.

-- The turn of every job whose type is not ordered.
CREATE OR REPLACE FUNCTION pgbroker.last_turn() RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT 9223372036854775807
$$;

CREATE OR REPLACE FUNCTION pgbroker.concurrency_per_key(limits jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN limits ? 'ordered' THEN 1 ELSE (limits ->> 'concurrencyPerKey')::integer END
$$;

-- Writes the rows in key_head anew for the keys that have gained queued jobs, have taken or freed permits, or
-- are only to be checked again. Nothing else adds to key_head.
CREATE OR REPLACE FUNCTION pgbroker.update_keys(
    a pgbroker.admission, queued pgbroker.key_queue[] DEFAULT '{}', taken pgbroker.permit[] DEFAULT '{}',
    freed pgbroker.permit[] DEFAULT '{}', checked pgbroker.key_head[] DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    concurrency CONSTANT integer := pgbroker.concurrency_per_key(a.limits);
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
