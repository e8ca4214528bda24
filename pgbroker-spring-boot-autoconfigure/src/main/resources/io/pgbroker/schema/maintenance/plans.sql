-- The queue tables swing between empty and huge, so their statistics are always wrong. A function that
-- is written for index scans declares SET enable_seqscan = off, and gets the other settings that keep
-- the planner to them here. They last only for the call, and cover the functions that it calls. JIT is
-- off because the cost of a disabled scan would switch it on. Each setting costs a little on every
-- call, so a function that also declares plan_cache_mode is left as it is.
DO $$
DECLARE
    pinned regprocedure;
BEGIN
    FOR pinned IN
        SELECT oid FROM pgbroker.own_function JOIN pg_proc ON oid = signature::regprocedure
        WHERE 'enable_seqscan=off' = ANY (proconfig) AND proconfig::text NOT LIKE '%plan_cache_mode=%'
    LOOP
        EXECUTE format('ALTER FUNCTION %s
            SET plan_cache_mode = force_generic_plan SET jit = off SET enable_bitmapscan = off
            SET enable_sort = off SET enable_hashjoin = off SET enable_mergejoin = off', pinned);
    END LOOP;
END $$;
