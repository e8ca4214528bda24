-- The schema may be shared with the application, whose own tables must be left alone.

-- The tables that the features' files create. The script fills in their names.
CREATE OR REPLACE FUNCTION pgbroker.own_tables() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY[{{table names}}]
$$;

CREATE OR REPLACE FUNCTION pgbroker.own_tables_and_partitions() RETURNS SETOF regclass
LANGUAGE sql STABLE AS $$
    WITH own AS (SELECT format('pgbroker.%I', name)::regclass AS id FROM unnest(pgbroker.own_tables()) AS name)
    SELECT id FROM own
    UNION ALL
    SELECT inhrelid::regclass FROM pg_inherits JOIN own ON inhparent = own.id
$$;
