-- The resolver's loop over the subjects in recheck.

-- Gives a job or group one turn, of about max_rows rows. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.settle(subject bigint, max_rows integer, clock timestamptz)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY SELECT * FROM pgbroker.settle_key(subject);
    RETURN QUERY SELECT * FROM pgbroker.settle_steps(subject, max_rows);
    IF EXISTS (SELECT FROM pgbroker.blocked WHERE id = subject AND reason = 'PARENTS') THEN
        RETURN QUERY SELECT * FROM pgbroker.settle_child(subject);
    ELSIF EXISTS (SELECT FROM pgbroker.dependency WHERE parent_id = subject AND state = 'WAITING') THEN
        PERFORM pgbroker.settle_parent(subject, max_rows, clock);
    ELSIF EXISTS (SELECT FROM pgbroker.job_group WHERE id = subject AND sealed AND emptied_at IS NULL) THEN
        -- Counting a member costs far less than meeting a dependency.
        RETURN QUERY SELECT * FROM pgbroker.settle_group(subject, 10 * max_rows);
    END IF;
END $$;

-- The subjects whose turn it is, each with its share of ten rows for each place in the batch. They are the
-- oldest and a few of the newest, so that a small workflow need not wait behind the backlog of a large one.
CREATE OR REPLACE FUNCTION pgbroker.next_turns(batch_size integer, clock timestamptz)
RETURNS TABLE (subject bigint, share integer, failures integer)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT due.id, least(1000, 10 * batch_size / count(*) OVER ())::integer,
           coalesce((SELECT failures FROM pgbroker.recheck WHERE id = due.id AND failures > 0 LIMIT 1), 0)
    FROM ((SELECT id, due_at FROM pgbroker.recheck WHERE due_at <= clock ORDER BY due_at LIMIT batch_size)
          UNION ALL
          (SELECT id, due_at FROM pgbroker.recheck WHERE due_at <= clock ORDER BY due_at DESC LIMIT batch_size / 10)) due
    GROUP BY due.id ORDER BY min(due.due_at);
END $$;

-- Looks again at a batch of the jobs and groups that are due for it. Returns hints, as poll does.
--
-- The caller answers a failure with a smaller batch. In a small one, each subject has a subtransaction, so
-- the one at fault is found. It is put off for up to a minute, and keeps its subtransaction until it succeeds.
-- Large batches have none, since more than 64 in one transaction slow down the whole server.
CREATE OR REPLACE FUNCTION pgbroker.resolve(batch_size integer)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    small_batch CONSTANT integer := 25;
    clock timestamptz;
    turn record;
    has_more boolean;
BEGIN
    PERFORM pg_advisory_xact_lock(pgbroker.lock_key('resolver'));
    -- What a crash loses of this is only done again, and any claim that follows from it waits for the disk.
    SET LOCAL synchronous_commit = off;
    clock := pgbroker.now();
    has_more := pgbroker.recheck_timed_out(batch_size, clock);
    -- Twice, so that a parent's end reaches its children in one transaction.
    <<passes>>
    FOR pass IN 1..2 LOOP
        FOR turn IN SELECT * FROM pgbroker.next_turns(batch_size, clock) LOOP
            -- One look answers every request that committed before it.
            DELETE FROM pgbroker.recheck
            WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM pgbroker.recheck
                WHERE id = turn.subject AND (due_at <= clock OR failures > 0) LIMIT 10 * turn.share));
            IF batch_size > small_batch AND turn.failures = 0 THEN
                RETURN QUERY SELECT * FROM pgbroker.settle(turn.subject, turn.share, clock);
                CONTINUE;
            END IF;
            BEGIN
                RETURN QUERY
                SELECT * FROM pgbroker.settle(turn.subject, greatest(1, turn.share >> least(turn.failures, 10)), clock);
            EXCEPTION WHEN query_canceled OR OTHERS THEN
                INSERT INTO pgbroker.recheck
                VALUES (pgbroker.now() + least(1 << least(turn.failures, 6), 60) * interval '1 second', turn.subject,
                        turn.failures + 1, SQLERRM);
                -- The statement's time is up.
                EXIT passes WHEN SQLSTATE = '57014';
            END;
        END LOOP;
    END LOOP;
    clock := pgbroker.now();
    RETURN QUERY SELECT 'RECHECK', NULL::text, NULL::text, NULL::integer, NULL::timestamptz, NULL::bigint
    WHERE has_more OR EXISTS (SELECT FROM pgbroker.recheck WHERE due_at <= clock);
END $$;

-- One of the jobs and groups at which looking keeps failing.
CREATE OR REPLACE FUNCTION pgbroker.failing_recheck() RETURNS TABLE (subject bigint, error text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY SELECT r.id, r.error FROM pgbroker.recheck r WHERE failures > 1 ORDER BY id LIMIT 1;
END $$;
