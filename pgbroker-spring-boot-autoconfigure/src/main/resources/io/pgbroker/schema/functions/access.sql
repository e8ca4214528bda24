-- Who may do what. It comes last, since it lists the other functions.

-- The schema may be shared with the application, whose own objects must be left alone.
CREATE OR REPLACE FUNCTION pgbroker.own_tables() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY[
        'job', 'ready', 'scheduled', 'failed', 'lease', 'node', 'node_session', 'queue_owner', 'history',
        'history_slot', 'installation', 'schedule', 'schedule_declaration', 'firing', 'job_key', 'blocked',
        'dependency', 'recheck', 'job_group', 'group_member', 'result', 'step', 'pause', 'gate', 'held', 'line',
        'slot', 'allowance', 'outbox', 'outbox_parked', 'outbox_relay', 'outbox_batch', 'progress', 'census',
        'activity', 'large_payload']
$$;

-- The functions, by the least role that calls them. A producer has no privilege on any table of jobs,
-- so its functions run as the owner. Not so enqueue: turning a value into JSON can run the caller's code.
CREATE OR REPLACE FUNCTION pgbroker.own_functions(caller text) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE caller
        WHEN 'monitor' THEN ARRAY['now', 'tenant_setting', 'tenancy_enforced', 'is_worker', 'current_tenant']
        WHEN 'sql caller' THEN ARRAY['enqueue', 'refuse_unless', 'checked_name']
        WHEN 'producer' THEN ARRAY[
            'enqueue_one', 'enqueue_all', 'enqueue_keyed', 'enqueue_linked', 'lock_keys', 'check_links', 'open_group',
            'seal_group', 'wake_workers', 'outbox_send']
        WHEN 'worker' THEN ARRAY[
            'find', 'cancel', 'retry', 'state_of', 'tenant_of', 'leave_line', 'join_line', 'enqueue_follow_up', 'poll',
            'peek', 'claim', 'leased_jobs', 'payload', 'promote', 'open_runs', 'succeed', 'run_name', 'end_sessions',
            'end_runs', 'requeue', 'start_suspect', 'finish_step', 'node_name', 'lock_key', 'renew', 'attach',
            'own_queue', 'release_queue', 'remove_dead_nodes', 'rescue', 'lock_key_of', 'is_waiting', 'retake_key',
            'supersede', 'dependency_state', 'tell_dependants', 'recheck_soon', 'settle_parent', 'settle_child',
            'resolve', 'cancel_group', 'retry_group', 'find_group', 'settle_group', 'apply_limits', 'hold_key',
            'free_cancelled_slots', 'free_slots', 'sort_into_lines', 'key_room', 'admit_held', 'admit_ready',
            'take_slots', 'waiting_tenants', 'admit', 'gate_head', 'prune_history', 'prune_leftovers',
            'unhandled_types', 'live_declarations', 'is_declared', 'put_schedule', 'declare_schedules',
            'apply_declarations', 'due_schedules', 'enqueue_firings', 'fire', 'trigger_schedule', 'prune_firings',
            'outbox_take_over', 'outbox_begin', 'outbox_messages', 'outbox_settle', 'outbox_unpark', 'outbox_backlog',
            'count_jobs', 'is_crowded', 'take_census', 'job_counts', 'record_activity', 'search', 'erase', 'apply_to',
            'wait_reason', 'relatives', 'store_large_payload', 'place_payload', 'prune_payloads', 'width', 'own_tables']
        WHEN 'owner' THEN ARRAY[
            'own_functions', 'grant_access', 'configure_tenancy']
    END
$$;

-- Makes a role a worker, a producer or a monitor.
CREATE OR REPLACE FUNCTION pgbroker.grant_access(grantee text, kind text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    whom CONSTANT regrole := quote_ident(grantee);
    target text;
BEGIN
    kind := lower(btrim(kind));
    PERFORM pgbroker.refuse_unless(kind IN ('worker', 'producer', 'monitor'),
        format('The kind of access is %L, and must be worker, producer or monitor.', kind));
    EXECUTE format('GRANT USAGE ON SCHEMA %s TO %s', rtrim('pgbroker.', '.'), whom);
    EXECUTE format('GRANT SELECT ON pgbroker.schema_version, pgbroker.installation TO %s', whom);
    IF kind <> 'producer' THEN
        EXECUTE format('GRANT SELECT ON pgbroker.jobs TO %s', whom);
    END IF;
    FOREACH target IN ARRAY pgbroker.own_functions('monitor')
        || CASE WHEN kind <> 'monitor' THEN pgbroker.own_functions('producer') || pgbroker.own_functions('sql caller') END
        || CASE WHEN kind = 'worker' THEN pgbroker.own_functions('worker') END
    LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION pgbroker.%I TO %s', target, whom);
    END LOOP;
    IF kind = 'worker' THEN
        FOREACH target IN ARRAY pgbroker.own_tables() LOOP
            EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON pgbroker.%I TO %s', target, whom);
        END LOOP;
    END IF;
END $$;

-- Names the setting that holds a transaction's tenant, and turns row-level security on or off.
CREATE OR REPLACE FUNCTION pgbroker.configure_tenancy(setting text, rls boolean) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '10s' AS $$
DECLARE
    guarded regclass;
BEGIN
    setting := lower(btrim(setting));
    PERFORM pgbroker.refuse_unless(setting ~ '^[a-z_][a-z0-9_]*([.][a-z_][a-z0-9_]*)+$' AND rls IS NOT NULL,
        'It takes the name of a custom setting, such as app.tenant, and true or false.');
    PERFORM pg_advisory_xact_lock(pgbroker.lock_key('tenancy'));
    FOR guarded IN
        SELECT oid FROM pg_class
        WHERE relnamespace = rtrim('pgbroker.', '.')::regnamespace
          AND regexp_replace(relname, '^history_[0-9]$', 'history') = ANY (pgbroker.own_tables())
          AND oid IN (SELECT polrelid FROM pg_policy) AND (relrowsecurity, relforcerowsecurity) <> (rls, rls)
        ORDER BY oid
    LOOP
        EXECUTE format('ALTER TABLE %s %s', guarded, CASE WHEN rls
            THEN 'ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY'
            ELSE 'DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY' END);
    END LOOP;
    EXECUTE format('CREATE OR REPLACE FUNCTION pgbroker.tenant_setting() RETURNS text LANGUAGE sql IMMUTABLE AS %L',
                   format('SELECT %L', setting));
    EXECUTE format('CREATE OR REPLACE FUNCTION pgbroker.tenancy_enforced() RETURNS boolean LANGUAGE sql IMMUTABLE AS %L',
                   'SELECT ' || rls);
END $$;

DO $$
DECLARE
    routine text;
BEGIN
    FOR routine IN
        SELECT unnest(pgbroker.own_functions(caller))
        FROM unnest(ARRAY['monitor', 'sql caller', 'producer', 'worker', 'owner']) caller
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION pgbroker.%I FROM PUBLIC', routine);
    END LOOP;
    FOREACH routine IN ARRAY pgbroker.own_functions('producer') LOOP
        EXECUTE format('ALTER FUNCTION pgbroker.%I SECURITY DEFINER SET search_path = pg_catalog, pg_temp', routine);
    END LOOP;
END $$;
