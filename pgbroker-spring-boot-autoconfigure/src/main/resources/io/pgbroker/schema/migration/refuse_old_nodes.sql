-- Refuses to go on while a node is alive that could not use the new schema, and then locks out all others.
DECLARE
    old_nodes text;
BEGIN
    IF (SELECT max(compatible_since) FROM pgbroker.schema_version) < {{compatible since}} THEN
        -- Before the tables are locked, since a working node would keep that from succeeding. After, since
        -- one may have started in between.
        FOR pass IN 1..2 LOOP
            -- Nodes judge each other alike: by the lease, or after five seconds by the lock of a session that has ended.
            -- The lock's key is spelt out, since the functions here are those of an older version.
            SELECT string_agg(format('%s (%s)', n.name, n.id), ', ' ORDER BY n.name) INTO old_nodes
            FROM pgbroker.node n
            WHERE coalesce((to_jsonb(n) ->> 'version')::integer, 1) < {{compatible since}}
              AND n.renewed_at + n.lease > clock_timestamp()
              AND CASE WHEN n.renewed_at + interval '5 seconds' < clock_timestamp() AND EXISTS (
                           SELECT FROM pgbroker.node_session s
                           WHERE s.node_id = n.id AND s.server_started_at = pg_postmaster_start_time())
                       THEN NOT pg_try_advisory_xact_lock(hashtextextended('pgbroker.' || 'pgbroker node ' || n.id, 0))
                       ELSE true END;
            IF old_nodes IS NOT NULL THEN
                RAISE object_in_use
                USING MESSAGE = format('These nodes are alive, and are too old to use version {{version}}: %s.', old_nodes),
                      HINT = 'Stop them, and upgrade again. A node that was killed counts as alive for five seconds, '
                             'or behind a pooler until its lease has run out.';
            END IF;
            EXIT WHEN pass = 2;
            EXECUTE (SELECT 'LOCK pgbroker.schema_version, ' || string_agg(format('pgbroker.%I', own), ', ')
                     FROM unnest(pgbroker.own_tables()) AS own);
        END LOOP;
    END IF;
END;
