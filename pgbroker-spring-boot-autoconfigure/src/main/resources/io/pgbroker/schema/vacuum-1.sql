-- Nearly every row of these tables dies young. Vacuum them early, and never truncate them, which
-- takes an exclusive lock.
DO $$
DECLARE
    busy text;
BEGIN
    FOREACH busy IN ARRAY ARRAY[
        'job', 'ready', 'scheduled', 'lease', 'held', 'line', 'slot', 'allowance', 'blocked', 'recheck', 'outbox',
        'large_payload']
    LOOP
        EXECUTE format('ALTER TABLE pgbroker.%I SET (
            autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000,
            autovacuum_vacuum_cost_limit = 2000, vacuum_truncate = off, toast.vacuum_truncate = off)', busy);
    END LOOP;
END $$;
