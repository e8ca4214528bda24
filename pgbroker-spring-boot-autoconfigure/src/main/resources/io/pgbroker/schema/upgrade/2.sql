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
SELECT signature, substring(signature FROM '([a-z_]+)[(]'), '{}'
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
               ('history_slot', 'history_partition')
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
ALTER INDEX pgbroker.slot_key RENAME TO permit_key;
DROP INDEX pgbroker.allowance_until;
CREATE INDEX rate_usage_until ON pgbroker.rate_usage (until) WHERE until > '-infinity';
COMMENT ON TABLE pgbroker.job IS 'Every job that is not in history yet. It has a row in ready, scheduled, blocked, key_queue, failed or receipt, or else it is running.';
COMMENT ON TABLE pgbroker.key_queue IS 'Due jobs of types that are limited by key, in a queue for each key. Jobs without one share the empty key.';

ALTER TABLE pgbroker.node ADD version integer NOT NULL DEFAULT 1;
ALTER TABLE pgbroker.node ALTER version DROP DEFAULT;
COMMENT ON COLUMN pgbroker.node.version IS 'The schema version that it was built for. An upgrade that it could not use waits until it has stopped.';

ALTER TABLE pgbroker.step
    ADD occurrence integer NOT NULL DEFAULT 1, ADD kind text COLLATE "C" NOT NULL DEFAULT 'STEP',
    ADD number integer NOT NULL DEFAULT 1, ADD state text NOT NULL DEFAULT 'SUCCEEDED', ADD started_at timestamptz,
    ADD finished_at timestamptz, ADD until timestamptz, ADD signals text[], ADD signal_id bigint, ADD child_id bigint,
    ADD child jsonb,
    DROP CONSTRAINT step_pkey,
    ADD PRIMARY KEY (job_id, kind, name, occurrence);
-- Each step of version 1 was a transaction of its own, so the oldest of those tells their order.
UPDATE pgbroker.step s SET number = ranked.number
FROM (SELECT job_id, name, row_number() OVER (PARTITION BY job_id ORDER BY age(xmin) DESC, ctid) AS number FROM pgbroker.step) ranked
WHERE (s.job_id, s.name) = (ranked.job_id, ranked.name) AND ranked.number > 1;
CREATE INDEX step_child ON pgbroker.step (child_id) WHERE child_id IS NOT NULL;
COMMENT ON TABLE pgbroker.step IS 'What a job''s handler has done and waited for. It is kept as long as the job.';
COMMENT ON COLUMN pgbroker.step.kind IS 'STEP, SLEEP, SIGNAL or CHILD.';
COMMENT ON COLUMN pgbroker.step.occurrence IS 'Counts the steps of one kind and name in a job, from 1.';
COMMENT ON COLUMN pgbroker.step.number IS 'Orders a job''s steps. Those inside another step have its number.';
COMMENT ON COLUMN pgbroker.step.state IS 'WAITING, SUCCEEDED, TIMED_OUT, FAILED or CANCELLED. A sleep stays WAITING, and is over once until has passed.';
COMMENT ON COLUMN pgbroker.step.value IS 'The result of a step or a child, or the error of a step that FAILED.';
COMMENT ON COLUMN pgbroker.step.until IS 'When a sleep ends, or a wait for a signal times out.';
COMMENT ON COLUMN pgbroker.step.signals IS 'The names of the signals that it waits for.';
COMMENT ON COLUMN pgbroker.step.child IS 'A child that did not succeed, as find gave it then.';

