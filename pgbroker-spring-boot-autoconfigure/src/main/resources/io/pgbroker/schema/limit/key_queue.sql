-- A type that is limited by key has a queue for each key of each tenant, and key_head lists the queues that may go on.

-- Moves a batch of a lane's ready jobs to the queues of their keys, and returns the keys that it touched,
-- at least once for each job.
CREATE OR REPLACE FUNCTION pgbroker.queue_by_key(
    job_type text, stored_type text, its_tenant text, ordered boolean, batch_size integer)
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    moved_keys text[];
BEGIN
    WITH taken AS (
        DELETE FROM pgbroker.ready
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.ready WHERE (type, tenant) = (stored_type, its_tenant) ORDER BY rank, run_at, id LIMIT batch_size
            FOR UPDATE SKIP LOCKED))
        RETURNING id, run_at, rank, token
    ), returning_holder AS (
        -- An ordered key's job that is back for another run trades its permit for the front of the queue.
        DELETE FROM pgbroker.permit WHERE ordered AND id = ANY (ARRAY(SELECT id FROM taken WHERE token > 0))
        RETURNING id, key
    ), moved AS (
        INSERT INTO pgbroker.key_queue
        SELECT id, CASE WHEN ordered THEN 'epoch' ELSE run_at END,
               CASE WHEN NOT ordered THEN rank WHEN id IN (SELECT id FROM returning_holder) THEN -2 ELSE -1 END,
               token, job_type, coalesce((SELECT key FROM pgbroker.job WHERE id = taken.id), ''), its_tenant
        FROM taken
        RETURNING key
    )
    SELECT ARRAY(SELECT key FROM moved UNION ALL SELECT key FROM returning_holder) INTO moved_keys;
    RETURN moved_keys;
END $$;

-- How many jobs of a key may start, null being any number, and when time alone makes that more than none.
CREATE OR REPLACE FUNCTION pgbroker.key_room(
    job_type text, its_tenant text, job_key text, concurrency integer, permits integer, timed boolean, clock timestamptz)
RETURNS TABLE (room bigint, open_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT greatest(0, least(vacant, permits - used, CASE WHEN held_until IS NOT NULL THEN 0 END, 2147483647)),
           CASE WHEN vacant IS NULL OR vacant > 0 THEN greatest(clock, held_until, CASE WHEN used >= permits THEN renewed_at END) END
    FROM (SELECT CASE WHEN concurrency IS NOT NULL THEN
              concurrency - (SELECT count(*) FROM pgbroker.permit WHERE (type, tenant, key) = (job_type, its_tenant, job_key)) END AS vacant
          OFFSET 0) concurrent,
        (SELECT coalesce(sum(used), 0) AS used, min(until) FILTER (WHERE kind = 'KEY') AS renewed_at,
                max(until) FILTER (WHERE kind = 'HOLD') AS held_until
         FROM pgbroker.rate_usage WHERE timed AND type = job_type AND kind IN ('KEY', 'HOLD') AND (tenant, key) = (its_tenant, job_key)) rate
$$;

-- Takes up to room jobs from a tenant's first open queues and those of the touched keys, and gives them permits.
CREATE OR REPLACE FUNCTION pgbroker.admit_by_key(
    claimer uuid, lease_number bigint, job_type text, names text[], its_tenant text, limits jsonb, touched text[],
    room integer, clock timestamptz)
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
        (SELECT key FROM pgbroker.key_head WHERE (type, tenant) = (job_type, its_tenant) AND open_at <= clock
         ORDER BY rank, run_at, id LIMIT room));
    DELETE FROM pgbroker.key_head WHERE (type, tenant) = (job_type, its_tenant) AND key = ANY (candidates);

    WITH skipped AS MATERIALIZED (
        -- A job that queue_by_key found locked may be the first of an ordered key.
        SELECT id, coalesce((SELECT key FROM pgbroker.job WHERE id = r.id), '') AS key
        FROM unnest(names) AS name,
            LATERAL (SELECT id FROM pgbroker.ready WHERE (type, tenant) = (name, its_tenant) ORDER BY rank, run_at, id LIMIT 1000) r
        WHERE ordered AND room > 0
    ), picked AS MATERIALIZED (
        SELECT h.tid, h.id, h.key
        FROM unnest(candidates) AS candidate, pgbroker.key_room(job_type, its_tenant, candidate, concurrency, permits, timed, clock) k,
            -- Reading a whole batch of every key would cost keys times batch.
            LATERAL (SELECT ctid AS tid, id, key, rank, run_at FROM pgbroker.key_queue
                     WHERE (type, tenant, key) = (job_type, its_tenant, candidate) ORDER BY rank, run_at, id
                     LIMIT least(k.room, admit_by_key.room, 2 * admit_by_key.room / cardinality(candidates) + 1)) h
        ORDER BY h.rank, h.run_at, h.id LIMIT admit_by_key.room
    ), taken AS (
        DELETE FROM pgbroker.key_queue
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.key_queue
            WHERE ctid = ANY (ARRAY(
                SELECT tid FROM picked WHERE (SELECT true FROM skipped WHERE key = picked.key AND id < picked.id LIMIT 1) IS NULL))
            FOR UPDATE SKIP LOCKED))
        RETURNING id, token, key
    )
    SELECT ARRAY(SELECT ROW(id, lease_number, claimer, token, false, job_type, key, its_tenant)::pgbroker.permit FROM taken),
           ARRAY(SELECT key FROM picked WHERE (id IN (SELECT id FROM taken)) IS FALSE)
    INTO admitted, stalled;
    PERFORM pgbroker.take_permits(admitted, limits, clock);
    IF concurrency = 1 THEN
        candidates := ARRAY(SELECT unnest(candidates) COLLATE "C" EXCEPT SELECT key FROM unnest(admitted));
    END IF;

    -- A key whose first job an open transaction has locked steps aside for a moment.
    INSERT INTO pgbroker.key_head
    SELECT greatest(k.open_at, CASE WHEN candidate = ANY (stalled) THEN clock + interval '100 ms' END),
           head.run_at, head.id, head.rank, job_type, candidate, its_tenant
    FROM unnest(candidates) AS candidate, pgbroker.key_room(job_type, its_tenant, candidate, concurrency, permits, timed, clock) k,
        LATERAL (SELECT run_at, id, rank FROM pgbroker.key_queue WHERE k.open_at IS NOT NULL AND (type, tenant, key) = (job_type, its_tenant, candidate)
                 ORDER BY rank, run_at, id LIMIT 1) head;
    RETURN admitted;
END $$;
