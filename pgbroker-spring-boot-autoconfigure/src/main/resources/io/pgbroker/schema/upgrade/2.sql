-- Takes the tables from version 1 to version 2. All of them are locked, every tenant's rows are visible,
-- and the view jobs is empty. Functions, policies and grants are brought up to date afterwards.
-- These statements run inside a PL/pgSQL block: IF is allowed, and a bare SELECT is written PERFORM.

-- Version 1 ran Liquibase by itself, and kept its history here.
IF to_regclass('pgbroker.pgbroker_changelog') IS NOT NULL THEN
    DROP TABLE IF EXISTS pgbroker.pgbroker_changelog, pgbroker.pgbroker_changelog_lock;
END IF;

ALTER TABLE pgbroker.schema_version ADD revision integer NOT NULL DEFAULT 0;
COMMENT ON TABLE pgbroker.schema_version IS 'One row: what is installed.';
COMMENT ON COLUMN pgbroker.schema_version.revision IS 'Rises with every change to the schema, also one to functions alone, which needs no new version.';

-- Version 1 kept no record of its functions. Those that policies and users depend on stay, and the others go.
CREATE TABLE pgbroker.own_function (
    signature text PRIMARY KEY,
    name      text NOT NULL,
    headers   text[] NOT NULL
);
COMMENT ON TABLE pgbroker.own_function IS 'The functions that pgbroker installed. Any others in the schema belong to the application.';
COMMENT ON COLUMN pgbroker.own_function.headers IS 'A hash of the arguments and result of each function of this name, as they were written.';
INSERT INTO pgbroker.own_function (signature, name, headers)
SELECT signature, substring(signature FROM '(\w+)\('), '{}'
FROM unnest(ARRAY[
    'pgbroker.now()', 'pgbroker.tenant_setting()', 'pgbroker.tenancy_enforced()', 'pgbroker.is_worker()',
    'pgbroker.current_tenant()', 'pgbroker.grant_access(text, text)', 'pgbroker.configure_tenancy(text, boolean)',
    'pgbroker.enqueue(text, anycompatible, interval, timestamptz, integer, text, jsonb, text, text, text, interval, text,
        interval, bigint[], bigint[], bigint)']) AS signature;
DROP FUNCTION IF EXISTS
    pgbroker.admit(uuid, bigint, text, integer),
    pgbroker.admit_held(uuid, bigint, text, text, jsonb, text[], integer, timestamptz),
    pgbroker.admit_ready(uuid, bigint, text, text, jsonb, integer, timestamptz), pgbroker.apply_declarations(),
    pgbroker.apply_limits(), pgbroker.apply_to(bigint[], text, text, interval), pgbroker.attach(uuid),
    pgbroker.cancel(bigint, text), pgbroker.cancel_group(bigint, text),
    pgbroker.check_links(bigint[], bigint[], text, bigint), pgbroker.checked_name(text, text),
    pgbroker.claim(uuid, bigint, text[], integer[], timestamptz[], bigint[], integer[], text[], text[]),
    pgbroker.count_jobs(timestamptz), pgbroker.declare_schedules(jsonb[]), pgbroker.dependency_state(text, boolean),
    pgbroker.due_schedules(timestamptz, text, text, timestamptz, integer), pgbroker.end_runs(bigint[], integer[]),
    pgbroker.end_sessions(text[]),
    pgbroker.enqueue_all(text[], bytea[], integer[], interval[], timestamptz[], text[], json[], text[]),
    pgbroker.enqueue_firings(text[], timestamptz[], interval[], text[], bytea[], integer[], text[], json[], text[]),
    pgbroker.enqueue_follow_up(pgbroker.job, text, bigint),
    pgbroker.enqueue_keyed(text[], bytea[], integer[], interval[], timestamptz[], text[], json[], text[], text[],
        text[], interval[]),
    pgbroker.enqueue_linked(text[], bytea[], integer[], interval[], timestamptz[], text[], json[], text[], bigint[],
        text[], text[]),
    pgbroker.enqueue_one(text, bytea, integer, interval, timestamptz, text, json, text, text), pgbroker.erase(bigint),
    pgbroker.find(bigint, text), pgbroker.find_group(bigint, text), pgbroker.finish_step(bigint, integer, text, bytea),
    pgbroker.fire(text[], bigint[], timestamptz[], integer[], text[], timestamptz[], text[]),
    pgbroker.free_cancelled_slots(bigint[], integer[]), pgbroker.free_slots(uuid, text, jsonb),
    pgbroker.gate_head(text), pgbroker.hold_key(pgbroker.job), pgbroker.is_crowded(), pgbroker.is_declared(text),
    pgbroker.is_waiting(bigint), pgbroker.job_counts(text), pgbroker.join_line(pgbroker.job),
    pgbroker.key_room(text, text, text, integer, integer, boolean, timestamptz),
    pgbroker.leased_jobs(uuid, bigint, integer, text[]), pgbroker.leave_line(pgbroker.job),
    pgbroker.live_declarations(), pgbroker.lock_key(text), pgbroker.lock_key_of(bigint, text),
    pgbroker.lock_keys(text[], text[], boolean[], text[]), pgbroker.node_name(uuid),
    pgbroker.open_group(text, text, jsonb, jsonb), pgbroker.open_runs(bigint[], integer[]),
    pgbroker.outbox_backlog(text), pgbroker.outbox_begin(bigint, integer, integer), pgbroker.outbox_messages(uuid),
    pgbroker.outbox_send(uuid, text, bytea, bytea, json, text),
    pgbroker.outbox_settle(bigint, boolean, text, bigint[], text), pgbroker.outbox_take_over(uuid, interval),
    pgbroker.outbox_unpark(uuid, boolean, text), pgbroker.own_functions(text), pgbroker.own_queue(uuid, text),
    pgbroker.own_tables(), pgbroker.payload(bigint),
    pgbroker.peek(text[], integer[], timestamptz[], bigint[], integer[], text[]),
    pgbroker.place_payload(bigint, text, bytea), pgbroker.poll(text[]), pgbroker.promote(timestamptz, integer),
    pgbroker.prune_firings(integer), pgbroker.prune_history(interval), pgbroker.prune_leftovers(interval, integer),
    pgbroker.prune_payloads(integer), pgbroker.put_schedule(jsonb, bigint, boolean), pgbroker.recheck_soon(bigint),
    pgbroker.record_activity(text[], bigint[], bigint[]), pgbroker.refuse_unless(boolean, text),
    pgbroker.relatives(bigint), pgbroker.release_queue(uuid, text, boolean),
    pgbroker.remove_dead_nodes(uuid, interval),
    pgbroker.renew(uuid, boolean, text, interval, text[], integer[], bigint[], jsonb, jsonb),
    pgbroker.requeue(bigint[], integer[], interval[], jsonb[], text[], boolean[], boolean),
    pgbroker.rescue(uuid, interval, bigint[], bigint, integer), pgbroker.resolve(integer),
    pgbroker.retake_key(pgbroker.job, text[]), pgbroker.retry(bigint, text, interval),
    pgbroker.retry_group(bigint, text), pgbroker.run_name(bigint, integer), pgbroker.seal_group(bigint, text),
    pgbroker.search(bigint, text, text, text, text, timestamptz, timestamptz, text, text, bigint, integer),
    pgbroker.settle_child(bigint), pgbroker.settle_group(bigint), pgbroker.settle_parent(bigint, timestamptz),
    pgbroker.sort_into_lines(text, text, boolean, integer), pgbroker.start_suspect(bigint, integer, interval, text),
    pgbroker.state_of(bigint), pgbroker.store_large_payload(bigint, text, bytea),
    pgbroker.succeed(bigint[], integer[], bytea[]), pgbroker.supersede(pgbroker.job, bigint), pgbroker.take_census(),
    pgbroker.take_slots(pgbroker.slot[], jsonb, timestamptz), pgbroker.tell_dependants(bigint[]),
    pgbroker.tenant_of(bigint), pgbroker.trigger_schedule(text, text), pgbroker.unhandled_types(),
    pgbroker.wait_reason(bigint), pgbroker.waiting_tenants(text, text, text[], integer, timestamptz),
    pgbroker.wake_workers(), pgbroker.width(uuid, text);

-- A table's constraints keep their names when it is renamed. From PostgreSQL 18 on, NOT NULL is one too.
DO $$
DECLARE
    old_name text;
    new_name text;
    old_constraint text;
BEGIN
    FOR old_name, new_name IN
        VALUES ('gate', 'type_limit'), ('slot', 'permit'), ('allowance', 'rate_usage'), ('held', 'key_queue'),
               ('line', 'key_head'), ('history_slot', 'history_partition')
    LOOP
        EXECUTE format('ALTER TABLE pgbroker.%I RENAME TO %I', old_name, new_name);
        FOR old_constraint IN
            SELECT conname FROM pg_constraint
            WHERE conrelid = format('pgbroker.%I', new_name)::regclass AND contype IN ('p', 'n')
              AND starts_with(conname, old_name || '_')
        LOOP
            EXECUTE format('ALTER TABLE pgbroker.%I RENAME CONSTRAINT %I TO %I',
                           new_name, old_constraint, new_name || substr(old_constraint, length(old_name) + 1));
        END LOOP;
    END LOOP;
END $$;
ALTER INDEX pgbroker.held_line RENAME TO key_queue_order;
ALTER INDEX pgbroker.line_order RENAME TO key_head_order;
ALTER INDEX pgbroker.slot_key RENAME TO permit_key;
ALTER INDEX pgbroker.allowance_until RENAME TO rate_usage_until;
COMMENT ON TABLE pgbroker.job IS 'Every job that is not in history yet. It has a row in ready, scheduled, blocked, key_queue, failed or receipt, or else it is running.';
COMMENT ON TABLE pgbroker.key_queue IS 'Due jobs of types that are limited by key, in a queue for each key. Jobs without one share the empty key.';
COMMENT ON TABLE pgbroker.key_head IS 'The first queued job of each key that has a free permit. A full key has no row, and so costs a claim nothing.';

ALTER TABLE pgbroker.node ADD version integer NOT NULL DEFAULT 1;
ALTER TABLE pgbroker.node ALTER version DROP DEFAULT;
COMMENT ON COLUMN pgbroker.node.version IS 'The schema version that it was built for. An upgrade that it could not use waits until it has stopped.';

ALTER TABLE pgbroker.step
    ADD occurrence integer NOT NULL DEFAULT 1,
    DROP CONSTRAINT step_pkey,
    ADD PRIMARY KEY (job_id, name, occurrence);
COMMENT ON COLUMN pgbroker.step.occurrence IS 'Counts the steps of one name in a job, from 1.';

ALTER TABLE pgbroker.type_limit ADD renamed_to text COLLATE "C";
COMMENT ON COLUMN pgbroker.type_limit.renamed_to IS 'Set on a former name. Its jobs are in key_queue, permit and rate_usage under this one.';

ALTER TABLE pgbroker.node ADD aliases jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN pgbroker.node.aliases IS 'The former names of its types, as an array for each.';

ALTER TABLE pgbroker.blocked ADD reason text NOT NULL DEFAULT 'PARENTS';
COMMENT ON COLUMN pgbroker.blocked.reason IS 'What it waits for: its PARENTS.';
COMMENT ON TABLE pgbroker.blocked IS 'Jobs that wait for something other than time or a limit.';

CREATE TABLE pgbroker.total_activity (
    at        timestamptz PRIMARY KEY,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    ready     bigint NOT NULL
);
COMMENT ON TABLE pgbroker.total_activity IS 'The sum of activity over all tenants.';
WITH total AS (DELETE FROM pgbroker.activity WHERE tenant = chr(1) RETURNING *)
INSERT INTO pgbroker.total_activity SELECT at, succeeded, failed, ready FROM total;
COMMENT ON TABLE pgbroker.activity IS 'The last quarter of an hour, in steps of five seconds.';

CREATE TABLE pgbroker.retention_request (
    retention interval PRIMARY KEY,
    asked_at  timestamptz NOT NULL
);
COMMENT ON TABLE pgbroker.retention_request IS 'The retentions that worker nodes have lately asked for. The longest is in force.';
-- Version 1 did not record its retention. For a day, in which every node can ask for its own, all that it kept stays.
INSERT INTO pgbroker.retention_request
SELECT clock_timestamp() - min(opened_at) + interval '1 day', clock_timestamp() FROM pgbroker.history_partition;

CREATE TABLE pgbroker.receipt (
    job_id      bigint PRIMARY KEY,
    finished_at timestamptz NOT NULL,
    tenant      text COLLATE "C" NOT NULL
);
COMMENT ON TABLE pgbroker.receipt IS 'Jobs that succeeded in their handler''s transaction, and have yet to move to history.';

ALTER TABLE pgbroker.node_session ADD backends integer[], ADD unnamed_since timestamptz;
COMMENT ON COLUMN pgbroker.node_session.backends IS 'The process ids of the connections on which its handlers'' transactions may have no name.';
COMMENT ON COLUMN pgbroker.node_session.unnamed_since IS 'No such transaction that is still open began before this.';
COMMENT ON COLUMN pgbroker.node.queues IS 'Its containers, as an array of StoredQueue.';
