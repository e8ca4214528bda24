CREATE TABLE pgbroker.census (
    tenant    text COLLATE "C" NOT NULL,
    type      text COLLATE "C" NOT NULL,
    state     text COLLATE "C" NOT NULL,
    cause     text COLLATE "C" NOT NULL,
    jobs      bigint NOT NULL,
    oldest    timestamptz,
    newest_id bigint NOT NULL,
    PRIMARY KEY (tenant, type, state, cause)
);
COMMENT ON TABLE pgbroker.census IS 'The live jobs as of installation.census_at, for when there are too many to count on demand.';

CREATE TABLE pgbroker.activity (
    at        timestamptz NOT NULL,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    ready     bigint NOT NULL,
    tenant    text COLLATE "C" NOT NULL,
    PRIMARY KEY (at, tenant)
);
COMMENT ON TABLE pgbroker.activity IS 'The last quarter of an hour, in steps of five seconds.';

CREATE TABLE pgbroker.total_activity (
    at        timestamptz PRIMARY KEY,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    ready     bigint NOT NULL
);
COMMENT ON TABLE pgbroker.total_activity IS 'The sum of activity over all tenants.';
