-- Unique, debounced and idempotent jobs.

-- Takes the rows of these keys for the rest of the transaction. An idempotency key has a row under each name
-- of its type. Every caller takes them in one order, and so cannot deadlock unless a new alias appears meanwhile.
CREATE OR REPLACE FUNCTION pgbroker.lock_keys(types text[], tenants text[], idempotents boolean[], names text[])
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH known AS MATERIALIZED (
        SELECT type, pgbroker.with_aliases(ARRAY[type]) AS type_names
        FROM unnest(types, idempotents) AS given (type, idempotent) WHERE idempotent GROUP BY type
    )
    INSERT INTO pgbroker.job_key (type, tenant, idempotent, name, until)
    SELECT DISTINCT its_type COLLATE "C", tenant COLLATE "C", idempotent, pgbroker.short_key(name) COLLATE "C",
           timestamptz '-infinity'
    FROM unnest(types, tenants, idempotents, names) AS given (type, tenant, idempotent, name) LEFT JOIN known USING (type),
        unnest(CASE WHEN idempotent THEN type_names ELSE ARRAY[type] END) AS its_type
    ORDER BY 1, 2, 3, 4
    ON CONFLICT (type, tenant, idempotent, name) DO UPDATE SET job_id = NULL WHERE false;
END $$;

-- To call before locking a job: an enqueue takes the key first too, or the two could deadlock.
CREATE OR REPLACE FUNCTION pgbroker.lock_key_of(job_id bigint, scope text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgbroker.lock_keys(ARRAY[type], ARRAY[tenant], '{false}', ARRAY[unique_key]) FROM pgbroker.job
    WHERE id = job_id AND unique_key IS NOT NULL AND tenant = coalesce(scope, tenant);
END $$;

-- Takes the rows of an idempotency key as lock_keys does, and returns its job if the key is in use.
CREATE OR REPLACE FUNCTION pgbroker.take_idempotency_key(job_type text, its_tenant text, key_name text) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    its_type text;
BEGIN
    FOREACH its_type IN ARRAY pgbroker.with_aliases(ARRAY[job_type]) LOOP
        INSERT INTO pgbroker.job_key AS k (type, tenant, idempotent, name, until)
        VALUES (its_type, its_tenant, true, pgbroker.short_key(key_name), '-infinity')
        ON CONFLICT (type, tenant, idempotent, name) DO UPDATE SET job_id = NULL WHERE k.until <= pgbroker.now();
        IF NOT FOUND THEN
            RETURN (SELECT job_id FROM pgbroker.job_key
                    WHERE (type, tenant, idempotent, name) = (its_type, its_tenant, true, pgbroker.short_key(key_name)));
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Gives a key that take_idempotency_key found free to a new job. Each name keeps it, so that it outlasts the
-- workers that know the alias. A name that has appeared since the take may have a job already.
CREATE OR REPLACE FUNCTION pgbroker.keep_idempotency_key(
    job_type text, its_tenant text, key_name text, new_job bigint, period interval)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.job_key AS k (type, tenant, idempotent, name, job_id, until)
    VALUES (unnest(pgbroker.with_aliases(ARRAY[job_type])), its_tenant, true, pgbroker.short_key(key_name), new_job,
            pgbroker.now() + period)
    ON CONFLICT (type, tenant, idempotent, name) DO UPDATE SET (job_id, until) = (excluded.job_id, excluded.until)
    WHERE k.job_id IS NULL;
END $$;

-- As enqueue_all, for jobs that may have a key. The kind is UNIQUE, DEBOUNCE or IDEMPOTENT, and the
-- period is a debounce's longest wait or an idempotency key's life. The effect is CREATED, MERGED into a
-- waiting twin, or UNCHANGED for an idempotency key that is in use. Recheck says that the resolver has work.
--
-- Keys are read and written through ON CONFLICT. A search of the index would make serializable producers of
-- different keys conflict.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_keyed(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], tenants text[], kinds text[], names text[], periods interval[])
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean, effect text, priority integer, recheck boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    given record;
    known pgbroker.job_key;
    twin pgbroker.job;
    clock timestamptz;
    is_held boolean;
    may_merge boolean;
