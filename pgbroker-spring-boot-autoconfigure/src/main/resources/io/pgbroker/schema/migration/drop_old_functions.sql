-- Drops the functions that pgbroker no longer has, or whose arguments or result have changed. The others
-- are replaced in place, so that running nodes never miss them.
DECLARE
    old_function regprocedure;
BEGIN
    -- Users' own views may depend on the view, so it cannot be dropped. Emptied, it holds on to no table or function.
    EXECUTE (
        SELECT 'CREATE OR REPLACE VIEW pgbroker.jobs AS SELECT ' || string_agg(concat(
                   'NULL::', format_type(atttypid, atttypmod), ' COLLATE ' || nullif(attcollation, 0)::regcollation,
                   ' AS ', quote_ident(attname)), ', ' ORDER BY attnum) || ' WHERE false'
        FROM pg_attribute WHERE attrelid = 'pgbroker.jobs'::regclass AND attnum > 0);

    -- Version 1 has no such table. Its functions are dropped by the upgrade from it.
    IF installed_version > 1 THEN
        DROP VIEW IF EXISTS pgbroker.waiting_job, pgbroker.running_job, pgbroker.ended_job, pgbroker.live_job;
        FOR old_function IN
            DELETE FROM pgbroker.own_function
            WHERE name <> 'enqueue' AND (todays_functions -> name @> to_jsonb(headers)) IS NOT TRUE
            RETURNING to_regprocedure(signature)
        LOOP
            CONTINUE WHEN old_function IS NULL;
            EXECUTE format('DROP FUNCTION %s', old_function);
        END LOOP;
    END IF;
END;
