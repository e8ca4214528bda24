-- Makes scheduled jobs ready when their time has come.

-- When the next job that is not yet due will be, and how many seconds away that is.
CREATE OR REPLACE FUNCTION pgbroker.next_scheduled() RETURNS TABLE (run_at timestamptz, seconds double precision)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    SELECT s.run_at, date_part('epoch', s.run_at - clock) FROM pgbroker.scheduled s
    WHERE s.run_at > clock ORDER BY s.run_at LIMIT 1;
END $$;

-- Moves up to max_jobs due jobs from scheduled to ready, looking no further back than since. Returns for
-- each lane and rank a position at or before its moved jobs, how many they are, and when the last of them fell due.
CREATE OR REPLACE FUNCTION pgbroker.promote(since timestamptz, max_jobs integer)
RETURNS TABLE (type text, tenant text, rank integer, run_at timestamptz, id bigint, jobs bigint, last_run_at timestamptz)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN QUERY
    WITH due AS (
        DELETE FROM pgbroker.scheduled
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pgbroker.scheduled WHERE run_at BETWEEN since AND clock
            ORDER BY run_at, id LIMIT max_jobs FOR UPDATE SKIP LOCKED))
        RETURNING run_at, id, rank, token, type, tenant
    ), moved AS (
        INSERT INTO pgbroker.ready (run_at, id, rank, token, type, tenant, added_by)
        SELECT *, (SELECT pg_current_xact_id() FROM pgbroker.type_limit l WHERE l.type = due.type) FROM due
    )
    SELECT type, tenant, rank, min(run_at), min(id), count(*), max(run_at) FROM due GROUP BY type, tenant, rank;
END $$;
