-- How runs end. A run is a job's id and token. Each function here ignores a run whose token is
-- stale, so repeating a call is harmless, and skips a job that another transaction has locked,
-- so one open transaction holds up no other job.

-- Of the given runs, those whose job has neither moved to history nor gone back to wait.
CREATE OR REPLACE FUNCTION pgbroker.open_runs(ids bigint[], tokens integer[])
RETURNS TABLE (id bigint, token integer)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT id, token FROM pgbroker.job
    WHERE id = ANY (ids) AND ((id, token) IN (SELECT unnest(ids), unnest(tokens))) IS TRUE;
END $$;

-- Moves jobs to history, and stores their results. Returns how many, and whether there is now something to recheck.
-- With their times, which are how long ago each run began and how long it took, the runs must be in ascending order.
CREATE OR REPLACE FUNCTION pgbroker.succeed(
    ids bigint[], tokens integer[], results bytea[] DEFAULT NULL,
    millis_ago integer[] DEFAULT NULL, millis_taken integer[] DEFAULT NULL, its_node integer DEFAULT NULL,
    OUT recorded integer, OUT recheck boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    timed_ids CONSTANT bigint[] := CASE WHEN millis_ago IS NOT NULL THEN ids END;
    -- Most runs are their job's first. That spares matching each id with its token.
    are_first_runs CONSTANT boolean := 0 = ALL (tokens);
    done tid[];
    have_receipts boolean;
BEGIN
    IF results IS NOT NULL THEN
        -- The locks make these the very runs that are recorded below.
        INSERT INTO pgbroker.result
        SELECT run.id, clock, run.value, locked.tenant
        FROM unnest(ids, tokens, results) AS run (id, token, value),
            LATERAL (SELECT tenant FROM pgbroker.job WHERE (id, token) = (run.id, run.token) FOR UPDATE SKIP LOCKED) locked
        WHERE run.value IS NOT NULL;
        PERFORM pgbroker.free_cancelled_permits(ids, tokens);
        -- One that was locked just now, and is free a moment later, must not succeed without its result.
        SELECT array_agg(id), array_agg(token) INTO ids, tokens FROM unnest(ids, tokens, results) AS run (id, token, value)
        WHERE value IS NULL OR (SELECT true FROM pgbroker.result WHERE job_id = run.id);
    END IF;
    -- The locks keep these rows in place. Copying and then deleting them is faster than DELETE ... RETURNING.
    done := ARRAY(
        SELECT ctid FROM pgbroker.job
        WHERE id = ANY (ids) AND (are_first_runs AND token = 0 OR (id, token) IN (SELECT unnest(ids), unnest(tokens)))
        FOR UPDATE SKIP LOCKED);
    have_receipts := EXISTS (SELECT FROM pgbroker.receipt WHERE job_id = ANY (ids));
    INSERT INTO pgbroker.history (
        id, enqueued_at, run_at, finished_at, priority, attempt, slot, cancelled, type, payload, key, headers, errors,
        tenant, start_millis, run_millis, node)
    SELECT id, enqueued_at, run_at, coalesce((receipt).finished_at, clock), priority, attempt + 1,
           (SELECT slot FROM pgbroker.history_partition WHERE opened_at IS NOT NULL AND closed_at IS NULL),
           false, type, payload, key, headers, errors, tenant,
           coalesce((receipt).run_millis, millis_ago[place]), coalesce((receipt).run_millis, millis_taken[place]),
           coalesce((receipt).node, its_node)
    FROM (
        -- width_bucket is a binary search. The slice is a plain array, which it need not unpack for each job.
        SELECT job.*, width_bucket(id, (SELECT timed_ids[:])) AS place,
               CASE WHEN have_receipts THEN (SELECT r FROM pgbroker.receipt r WHERE job_id = id) END AS receipt
        FROM pgbroker.job WHERE ctid = ANY (done) OFFSET 0) ended;
    IF have_receipts THEN
        DELETE FROM pgbroker.receipt WHERE job_id = ANY (ARRAY(SELECT id FROM pgbroker.job WHERE ctid = ANY (done)));
    END IF;
    DELETE FROM pgbroker.job WHERE ctid = ANY (done);
    GET DIAGNOSTICS recorded = ROW_COUNT;
    recheck := pgbroker.tell_dependants(ids);
    IF recorded < cardinality(ids) THEN
        PERFORM pgbroker.free_cancelled_permits(ids, tokens);
    END IF;
END $$;

-- The application_name of a handler's transactions. The schema's name might not fit into its 63 bytes.
CREATE OR REPLACE FUNCTION pgbroker.run_name(id bigint, token integer) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT 'pgbroker job ' || id || '.' || token || ' in ' || 'pgbroker.job'::regclass::oid
$$;

-- Ends the other sessions of this database that go by one of these names.
CREATE OR REPLACE FUNCTION pgbroker.end_sessions(names text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_stat_clear_snapshot();
    PERFORM pgbroker.end_backend(pid) FROM pg_stat_get_activity(NULL)
    WHERE application_name = ANY (names) AND pid <> pg_backend_pid()
      AND datid = (SELECT oid FROM pg_database WHERE datname = current_database());
END $$;

-- Ends the transactions that these runs still have open. They can no longer complete a job, and their
-- locks would block its rerun.
CREATE OR REPLACE FUNCTION pgbroker.end_runs(ids bigint[], tokens integer[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgbroker.end_sessions(ARRAY(SELECT pgbroker.run_name(unnest(ids), unnest(tokens))));
    PERFORM pgbroker.free_cancelled_permits(ids, tokens);
END $$;

-- Notes that history may name a node by this number, and forgets the nodes that none of it names any more.
CREATE OR REPLACE FUNCTION pgbroker.keep_node_name(node_id uuid, its_number integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgbroker.node_name SELECT its_number, pgbroker.now(), name FROM pgbroker.node WHERE id = node_id
    ON CONFLICT (number) DO UPDATE SET (seen_at, name) = (excluded.seen_at, excluded.name);
    DELETE FROM pgbroker.node_name WHERE number = ANY (ARRAY(
        SELECT number FROM pgbroker.node_name
        WHERE seen_at < (SELECT min(opened_at) FROM pgbroker.history_partition) - interval '1 day' FOR UPDATE SKIP LOCKED));
END $$;

-- A job's errors with one more. Its attempts start again after a retry by hand and after a wait, but the errors'
-- numbers go on. A node says how long ago the run began, and a suspect's start is in its row.
-- A subquery here would keep the planner from inlining it.
CREATE OR REPLACE FUNCTION pgbroker.errors_with(j pgbroker.job, error jsonb, clock timestamptz, millis_ago integer, node text)
RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN jsonb_array_length(j.errors) >= 25 THEN j.errors - 0 ELSE coalesce(j.errors, '[]') END
        || (error || jsonb_strip_nulls(jsonb_build_object(
            'attempt', j.attempt + 1, 'at', clock,
            'number', greatest((j.errors -> -1 ->> 'number')::integer, jsonb_array_length(j.errors), j.attempt) + 1,
            'startedAt', coalesce(clock - millis_ago * interval '1 millisecond', j.started_at), 'node', node)))
$$;

-- Records any outcome but success:
--
--   RETRIED      uses an attempt, keeps the error, and waits for the delay
--   FAILED       the same for the last attempt, which enqueues a job of the on_failure type
--   SNOOZED      waits for the delay
--   HANDED_BACK  keeps the job's place among those that are due
--
-- A run whose receipt has committed has succeeded, whatever is said of it here.
-- Returns how many it moved, when the first of them is due, and whether it may have left other work.
CREATE OR REPLACE FUNCTION pgbroker.requeue(
    ids bigint[], tokens integer[], outcomes text[], delays interval[], run_errors jsonb[], on_failures text[],
    key_holds boolean[], node_died boolean, millis_ago integer[] DEFAULT NULL, its_node uuid DEFAULT NULL,
    OUT recorded integer, OUT first_due timestamptz, OUT other_work boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    clock CONSTANT timestamptz := pgbroker.now();
    node_name CONSTANT text := (SELECT name FROM pgbroker.node WHERE id = its_node);
    sent record;
    j pgbroker.job;
    places tid[];
BEGIN
    PERFORM pgbroker.end_runs(ids, tokens);
    places := ARRAY(
        SELECT (SELECT ctid FROM pgbroker.job WHERE (id, token) = (run.id, run.token) FOR UPDATE SKIP LOCKED)
        FROM unnest(ids, tokens) AS run (id, token));
    SELECT * INTO recorded, other_work
    FROM pgbroker.redeem_receipts(ARRAY(SELECT id FROM pgbroker.job WHERE ctid = ANY (places)));
    FOR sent IN
        WITH run AS MATERIALIZED (
            SELECT *, outcome = 'FAILED' AS fails, outcome IN ('RETRIED', 'FAILED') AS uses_attempt
            FROM unnest(places, outcomes, delays, run_errors, on_failures, key_holds, millis_ago)
                AS zipped (tid, outcome, delay, error, follow_up, holds_key, age)
        ), moved AS (
            UPDATE pgbroker.job
            SET token = job.token + 1,
                run_at = CASE WHEN outcome IN ('RETRIED', 'SNOOZED') THEN clock + delay ELSE least(run_at, clock) END,
                attempt = attempt + uses_attempt::integer,
                errors = CASE WHEN uses_attempt THEN pgbroker.errors_with(job, error, clock, age, node_name) ELSE errors END,
                cause = CASE WHEN uses_attempt THEN error ->> 'type' ELSE job.cause END,
                root_cause = CASE WHEN uses_attempt THEN coalesce(error ->> 'rootType', error ->> 'type') ELSE root_cause END,
                rescues = CASE WHEN node_died THEN rescues + 1 WHEN NOT uses_attempt AND started_at IS NULL THEN rescues ELSE 0 END,
                (started_at, crash_delay, on_failure) = (NULL, NULL, NULL)
            FROM run WHERE job.ctid = run.tid
            RETURNING job.id, job.token, run_at, priority, type, tenant, fails, follow_up, holds_key, delay,
                      unique_key IS NOT NULL AND NOT fails AS may_have_twin, cause
        ), given_up AS (
            INSERT INTO pgbroker.failed SELECT id, clock, tenant, type, cause FROM moved WHERE fails
        ), waiting AS (
            INSERT INTO pgbroker.scheduled SELECT run_at, id, ~priority, token, type, tenant FROM moved WHERE NOT fails
        )
        -- Newest first, so that of two twins in one call the newer keeps the key.
        SELECT id, run_at, fails, follow_up, holds_key, delay, may_have_twin FROM moved ORDER BY id DESC
    LOOP
        recorded := recorded + 1;
        first_due := CASE WHEN sent.fails THEN first_due ELSE least(first_due, sent.run_at) END;
        CONTINUE WHEN (sent.fails OR sent.holds_key OR sent.may_have_twin) IS NOT TRUE;

        SELECT * INTO j FROM pgbroker.job WHERE id = sent.id;
        IF sent.fails THEN
            other_work := pgbroker.tell_dependants(ARRAY[j.id]) OR other_work OR sent.follow_up IS NOT NULL;
            IF sent.follow_up IS NOT NULL THEN
                j.type := sent.follow_up;
                j.payload := pgbroker.payload(j.id);
                PERFORM pgbroker.enqueue_follow_up(j, 'pgbroker-failed-job', j.id);
            END IF;
        END IF;
        IF sent.holds_key THEN
            PERFORM pgbroker.hold_key(j, sent.delay);
        END IF;
        IF sent.may_have_twin THEN
            other_work := pgbroker.meet_twin(j, 'REQUEUED') IS NOT NULL OR other_work;
        END IF;
    END LOOP;
END $$;

-- Notes that a suspect is about to run, and what to do if its node dies. Returns whether it may.
CREATE OR REPLACE FUNCTION pgbroker.start_suspect(
    job_id bigint, job_token integer, delay interval, failure_type text DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE pgbroker.job SET started_at = pgbroker.now(), crash_delay = delay, on_failure = failure_type
    WHERE id = (SELECT id FROM pgbroker.job WHERE (id, token) = (job_id, job_token) FOR UPDATE SKIP LOCKED);
    RETURN FOUND;
END $$;
