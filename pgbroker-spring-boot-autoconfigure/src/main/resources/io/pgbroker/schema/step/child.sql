-- Child jobs. A child's end is copied into its parent's step, since the parent may ask long after history has lost it.

-- Copies a child's end, and returns the parent if there was one to copy. A child that has failed may yet be
-- retried, so that counts only once the parent asks.
CREATE OR REPLACE FUNCTION pgbroker.record_child_end(its_child bigint, is_asked boolean) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    parent bigint;
BEGIN
    UPDATE pgbroker.step s
    SET (state, finished_at) = (ended.state, ended.finished_at),
        value = (SELECT value FROM pgbroker.result WHERE job_id = its_child),
        child = CASE WHEN ended.state <> 'SUCCEEDED' THEN to_jsonb(ended) END
    FROM pgbroker.find(its_child, NULL) ended
    WHERE s.child_id = its_child AND s.state = 'WAITING'
      AND (ended.state IN ('SUCCEEDED', 'CANCELLED') OR (is_asked AND ended.state = 'FAILED'))
    RETURNING s.job_id INTO parent;
    RETURN parent;
END $$;

-- A child that did not succeed, as it was when its parent heard of that. The columns are those of find.
CREATE OR REPLACE FUNCTION pgbroker.failed_child(its_child bigint)
RETURNS TABLE (
    id bigint, type text, state text, attempt integer, priority integer, key text, headers json, payload bytea,
    enqueued_at timestamptz, run_at timestamptz, finished_at timestamptz, errors jsonb, tenant text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT c.* FROM pgbroker.step s, jsonb_to_record(s.child) AS c (
        id bigint, type text, state text, attempt integer, priority integer, key text, headers json, payload bytea,
        enqueued_at timestamptz, run_at timestamptz, finished_at timestamptz, errors jsonb, tenant text)
    WHERE s.child_id = its_child;
END $$;

-- Whether a child is of an ordered key whose turn one of its ancestors keeps.
CREATE OR REPLACE FUNCTION pgbroker.is_behind_an_ancestor(its_child bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    j pgbroker.job;
    ancestor bigint := (SELECT job_id FROM pgbroker.step WHERE child_id = its_child);
BEGIN
    SELECT * INTO j FROM pgbroker.job WHERE id = its_child;
    j.type := pgbroker.limited_as(j.type);
    IF (SELECT pgbroker.limits_in_force(l) ? 'ordered' FROM pgbroker.type_limit l WHERE type = j.type) IS NOT TRUE THEN
        RETURN false;
    END IF;
    WHILE ancestor IS NOT NULL LOOP
        IF (SELECT (type, tenant, key) = (j.type, j.tenant, pgbroker.short_key(coalesce(j.key, ''))) FROM pgbroker.permit WHERE id = ancestor) THEN
            RETURN true;
        END IF;
        ancestor := (SELECT job_id FROM pgbroker.step WHERE child_id = ancestor);
    END LOOP;
    RETURN false;
END $$;

-- Cancels a batch of a cancelled job's children that have not ended. Returns whether one of them was running.
CREATE OR REPLACE FUNCTION pgbroker.cancel_children(parent bigint, max_children integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    its_child bigint;
    any_running boolean := false;
    cancelled integer := 0;
BEGIN
    FOR its_child IN SELECT child_id FROM pgbroker.step WHERE job_id = parent AND kind = 'CHILD' AND state = 'WAITING' LOOP
        IF cancelled = max_children THEN
            INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), parent);
            EXIT;
        END IF;
        PERFORM FROM pgbroker.job WHERE id = its_child FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            any_running := coalesce(pgbroker.cancel_without_key(its_child, NULL), false) OR any_running;
            cancelled := cancelled + 1;
        END IF;
        IF pgbroker.record_child_end(its_child, false) IS NULL THEN
            PERFORM pgbroker.recheck_soon(parent);
        END IF;
    END LOOP;
    RETURN any_running;
END $$;
