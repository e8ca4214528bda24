-- Run groups. A member's success writes nothing. Once sealed, a group depends on one unfinished
-- member at a time, and is looked at again when that one ends.

CREATE OR REPLACE FUNCTION pgbroker.open_group(its_name text, its_tenant text, success jsonb, completion jsonb)
RETURNS bigint
LANGUAGE sql AS $$
    INSERT INTO pgbroker.job_group (id, name, tenant, on_success, on_completion)
    VALUES (nextval('pgbroker.job_id'), its_name, its_tenant, success, completion) RETURNING id
$$;

-- Locks a group, once the other transactions that are adding to it have ended. If two that have added both
-- waited they would deadlock, so the second returns false instead.
CREATE OR REPLACE FUNCTION pgbroker.wait_for_adders(wanted bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pgbroker.job_group WHERE id = wanted FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
        RETURN true;
    END IF;
    IF current_setting('pgbroker_group.has_added', true) = 'on' THEN
        IF NOT pg_try_advisory_xact_lock(pgbroker.lock_key('group ' || wanted)) THEN
            RETURN false;
        END IF;
    END IF;
    PERFORM FROM pgbroker.job_group WHERE id = wanted FOR UPDATE;
    RETURN true;
END $$;

-- Returns whether the group exists. It is safe even if it does not wait, since settle_group looks for adders too.
CREATE OR REPLACE FUNCTION pgbroker.seal_group(wanted bigint, scope text) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pgbroker.job_group WHERE id = wanted AND tenant = coalesce(scope, tenant)) THEN
        RETURN false;
    END IF;
    -- A transaction that has added to any group could deadlock by waiting.
    PERFORM pgbroker.wait_for_adders(wanted) WHERE current_setting('pgbroker_group.has_added', true) IS DISTINCT FROM 'on';
    UPDATE pgbroker.job_group SET sealed = true WHERE id = wanted AND emptied_at IS NULL;
    INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), wanted);
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.cancel_group(wanted bigint, scope text) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    its_tenant CONSTANT text := (SELECT tenant FROM pgbroker.job_group WHERE id = wanted AND tenant = coalesce(scope, tenant));
BEGIN
    IF its_tenant IS NULL THEN
        RETURN false;
    ELSIF NOT pgbroker.wait_for_adders(wanted) THEN
        RAISE serialization_failure USING HINT = 'Retry the transaction.',
            MESSAGE = format('Another transaction has added to group %s, and waits to cancel it.', wanted);
    END IF;
    -- Unlike a query, an insert also meets the additions that are newer than the caller's snapshot, and then
    -- fails to serialize.
    DELETE FROM pgbroker.group_addition WHERE group_id = wanted;
    INSERT INTO pgbroker.group_addition VALUES (wanted, NULL, its_tenant) ON CONFLICT DO NOTHING;
    DELETE FROM pgbroker.group_addition WHERE group_id = wanted;

    UPDATE pgbroker.job_group SET (sealed, was_cancelled) = (true, true) WHERE id = wanted AND emptied_at IS NULL;
    INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), wanted);
    PERFORM pgbroker.cancel(job_id)
    FROM (SELECT job_id FROM pgbroker.group_member WHERE group_id = wanted ORDER BY job_id) members;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION pgbroker.retry_group(wanted bigint, scope text, OUT retried bigint, OUT first_due timestamptz)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    SELECT count(due), min(due) INTO retried, first_due
    FROM (SELECT job_id FROM pgbroker.group_member
          WHERE group_id = wanted AND (SELECT true FROM pgbroker.failed WHERE id = job_id) ORDER BY job_id) members,
        pgbroker.retry(job_id, scope) AS due;
END $$;

