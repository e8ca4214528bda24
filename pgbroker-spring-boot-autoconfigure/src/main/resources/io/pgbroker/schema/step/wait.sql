-- Handlers that wait. The wait is recorded as a step, and then the run ends. A job that sleeps is scheduled, and one
-- that waits for a signal or a child is blocked until the resolver wakes it.

-- Ends a wait for a signal or a child if it can, and returns whether it is over.
CREATE OR REPLACE FUNCTION pgbroker.settle_wait(its_job bigint, its_kind text, step_name text, its_occurrence integer)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    wait pgbroker.step;
BEGIN
    SELECT * INTO wait FROM pgbroker.step WHERE (job_id, kind, name, occurrence) = (its_job, its_kind, step_name, its_occurrence);
    RETURN CASE WHEN wait.state IS DISTINCT FROM 'WAITING' THEN true
                WHEN wait.kind = 'SIGNAL' THEN pgbroker.read_signal(wait)
                ELSE pgbroker.record_child_end(wait.child_id, true) IS NOT NULL END;
END $$;

-- Records that a run has come to a wait, and ends that if it can. A wait that an earlier run began keeps its time.
-- It fails if the run is not current.
CREATE OR REPLACE FUNCTION pgbroker.reach_wait(
    run_id bigint, run_token integer, its_kind text, step_name text, its_occurrence integer, its_number integer,
    delay interval, end_at timestamptz, signal_names text[])
RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    its_tenant text;
BEGIN
    SELECT tenant INTO its_tenant FROM pgbroker.job WHERE id = run_id AND token = run_token FOR SHARE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pgbroker.refuse_run(run_id, run_token);
    END IF;
    -- A request that merged into it from now on would undo what it has waited for.
    UPDATE pgbroker.job SET unique_key = NULL WHERE id = run_id AND unique_key IS NOT NULL;
    IF its_kind <> 'CHILD' THEN
        INSERT INTO pgbroker.step (job_id, kind, name, occurrence, number, state, started_at, until, signals, tenant)
        VALUES (run_id, its_kind, step_name, its_occurrence, its_number, 'WAITING', clock, coalesce(end_at, clock + delay),
                signal_names, its_tenant)
        ON CONFLICT (job_id, kind, name, occurrence) DO UPDATE SET signals = excluded.signals;
    END IF;
    IF its_kind <> 'SLEEP' THEN
        PERFORM pgbroker.settle_wait(run_id, its_kind, step_name, its_occurrence);
    END IF;
END $$;

-- Has jobs wait for the step that ended their runs. Their attempts start again. Returns as requeue does.
CREATE OR REPLACE FUNCTION pgbroker.park(
    ids bigint[], tokens integer[], kinds text[], names text[], occurrences integer[],
    OUT recorded integer, OUT first_due timestamptz, OUT recheck boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    places tid[];
BEGIN
    places := ARRAY(
        SELECT (SELECT ctid FROM pgbroker.job WHERE (id, token) = (run.id, run.token) FOR UPDATE SKIP LOCKED)
        FROM unnest(ids, tokens) AS run (id, token));
    SELECT * INTO recorded, recheck FROM pgbroker.redeem_receipts(ids);
    WITH wait AS MATERIALIZED (
        SELECT tid, kind, name, occurrence,
               (SELECT until FROM pgbroker.step s WHERE (job_id, s.kind, s.name, s.occurrence) = (run.id, run.kind, run.name, run.occurrence))
        FROM unnest(ids, places, kinds, names, occurrences) AS run (id, tid, kind, name, occurrence)
    ), moved AS (
        UPDATE pgbroker.job
        SET token = token + 1, (attempt, rescues, started_at, crash_delay, on_failure) = (0, 0, NULL, NULL, NULL),
            run_at = CASE WHEN kind = 'SLEEP' THEN coalesce(until, clock) ELSE run_at END
        FROM wait WHERE job.ctid = wait.tid
        RETURNING id, token, run_at, priority, type, tenant, kind, name, occurrence, until
    ), sleeping AS (
        INSERT INTO pgbroker.scheduled SELECT run_at, id, ~priority, token, type, tenant FROM moved WHERE kind = 'SLEEP'
    ), waiting AS (
        INSERT INTO pgbroker.blocked SELECT id, tenant, type, kind, name, occurrence, until FROM moved WHERE kind <> 'SLEEP'
    ), rechecked AS (
        -- What it waits for may have come since its run looked.
        INSERT INTO pgbroker.recheck SELECT clock, id FROM moved WHERE kind <> 'SLEEP'
    )
    SELECT recorded + count(*), min(run_at) FILTER (WHERE kind = 'SLEEP'), recheck OR bool_or(kind <> 'SLEEP')
    INTO recorded, first_due, recheck FROM moved;
    IF recorded < cardinality(ids) THEN
        PERFORM pgbroker.free_cancelled_permits(ids, tokens);
    END IF;
END $$;

-- Makes a job ready again if its wait for a signal or a child is over. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.wake_waiter(waiter bigint)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    wait pgbroker.blocked;
BEGIN
    IF NOT EXISTS (SELECT FROM pgbroker.blocked WHERE id = waiter AND reason <> 'PARENTS') THEN
        RETURN;
    END IF;
    PERFORM FROM pgbroker.job WHERE id = waiter FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pgbroker.recheck_soon(waiter);
        RETURN;
    END IF;
    SELECT * INTO wait FROM pgbroker.blocked WHERE id = waiter;
    IF pgbroker.settle_wait(waiter, wait.reason, wait.step_name, wait.step_occurrence) THEN
        RETURN QUERY SELECT * FROM pgbroker.unblock(waiter);
    END IF;
END $$;

-- The resolver's look at a job that may wait at a step, be a child or have children. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.settle_steps(subject bigint, max_rows integer)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    parent CONSTANT bigint := (SELECT job_id FROM pgbroker.step WHERE child_id = subject);
BEGIN
    RETURN QUERY SELECT * FROM pgbroker.wake_waiter(subject);
    IF parent IS NOT NULL THEN
        PERFORM pgbroker.record_child_end(subject, false);
        RETURN QUERY SELECT * FROM pgbroker.wake_waiter(parent);
    END IF;
    IF EXISTS (SELECT FROM pgbroker.step WHERE job_id = subject AND kind = 'CHILD') THEN
        IF pgbroker.state_of(subject) = 'CANCELLED' AND pgbroker.cancel_children(subject, max_rows) THEN
            kind := 'CANCELLED';
            RETURN NEXT;
        END IF;
    END IF;
END $$;

-- Has up to max_jobs looked at whose waits have timed out, and returns whether there may be more.
CREATE OR REPLACE FUNCTION pgbroker.recheck_timed_out(max_jobs integer, clock timestamptz) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    due CONSTANT bigint[] := ARRAY(
        SELECT id FROM pgbroker.blocked WHERE until <= clock ORDER BY until LIMIT max_jobs FOR UPDATE SKIP LOCKED);
BEGIN
    IF due <> '{}' THEN
        PERFORM pgbroker.recheck_once(due, clock);
    END IF;
    RETURN cardinality(due) = max_jobs;
END $$;

-- In how many seconds the next wait times out.
CREATE OR REPLACE FUNCTION pgbroker.next_time_out() RETURNS double precision
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
BEGIN
    RETURN (SELECT date_part('epoch', until - clock) FROM pgbroker.blocked WHERE until > clock ORDER BY until LIMIT 1);
END $$;
