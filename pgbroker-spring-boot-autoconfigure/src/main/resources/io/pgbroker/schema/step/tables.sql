CREATE TABLE pgbroker.step (
    job_id      bigint NOT NULL,
    name        text COLLATE "C" NOT NULL,
    value       bytea,
    tenant      text COLLATE "C" NOT NULL DEFAULT '',
    occurrence  integer NOT NULL DEFAULT 1,
    kind        text COLLATE "C" NOT NULL DEFAULT 'STEP',
    number      integer NOT NULL DEFAULT 1,
    state       text NOT NULL DEFAULT 'SUCCEEDED',
    started_at  timestamptz,
    finished_at timestamptz,
    until       timestamptz,
    signals     text[],
    signal_id   bigint,
    child_id    bigint,
    child       jsonb,
    PRIMARY KEY (job_id, kind, name, occurrence)
);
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
