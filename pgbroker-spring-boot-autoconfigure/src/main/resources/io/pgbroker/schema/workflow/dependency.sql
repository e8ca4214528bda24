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
    PERFORM FROM pgbroker.dependency WHERE parent_id = ANY (ids) AND state = 'WAITING' LIMIT 1;
    IF FOUND THEN
        INSERT INTO pgbroker.recheck
        SELECT pgbroker.now(), parent FROM unnest(ids) parent
        WHERE (SELECT true FROM pgbroker.dependency WHERE parent_id = parent AND state = 'WAITING' LIMIT 1);
    END IF;
    RETURN FOUND;
END $$;

-- For a subject that cannot be settled yet. Whole seconds, so that its duplicates merge.
CREATE OR REPLACE FUNCTION pgbroker.recheck_soon(subject bigint) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO pgbroker.recheck VALUES (pg_catalog.date_trunc('second', pgbroker.now()) + interval '1 second', subject)
$$;

-- Passes a parent's end on to a batch of its dependencies.
CREATE OR REPLACE FUNCTION pgbroker.settle_parent(parent bigint, clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    parent_state CONSTANT text := pgbroker.state_of(parent);
    batch_size CONSTANT integer := 1000;
    settled integer;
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
                LIMIT batch_size))
            RETURNING child_id
        )
        INSERT INTO pgbroker.recheck SELECT clock, child_id FROM edge;
        GET DIAGNOSTICS settled = ROW_COUNT;
        INSERT INTO pgbroker.recheck SELECT pgbroker.now(), parent WHERE settled = batch_size;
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
    j pgbroker.job;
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
        DELETE FROM pgbroker.blocked WHERE id = child;
        UPDATE pgbroker.job SET run_at = greatest(run_at, pgbroker.now()) WHERE id = child RETURNING * INTO j;
        RETURN QUERY SELECT pgbroker.add_to_queue(j), j.type, j.tenant, ~j.priority, j.run_at, j.id;
    END IF;
END $$;

-- Looks again at the jobs and groups that are due for it. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.resolve(batch_size integer)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    clock timestamptz;
    subject bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(pgbroker.lock_key('resolver'));
    clock := pgbroker.now();
    -- Twice, so that a parent's end reaches its children in one transaction.
    FOR pass IN 1..2 LOOP
        FOR subject IN
            WITH taken AS (
                DELETE FROM pgbroker.recheck
                WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM pgbroker.recheck WHERE due_at <= clock ORDER BY due_at LIMIT batch_size))
                RETURNING id
            )
            SELECT DISTINCT id FROM taken
        LOOP
            RETURN QUERY SELECT * FROM pgbroker.settle_key(subject);
            IF EXISTS (SELECT FROM pgbroker.blocked WHERE id = subject AND reason = 'PARENTS') THEN
                RETURN QUERY SELECT * FROM pgbroker.settle_child(subject);
            ELSIF EXISTS (SELECT FROM pgbroker.dependency WHERE parent_id = subject AND state = 'WAITING') THEN
                PERFORM pgbroker.settle_parent(subject, clock);
            ELSIF EXISTS (SELECT FROM pgbroker.job_group WHERE id = subject AND sealed AND emptied_at IS NULL) THEN
                RETURN QUERY SELECT * FROM pgbroker.settle_group(subject);
            END IF;
        END LOOP;
    END LOOP;
    clock := pgbroker.now();
    RETURN QUERY SELECT 'RECHECK', NULL::text, NULL::text, NULL::integer, NULL::timestamptz, NULL::bigint
    FROM pgbroker.recheck WHERE due_at <= clock LIMIT 1;
END $$;
