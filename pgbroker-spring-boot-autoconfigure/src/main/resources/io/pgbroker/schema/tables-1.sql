DO $$
BEGIN
    -- IF NOT EXISTS would need the privilege to create one even so.
    IF to_regnamespace(rtrim('pgbroker.', '.')) IS NULL THEN
        EXECUTE 'CREATE SCHEMA ' || rtrim('pgbroker.', '.');
    END IF;
END $$;

CREATE TABLE pgbroker.schema_version (
    version          integer PRIMARY KEY,
    compatible_since integer NOT NULL
);
COMMENT ON TABLE pgbroker.schema_version IS 'One row for each migration that was applied.';
COMMENT ON COLUMN pgbroker.schema_version.compatible_since IS 'Nodes built for this version or a later one can use the schema.';
INSERT INTO pgbroker.schema_version VALUES (1, 1);

CREATE TABLE pgbroker.installation (
    id                uuid PRIMARY KEY,
    max_payload_bytes integer NOT NULL,
    census_at         timestamptz,
    next_census_at    timestamptz
);
COMMENT ON TABLE pgbroker.installation IS 'One row.';
COMMENT ON COLUMN pgbroker.installation.max_payload_bytes IS 'The limit for SQL callers: that of the worker node that started last.';
INSERT INTO pgbroker.installation VALUES (gen_random_uuid(), 1048576);

CREATE SEQUENCE pgbroker.last_wake_up;
COMMENT ON SEQUENCE pgbroker.last_wake_up IS 'When a SQL caller last notified. A sequence, since setting one locks nothing.';

CREATE SEQUENCE pgbroker.last_waker;
COMMENT ON SEQUENCE pgbroker.last_waker IS 'The transaction that did.';

-- Ids rise in the order of the calls only while each session caches one.
CREATE SEQUENCE pgbroker.job_id CACHE 1;

CREATE TABLE pgbroker.job (
    id            bigint PRIMARY KEY,
    enqueued_at   timestamptz NOT NULL,
    scheduled_for timestamptz NOT NULL,
    run_at        timestamptz NOT NULL,
    priority      integer NOT NULL,
    token         integer NOT NULL DEFAULT 0,
    attempt       integer NOT NULL DEFAULT 0,
    rescues       integer NOT NULL DEFAULT 0,
    type          text COLLATE "C" NOT NULL,
    payload       bytea,
    key           text COLLATE "C",
    headers       json,
    errors        jsonb,
    unique_key    text COLLATE "C",
    started_at    timestamptz,
    crash_delay   interval,
    on_failure    text,
    tenant        text COLLATE "C" NOT NULL DEFAULT ''
);
COMMENT ON TABLE pgbroker.job IS 'Every job that has not succeeded or been cancelled. It has a row in ready, scheduled, blocked, held or failed, or else it is running.';
COMMENT ON COLUMN pgbroker.job.tenant IS 'Empty for no tenant, here and in every other table.';
COMMENT ON COLUMN pgbroker.job.scheduled_for IS 'When it was first meant to run.';
COMMENT ON COLUMN pgbroker.job.run_at IS 'When it is, or last was, due: its place among the jobs of its priority.';
COMMENT ON COLUMN pgbroker.job.payload IS 'Null if it is in large_payload, here and in history.';
COMMENT ON COLUMN pgbroker.job.token IS 'Rises whenever the job goes back to wait. An outcome counts only if it names the current token.';
COMMENT ON COLUMN pgbroker.job.attempt IS 'Attempts that have failed.';
COMMENT ON COLUMN pgbroker.job.rescues IS 'Nodes that died holding this job since a handler last reported on it.';
COMMENT ON COLUMN pgbroker.job.errors IS 'The errors of the latest 25 failed attempts, oldest first.';
COMMENT ON COLUMN pgbroker.job.started_at IS 'Set while a job that is suspected of killing nodes runs. Only then does a crash cost an attempt.';
COMMENT ON COLUMN pgbroker.job.crash_delay IS 'With started_at: the wait after a crash, or null if a crash fails the job.';
COMMENT ON COLUMN pgbroker.job.on_failure IS 'With started_at: the type of job to enqueue if a crash fails this one.';

CREATE TABLE pgbroker.large_payload (
    job_id    bigint PRIMARY KEY,
    needed_at timestamptz NOT NULL,
    tenant    text COLLATE "C" NOT NULL DEFAULT '',
    value     bytea NOT NULL
);
CREATE INDEX large_payload_needed ON pgbroker.large_payload (needed_at);
COMMENT ON TABLE pgbroker.large_payload IS 'Payloads that stay where they are when their job moves to history.';
COMMENT ON COLUMN pgbroker.large_payload.needed_at IS 'When its job was last known to be live. It is kept while history reaches back that far.';

CREATE TABLE pgbroker.ready (
    run_at timestamptz NOT NULL,
    id     bigint NOT NULL,
    rank   integer NOT NULL,
    token  integer NOT NULL,
    type   text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (type, tenant, rank, run_at, id)
);
COMMENT ON TABLE pgbroker.ready IS 'Jobs that a worker may claim, in a lane for each type and tenant, in the order in which they run.';
COMMENT ON COLUMN pgbroker.ready.rank IS '~priority, so that one ascending row comparison gives the order.';

