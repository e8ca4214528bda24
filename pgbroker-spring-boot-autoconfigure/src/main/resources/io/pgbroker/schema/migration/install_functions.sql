-- Creates or replaces today's functions and the view, and records which functions are pgbroker's. In a
-- shared schema, the application may have functions of the same names.
DECLARE
    own_schema CONSTANT regnamespace := rtrim('pgbroker.', '.');
    kept_functions CONSTANT oid[] := array_remove(ARRAY(SELECT to_regprocedure(signature)::oid FROM pgbroker.own_function), NULL);
    others_bodies CONSTANT jsonb := (
        SELECT coalesce(jsonb_object_agg(oid, prosrc), '{}') FROM pg_proc
        WHERE pronamespace = own_schema AND todays_functions ? proname AND oid <> ALL (kept_functions));
    routine regprocedure;
BEGIN
{{functions}}

    SELECT oid INTO routine FROM pg_proc WHERE pronamespace = own_schema AND prosrc <> others_bodies ->> oid::text;
    IF FOUND THEN
        RAISE duplicate_function
        USING MESSAGE = format('pgbroker needs the function %s, but the schema already has another one like it.', routine),
              HINT = 'Rename that function, or move it to another schema.';
    END IF;

    DELETE FROM pgbroker.own_function;
    INSERT INTO pgbroker.own_function (signature, name, headers)
    SELECT oid::regprocedure, proname, ARRAY(SELECT jsonb_array_elements_text(todays_functions -> proname::text))
    FROM pg_proc
    WHERE pronamespace = own_schema AND todays_functions ? proname AND NOT others_bodies ? oid::text;

    FOR routine IN
        SELECT signature::regprocedure FROM pgbroker.own_function WHERE signature::regprocedure <> ALL (kept_functions)
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', routine);
    END LOOP;
END;
