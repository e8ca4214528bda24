-- Naming a handler's transaction costs a round trip, which very short jobs save. Their node records
-- instead which backends it runs them on, so that they too can be ended if it freezes.

-- Ends the given backend, if this session may.
CREATE OR REPLACE FUNCTION pgbroker.end_backend(zombie integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_terminate_backend(zombie);
EXCEPTION WHEN insufficient_privilege THEN
    RAISE WARNING 'pgbroker may not end stale session %; grant it pg_signal_backend', zombie;
END $$;

-- Ends those of a node's backends whose connection it has lost, and records and returns the others that exist.
-- Its unnamed transactions began at most the given time ago.
CREATE OR REPLACE FUNCTION pgbroker.record_backends(
    me uuid, pids integer[], starts timestamptz[], losses boolean[], oldest interval)
RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
    backend record;
    kept integer[] := '{}';
BEGIN
    FOR backend IN
        SELECT pid, is_lost FROM unnest(pids, starts, losses) AS given (pid, backend_start, is_lost)
            JOIN pg_stat_get_activity(NULL) USING (pid, backend_start)
    LOOP
        IF backend.is_lost THEN
            PERFORM pgbroker.end_backend(backend.pid);
        ELSE
            kept := kept || backend.pid;
        END IF;
    END LOOP;
    UPDATE pgbroker.node_session SET backends = kept, unnamed_since = clock_timestamp() - oldest - interval '1 second'
    WHERE node_id = me AND server_started_at = pg_postmaster_start_time();
    RETURN QUERY SELECT unnest(kept) WHERE FOUND;
END $$;

-- Ends what may be a dead node's unnamed transactions. A node begins none once a heartbeat is late, so a
-- young transaction is the application's, as is one from before unnamed_since. A role that is not shown
-- when transactions began goes by whether they have written. A start in the future is from before the clock
-- stepped back.
CREATE OR REPLACE FUNCTION pgbroker.end_unnamed_transactions(dead pgbroker.node) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_stat_clear_snapshot();
    PERFORM pgbroker.end_backend(pid)
    FROM pgbroker.node_session JOIN pg_stat_get_activity(NULL) ON pid = ANY (backends)
    WHERE node_id = dead.id AND server_started_at = pg_postmaster_start_time()
      AND datid = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND CASE WHEN backend_start IS NULL THEN backend_xid IS NOT NULL
               ELSE (backend_start <= dead.renewed_at + dead.lease OR backend_start > pgbroker.now())
                AND xact_start >= unnamed_since
                AND xact_start NOT BETWEEN clock_timestamp() - least(dead.lease / 4, interval '1 second') AND clock_timestamp() END;
END $$;
