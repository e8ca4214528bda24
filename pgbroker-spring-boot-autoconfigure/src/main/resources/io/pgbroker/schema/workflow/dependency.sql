-- Jobs that wait for others. Whoever changes something commits a recheck row, and one resolver at a
-- time decides on what has committed. So neither side of a race has to see the other, or wait for it.

-- What a parent in the given state does to a dependency. No state means that it has been pruned.
CREATE OR REPLACE FUNCTION pgbroker.dependency_state(parent_state text, any_end boolean) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN parent_state = 'SUCCEEDED' THEN 'MET'
        WHEN parent_state IS NULL OR parent_state = 'CANCELLED' THEN CASE WHEN any_end THEN 'MET' ELSE 'BROKEN' END
        WHEN parent_state = 'FAILED' AND any_end THEN 'MET'
        ELSE 'WAITING' END
$$;

-- Has those of these jobs looked at again that something waits for, and returns whether there were any.
CREATE OR REPLACE FUNCTION pgbroker.tell_dependants(ids bigint[]) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM WHERE EXISTS (SELECT FROM pgbroker.dependency WHERE parent_id = ANY (ids) AND state = 'WAITING')
        OR EXISTS (SELECT FROM pgbroker.step WHERE child_id = ANY (ids));
    IF FOUND THEN
        INSERT INTO pgbroker.recheck
        SELECT pgbroker.now(), parent FROM unnest(ids) parent
        WHERE (SELECT true FROM pgbroker.dependency WHERE parent_id = parent AND state = 'WAITING' LIMIT 1)
           OR (SELECT true FROM pgbroker.step WHERE child_id = parent);
    END IF;
    RETURN FOUND;
END $$;

-- For a subject that cannot be settled yet. Whole seconds, so that its duplicates merge.
CREATE OR REPLACE FUNCTION pgbroker.recheck_soon(subject bigint) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO pgbroker.recheck VALUES (pg_catalog.date_trunc('second', pgbroker.now()) + interval '1 second', subject)
$$;

-- Has these subjects looked at again, behind all that are due, unless they are due already. Only the
-- resolver may rely on that, since nobody else knows that it has yet to look.
CREATE OR REPLACE FUNCTION pgbroker.recheck_once(subjects bigint[], clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- IS TRUE keeps the planner to the index by id.
    INSERT INTO pgbroker.recheck
    SELECT clock, subject FROM unnest(subjects) subject
    WHERE (SELECT true FROM pgbroker.recheck WHERE id = subject AND (due_at <= clock) IS TRUE LIMIT 1) IS NULL;
END $$;

-- Passes a parent's end on to up to max_edges of its dependencies.
CREATE OR REPLACE FUNCTION pgbroker.settle_parent(parent bigint, max_edges integer, clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    parent_state CONSTANT text := pgbroker.state_of(parent);
    children bigint[];
BEGIN
    IF parent_state = 'RUNNING' THEN
        -- Its completion may have a snapshot from before the dependency, and then tells nobody.
        PERFORM pgbroker.recheck_soon(parent);
    ELSIF pgbroker.dependency_state(parent_state, true) = 'MET' THEN
        WITH edge AS (
            UPDATE pgbroker.dependency SET state = pgbroker.dependency_state(parent_state, any_end)
            WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM pgbroker.dependency
                WHERE parent_id = parent AND state = 'WAITING' AND any_end >= (parent_state IS NOT DISTINCT FROM 'FAILED')
                LIMIT max_edges))
            RETURNING child_id
        )
        SELECT array_agg(child_id) INTO children FROM edge;
        PERFORM pgbroker.recheck_once(
            CASE WHEN cardinality(children) = max_edges THEN children || parent ELSE children END, clock);
    END IF;
END $$;

-- Has a blocked job, which the caller has locked, wait for a worker or for its time. Returns a hint, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.unblock(job_id bigint)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    j pgbroker.job;
BEGIN
    DELETE FROM pgbroker.blocked WHERE id = job_id;
    IF FOUND THEN
        UPDATE pgbroker.job SET run_at = greatest(run_at, pgbroker.now()) WHERE id = job_id RETURNING * INTO j;
        RETURN QUERY SELECT pgbroker.add_to_queue(j), j.type, j.tenant, ~j.priority, j.run_at, j.id;
    END IF;
END $$;

-- Releases or cancels a blocked job, once its dependencies say which. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.settle_child(child bigint)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    worst CONSTANT text := (
        SELECT state FROM pgbroker.dependency WHERE child_id = child AND state <> 'MET' ORDER BY state LIMIT 1);
BEGIN
    IF worst = 'WAITING' THEN
        RETURN;
    END IF;
    PERFORM FROM pgbroker.job WHERE id = child FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pgbroker.recheck_soon(child);
    ELSIF worst = 'BROKEN' THEN
        PERFORM pgbroker.cancel(child);
    ELSE
        RETURN QUERY SELECT * FROM pgbroker.unblock(child);
    END IF;
END $$;
