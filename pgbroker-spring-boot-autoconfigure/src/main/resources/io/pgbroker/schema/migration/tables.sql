CREATE TABLE pgbroker.schema_version (
    version          integer PRIMARY KEY,
    compatible_since integer NOT NULL,
    revision         integer NOT NULL DEFAULT 0
);
COMMENT ON TABLE pgbroker.schema_version IS 'One row: what is installed.';
COMMENT ON COLUMN pgbroker.schema_version.revision IS 'Rises with every change to the schema, also one to functions alone, which needs no new version.';
COMMENT ON COLUMN pgbroker.schema_version.compatible_since IS 'Nodes built for this version or a later one can use the schema.';
INSERT INTO pgbroker.schema_version VALUES (0, 0);

CREATE TABLE pgbroker.own_function (
    signature text PRIMARY KEY,
    name      text NOT NULL,
    headers   text[] NOT NULL
);
COMMENT ON TABLE pgbroker.own_function IS 'The functions that pgbroker installed. Any others in the schema belong to the application.';
COMMENT ON COLUMN pgbroker.own_function.headers IS 'A hash of the arguments and result of each function of this name, as they were written.';
