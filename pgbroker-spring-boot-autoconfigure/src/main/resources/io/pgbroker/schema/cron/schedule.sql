-- Storing schedules, and deciding between the nodes that declare them. A declared one has no tenant.

-- The declarations of the live nodes.
CREATE OR REPLACE FUNCTION pgbroker.live_declarations() RETURNS SETOF pgbroker.schedule_declaration
LANGUAGE sql STABLE AS $$
    SELECT * FROM pgbroker.schedule_declaration
    WHERE id = ANY (ARRAY(SELECT pg_catalog.unnest(declarations) FROM pgbroker.node))
$$;

CREATE OR REPLACE FUNCTION pgbroker.is_declared(schedule_name text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM pgbroker.live_declarations() WHERE name = schedule_name)
$$;

-- Stores the columns in definition, and returns whether it did. Only a declaration replaces a declared schedule.
CREATE OR REPLACE FUNCTION pgbroker.put_schedule(definition jsonb, declared_by bigint, replace boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.schedule AS old (
        name, cron, zone, rate_millis, misfire, catch_up_limit, overlap, jitter_millis,
        type, payload, priority, key, headers, tenant, declaration, next_at)
    SELECT name, cron, zone, rate_millis, misfire, catch_up_limit, overlap, jitter_millis,
           type, payload, priority, key, headers, tenant, declared_by, pgbroker.now()
    FROM jsonb_populate_record(NULL::pgbroker.schedule, definition)
    ON CONFLICT (tenant, name) DO UPDATE
    SET (cron, zone, rate_millis, misfire, catch_up_limit, overlap, jitter_millis,
         type, payload, priority, key, headers, declaration, dormant)
      = (excluded.cron, excluded.zone, excluded.rate_millis, excluded.misfire, excluded.catch_up_limit,
         excluded.overlap, excluded.jitter_millis,
         excluded.type, excluded.payload, excluded.priority, excluded.key, excluded.headers, declared_by, false),
        -- A new timing counts from now. A firing that the old one still owed stays owed.
        (next_at, planned) = (
            SELECT CASE WHEN restarts THEN excluded.next_at ELSE old.next_at END, old.planned AND NOT restarts
            FROM (SELECT old.next_at > excluded.next_at AND (old.cron, old.zone, old.rate_millis)
                         IS DISTINCT FROM (excluded.cron, excluded.zone, excluded.rate_millis) AS restarts) timing)
    WHERE replace AND (declared_by IS NOT NULL OR old.declaration IS NULL OR NOT pgbroker.is_declared(old.name));
    RETURN FOUND;
END $$;

-- Returns the ids of these definitions, and notes those that are new.
CREATE OR REPLACE FUNCTION pgbroker.declare_schedules(definitions jsonb[]) RETURNS SETOF bigint
LANGUAGE sql AS $$
    WITH given AS (
        SELECT pg_catalog.hashtextextended(definition::text, 0) AS id, definition
        FROM pg_catalog.unnest(definitions) AS definition
    ), noted AS (
        INSERT INTO pgbroker.schedule_declaration
        -- After all others, even if the clock has stepped back.
        SELECT id, greatest(pgbroker.now(), (SELECT max(first_seen) + interval '1 microsecond' FROM pgbroker.schedule_declaration)),
               definition ->> 'name', definition
        FROM given ORDER BY id
        ON CONFLICT DO NOTHING
    )
    SELECT id FROM given
$$;

-- Puts in force, for each name, the newest definition that a live node declares. So an old node
-- that restarts during a deploy undoes nothing, and a rollback takes effect once the new nodes are gone.
CREATE OR REPLACE FUNCTION pgbroker.apply_declarations() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '50ms' SET enable_seqscan = off AS $$
DECLARE
    newest record;
BEGIN
    FOR newest IN
        SELECT d.id, d.name, d.definition
        FROM (SELECT DISTINCT ON (name) * FROM pgbroker.live_declarations() ORDER BY name, first_seen DESC) d
            LEFT JOIN LATERAL (SELECT declaration, dormant FROM pgbroker.schedule WHERE (tenant, name) = ('', d.name) LIMIT 1) s ON true
        WHERE s.declaration IS DISTINCT FROM d.id OR s.dormant
        ORDER BY d.name
    LOOP
        BEGIN
            PERFORM pgbroker.put_schedule(newest.definition, newest.id, true);
        EXCEPTION WHEN lock_not_available THEN
            NULL; -- An open transaction is changing or creating it. Next time.
        END;
    END LOOP;

    UPDATE pgbroker.schedule SET dormant = true
    WHERE tenant = '' AND name = ANY (ARRAY(
        SELECT name FROM pgbroker.schedule
        WHERE declaration IS NOT NULL AND NOT dormant AND name NOT IN (SELECT name FROM pgbroker.live_declarations())
        FOR UPDATE SKIP LOCKED));
END $$;
