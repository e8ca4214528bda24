CREATE TABLE pgbroker.progress (
    job_id bigint PRIMARY KEY,
    done   bigint NOT NULL,
    total  bigint NOT NULL,
    token  integer NOT NULL,
    note   text NOT NULL,
    tenant text COLLATE "C" NOT NULL
);
COMMENT ON TABLE pgbroker.progress IS 'What a run last reported. Apart from job, whose row its own transaction is yet to delete.';
