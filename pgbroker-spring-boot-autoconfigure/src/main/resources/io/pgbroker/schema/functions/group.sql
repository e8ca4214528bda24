-- Run groups. A member's success writes nothing. Once sealed, a group depends on one unfinished
-- member at a time, and is looked at again when that one ends.

-- Returns whether the group exists. It waits for the transactions that are adding to it.
CREATE OR REPLACE FUNCTION ${schema}.seal_group(wanted bigint, cancelling boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM ${schema}.job_group WHERE id = wanted FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE ${schema}.job_group SET sealed = true, was_cancelled = was_cancelled OR cancelling
    WHERE id = wanted AND emptied_at IS NULL;
    INSERT INTO ${schema}.recheck VALUES (${schema}.now(), wanted);
    IF cancelling THEN
        PERFORM ${schema}.cancel(job_id)
        FROM (SELECT job_id FROM ${schema}.group_member WHERE group_id = wanted ORDER BY job_id) members;
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.retry_group(wanted bigint, OUT retried bigint, OUT first_due timestamptz)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT count(due), min(due) INTO retried, first_due
    FROM (SELECT job_id FROM ${schema}.group_member
          WHERE group_id = wanted AND (SELECT true FROM ${schema}.failed WHERE id = job_id) ORDER BY job_id) members,
        ${schema}.retry(job_id) AS due;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.find_group(wanted bigint)
RETURNS TABLE (
    name text, sealed boolean, completed_at timestamptz, unfinished bigint, succeeded bigint, failed bigint,
    cancelled bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT name, sealed, completed_at, m.unfinished, g.succeeded + m.succeeded, m.failed, g.cancelled + m.cancelled
    FROM ${schema}.job_group g, (
        SELECT count(*) FILTER (WHERE state = 'unfinished') AS unfinished,
               count(*) FILTER (WHERE state = 'succeeded') AS succeeded,
               count(*) FILTER (WHERE state = 'failed') AS failed,
               count(*) FILTER (WHERE state = 'cancelled') AS cancelled
        FROM (SELECT CASE
                  WHEN cancelled THEN 'cancelled'
                  WHEN (SELECT id FROM ${schema}.job WHERE id = job_id) IS NULL THEN 'succeeded'
                  WHEN (SELECT id FROM ${schema}.failed WHERE id = job_id) IS NULL THEN 'unfinished'
                  ELSE 'failed' END AS state
              FROM ${schema}.group_member WHERE group_id = wanted OFFSET 0) members) m
    WHERE g.id = wanted;
END $$;

-- Counts a batch of a sealed group's ended members, and then either watches another one or enqueues
-- its callbacks. Returns as poll does.
CREATE OR REPLACE FUNCTION ${schema}.settle_group(wanted bigint)
RETURNS TABLE (type text, rank integer, run_at timestamptz, id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    g ${schema}.job_group;
    ended record;
    unfinished bigint;
    failure bigint;
    nobody_adds boolean;
    callback jsonb;
BEGIN
    SELECT * INTO g FROM ${schema}.job_group WHERE id = wanted FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM ${schema}.recheck_soon(wanted);
        RETURN;
    END IF;

    WITH removed AS (
        DELETE FROM ${schema}.group_member
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM (
                SELECT ctid, job_id FROM ${schema}.group_member
                WHERE group_id = wanted AND (SELECT id FROM ${schema}.failed WHERE id = job_id) IS NULL
                ORDER BY job_id DESC LIMIT 10000) newest
            WHERE (SELECT id FROM ${schema}.job WHERE id = job_id) IS NULL))
        RETURNING cancelled
    )
    SELECT count(*) AS total, count(*) FILTER (WHERE cancelled) AS cancelled INTO ended FROM removed;
    g.succeeded := g.succeeded + ended.total - ended.cancelled;
    g.cancelled := g.cancelled + ended.cancelled;

    -- A member that has lost its job may still be adding others. The group cannot end before it has.
    PERFORM FROM ${schema}.job_group
    WHERE id = wanted AND NOT EXISTS (
        SELECT FROM ${schema}.group_member WHERE group_id = wanted AND (SELECT id FROM ${schema}.failed WHERE id = job_id) IS NULL)
    FOR UPDATE SKIP LOCKED;
    nobody_adds := FOUND;

    -- The newest member is the likeliest to end last. If it has ended too, the next batch follows at once.
    SELECT job_id INTO unfinished FROM ${schema}.group_member
    WHERE group_id = wanted AND (SELECT id FROM ${schema}.failed WHERE id = job_id) IS NULL ORDER BY job_id DESC LIMIT 1;
    SELECT job_id INTO failure FROM ${schema}.group_member WHERE group_id = wanted AND unfinished IS NULL LIMIT 1;

    DELETE FROM ${schema}.dependency WHERE child_id = wanted;
    IF coalesce(unfinished, failure) IS NOT NULL THEN
        -- Rechecked in a later transaction, when the member's end can no longer miss the dependency.
        INSERT INTO ${schema}.dependency VALUES (coalesce(unfinished, failure), wanted, failure IS NULL, 'WAITING');
        INSERT INTO ${schema}.recheck VALUES (${schema}.now(), coalesce(unfinished, failure));
    END IF;

    IF unfinished IS NULL AND NOT nobody_adds THEN
        PERFORM ${schema}.recheck_soon(wanted);
    ELSIF unfinished IS NULL THEN
        FOREACH callback IN ARRAY array_remove(ARRAY[
            CASE WHEN failure IS NULL AND g.cancelled = 0 AND NOT g.was_cancelled THEN g.on_success END,
            CASE WHEN g.completed_at IS NULL THEN g.on_completion END], NULL)
        LOOP
            RETURN QUERY SELECT * FROM ${schema}.enqueue_follow_up(
                jsonb_populate_record(NULL::${schema}.job, callback), 'pgbroker-group', wanted);
        END LOOP;
        g.completed_at := coalesce(g.completed_at, ${schema}.now());
        g.emptied_at := CASE WHEN failure IS NULL THEN ${schema}.now() END;
    END IF;
    UPDATE ${schema}.job_group
    SET (succeeded, cancelled, completed_at, emptied_at) = (g.succeeded, g.cancelled, g.completed_at, g.emptied_at)
    WHERE id = wanted;
END $$;