BEGIN
    FOR given IN
        SELECT * FROM unnest(types, payloads, priorities, delays, run_ats, keys, header_maps, tenants, kinds, names, periods)
            AS request (type, payload, priority, delay, run_at, key, headers, tenant, kind, name, period)
    LOOP
        known := NULL;
        is_held := false;
        may_merge := false;
        IF given.kind = 'IDEMPOTENT' THEN
            id := pgbroker.take_idempotency_key(given.type, given.tenant, given.name);
            IF id IS NOT NULL THEN
                SELECT pgbroker.now(), false, 'UNCHANGED', given.priority, false INTO run_at, is_ready, effect, priority, recheck;
                RETURN NEXT;
                CONTINUE;
            END IF;
        ELSIF given.kind IS NOT NULL THEN
            INSERT INTO pgbroker.job_key AS k (type, tenant, idempotent, name, until)
            VALUES (given.type, given.tenant, false, pgbroker.short_key(given.name), '-infinity')
            ON CONFLICT (type, tenant, idempotent, name) DO UPDATE SET job_id = k.job_id
            RETURNING * INTO known;
        END IF;
        clock := pgbroker.now();

        IF known.job_id IS NOT NULL THEN
            SELECT * INTO twin FROM pgbroker.job WHERE id = known.job_id;
            may_merge := twin.unique_key IS NOT NULL;
            is_held := EXISTS (SELECT FROM pgbroker.key_note WHERE job_id = known.job_id AND note = 'HELD');
            -- Transactions that follow each other would hold a due twin for ever, so it is released to start.
            -- While the last one to be released still waits, that would only pile jobs up.
            IF is_held AND twin.run_at <= clock AND NOT pgbroker.is_waiting(known.released_id) THEN
                known.released_id := twin.id;
                may_merge := false;
            END IF;
        END IF;

        -- The twin stays out of every claim's reach until this transaction ends, and so sees its data. It is
        -- locked only then, since a lock would keep a running twin from ending.
        IF may_merge THEN
            IF pgbroker.remove_from_queue(twin) THEN
                SELECT * INTO twin FROM pgbroker.job WHERE id = twin.id FOR UPDATE;
                -- What its earlier attempts did, they did not do for this request.
                DELETE FROM pgbroker.step WHERE job_id = twin.id AND twin.token > 0;
                given.run_at := greatest(given.run_at, clock + given.delay, clock);
                IF given.kind = 'DEBOUNCE' THEN
                    DELETE FROM pgbroker.large_payload WHERE job_id = twin.id AND twin.payload IS NULL;
                    UPDATE pgbroker.job
                    SET (priority, key, headers, attempt) = (given.priority, given.key, given.headers, 0),
                        payload = pgbroker.place_payload(id, tenant, given.payload),
                        run_at = greatest(run_at, least(given.run_at, enqueued_at + given.period))
                    WHERE id = twin.id RETURNING * INTO twin;
                ELSIF given.run_at < twin.run_at THEN
                    UPDATE pgbroker.job SET run_at = given.run_at WHERE id = twin.id RETURNING * INTO twin;
                END IF;
                RETURN QUERY SELECT twin.id, twin.run_at, pgbroker.add_to_queue(twin) = 'READY', 'MERGED', twin.priority,
                                    pgbroker.watch_key(twin.id, twin.type, twin.tenant);
                CONTINUE;
            END IF;
        END IF;

        SELECT *, 'CREATED', given.priority INTO id, run_at, is_ready, effect, priority
        FROM pgbroker.enqueue_one(given.type, given.payload, given.priority, given.delay, given.run_at, given.key,
                                  given.headers, given.tenant, CASE WHEN given.kind <> 'IDEMPOTENT' THEN given.name END);
        IF given.kind = 'IDEMPOTENT' THEN
            PERFORM pgbroker.keep_idempotency_key(given.type, given.tenant, given.name, id, given.period);
        ELSIF given.kind IS NOT NULL THEN
            known.job_id := id;
            known.until := clock + interval '10 minutes';
            INSERT INTO pgbroker.job_key SELECT known.*
            ON CONFLICT (type, tenant, idempotent, name) DO UPDATE
            SET (job_id, until, released_id) = (excluded.job_id, excluded.until, excluded.released_id);
        END IF;
        recheck := CASE WHEN is_held THEN pgbroker.watch_key(id, given.type, given.tenant) ELSE false END;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.is_waiting(job_id bigint) RETURNS boolean
LANGUAGE sql AS $$
    SELECT coalesce(pgbroker.state_of(job_id) IN ('READY', 'SCHEDULED', 'BLOCKED'), false)
$$;
