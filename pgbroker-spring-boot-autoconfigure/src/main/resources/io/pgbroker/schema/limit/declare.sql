-- Which limits each type has. They are a JSON object with any of: concurrency, concurrencyPerKey, rate and
-- ratePerKey (each {permits, seconds}), ordered and skipFailed.

CREATE OR REPLACE FUNCTION pgbroker.limits_in_force(l pgbroker.type_limit) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT pg_catalog.jsonb_strip_nulls(coalesce(l.declared, '{}') || coalesce(l.override, '{}'))
$$;

-- The type whose limits a job of this type counts against.
CREATE OR REPLACE FUNCTION pgbroker.limited_as(job_type text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT renamed_to FROM pgbroker.type_limit WHERE type = job_type), job_type);
END $$;

-- A limited type's own name, and the former ones under which its jobs may be stored.
CREATE OR REPLACE FUNCTION pgbroker.names_of(job_type text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN job_type || ARRAY(SELECT type FROM pgbroker.type_limit WHERE renamed_to = job_type);
END $$;

-- Gives each type the limits of the newest live node that declares any. A type that no live node handles
-- keeps its limits.
CREATE OR REPLACE FUNCTION pgbroker.apply_limits() RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    change record;
BEGIN
    FOR change IN
        SELECT type, newest.limits
        FROM (SELECT jsonb_object_keys(limits) COLLATE "C" FROM pgbroker.node
              UNION SELECT type FROM pgbroker.type_limit) AS known (type)
            LEFT JOIN LATERAL (SELECT limits -> known.type AS limits FROM pgbroker.node WHERE known.type = ANY (types)
                               ORDER BY limits -> known.type IS NULL, connected_at DESC LIMIT 1) newest ON true
            LEFT JOIN LATERAL (SELECT declared, override, renamed_to FROM pgbroker.type_limit WHERE type = known.type LIMIT 1) l ON true
        WHERE EXISTS (SELECT FROM pgbroker.node WHERE known.type = ANY (types))
          AND (newest.limits IS DISTINCT FROM l.declared OR num_nonnulls(l.declared, l.override, l.renamed_to) = 0)
        ORDER BY type
    LOOP
        IF EXISTS (SELECT FROM pgbroker.node WHERE aliases <> '{}')
            OR EXISTS (SELECT FROM pgbroker.type_limit WHERE renamed_to IS NOT NULL)
        THEN
            -- apply_aliases may need more rows afterwards, which would be out of the order in which claims take them.
            PERFORM FROM pgbroker.type_limit ORDER BY type FOR UPDATE;
        END IF;
        INSERT INTO pgbroker.type_limit (type, declared) VALUES (change.type, change.limits)
        ON CONFLICT (type) DO UPDATE SET declared = excluded.declared;
        PERFORM pgbroker.drop_idle_limit(change.type);
    END LOOP;
    PERFORM pgbroker.apply_aliases();
END $$;

-- Makes a type an ordinary one again, once it has no limits and nothing waits because of earlier ones.
CREATE OR REPLACE FUNCTION pgbroker.drop_idle_limit(job_type text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgbroker.type_limit
    WHERE type = job_type AND num_nonnulls(declared, override, renamed_to) = 0
      AND NOT EXISTS (SELECT FROM pgbroker.key_queue WHERE type = job_type)
      AND NOT pgbroker.has_holds(job_type, pgbroker.now() + clock_offset);
    IF FOUND THEN
        UPDATE pgbroker.type_limit SET renamed_to = NULL WHERE renamed_to = job_type;
        PERFORM pgbroker.forget_admission(job_type);
        DELETE FROM pgbroker.permit
        WHERE id = ANY (ARRAY(SELECT id FROM pgbroker.permit WHERE type = job_type FOR UPDATE SKIP LOCKED));
    END IF;
END $$;

-- For each former name of a limited type, today's name, as the live nodes say. Where two nodes put one
-- name under different ones, the newer decides.
CREATE OR REPLACE FUNCTION pgbroker.declared_renames() RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    renamed record;
    decided text[] := '{}';
    renames jsonb := '{}';
BEGIN
    FOR renamed IN
        SELECT key AS type, ARRAY(SELECT jsonb_array_elements_text(value)) AS former
        FROM pgbroker.node, jsonb_each(aliases) ORDER BY connected_at DESC
    LOOP
        CONTINUE WHEN (renamed.type || renamed.former) && decided OR NOT EXISTS (
            SELECT FROM pgbroker.type_limit WHERE type = renamed.type OR (type = ANY (renamed.former) AND override IS NOT NULL));
        decided := decided || renamed.type || renamed.former;
        renames := renames || (SELECT jsonb_object_agg(name, renamed.type) FROM unnest(renamed.former) AS name);
    END LOOP;
    RETURN renames;
END $$;

-- Puts all names of a type under one set of limits and in one order, and parts them again after a rollback.
CREATE OR REPLACE FUNCTION pgbroker.apply_aliases() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    renames CONSTANT jsonb := pgbroker.declared_renames();
    change record;
BEGIN
    FOR change IN
        SELECT name, renames ->> name AS renamed_to
        FROM (SELECT jsonb_object_keys(renames) COLLATE "C"
              UNION SELECT type FROM pgbroker.type_limit
                    WHERE renamed_to IS NOT NULL AND EXISTS (
                        SELECT FROM pgbroker.node WHERE type = ANY (types) OR renamed_to = ANY (types))) AS known (name)
            LEFT JOIN pgbroker.type_limit l ON l.type = name
        WHERE renames ->> name IS DISTINCT FROM l.renamed_to OR l.override IS NOT NULL
        ORDER BY 2 NULLS FIRST
    LOOP
        PERFORM pgbroker.move_limits(change.name, change.renamed_to);
    END LOOP;
END $$;

-- Has the jobs that are stored under a name count against another type, or with null against their own.
CREATE OR REPLACE FUNCTION pgbroker.move_limits(stored_type text, new_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    target CONSTANT text := coalesce(new_name, stored_type);
    source text;
    its_override jsonb;
BEGIN
    PERFORM FROM pgbroker.type_limit ORDER BY type FOR UPDATE;
    INSERT INTO pgbroker.type_limit (type) VALUES (stored_type), (target) ON CONFLICT DO NOTHING;
    SELECT coalesce(renamed_to, type), override INTO source, its_override FROM pgbroker.type_limit WHERE type = stored_type;
    IF new_name IS NULL THEN
        its_override := coalesce(its_override, (SELECT override FROM pgbroker.type_limit WHERE type = source));
    END IF;
    UPDATE pgbroker.type_limit SET (renamed_to, override) = (new_name, NULL) WHERE type = stored_type;
    UPDATE pgbroker.type_limit SET override = coalesce(its_override, override) WHERE type = target;
    PERFORM pgbroker.forget_admission(source), pgbroker.forget_admission(target);
    IF source = target THEN
        RETURN;
    END IF;

    UPDATE pgbroker.key_queue q SET type = target
    WHERE type = source AND (SELECT type FROM pgbroker.job WHERE id = q.id) = stored_type;
    UPDATE pgbroker.permit p SET type = target
    WHERE type = source AND coalesce((SELECT type FROM pgbroker.job WHERE id = p.id), stored_type) = stored_type;
    -- Starts are not recorded by name, so after parting both names have used them.
    INSERT INTO pgbroker.rate_usage AS u
    SELECT target, kind, key, until, used, tenant, last_at FROM pgbroker.rate_usage WHERE type = source
    ON CONFLICT (type, kind, tenant, key, until) DO UPDATE SET used = u.used + excluded.used, last_at = greatest(u.last_at, excluded.last_at);
    DELETE FROM pgbroker.rate_usage WHERE type = source AND source = stored_type;
END $$;
