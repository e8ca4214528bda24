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
    queues       jsonb NOT NULL,
    version      integer NOT NULL,
    aliases      jsonb NOT NULL DEFAULT '{}',
    payload_fields jsonb
);
COMMENT ON TABLE pgbroker.node IS 'Worker nodes. The leases of a node that has no row here are rescued.';
COMMENT ON COLUMN pgbroker.node.aliases IS 'The former names of its types, as an array for each.';
COMMENT ON COLUMN pgbroker.node.payload_fields IS 'By type, the names of the fields that it reads, a fingerprint of the payload''s classes, and a generation that is higher for classes that joined the cluster later. Null until it has said.';
COMMENT ON COLUMN pgbroker.node.connected_at IS 'When its session began: since when it knows that others could connect too.';
COMMENT ON COLUMN pgbroker.node.steady_since IS 'Since when its heartbeats have had no long gap: the time for which it knows that others could renew too.';
COMMENT ON COLUMN pgbroker.node.types IS 'The job types that it has handlers for.';
COMMENT ON COLUMN pgbroker.node.widths IS 'For each of its types, how many jobs its workers can run at once.';
COMMENT ON COLUMN pgbroker.node.queues IS 'Its containers, as an array of StoredQueue.';
COMMENT ON COLUMN pgbroker.node.limits IS 'The limits on its handlers, by type.';
COMMENT ON COLUMN pgbroker.node.declarations IS 'The schedules that it declares, as ids in schedule_declaration.';
COMMENT ON COLUMN pgbroker.node.version IS 'The schema version that it was built for. An upgrade that it could not use waits until it has stopped.';

CREATE UNLOGGED TABLE pgbroker.node_session (
    node_id           uuid PRIMARY KEY REFERENCES pgbroker.node ON DELETE CASCADE,
    server_started_at timestamptz NOT NULL,
    backends          integer[],
    unnamed_since     timestamptz
);
COMMENT ON TABLE pgbroker.node_session IS 'Nodes that took their session lock. Unlogged, so that a crash or failover, which drops the locks, drops these rows too.';
COMMENT ON COLUMN pgbroker.node_session.backends IS 'The process ids of the connections on which its handlers'' transactions may have no name.';
COMMENT ON COLUMN pgbroker.node_session.unnamed_since IS 'No such transaction that is still open began before this.';

CREATE TABLE pgbroker.queue_owner (
    queue   text PRIMARY KEY,
    node_id uuid NOT NULL REFERENCES pgbroker.node ON DELETE CASCADE
);
COMMENT ON TABLE pgbroker.queue_owner IS 'Who works each exclusive queue. The row outlasts the session lock until its node has drained or is declared dead.';

CREATE TABLE pgbroker.lost_node (
    id           uuid PRIMARY KEY,
    renewed_at   timestamptz NOT NULL,
    connected_at timestamptz NOT NULL,
    name         text NOT NULL,
    queues       jsonb NOT NULL
);
COMMENT ON TABLE pgbroker.lost_node IS 'Nodes that others have declared dead, as they last were. They are shown for a day.';
