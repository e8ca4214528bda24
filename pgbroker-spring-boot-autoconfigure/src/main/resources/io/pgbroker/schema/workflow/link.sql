-- Enqueueing jobs that have parents or a group.

-- The first reason why a tenant's jobs cannot have these parents or join these groups, if any. It also keeps
-- the groups from being sealed until this transaction ends. The adder is the job whose handler is calling.
CREATE OR REPLACE FUNCTION pgbroker.check_links(parent_ids bigint[], group_ids bigint[], their_tenant text, adder bigint)
RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    unknown CONSTANT text :=
        ' does not exist' || CASE WHEN their_tenant <> '' THEN ' for this tenant' ELSE '' END || ', or its retention has passed.';
BEGIN
    RETURN (
        SELECT concat('The parent job ', coalesce(parent::text, 'null'), unknown)
        FROM unnest(parent_ids) parent WHERE pgbroker.tenant_of(parent) IS DISTINCT FROM their_tenant
        UNION ALL
        SELECT 'The group ' || wanted || CASE WHEN g.sealed IS NULL THEN unknown
            ELSE ' is sealed or cancelled. Only the handler of a member can add to a sealed group.' END
        FROM unnest(group_ids) wanted LEFT JOIN LATERAL (
            SELECT sealed, was_cancelled FROM pgbroker.job_group WHERE (id, tenant) = (wanted, their_tenant) FOR KEY SHARE) g ON true
        WHERE g.sealed IS NULL OR g.was_cancelled OR (g.sealed AND NOT EXISTS (
            SELECT FROM pgbroker.group_member
            WHERE (job_id, group_id) = (adder, wanted) AND EXISTS (SELECT FROM pgbroker.live_job WHERE id = adder)))
        LIMIT 1);
END $$;

-- As enqueue_all, for jobs that may have a group and parents, which are arrays as text. It reads as
-- little as it can, since a serializable transaction conflicts with any other that writes where it has read.
CREATE OR REPLACE FUNCTION pgbroker.enqueue_linked(
    types text[], payloads bytea[], priorities integer[], delays interval[], run_ats timestamptz[],
    keys text[], header_maps json[], tenants text[], group_ids bigint[], must_succeed text[], must_end text[])
RETURNS TABLE (id bigint, run_at timestamptz, is_ready boolean, is_blocked boolean)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    stored record;
    child record;
BEGIN
    SELECT array_agg(id) AS ids, array_agg(run_at) AS run_ats, array_agg(is_ready) AS readies INTO stored
    FROM pgbroker.enqueue_all(types, payloads, priorities, delays, run_ats, keys, header_maps, tenants,
        ARRAY(SELECT coalesce(successes, ends) IS NOT NULL FROM unnest(must_succeed, must_end) AS job (successes, ends)));

    WITH added AS (
        INSERT INTO pgbroker.group_member (job_id, group_id, tenant)
        SELECT * FROM unnest(stored.ids, group_ids, tenants) AS member (job_id, group_id, tenant) WHERE group_id IS NOT NULL
        RETURNING *
    )
    INSERT INTO pgbroker.group_addition SELECT group_id, min(job_id), tenant FROM added GROUP BY group_id, tenant;
    IF FOUND THEN
        -- For wait_for_adders.
        PERFORM set_config('pgbroker_group.has_added', 'on', true);
    END IF;

    FOR child IN
        SELECT * FROM unnest(stored.ids, types, tenants, must_succeed, must_end) AS job (id, type, tenant, successes, ends)
        WHERE coalesce(successes, ends) IS NOT NULL
    LOOP
        INSERT INTO pgbroker.blocked VALUES (child.id, child.tenant, child.type, 'PARENTS');
        WITH edge AS (
            INSERT INTO pgbroker.dependency
            SELECT parent, child.id, any_end, pgbroker.dependency_state(state, any_end), child.tenant
            FROM (SELECT unnest(child.successes::bigint[]), false
                  UNION ALL SELECT unnest(child.ends::bigint[]), true) AS parents (parent, any_end),
                -- To a child, it is all the same whether a parent waits or runs.
                LATERAL (SELECT CASE WHEN (SELECT true FROM pgbroker.failed WHERE id = parent) THEN 'FAILED'
                                     WHEN (SELECT true FROM pgbroker.live_job WHERE id = parent) THEN 'RUNNING'
                                     ELSE pgbroker.state_of(parent) END AS state OFFSET 0) known
            RETURNING parent_id, state
        )
        INSERT INTO pgbroker.recheck
        SELECT pgbroker.now(), CASE WHEN state = 'WAITING' THEN parent_id ELSE child.id END FROM edge;
    END LOOP;

    RETURN QUERY
    SELECT id, run_at, is_ready, coalesce(successes, ends) IS NOT NULL
    FROM unnest(stored.ids, stored.run_ats, stored.readies, must_succeed, must_end) AS job (id, run_at, is_ready, successes, ends);
END $$;
