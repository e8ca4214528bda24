-- What state a job is in. It is defined here and nowhere else: a new way to wait is a new branch of
-- waiting_job, or a new reason in the table blocked, and a line in stop_waiting.

CREATE VIEW pgbroker.live_job AS
SELECT * FROM pgbroker.job
WHERE pgbroker.is_visible(tenant) AND NOT EXISTS (SELECT FROM pgbroker.receipt WHERE job_id = id OFFSET 0);
COMMENT ON VIEW pgbroker.live_job IS 'Every job that has not succeeded or been cancelled.';

-- Every branch gives each column the same type. Otherwise the planner could not read it in the order of an index.
CREATE VIEW pgbroker.waiting_job AS
SELECT * FROM (
    SELECT id, type, tenant, 'READY' AS state, NULL AS blocked_by, ''::text COLLATE "C" AS cause, run_at AS since,
           true AS is_in_run_order, rank, run_at, '-infinity'::timestamptz AS due_at
    FROM pgbroker.ready
    UNION ALL
    SELECT id, type, tenant, CASE WHEN run_at > (SELECT pgbroker.stable_now()) THEN 'SCHEDULED' ELSE 'READY' END, NULL::text,
           ''::text COLLATE "C", run_at, true, rank, run_at, run_at
    FROM pgbroker.scheduled
    UNION ALL
    SELECT id, type, tenant, 'BLOCKED', reason, ''::text COLLATE "C", NULL::timestamptz, false, NULL::integer, NULL::timestamptz, NULL::timestamptz
    FROM pgbroker.blocked
    UNION ALL
    SELECT id, type, tenant, 'BLOCKED', 'KEY', ''::text COLLATE "C", NULL::timestamptz, false, NULL::integer, NULL::timestamptz, NULL::timestamptz
    FROM pgbroker.key_queue
    UNION ALL
    SELECT id, type, tenant, 'FAILED', NULL::text, cause, failed_at, false, NULL::integer, NULL::timestamptz, NULL::timestamptz
    FROM pgbroker.failed
) every_job WHERE pgbroker.is_visible(tenant);
COMMENT ON VIEW pgbroker.waiting_job IS 'Every live job that is not running. It reads only narrow rows.';
COMMENT ON COLUMN pgbroker.waiting_job.blocked_by IS 'What a BLOCKED job waits for: PARENTS, a SIGNAL, a CHILD or its KEY.';
COMMENT ON COLUMN pgbroker.waiting_job.is_in_run_order IS 'Whether its table is indexed by type, tenant, rank and run_at, and not by id.';
COMMENT ON COLUMN pgbroker.waiting_job.due_at IS 'When it turns READY. An index can answer a condition on this, but none on the state.';

-- Most leases of a busy node list only jobs that have ended. One index scan rules out each of those.
-- ORDER BY keeps the planner to that index.
CREATE VIEW pgbroker.running_job AS
SELECT run.id, j.type, j.tenant, 'RUNNING' AS state, run.node_id
FROM (SELECT node_id, unnest(job_ids) AS id, unnest(tokens) AS token FROM pgbroker.lease
      WHERE EXISTS (SELECT FROM pgbroker.job WHERE id = ANY (job_ids) ORDER BY id OFFSET 0)) run,
    LATERAL (SELECT type, tenant FROM pgbroker.live_job WHERE (id, token) = (run.id, run.token) LIMIT 1) j;
COMMENT ON VIEW pgbroker.running_job IS 'Every other live job: one that a lease lists with its current token.';

CREATE VIEW pgbroker.ended_job AS
SELECT * FROM (
    SELECT id, CASE WHEN cancelled THEN 'CANCELLED' ELSE 'SUCCEEDED' END AS state, finished_at, attempt,
           type, tenant, priority, key, headers, payload, errors, enqueued_at, run_at
    FROM pgbroker.history
    UNION ALL
    SELECT job_id, 'SUCCEEDED', finished_at, attempt + 1, type, j.tenant, priority, key, headers, payload, errors, enqueued_at, run_at
    FROM pgbroker.receipt, LATERAL (SELECT * FROM pgbroker.job WHERE id = job_id LIMIT 1) j
) every_job WHERE pgbroker.is_visible(tenant);
COMMENT ON VIEW pgbroker.ended_job IS 'Every job that is no longer live, until it is pruned.';

-- The state of a live job. Leases have no index by job, so one that does not wait is taken to be running.
CREATE OR REPLACE FUNCTION pgbroker.live_state(j pgbroker.job, OUT state text, OUT blocked_by text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT w.state, w.blocked_by INTO state, blocked_by FROM pgbroker.waiting_job w
    WHERE w.id = j.id
      AND (NOT is_in_run_order OR (w.type, w.tenant, w.rank, w.run_at) = (j.type, j.tenant, ~j.priority, j.run_at))
    LIMIT 1;
    state := coalesce(state, 'RUNNING');
END $$;

-- Null for a job that is unknown, or has been pruned.
CREATE OR REPLACE FUNCTION pgbroker.state_of(job_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    j pgbroker.job;
BEGIN
    SELECT * INTO j FROM pgbroker.live_job WHERE id = job_id;
    IF FOUND THEN
        RETURN (pgbroker.live_state(j)).state;
    END IF;
    RETURN (SELECT state FROM pgbroker.ended_job WHERE id = job_id LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION pgbroker.tenant_of(job_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT tenant FROM pgbroker.job WHERE id = job_id),
                    (SELECT tenant FROM pgbroker.history WHERE id = job_id LIMIT 1));
END $$;

-- Has a job wait for its time or for a worker, and returns which: SCHEDULED or READY.
CREATE OR REPLACE FUNCTION pgbroker.add_to_queue(j pgbroker.job) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF j.run_at > pgbroker.now() THEN
        INSERT INTO pgbroker.scheduled VALUES (j.run_at, j.id, ~j.priority, j.token, j.type, j.tenant);
        RETURN 'SCHEDULED';
    END IF;
    INSERT INTO pgbroker.ready VALUES (j.run_at, j.id, ~j.priority, j.token, j.type, j.tenant,
        (SELECT pg_current_xact_id() FROM pgbroker.type_limit l WHERE l.type = j.type));
    RETURN 'READY';
END $$;

-- Undoes add_to_queue, and returns whether the job was still waiting for its time, its key or a worker.
CREATE OR REPLACE FUNCTION pgbroker.remove_from_queue(j pgbroker.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    -- In the order in which a job moves, and each with a new snapshot, so that a moving job is caught.
    DELETE FROM pgbroker.scheduled WHERE (run_at, id) = (j.run_at, j.id);
    IF NOT FOUND THEN
        DELETE FROM pgbroker.ready WHERE (type, tenant, rank, run_at, id) = (j.type, j.tenant, ~j.priority, j.run_at, j.id);
    END IF;
    IF NOT FOUND THEN
        DELETE FROM pgbroker.key_queue WHERE id = j.id;
    END IF;
    RETURN FOUND;
END $$;

-- Takes a job out of waiting_job, and returns whether it was there. Reading its state first would not
-- do, since a claim may take it at any moment.
CREATE OR REPLACE FUNCTION pgbroker.stop_waiting(j pgbroker.job) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF pgbroker.remove_from_queue(j) THEN
        RETURN true;
    END IF;
    DELETE FROM pgbroker.blocked WHERE id = j.id;
    IF NOT FOUND THEN
        DELETE FROM pgbroker.failed WHERE id = j.id;
    END IF;
    RETURN FOUND;
END $$;
