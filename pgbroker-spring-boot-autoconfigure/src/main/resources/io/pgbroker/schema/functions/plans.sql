-- The queue tables swing between empty and huge, so their statistics are always wrong. These
-- functions are written for index scans, and this keeps the planner to them. The settings last only
-- for the call, and cover the functions that it calls. JIT is off because the cost of a disabled scan would switch it on.
DO $$
DECLARE
    pinned text;
BEGIN
    FOREACH pinned IN ARRAY ARRAY[
        'find', 'cancel', 'retry', 'poll', 'peek', 'claim', 'leased_jobs', 'payload', 'promote',
        'open_runs', 'succeed', 'requeue', 'start_suspect', 'rescue', 'unhandled_types',
        'apply_declarations', 'due_schedules', 'fire', 'trigger_schedule', 'prune_leftovers', 'prune_payloads',
        'finish_step', 'enqueue_keyed', 'check_links', 'enqueue_linked', 'resolve', 'seal_group', 'cancel_group',
        'retry_group',
        'find_group', 'apply_limits',
        'outbox_take_over', 'outbox_begin', 'outbox_messages', 'outbox_settle', 'outbox_unpark', 'outbox_backlog',
        'is_crowded', 'job_counts', 'apply_to', 'wait_reason', 'relatives']
    LOOP
        EXECUTE format('ALTER FUNCTION pgbroker.%I
            SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off
            SET enable_bitmapscan = off SET enable_sort = off SET enable_hashjoin = off SET enable_mergejoin = off', pinned);
    END LOOP;
END $$;
ALTER FUNCTION pgbroker.enqueue_all SET plan_cache_mode = force_generic_plan;
