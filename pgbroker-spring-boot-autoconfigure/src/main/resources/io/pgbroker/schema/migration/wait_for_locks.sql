-- After an attempt that could not get a lock: pauses before the next, or gives up and says who is in the way.
DECLARE
    blockers text;
    vacuuming boolean;
BEGIN
    PERFORM pg_stat_clear_snapshot();
    WITH holder AS (
        SELECT l.virtualtransaction AS transaction_id, l.pid, a.usename, a.application_name, a.backend_type,
               string_agg(DISTINCT c.relname, ', ') AS tables,
               bool_or(l.mode = 'ShareUpdateExclusiveLock' AND a.usename IS NULL) AS is_autovacuum
        FROM pg_locks l JOIN pg_class c ON c.oid = l.relation LEFT JOIN pg_stat_activity a ON a.pid = l.pid
        WHERE l.granted AND l.pid IS DISTINCT FROM pg_backend_pid()
          AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND c.relnamespace = to_regnamespace(rtrim('pgbroker.', '.'))
          AND c.relname IN ('jobs', 'schema_version', {{table names}})
        GROUP BY 1, 2, 3, 4, 5
    )
    -- Those that were there after the previous attempt too come first.
    SELECT string_agg(concat(
               coalesce('process ' || pid, 'a prepared transaction'),
               ' (' || nullif(concat_ws(', ', 'user ' || usename, 'application ' || nullif(application_name, ''),
                                        nullif(backend_type, 'client backend')), '') || ')',
               ' has locks on ', tables), '; ' ORDER BY transaction_id <> ALL (lock_holders), pid),
           bool_or(is_autovacuum), coalesce(array_agg(transaction_id), '{}')
    INTO blockers, vacuuming, lock_holders
    FROM holder;
    IF clock_timestamp() > give_up_at THEN
        RAISE lock_not_available
        USING MESSAGE = format('The upgrade could not get its locks within %s seconds, and changed nothing: %s.',
                               date_part('epoch', patience), coalesce(blockers, SQLERRM)),
              HINT = 'Upgrade again when those transactions have ended, or set lock_timeout to try for longer.';
    END IF;
    -- Autovacuum gives way only to someone who has waited for deadlock_timeout.
    lock_wait := interval '200 ms' + CASE WHEN vacuuming THEN current_setting('deadlock_timeout')::interval ELSE '0' END;
    -- Lets those through who queued up behind the attempt.
    PERFORM pg_sleep(0.2);
END;
