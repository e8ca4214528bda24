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

-- The next_at with which a schedule goes on after a pause, or after its end has been moved. What fell in between is
-- left out, and a fixed rate stays in step.
CREATE OR REPLACE FUNCTION pgbroker.resumed_at(s pgbroker.schedule, clock timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN s.cron IS NOT NULL OR NOT s.planned THEN clock
        WHEN s.rate_millis IS NULL OR s.next_at >= clock THEN greatest(s.next_at, clock)
        ELSE s.next_at + ceil(date_part('epoch', clock - s.next_at) * 1000 / s.rate_millis) * s.rate_millis * interval '1 millisecond'
    END
$$;

-- Stores the columns in definition, and returns whether it did. Only a declaration replaces a declared schedule.
CREATE OR REPLACE FUNCTION pgbroker.put_schedule(definition jsonb, declared_by bigint, replace boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    INSERT INTO pgbroker.schedule AS stored (
        name, cron, zone, rate_millis, delay_millis, starts_at, ends_at, misfire, catch_up_limit, overlap, jitter_millis,
        type, payload, priority, key, headers, tenant, declaration, next_at)
    SELECT name, cron, zone, rate_millis, delay_millis, starts_at, ends_at, misfire, catch_up_limit, overlap, jitter_millis,
           type, payload, priority, key, headers, tenant, declared_by,
           -- A start of "now" has passed by the time it gets here, and must not cost a fixed rate its first firing.
           CASE WHEN rate_millis IS NOT NULL AND starts_at > clock - interval '1 minute' THEN least(starts_at, clock) ELSE clock END
    FROM jsonb_populate_record(NULL::pgbroker.schedule, definition)
    ON CONFLICT (tenant, name) DO UPDATE
    SET (cron, zone, rate_millis, delay_millis, starts_at, ends_at, misfire, catch_up_limit, overlap, jitter_millis,
         type, payload, priority, key, headers, declaration, dormant)
      = (excluded.cron, excluded.zone, excluded.rate_millis, excluded.delay_millis, excluded.starts_at, excluded.ends_at,
         excluded.misfire, excluded.catch_up_limit, excluded.overlap, excluded.jitter_millis,
         excluded.type, excluded.payload, excluded.priority, excluded.key, excluded.headers, declared_by, false),
        -- A new timing counts from now. A firing that the old one still owed stays owed, unless the start has moved.
        (next_at, planned) = (
            SELECT CASE WHEN restarts THEN excluded.next_at WHEN resumes THEN pgbroker.resumed_at(stored, clock) ELSE stored.next_at END,
                   stored.planned AND NOT restarts AND NOT (resumes AND stored.cron IS NOT NULL)
            FROM (SELECT stored.starts_at IS DISTINCT FROM excluded.starts_at
                         OR ((stored.next_at > clock OR (stored.next_at > stored.ends_at) IS TRUE)
                             AND (stored.cron, stored.zone, stored.rate_millis, stored.delay_millis) IS DISTINCT FROM
                                 (excluded.cron, excluded.zone, excluded.rate_millis, excluded.delay_millis)) AS restarts,
                         (stored.next_at > stored.ends_at) IS TRUE AND stored.ends_at IS DISTINCT FROM excluded.ends_at AS resumes) timing)
    WHERE replace AND (declared_by IS NOT NULL OR stored.declaration IS NULL OR NOT pgbroker.is_declared(stored.name));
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