-- Some members of a group that is too large to count: the oldest, and those among the first failed and the first
-- live jobs in its span of ids. So a few failures among millions of members are still found.
CREATE OR REPLACE FUNCTION pgbroker.sample_members(wanted bigint, sample_size integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    oldest CONSTANT bigint[] := ARRAY(
        SELECT job_id FROM pgbroker.group_member WHERE group_id = wanted ORDER BY group_id, job_id LIMIT sample_size);
    newest CONSTANT bigint := (
        SELECT job_id FROM pgbroker.group_member WHERE group_id = wanted ORDER BY group_id DESC, job_id DESC LIMIT 1);
BEGIN
    RETURN ARRAY(
        SELECT unnest(oldest)
        UNION (SELECT id FROM pgbroker.failed WHERE id BETWEEN oldest[1] AND newest ORDER BY id LIMIT sample_size)
        UNION (SELECT id FROM pgbroker.job WHERE id BETWEEN oldest[1] AND newest ORDER BY id LIMIT sample_size));
END $$;

-- A group with its counts. If it lists more than max_members, they are capped: each is only what a sample shows.
CREATE OR REPLACE FUNCTION pgbroker.find_group(wanted bigint, scope text, max_members integer)
RETURNS TABLE (
    name text, sealed boolean, was_cancelled boolean, completed_at timestamptz, unfinished bigint, retrying bigint,
    succeeded bigint, failed bigint, cancelled bigint, tenant text, capped boolean, listed bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    sample bigint[];
BEGIN
    IF max_members IS NOT NULL AND EXISTS (SELECT FROM pgbroker.group_member WHERE group_id = wanted OFFSET max_members) THEN
        sample := pgbroker.sample_members(wanted, greatest(100, max_members / 15));
    END IF;
    RETURN QUERY
    SELECT name, sealed, was_cancelled, completed_at, m.unfinished, m.retrying, g.succeeded + m.succeeded, m.failed,
           g.cancelled + m.cancelled, g.tenant, sample IS NOT NULL, m.listed
    FROM pgbroker.job_group g, (
        SELECT count(*) FILTER (WHERE state IN ('unfinished', 'retrying')) AS unfinished,
               count(*) FILTER (WHERE state = 'retrying') AS retrying,
               count(*) FILTER (WHERE state = 'succeeded') AS succeeded,
               count(*) FILTER (WHERE state = 'failed') AS failed,
               count(*) FILTER (WHERE state = 'cancelled') AS cancelled,
               count(*) AS listed
        FROM (SELECT CASE WHEN cancelled THEN 'cancelled' ELSE coalesce((
                  SELECT CASE WHEN (SELECT true FROM pgbroker.failed WHERE id = job_id) THEN 'failed'
                              WHEN attempt > 0 THEN 'retrying' ELSE 'unfinished' END
                  FROM pgbroker.live_job WHERE id = job_id), 'succeeded') END AS state
              FROM (SELECT job_id, cancelled FROM pgbroker.group_member WHERE group_id = wanted AND sample IS NULL
                    UNION ALL
                    SELECT job_id, cancelled
                    FROM (SELECT * FROM pgbroker.group_member WHERE job_id = ANY (sample) OFFSET 0) sampled
                    WHERE group_id = wanted) chosen
              OFFSET 0) members) m
    WHERE g.id = wanted AND g.tenant = coalesce(scope, g.tenant);
END $$;

-- Counts a batch of a sealed group's ended members, and then either watches another one or enqueues
-- its callbacks. Returns hints, as poll does.
CREATE OR REPLACE FUNCTION pgbroker.settle_group(wanted bigint, max_members integer)
RETURNS TABLE (kind text, type text, tenant text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    g pgbroker.job_group;
    newest bigint[];
    ended record;
    unfinished bigint;
    failure bigint;
    nobody_adds boolean;
    callback jsonb;
BEGIN
    SELECT * INTO g FROM pgbroker.job_group WHERE id = wanted FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pgbroker.recheck_soon(wanted);
        RETURN;
    END IF;

    newest := ARRAY(
        SELECT job_id FROM pgbroker.group_member
        WHERE group_id = wanted AND (SELECT id FROM pgbroker.failed WHERE id = job_id) IS NULL
        ORDER BY job_id DESC LIMIT max_members);
    WITH removed AS (
        DELETE FROM pgbroker.group_member
        WHERE job_id = ANY (newest) AND (job_id IN (SELECT id FROM pgbroker.live_job WHERE id = ANY (newest))) IS NOT TRUE
        RETURNING job_id, cancelled
    ), kept AS (
        INSERT INTO pgbroker.group_history
        SELECT wanted, min(job_id), max(job_id), length(ltrim((max(job_id) - min(job_id))::bit(64)::text, '0')),
               array_agg(job_id), g.tenant
        FROM removed HAVING count(*) > 0
    )
    SELECT count(*) AS total, count(*) FILTER (WHERE cancelled) AS cancelled INTO ended FROM removed;
    g.succeeded := g.succeeded + ended.total - ended.cancelled;
    g.cancelled := g.cancelled + ended.cancelled;
    -- There are never more of these than members. From now on, an older snapshot conflicts on the group's row.
    DELETE FROM pgbroker.group_addition
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pgbroker.group_addition WHERE group_id = wanted LIMIT ended.total));

    -- A member that has lost its job may still be adding others. The group cannot end before it has.
    PERFORM FROM pgbroker.job_group
    WHERE id = wanted AND NOT EXISTS (
        SELECT FROM pgbroker.group_member WHERE group_id = wanted AND (SELECT id FROM pgbroker.failed WHERE id = job_id) IS NULL)
    FOR UPDATE SKIP LOCKED;
    nobody_adds := FOUND;

    -- The newest member is the likeliest to end last. If it has ended too, the next batch follows at once.
    SELECT job_id INTO unfinished FROM pgbroker.group_member
    WHERE group_id = wanted AND (SELECT id FROM pgbroker.failed WHERE id = job_id) IS NULL ORDER BY job_id DESC LIMIT 1;
    SELECT job_id INTO failure FROM pgbroker.group_member WHERE group_id = wanted AND unfinished IS NULL LIMIT 1;

    DELETE FROM pgbroker.dependency WHERE child_id = wanted;
    IF coalesce(unfinished, failure) IS NOT NULL THEN
        -- Rechecked in a later transaction, when the member's end can no longer miss the dependency.
        INSERT INTO pgbroker.dependency VALUES (coalesce(unfinished, failure), wanted, failure IS NULL, 'WAITING', g.tenant);
        INSERT INTO pgbroker.recheck VALUES (pgbroker.now(), coalesce(unfinished, failure));
    END IF;

    IF unfinished IS NULL AND NOT nobody_adds THEN
        PERFORM pgbroker.recheck_soon(wanted);
    ELSIF unfinished IS NULL THEN
        FOREACH callback IN ARRAY array_remove(ARRAY[
            CASE WHEN failure IS NULL AND g.cancelled = 0 AND NOT g.was_cancelled THEN g.on_success END,
            CASE WHEN g.completed_at IS NULL THEN g.on_completion END], NULL)
        LOOP
            RETURN QUERY SELECT * FROM pgbroker.enqueue_follow_up(
                jsonb_populate_record(NULL::pgbroker.job, callback), 'pgbroker-group', wanted);
        END LOOP;
        g.completed_at := coalesce(g.completed_at, pgbroker.now());
        g.emptied_at := CASE WHEN failure IS NULL THEN pgbroker.now() END;
    END IF;
    UPDATE pgbroker.job_group
    SET (succeeded, cancelled, completed_at, emptied_at) = (g.succeeded, g.cancelled, g.completed_at, g.emptied_at)
    WHERE id = wanted;
END $$;
