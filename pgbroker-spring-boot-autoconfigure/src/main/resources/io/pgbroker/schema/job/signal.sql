-- How people and other languages send a signal.

-- The checks are those of JobEncoder and DefaultKeyedJobs.
CREATE OR REPLACE FUNCTION pgbroker.signal(
    name text, value anycompatible DEFAULT '{}'::text, id bigint DEFAULT NULL, type text DEFAULT NULL, key text DEFAULT NULL,
    idempotency_key text DEFAULT NULL, tenant text DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    identity CONSTANT text := coalesce(current_setting('pgbroker_tenancy.identity', true), '');
    confined_to CONSTANT text := nullif(pgbroker.current_tenant(), '');
    document json;
    bytes bytea;
    problem text;
    sent record;
BEGIN
    name := pgbroker.checked_name('A signal''s name', pgbroker.stripped(name));
    type := CASE WHEN type IS NOT NULL THEN pgbroker.checked_name('A job''s type name', pgbroker.stripped(type)) END;
    tenant := coalesce(tenant, confined_to);
    tenant := CASE WHEN tenant IS NOT NULL THEN pgbroker.checked_name('A tenant''s name', tenant) END;
    document := CASE WHEN pg_typeof(value) IN ('text', 'varchar') THEN value::text::json ELSE to_json(value) END;
    bytes := convert_to(document::text, 'UTF8');
    problem := CASE
        WHEN num_nonnulls(id, type) <> 1 OR num_nonnulls(type, key) = 1 THEN 'needs either an id, or a type and a key'
        WHEN '' IN (pgbroker.stripped(key), pgbroker.stripped(idempotency_key)) THEN 'has a blank key'
        WHEN greatest(length(key), length(idempotency_key)) > 512 THEN 'has a key of over 512 characters'
        WHEN tenant <> confined_to THEN 'names another tenant than the current one'
        WHEN bytes IS NULL OR json_typeof(document) = 'null' THEN 'has a null value. Use {}'
        WHEN octet_length(bytes) > (SELECT max_payload_bytes FROM pgbroker.installation)
            THEN 'has a value of ' || octet_length(bytes) || ' bytes, which is over pgbroker' || '.max-payload-size'
    END;
    PERFORM pgbroker.refuse_unless(problem IS NULL, format('The signal %L %s.', name, problem));

    IF pgbroker.tenancy_enforced() THEN
        PERFORM set_config('pgbroker_tenancy.identity', 'tenant:' || coalesce(tenant, ''), true);
    END IF;
    IF id IS NOT NULL THEN
        sent := pgbroker.send_signal(ARRAY[id], name, bytes, idempotency_key,
                                     coalesce(tenant, CASE WHEN pgbroker.tenancy_enforced() THEN '' END));
    ELSE
        sent := pgbroker.signal_by_key(ARRAY[type], key, coalesce(tenant, ''), name, bytes, idempotency_key);
    END IF;
    IF pgbroker.tenancy_enforced() THEN
        PERFORM set_config('pgbroker_tenancy.identity', identity, true);
    END IF;
    PERFORM pgbroker.refuse_unless(sent.full_job IS NULL,
        format('The signal %L was not sent, since job %s has 1,000 that it has not read, which is the limit.', name, sent.full_job));
    IF sent.reached > 0 THEN
        PERFORM pgbroker.wake_workers();
    END IF;
    RETURN sent.reached;
END $$;
COMMENT ON FUNCTION pgbroker.signal(text, anycompatible, bigint, text, text, text, text)
IS 'Sends a signal in the current transaction, to a job by its id or to those of a type and key. Returns how many it reached.';
