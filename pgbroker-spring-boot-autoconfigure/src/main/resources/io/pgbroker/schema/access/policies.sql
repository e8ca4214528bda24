-- Creates the policies that are missing. To change one, drop it in the upgrade file.
DO $$
DECLARE
    tenants_own CONSTANT text := 'USING ((SELECT pgbroker.is_worker()) OR tenant = (SELECT pgbroker.current_tenant()))';
    workers_only CONSTANT text := 'USING ((SELECT pgbroker.is_worker()))';
    any_tenant_reads CONSTANT text := 'FOR SELECT USING ((SELECT pgbroker.current_tenant()) IS NOT NULL)';
    policy record;
BEGIN
    FOR policy IN
        SELECT * FROM (
            -- Every table that has a tenant.
            SELECT attrelid::regclass, 'tenant', tenants_own FROM pg_attribute
            WHERE attrelid IN (SELECT pgbroker.own_tables_and_partitions()) AND attname = 'tenant'
            UNION ALL
            -- A node that names no identity sees no jobs. Were it to see their leases, it would take them for finished.
            SELECT unnest(ARRAY['pgbroker.lease', 'pgbroker.type_limit', 'pgbroker.recheck', 'pgbroker.pause',
                                'pgbroker.outbox_relay', 'pgbroker.total_activity', 'pgbroker.admission']::regclass[]),
                   'worker', workers_only
            UNION ALL
            -- These hold only ids and limits.
            VALUES ('pgbroker.lease'::regclass, 'tenant', any_tenant_reads),
                   ('pgbroker.type_limit', 'tenant', any_tenant_reads),
                   ('pgbroker.recheck', 'tenant', 'FOR INSERT WITH CHECK (true)')
        ) AS wanted (guarded, name, rule)
        WHERE NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = guarded AND polname = name)
    LOOP
        EXECUTE format('CREATE POLICY %I ON %s %s', policy.name, policy.guarded, policy.rule);
    END LOOP;

    -- For the tables that an upgrade has added.
    IF pgbroker.tenancy_enforced() THEN
        PERFORM pgbroker.configure_tenancy(pgbroker.tenant_setting(), true);
    END IF;
END $$;
