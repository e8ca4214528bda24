-- Unique, debounced and idempotent jobs.

-- Takes the rows of these keys for the rest of the transaction. Callers that take several pass
-- them in one order, and so cannot deadlock.
CREATE OR REPLACE FUNCTION pgbroker.lock_keys(types text[], tenants text[], idempotents boolean[], names text[])
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.job_key (type, tenant, idempotent, name, until)
    SELECT unnest(types), unnest(tenants), unnest(idempotents), unnest(names), '-infinity'
    ON CONFLICT (type, tenant, idempotent, name) DO UPDATE SET job_id = NULL WHERE false;
END $$;

-- To call before locking a job: an enqueue takes the key first too, or the two could deadlock.
CREATE OR REPLACE FUNCTION pgbroker.lock_key_of(job_id bigint, scope text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgbroker.lock_keys(ARRAY[type], ARRAY[tenant], '{false}', ARRAY[unique_key]) FROM pgbroker.job
    WHERE id = job_id AND unique_key IS NOT NULL AND tenant = coalesce(scope, tenant);
END $$;

-- As enqueue_all, for jobs that may have a key. The kind is UNIQUE, DEBOUNCE or IDEMPOTENT, and the
-- period is a debounce's longest wait or an idempotency key's life. The effect is CREATED, MERGED into a
-- waiting twin, or UNCHANGED for an idempotency key that is in use.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_keyed(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], tenants text[], kinds text[], names text[], periods interval[])
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean, effect text, priority integer)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    given record;
    known pgbroker.job_key;
    twin pgbroker.job;
    clock timestamptz;
BEGIN
    FOR given IN
        SELECT * FROM unnest(types, payloads, priorities, delays, run_ats, keys, header_maps, tenants, kinds, names, periods)
            AS request (type, payload, priority, delay, run_at, key, headers, tenant, kind, name, period)
    LOOP
        known := NULL;
        IF given.kind IS NOT NULL THEN
            PERFORM pgbroker.lock_keys(
                ARRAY[given.type], ARRAY[given.tenant], ARRAY[given.kind = 'IDEMPOTENT'], ARRAY[given.name]);
            SELECT * INTO known FROM pgbroker.job_key
            WHERE (type, tenant, idempotent, name) = (given.type, given.tenant, given.kind = 'IDEMPOTENT', given.name);
        END IF;
        clock := pgbroker.now();

        IF known.idempotent AND known.until > clock THEN
            RETURN QUERY SELECT known.job_id, clock, false, 'UNCHANGED', given.priority;
            CONTINUE;
        END IF;

        -- The twin stays out of every claim's reach until this transaction ends, and so sees its data.
        IF NOT known.idempotent AND known.job_id IS NOT NULL AND pgbroker.is_waiting(known.job_id) THEN
            SELECT * INTO twin FROM pgbroker.job WHERE id = known.job_id FOR UPDATE;
            IF FOUND AND pgbroker.remove_from_queue(twin) THEN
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
                RETURN QUERY SELECT twin.id, twin.run_at, pgbroker.add_to_queue(twin) = 'READY', 'MERGED', twin.priority;
                CONTINUE;
            END IF;
        END IF;

        SELECT *, 'CREATED', given.priority INTO id, run_at, is_ready, effect, priority
        FROM pgbroker.enqueue_one(given.type, given.payload, given.priority, given.delay, given.run_at, given.key,
                                  given.headers, given.tenant, CASE WHEN NOT known.idempotent THEN given.name END);
        UPDATE pgbroker.job_key
        SET job_id = enqueue_keyed.id, until = clock + CASE WHEN idempotent THEN given.period ELSE interval '10 minutes' END
        WHERE (type, tenant, idempotent, name) = (known.type, known.tenant, known.idempotent, known.name);
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.is_waiting(job_id bigint) RETURNS boolean
LANGUAGE sql AS $$
    SELECT coalesce(pgbroker.state_of(job_id) IN ('READY', 'SCHEDULED', 'BLOCKED'), false)
$$;

-- For a job with a unique key that is going back to wait: returns the twin that wins over it, or its
-- own id if the key is this job's again. Returns null while a producer has the key. A twin wins if it
-- is waiting, or if it is newer and in one of the given states.
CREATE OR REPLACE FUNCTION pgbroker.retake_key(j pgbroker.job, newer_wins text[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    latest bigint;
BEGIN
    SELECT job_id INTO latest FROM pgbroker.job_key
    WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, j.unique_key) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN (SELECT j.id WHERE NOT EXISTS (
            SELECT FROM pgbroker.job_key WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, j.unique_key)));
    ELSIF latest <> j.id AND (pgbroker.is_waiting(latest) OR (latest > j.id AND pgbroker.state_of(latest) = ANY (newer_wins))) THEN
        RETURN latest;
    END IF;
    UPDATE pgbroker.job_key SET job_id = j.id
    WHERE (type, tenant, idempotent, name) = (j.type, j.tenant, false, j.unique_key) AND job_id IS DISTINCT FROM j.id;
    RETURN j.id;
END $$;

-- Cancels a job in favour of its twin, which takes over its children and its start, if that is earlier.
CREATE OR REPLACE FUNCTION pgbroker.supersede(j pgbroker.job, winner bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    twin pgbroker.job;
BEGIN
    UPDATE pgbroker.dependency SET parent_id = winner WHERE parent_id = j.id AND state = 'WAITING';
    INSERT INTO pgbroker.recheck SELECT pgbroker.now(), winner WHERE FOUND;
    PERFORM pgbroker.cancel(j.id);
    SELECT * INTO twin FROM pgbroker.job WHERE id = winner AND run_at > j.run_at FOR UPDATE SKIP LOCKED;
    IF FOUND AND pgbroker.remove_from_queue(twin) THEN
        UPDATE pgbroker.job SET run_at = j.run_at WHERE id = winner RETURNING * INTO twin;
        PERFORM pgbroker.add_to_queue(twin);
    END IF;
END $$;