CREATE TABLE pgbroker.signal (
    job_id          bigint NOT NULL,
    id              bigint NOT NULL,
    sent_at         timestamptz NOT NULL,
    read_at         timestamptz,
    name            text COLLATE "C" NOT NULL,
    value           bytea NOT NULL,
    idempotency_key text COLLATE "C",
    tenant          text COLLATE "C" NOT NULL,
    PRIMARY KEY (job_id, id)
);
CREATE INDEX signal_unread ON pgbroker.signal (job_id, id) WHERE read_at IS NULL;
CREATE UNIQUE INDEX signal_idempotency ON pgbroker.signal (job_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
COMMENT ON TABLE pgbroker.signal IS 'What was sent to a job. It is kept as long as the job.';
COMMENT ON COLUMN pgbroker.signal.id IS 'From the sequence of jobs, so the oldest has the lowest.';

ALTER TABLE pgbroker.type_limit ADD renamed_to text COLLATE "C";
COMMENT ON COLUMN pgbroker.type_limit.renamed_to IS 'Set on a former name. Its jobs are in key_queue, permit and rate_usage under this one.';

-- The first claim of each limited type fills admission, limit_lane and key_head.
ALTER TABLE pgbroker.type_limit DROP applied, DROP next_at, DROP next_tenant, ADD clock_offset interval NOT NULL DEFAULT '0';
COMMENT ON COLUMN pgbroker.type_limit.clock_offset IS 'How far the database''s clock has stepped back. The type''s rates run on a clock that has not.';
DROP TABLE pgbroker.line;

CREATE SEQUENCE pgbroker.limit_version;
COMMENT ON SEQUENCE pgbroker.limit_version IS 'Numbers the rows that claims replace. A search for the highest passes none of the dead ones that an old snapshot keeps.';

CREATE TABLE pgbroker.admission (
    type              text COLLATE "C" NOT NULL,
    version           bigint NOT NULL,
    node_id           uuid,
    lease_number      bigint,
    clock             timestamptz NOT NULL,
    limits            jsonb NOT NULL,
    names             text[] NOT NULL,
    by_key            boolean NOT NULL,
    has_holds         boolean NOT NULL,
    has_backlog       boolean NOT NULL,
    running           bigint[] NOT NULL,
    seen              pg_snapshot NOT NULL,
    marked_from       xid8 NOT NULL,
    server_started_at timestamptz NOT NULL,
    scanned_at        timestamptz NOT NULL,
    first_turn        bigint NOT NULL,
    opened_until      timestamptz NOT NULL,
    review_tenant     text COLLATE "C",
    review_key        text COLLATE "C",
    next_at           timestamptz,
    PRIMARY KEY (type, version)
);
COMMENT ON TABLE pgbroker.admission IS 'What the last claim of each limited type saw, and where the next one goes on.';
COMMENT ON COLUMN pgbroker.admission.names IS 'The type''s own name, and its former ones.';
COMMENT ON COLUMN pgbroker.admission.by_key IS 'Whether its jobs pass through key_queue.';
COMMENT ON COLUMN pgbroker.admission.has_backlog IS 'Whether an ordered type may have queued jobs from before it was ordered.';
COMMENT ON COLUMN pgbroker.admission.scanned_at IS 'When the first ready job of each tenant was last looked up.';
COMMENT ON COLUMN pgbroker.admission.running IS 'The permits whose runs were not over.';
COMMENT ON COLUMN pgbroker.admission.seen IS 'The transactions whose ready jobs limit_lane knows of.';
COMMENT ON COLUMN pgbroker.admission.marked_from IS 'Earlier transactions may not have seen that the type has limits.';
COMMENT ON COLUMN pgbroker.admission.first_turn IS 'No lane has an earlier turn.';
COMMENT ON COLUMN pgbroker.admission.opened_until IS 'No key has an earlier open_at.';
COMMENT ON COLUMN pgbroker.admission.review_key IS 'With review_tenant: the keys from this one on have yet to be checked against new limits.';
COMMENT ON COLUMN pgbroker.admission.next_at IS 'When time alone lets another job through, by the database''s clock.';
ALTER TABLE pgbroker.admission ALTER running SET STORAGE EXTERNAL;

CREATE TABLE pgbroker.limit_lane (
    type         text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL,
    version      bigint NOT NULL,
    turn         bigint,
    ready_rank   integer,
    ready_run_at timestamptz,
    ready_id     bigint,
    open_rank    integer,
    open_run_at  timestamptz,
    open_id      bigint,
    PRIMARY KEY (type, tenant, version)
);
CREATE INDEX limit_lane_turn ON pgbroker.limit_lane (type, turn) WHERE turn IS NOT NULL;
COMMENT ON TABLE pgbroker.limit_lane IS 'Where each tenant''s jobs of a limited type begin.';
COMMENT ON COLUMN pgbroker.limit_lane.turn IS 'Its place among the lanes that have work, or null if it has none.';
COMMENT ON COLUMN pgbroker.limit_lane.ready_id IS 'With ready_rank and ready_run_at: no job in ready comes before this. Null if there is none.';
COMMENT ON COLUMN pgbroker.limit_lane.open_id IS 'With open_rank and open_run_at: no key that has room comes before this. Null if there is none.';

CREATE TABLE pgbroker.key_head (
    type    text COLLATE "C" NOT NULL,
    tenant  text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    permits integer NOT NULL,
    room    integer NOT NULL,
    open_at timestamptz,
    turn    bigint,
    rank    integer,
    run_at  timestamptz,
    id      bigint,
    PRIMARY KEY (type, tenant, key, version)
);
CREATE INDEX key_head_order ON pgbroker.key_head (type, tenant, rank, run_at, id) WHERE room > 0;
CREATE INDEX key_head_opening ON pgbroker.key_head (type, open_at) WHERE open_at IS NOT NULL;
COMMENT ON TABLE pgbroker.key_head IS 'Each key that has queued jobs or permits. One without room costs a claim nothing.';
COMMENT ON COLUMN pgbroker.key_head.room IS 'How many of its jobs may start. It is 0 if it has none.';
COMMENT ON COLUMN pgbroker.key_head.open_at IS 'When its rate limit or hold lets it go on, if nothing else stops it.';
COMMENT ON COLUMN pgbroker.key_head.id IS 'With turn, rank and run_at: its first queued job, which a claim, cancel or merge may have taken since.';

CREATE TABLE pgbroker.abandoned_permit (
    type   text COLLATE "C" NOT NULL,
    id     bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    PRIMARY KEY (type, id)
);
COMMENT ON TABLE pgbroker.abandoned_permit IS 'Permits whose jobs were cancelled between two runs. Marking the permit itself would lock it.';

-- Version 1 gave the jobs of an ordered type the time 'epoch', and the rank -2 to one that had begun.
DROP INDEX pgbroker.held_line;
ALTER TABLE pgbroker.key_queue ADD turn bigint NOT NULL DEFAULT 9223372036854775807;
UPDATE pgbroker.key_queue q SET (turn, rank, run_at) = (CASE WHEN q.rank = -2 THEN 0 ELSE q.id END, ~j.priority, j.run_at)
FROM pgbroker.job j WHERE j.id = q.id AND q.run_at = 'epoch';
COMMENT ON COLUMN pgbroker.key_queue.turn IS 'Decides before priority. For an ordered type it is the id, or 0 once the job has begun. Other jobs share the last turn.';
COMMENT ON COLUMN pgbroker.key_queue.rank IS NULL;
ALTER TABLE pgbroker.permit ADD claimed_at timestamptz, ADD refundable boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN pgbroker.permit.refundable IS 'It counts against a rate, and its worker has yet to say that it starts.';
ALTER TABLE pgbroker.rate_usage ADD last_at timestamptz;
UPDATE pgbroker.rate_usage SET last_at = clock_timestamp() WHERE kind <> 'HOLD';
COMMENT ON COLUMN pgbroker.rate_usage.last_at IS 'The latest of these starts. They count for one period from then, of the limit that is in force.';
DO $$
DECLARE
    keyed text;
BEGIN
    FOREACH keyed IN ARRAY ARRAY['key_queue', 'permit', 'rate_usage'] LOOP
        -- As short_key does.
        EXECUTE format('UPDATE pgbroker.%I SET key = rpad(encode(sha256(convert_to(key, ''UTF8'')), ''hex''), 513, ''.'')
                        WHERE octet_length(key) > 1024', keyed);
    END LOOP;
END $$;
CREATE INDEX key_queue_order ON pgbroker.key_queue (type, tenant, key, turn, rank, run_at, id) WHERE type IS NOT NULL;

ALTER TABLE pgbroker.ready ADD added_by xid8;
CREATE INDEX ready_added ON pgbroker.ready (type, added_by) WHERE added_by IS NOT NULL;
COMMENT ON COLUMN pgbroker.ready.added_by IS 'For a type that has limits, the transaction that made it ready. A claim finds the new jobs by that.';

ALTER TABLE pgbroker.node ADD aliases jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN pgbroker.node.aliases IS 'The former names of its types, as an array for each.';
ALTER TABLE pgbroker.node ADD payload_fields jsonb;
COMMENT ON COLUMN pgbroker.node.payload_fields IS 'By type, the names of the fields that it reads, a fingerprint of the payload''s classes, and a generation that is higher for classes that joined the cluster later. Null until it has said.';

ALTER TABLE pgbroker.blocked
    ADD reason text NOT NULL DEFAULT 'PARENTS', ADD step_name text COLLATE "C", ADD step_occurrence integer, ADD until timestamptz;
CREATE INDEX blocked_until ON pgbroker.blocked (until) WHERE until IS NOT NULL;
COMMENT ON COLUMN pgbroker.blocked.reason IS 'What it waits for: its PARENTS, a SIGNAL or a CHILD.';
COMMENT ON COLUMN pgbroker.blocked.step_name IS 'With step_occurrence: the step that waits for the signal or the child.';
COMMENT ON COLUMN pgbroker.blocked.until IS 'When that wait times out.';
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
    tenant      text COLLATE "C" NOT NULL,
    run_millis  integer,
    node        integer
);
COMMENT ON TABLE pgbroker.receipt IS 'Jobs that succeeded in their handler''s transaction, and have yet to move to history.';

ALTER TABLE pgbroker.node_session ADD backends integer[], ADD unnamed_since timestamptz;
COMMENT ON COLUMN pgbroker.node_session.backends IS 'The process ids of the connections on which its handlers'' transactions may have no name.';
COMMENT ON COLUMN pgbroker.node_session.unnamed_since IS 'No such transaction that is still open began before this.';
COMMENT ON COLUMN pgbroker.node.queues IS 'Its containers, as an array of StoredQueue.';

ALTER TABLE pgbroker.job_key ADD released_id bigint;
-- As short_key, which is not installed yet.
UPDATE pgbroker.job_key SET name = rpad(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 513, '.') WHERE octet_length(name) > 1024;
COMMENT ON COLUMN pgbroker.job_key.name IS 'The key in its short form.';
COMMENT ON COLUMN pgbroker.job_key.released_id IS 'The last job that requests stopped merging into, so that it could start.';

CREATE TABLE pgbroker.key_note (
    job_id bigint NOT NULL,
    note   text NOT NULL,
    tenant text COLLATE "C" NOT NULL
);
CREATE INDEX key_note_job ON pgbroker.key_note (job_id);
ALTER TABLE pgbroker.key_note REPLICA IDENTITY FULL;
COMMENT ON TABLE pgbroker.key_note IS 'Waiting jobs with a unique key that the resolver will look at again. It has no key, so that adding to it never waits.';
COMMENT ON COLUMN pgbroker.key_note.note IS 'HELD: a transaction had its key at the last look. REQUEUED or RETRIED: it went back to wait, and has yet to meet its twin.';

CREATE TABLE pgbroker.group_addition (
    group_id bigint NOT NULL,
    job_id   bigint,
    tenant   text COLLATE "C" NOT NULL,
    CONSTRAINT group_addition_overlap
        EXCLUDE USING gist (int8range(group_id, group_id, '[]') WITH &&, int8range(job_id, job_id, '[]') WITH &&)
);
CREATE INDEX group_addition_group ON pgbroker.group_addition (group_id);
ALTER TABLE pgbroker.group_addition REPLICA IDENTITY FULL;
COMMENT ON TABLE pgbroker.group_addition IS 'A row for each statement that added members, by which a cancel notices those that its snapshot hides.';
COMMENT ON COLUMN pgbroker.group_addition.job_id IS 'One of those members. Null overlaps every row of the group.';

ALTER TABLE pgbroker.recheck ADD failures integer NOT NULL DEFAULT 0, ADD error text;
ALTER TABLE pgbroker.recheck SET (toast.vacuum_truncate = off);
CREATE INDEX recheck_subject ON pgbroker.recheck (id);
CREATE INDEX recheck_failing ON pgbroker.recheck (id) WHERE failures > 0;
COMMENT ON COLUMN pgbroker.recheck.failures IS 'How often in a row looking at it has failed.';
COMMENT ON COLUMN pgbroker.recheck.error IS 'Why it failed last.';

ALTER TABLE pgbroker.history_partition ADD deleted_to bigint, ADD swept_to bigint;
COMMENT ON COLUMN pgbroker.history_partition.deleted_to IS 'While its rows are deleted because it cannot be truncated: the last id that is gone.';
COMMENT ON COLUMN pgbroker.history_partition.swept_to IS 'Set when it is emptied, until the steps and signals of its jobs are gone too: the last job that was looked at.';

COMMENT ON COLUMN pgbroker.outbox_relay.problem IS 'Why a relay last gave up, until a batch is acknowledged or the outbox is found empty.';

CREATE INDEX job_by_key ON pgbroker.job (key, type, (tenant::name)) WHERE key IS NOT NULL;
CREATE INDEX history_by_key ON pgbroker.history (key, id) WHERE key IS NOT NULL;

DROP INDEX pgbroker.schedule_due;
ALTER TABLE pgbroker.schedule ADD delay_millis bigint, ADD starts_at timestamptz, ADD ends_at timestamptz;
ALTER TABLE pgbroker.schedule
    DROP CONSTRAINT schedule_timing,
    ADD CONSTRAINT schedule_timing CHECK (
        num_nonnulls(cron, rate_millis, delay_millis) = 1 AND (cron IS NULL OR zone IS NOT NULL)
        AND coalesce(rate_millis, delay_millis, 100) BETWEEN 100 AND 3153600000000);
CREATE INDEX schedule_due ON pgbroker.schedule (next_at, name, tenant) WHERE NOT paused AND NOT dormant AND (next_at > ends_at) IS NOT TRUE;
COMMENT ON COLUMN pgbroker.schedule.planned IS 'Whether next_at is a firing. After a change it is the instant to look on from, until a node has done that. For a fixed delay it is when to see whether the last job has ended.';
COMMENT ON COLUMN pgbroker.schedule.delay_millis IS 'The time from the end of one job to the next firing.';
COMMENT ON COLUMN pgbroker.schedule.ends_at IS 'The schedule has ended once next_at is past this. It keeps next_at, so that a fixed rate is in step if the end is moved.';

ALTER TABLE pgbroker.job ADD cause text COLLATE "C", ADD root_cause text COLLATE "C";
COMMENT ON COLUMN pgbroker.job.cause IS 'The class of its last error. It is also in errors, which is too large to read for a count. Null if version 1 stored that error.';
COMMENT ON COLUMN pgbroker.job.root_cause IS 'With cause: the class of that error''s innermost cause, or of the error itself.';
CREATE INDEX job_with_errors ON pgbroker.job (id) WHERE attempt > 0;

ALTER TABLE pgbroker.history ADD start_millis integer, ADD run_millis integer, ADD node integer;
COMMENT ON COLUMN pgbroker.history.start_millis IS 'How long before finished_at the run that succeeded began.';
COMMENT ON COLUMN pgbroker.history.run_millis IS 'How long its handler took. The success is recorded a little later.';
COMMENT ON COLUMN pgbroker.history.node IS 'The node of that run, as a number in node_name.';

CREATE TABLE pgbroker.node_name (
    number  integer PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    name    text NOT NULL
);
COMMENT ON TABLE pgbroker.node_name IS 'The nodes that history names by a number, which keeps its rows short. They outlast their rows in node.';

ALTER TABLE pgbroker.lease ADD claimed_at timestamptz;
CREATE INDEX firing_job ON pgbroker.firing USING hash (job_id);

CREATE INDEX firing_by_schedule ON pgbroker.firing (tenant, schedule, job_id) WHERE job_id IS NOT NULL;
ALTER TABLE pgbroker.outbox ADD retries integer NOT NULL DEFAULT 0;
ALTER TABLE pgbroker.outbox_parked ADD retries integer NOT NULL DEFAULT 0;
COMMENT ON COLUMN pgbroker.outbox.retries IS 'How often it was queued again after Kafka had refused it, here and in outbox_parked.';
ALTER TABLE pgbroker.outbox_relay ADD weakness text;
COMMENT ON COLUMN pgbroker.outbox_relay.weakness IS 'How the marker topic was less safe than it should be, when a relay last looked.';

CREATE TABLE pgbroker.group_history (
    group_id  bigint NOT NULL,
    first_id  bigint NOT NULL,
    last_id   bigint NOT NULL,
    span_bits integer NOT NULL,
    job_ids   bigint[] NOT NULL,
    tenant    text COLLATE "C" NOT NULL
);
CREATE INDEX group_history_group ON pgbroker.group_history (group_id);
-- A range would be simpler, but its operators are not leakproof, and so reach no index under row-level security.
CREATE INDEX group_history_span ON pgbroker.group_history (span_bits, first_id, last_id);
ALTER TABLE pgbroker.group_history REPLICA IDENTITY FULL;
COMMENT ON TABLE pgbroker.group_history IS 'A row for each batch of ended members that has left group_member. It is kept as long as the group.';
COMMENT ON COLUMN pgbroker.group_history.first_id IS 'The least of job_ids. last_id is the greatest.';
COMMENT ON COLUMN pgbroker.group_history.span_bits IS 'How many binary digits last_id - first_id has, which says how far below a member first_id can be.';

-- The next count fills it again.
DELETE FROM pgbroker.census;
ALTER TABLE pgbroker.census DROP COLUMN cause, DROP COLUMN newest_id, ADD PRIMARY KEY (tenant, type, state);
UPDATE pgbroker.installation SET (census_at, next_census_at) = (NULL, NULL);
ALTER TABLE pgbroker.installation ADD error_census_at timestamptz, ADD next_error_census_at timestamptz;

CREATE TABLE pgbroker.error_census (
    tenant     text COLLATE "C" NOT NULL,
    type       text COLLATE "C" NOT NULL,
    has_failed boolean NOT NULL,
    cause      text COLLATE "C" NOT NULL,
    root_cause text COLLATE "C" NOT NULL,
    jobs       bigint NOT NULL,
    newest_id  bigint NOT NULL,
    PRIMARY KEY (tenant, type, has_failed, cause, root_cause)
);
COMMENT ON TABLE pgbroker.error_census IS 'The failed and the retrying jobs by their last error, as of installation.error_census_at.';

CREATE TABLE pgbroker.history_count (
    slot       smallint PRIMARY KEY,
    opened_at  timestamptz NOT NULL,
    counted_at timestamptz,
    began_at   timestamptz,
    after_id   bigint,
    last_id    bigint,
    paused_at  timestamptz,
    resume_at  timestamptz
);
COMMENT ON TABLE pgbroker.history_count IS 'How far the counting of each history partition has got.';
COMMENT ON COLUMN pgbroker.history_count.opened_at IS 'As in history_partition. Once they differ, the jobs that were counted are gone.';
COMMENT ON COLUMN pgbroker.history_count.counted_at IS 'When the last complete count began.';
COMMENT ON COLUMN pgbroker.history_count.began_at IS 'When the count that is under way began. It has yet to read the jobs after after_id, up to last_id.';

CREATE TABLE pgbroker.history_census (
    slot        smallint NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    type        text COLLATE "C" NOT NULL,
    cancelled   boolean NOT NULL,
    jobs        bigint NOT NULL,
    jobs_so_far bigint NOT NULL,
    PRIMARY KEY (slot, tenant, type, cancelled)
);
COMMENT ON TABLE pgbroker.history_census IS 'The jobs in each history partition, by its last complete count and by the one that is under way.';

CREATE TABLE pgbroker.lost_node (
    id           uuid PRIMARY KEY,
    renewed_at   timestamptz NOT NULL,
    connected_at timestamptz NOT NULL,
    name         text NOT NULL,
    queues       jsonb NOT NULL
);
COMMENT ON TABLE pgbroker.lost_node IS 'Nodes that others have declared dead, as they last were. They are shown for a day.';

CREATE TABLE pgbroker.statistics (
    at           timestamptz NOT NULL,
    succeeded    bigint NOT NULL,
    failed       bigint NOT NULL,
    claims       bigint NOT NULL,
    wait_seconds double precision NOT NULL,
    longest_wait double precision NOT NULL,
    runs         bigint NOT NULL,
    run_seconds  double precision NOT NULL,
    longest_run  double precision NOT NULL,
    period       text COLLATE "C" NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, kind, name, period, at)
);
CREATE INDEX statistics_age ON pgbroker.statistics (period, at);
COMMENT ON TABLE pgbroker.statistics IS 'What one tenant''s jobs of a TYPE or QUEUE did in the step of time that begins at "at". A step without work has no row.';
COMMENT ON COLUMN pgbroker.statistics.period IS 'HOUR, DAY or RETENTION: how long the row is kept. statistics_steps gives the length of its step.';

CREATE TABLE pgbroker.total_statistics (
    at           timestamptz NOT NULL,
    succeeded    bigint NOT NULL,
    failed       bigint NOT NULL,
    claims       bigint NOT NULL,
    wait_seconds double precision NOT NULL,
    longest_wait double precision NOT NULL,
    runs         bigint NOT NULL,
    run_seconds  double precision NOT NULL,
    longest_run  double precision NOT NULL,
    period       text COLLATE "C" NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, name, period, at)
);
CREATE INDEX total_statistics_age ON pgbroker.total_statistics (period, at);
COMMENT ON TABLE pgbroker.total_statistics IS 'The same as statistics for all tenants together, in shorter steps.';
