-- Everything about the schema pgbroker that a fresh install and an upgraded one must agree on, a line each.
WITH relation AS (
    SELECT * FROM pg_class WHERE relnamespace = 'pgbroker'::regnamespace
), routine AS (
    SELECT * FROM pg_proc WHERE pronamespace = 'pgbroker'::regnamespace
)
SELECT concat_ws(' ', 'relation', relname, relkind, relpersistence, relowner::regrole, relreplident, relrowsecurity,
                 relforcerowsecurity, ARRAY(SELECT unnest(reloptions) ORDER BY 1),
                 (SELECT toast.reloptions FROM pg_class toast WHERE toast.oid = relation.reltoastrelid),
                 pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid), pg_get_indexdef(oid), pg_get_viewdef(oid),
                 obj_description(oid, 'pg_class'))
FROM relation
UNION ALL
-- With its position, since some statements name no columns.
SELECT concat_ws(' ', 'column', relname, row_number() OVER (PARTITION BY relname ORDER BY attnum), attname,
                 format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull, attstorage, attstattarget,
                 attoptions, attidentity, attgenerated, attacl, pg_get_expr(adbin, adrelid), col_description(attrelid, attnum))
FROM relation JOIN pg_attribute ON attrelid = relation.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attnum > 0 AND NOT attisdropped AND relkind NOT IN ('i', 'I')
UNION ALL
SELECT concat_ws(' ', 'constraint', relname, conname, pg_get_constraintdef(c.oid), obj_description(c.oid, 'pg_constraint'))
FROM relation JOIN pg_constraint c ON conrelid = relation.oid
UNION ALL
SELECT concat_ws(' ', 'sequence', sequencename, data_type, start_value, min_value, max_value, increment_by, cycle, cache_size)
FROM pg_sequences WHERE schemaname = 'pgbroker'
UNION ALL
SELECT concat_ws(' ', 'type', typname, typtype, typowner::regrole,
                 ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
FROM pg_type t WHERE typnamespace = 'pgbroker'::regnamespace AND typcategory <> 'A'
UNION ALL
SELECT concat_ws(' ', 'policy', tablename, policyname, permissive, roles, cmd, qual, with_check)
FROM pg_policies WHERE schemaname = 'pgbroker'
UNION ALL
SELECT 'trigger ' || pg_get_triggerdef(t.oid) FROM relation JOIN pg_trigger t ON tgrelid = relation.oid WHERE NOT tgisinternal
UNION ALL
SELECT concat_ws(' ', 'function', proowner::regrole, obj_description(oid, 'pg_proc'), pg_get_functiondef(oid)) FROM routine
UNION ALL
SELECT concat_ws(' ', 'grant', privilege_type, 'on', name, 'to', grantee::regrole, 'by', grantor::regrole, is_grantable)
FROM (SELECT relname::text, coalesce(relacl, acldefault('r', relowner)) FROM relation
      UNION ALL SELECT oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM routine
      UNION ALL SELECT nspname, nspacl FROM pg_namespace WHERE nspname = 'pgbroker') AS object (name, acl), aclexplode(acl)
UNION ALL
SELECT 'own function ' || f FROM pgbroker.own_function f
UNION ALL
SELECT 'version ' || v FROM pgbroker.schema_version v
