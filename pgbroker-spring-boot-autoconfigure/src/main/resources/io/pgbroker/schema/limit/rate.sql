-- Rate limits, and holds on keys. Their times are those of limit_clock.

-- The database's clock, without the steps back that a claim of this type has noticed.
CREATE OR REPLACE FUNCTION pgbroker.limit_clock(job_type text) RETURNS timestamptz
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgbroker.now() + coalesce((SELECT clock_offset FROM pgbroker.type_limit WHERE type = job_type), '0');
END $$;

-- How many more starts a rate allows, null being any number, and when it next allows more.
CREATE OR REPLACE FUNCTION pgbroker.rate_room(
    job_type text, its_kind text, its_tenant text, job_key text, rate jsonb, clock timestamptz)
RETURNS TABLE (room bigint, renewed_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT (rate ->> 'permits')::integer - coalesce(sum(used), 0), min(expires_at)
    FROM (SELECT used, least(until, last_at + (rate ->> 'seconds')::float8 * interval '1 second') AS expires_at
          FROM pgbroker.rate_usage
          WHERE rate IS NOT NULL AND (type, kind, tenant, key) = (job_type, its_kind, its_tenant, job_key) AND until > clock) usage
    WHERE expires_at > clock AND used > 0
$$;

-- What these runs use of each rate. The starts of a twentieth of a period share a row, so few rows are needed.
CREATE OR REPLACE FUNCTION pgbroker.usage_of(runs pgbroker.permit[], limits jsonb) RETURNS SETOF pgbroker.rate_usage
LANGUAGE sql STABLE AS $$
    SELECT run.type, kind, CASE WHEN kind = 'KEY' THEN run.key ELSE '' END,
           to_timestamp((ceil(date_part('epoch', run.claimed_at) * 20 / seconds) + 20) * seconds / 20), count(*)::integer,
           CASE WHEN kind = 'KEY' THEN run.tenant ELSE '' END, max(run.claimed_at)
    FROM unnest(runs) run,
        (VALUES ('TYPE', (limits -> 'rate' ->> 'seconds')::float8),
                ('KEY', (limits -> 'ratePerKey' ->> 'seconds')::float8)) AS rate (kind, seconds)
    WHERE seconds IS NOT NULL
    GROUP BY 1, 2, 3, 4, 6
$$;

-- Whether a run that never starts gives back what it used. That costs each start a commit, which a rate for a
-- second or less is not worth: it has renewed itself by the time that a job is back.
CREATE OR REPLACE FUNCTION pgbroker.has_refunds(limits jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT greatest((limits -> 'rate' ->> 'seconds')::float8, (limits -> 'ratePerKey' ->> 'seconds')::float8, 0) > 1
$$;

-- Notes that these runs start, unless one of them is over or is being cancelled. Returns whether they may.
CREATE OR REPLACE FUNCTION pgbroker.spend_permits(ids bigint[], tokens integer[]) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    locked CONSTANT bigint[] := ARRAY(SELECT id FROM pgbroker.permit WHERE id = ANY (ids) FOR UPDATE SKIP LOCKED);
BEGIN
    IF (SELECT count(*) FROM pgbroker.open_runs(ids, tokens)) < cardinality(ids)
        OR (SELECT count(*) FROM pgbroker.permit WHERE id = ANY (ids)) > cardinality(locked)
    THEN
        RETURN false;
    END IF;
    UPDATE pgbroker.permit SET refundable = false WHERE id = ANY (locked) AND refundable;
    RETURN true;
END $$;

-- For runs that are over: gives back what those used that never started.
CREATE OR REPLACE FUNCTION pgbroker.refund_permits(ids bigint[], limits jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    unstarted pgbroker.permit[];
BEGIN
    WITH cleared AS (UPDATE pgbroker.permit p SET refundable = false WHERE id = ANY (ids) AND refundable RETURNING p)
    SELECT ARRAY(SELECT p FROM cleared) INTO unstarted;
    UPDATE pgbroker.rate_usage u SET used = greatest(0, u.used - refund.used)
    FROM pgbroker.usage_of(unstarted, limits) refund
    WHERE u.ctid = (SELECT ctid FROM pgbroker.rate_usage
                    WHERE (type, kind, tenant, key, until) = (refund.type, refund.kind, refund.tenant, refund.key, refund.until));
END $$;

-- Keeps the other jobs of this job's key from starting for a while.
CREATE OR REPLACE FUNCTION pgbroker.hold_key(j pgbroker.job, delay interval) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    j.type := pgbroker.limited_as(j.type);
    INSERT INTO pgbroker.type_limit (type) SELECT j.type WHERE NOT EXISTS (SELECT FROM pgbroker.type_limit WHERE type = j.type)
    ON CONFLICT DO NOTHING;
    INSERT INTO pgbroker.rate_usage
    VALUES (j.type, 'HOLD', pgbroker.short_key(coalesce(j.key, '')), pgbroker.limit_clock(j.type) + delay, 0, j.tenant)
    ON CONFLICT DO NOTHING;
END $$;

-- Until when a key is on hold, or null if it is not.
CREATE OR REPLACE FUNCTION pgbroker.held_until(job_type text, its_tenant text, job_key text, clock timestamptz)
RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT max(until) FROM pgbroker.rate_usage
            WHERE (type, kind, tenant, key) = (job_type, 'HOLD', its_tenant, job_key) AND until > clock);
END $$;

CREATE OR REPLACE FUNCTION pgbroker.has_holds(job_type text, clock timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pgbroker.rate_usage WHERE (type, kind) = (job_type, 'HOLD') AND until > clock);
END $$;