CREATE TABLE pgbroker.scheduled (
    run_at timestamptz NOT NULL,
    id     bigint NOT NULL,
    rank   integer NOT NULL,
    token  integer NOT NULL,
    type   text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (run_at, id)
);
COMMENT ON TABLE pgbroker.scheduled IS 'Jobs that move to ready when their time comes. Until then they cost a claim nothing.';

CREATE TABLE pgbroker.failed (
    id        bigint PRIMARY KEY,
    failed_at timestamptz NOT NULL,
    tenant    text COLLATE "C" NOT NULL DEFAULT '',
    type      text COLLATE "C" NOT NULL DEFAULT '',
    cause     text COLLATE "C" NOT NULL DEFAULT ''
);
COMMENT ON TABLE pgbroker.failed IS 'Jobs that wait for someone to retry or cancel them.';
COMMENT ON COLUMN pgbroker.failed.cause IS 'The class of its last error.';

CREATE TABLE pgbroker.node (
    id           uuid PRIMARY KEY,
    renewed_at   timestamptz NOT NULL,
    connected_at timestamptz NOT NULL,
    steady_since timestamptz NOT NULL,
    lease        interval NOT NULL,
    name         text NOT NULL,
    types        text[] NOT NULL,
    widths       integer[] NOT NULL DEFAULT '{}',
    declarations bigint[] NOT NULL,
    limits       jsonb NOT NULL,
    queues       jsonb NOT NULL
);
COMMENT ON TABLE pgbroker.node IS 'Worker nodes. The leases of a node that has no row here are rescued.';
COMMENT ON COLUMN pgbroker.node.connected_at IS 'When its session began: since when it knows that others could connect too.';
COMMENT ON COLUMN pgbroker.node.steady_since IS 'Since when its heartbeats have had no long gap: the time for which it knows that others could renew too.';
COMMENT ON COLUMN pgbroker.node.types IS 'The job types that it has handlers for.';
COMMENT ON COLUMN pgbroker.node.widths IS 'For each of its types, how many jobs its workers can run at once.';
COMMENT ON COLUMN pgbroker.node.queues IS 'Its containers, as an array of JobNode.Queue.';
COMMENT ON COLUMN pgbroker.node.limits IS 'The limits on its handlers, by type.';
COMMENT ON COLUMN pgbroker.node.declarations IS 'The schedules that it declares, as ids in schedule_declaration.';

CREATE UNLOGGED TABLE pgbroker.node_session (
    node_id           uuid PRIMARY KEY REFERENCES pgbroker.node ON DELETE CASCADE,
    server_started_at timestamptz NOT NULL
);
COMMENT ON TABLE pgbroker.node_session IS 'Nodes that took their session lock. Unlogged, so that a crash or failover, which drops the locks, drops these rows too.';

CREATE TABLE pgbroker.queue_owner (
    queue   text PRIMARY KEY,
    node_id uuid NOT NULL REFERENCES pgbroker.node ON DELETE CASCADE
);
COMMENT ON TABLE pgbroker.queue_owner IS 'Who works each exclusive queue. The row outlasts the session lock until its node has drained or is declared dead.';

CREATE TABLE pgbroker.lease (
    node_id uuid NOT NULL,
    number  bigint NOT NULL,
    job_ids bigint[] NOT NULL,
    tokens  integer[] NOT NULL,
    PRIMARY KEY (node_id, number)
);
COMMENT ON TABLE pgbroker.lease IS 'One row for each claim. It still lists jobs that have moved on; their tokens tell.';
COMMENT ON COLUMN pgbroker.lease.number IS 'Counted by the node, so that it can recognise a claim whose reply it never got.';
ALTER TABLE pgbroker.lease ALTER job_ids SET STORAGE EXTERNAL, ALTER tokens SET STORAGE EXTERNAL;

CREATE TABLE pgbroker.history_slot (
    slot      smallint PRIMARY KEY,
    opened_at timestamptz,
    closed_at timestamptz
);
COMMENT ON TABLE pgbroker.history_slot IS 'The ring of history partitions. One is open, some are closed, and those never opened are empty.';

CREATE TABLE pgbroker.history (
    id          bigint NOT NULL,
    enqueued_at timestamptz NOT NULL,
    run_at      timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    priority    integer NOT NULL,
    attempt     integer NOT NULL,
    slot        smallint NOT NULL,
    cancelled   boolean NOT NULL,
    type        text COLLATE "C" NOT NULL,
    payload     bytea,
    key         text COLLATE "C",
    headers     json,
    errors      jsonb,
    tenant      text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (id, slot)
) PARTITION BY LIST (slot);
COMMENT ON TABLE pgbroker.history IS 'Jobs that succeeded or were cancelled, until their partition is truncated.';

DO $$
BEGIN
    FOR slot IN 0..7 LOOP
        EXECUTE format('CREATE TABLE pgbroker.history_%s PARTITION OF pgbroker.history FOR VALUES IN (%s)', slot, slot);
        INSERT INTO pgbroker.history_slot VALUES (slot, CASE WHEN slot = 0 THEN clock_timestamp() END);
    END LOOP;
END $$;
