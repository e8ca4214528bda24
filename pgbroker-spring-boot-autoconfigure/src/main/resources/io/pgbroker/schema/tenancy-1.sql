-- Who sees which rows. The policies take effect once configure_tenancy enforces them.

-- configure_tenancy replaces these two. As functions they are constants to the planner.
CREATE FUNCTION pgbroker.tenant_setting() RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT 'app.tenant' $$;
CREATE FUNCTION pgbroker.tenancy_enforced() RETURNS boolean LANGUAGE sql IMMUTABLE AS $$ SELECT false $$;

-- Nodes name their identity for one statement or transaction: 'worker', or 'tenant:' and a name.
CREATE FUNCTION pgbroker.is_worker() RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(pg_catalog.current_setting('pgbroker_tenancy.identity', true) = 'worker', false)
$$;

-- Null if there is none. A local setting that has expired reads as empty, which must not match the
-- rows that have no tenant.
CREATE FUNCTION pgbroker.current_tenant() RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN pg_catalog.starts_with(pg_catalog.current_setting('pgbroker_tenancy.identity', true), 'tenant:')
                THEN pg_catalog.substr(pg_catalog.current_setting('pgbroker_tenancy.identity'), 8)
                ELSE nullif(pg_catalog.current_setting(pgbroker.tenant_setting(), true), '') END
$$;

DO $$
DECLARE
    guarded text;
BEGIN
    FOREACH guarded IN ARRAY ARRAY[
        'job', 'ready', 'scheduled', 'failed', 'history', 'schedule', 'firing', 'job_key', 'blocked', 'dependency',
        'job_group', 'group_member', 'result', 'step', 'held', 'line', 'slot', 'allowance', 'outbox', 'outbox_parked',
        'progress', 'census', 'activity', 'large_payload']
        || ARRAY(SELECT 'history_' || slot FROM pgbroker.history_slot)
    LOOP
        EXECUTE format('CREATE POLICY tenant ON pgbroker.%I
            USING ((SELECT pgbroker.is_worker()) OR tenant = (SELECT pgbroker.current_tenant()))', guarded);
    END LOOP;
    -- A node that names no identity sees no jobs. Were it to see their leases, it would take them for finished.
    FOREACH guarded IN ARRAY ARRAY['lease', 'gate', 'recheck', 'pause', 'outbox_relay'] LOOP
        EXECUTE format('CREATE POLICY worker ON pgbroker.%I USING ((SELECT pgbroker.is_worker()))', guarded);
    END LOOP;
END $$;

-- These hold only ids and limits.
CREATE POLICY tenant ON pgbroker.lease FOR SELECT USING ((SELECT pgbroker.current_tenant()) IS NOT NULL);
CREATE POLICY tenant ON pgbroker.gate FOR SELECT USING ((SELECT pgbroker.current_tenant()) IS NOT NULL);
CREATE POLICY tenant ON pgbroker.recheck FOR INSERT WITH CHECK (true);
