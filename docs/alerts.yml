# Example Prometheus rules. Every worker node reports the cluster's gauges, so they take the maximum.
groups:
  - name: pgbroker
    rules:
      - alert: JobsWaitTooLong
        expr: max by (type) (pgbroker_job_oldest_ready_seconds) > 600
        for: 5m
      - alert: JobsHaveFailed
        expr: max by (type) (pgbroker_jobs{state="failed"}) > 0
        for: 15m
      - alert: MostAttemptsFail
        expr: >
          sum by (type) (rate(pgbroker_job_run_seconds_count{outcome=~"retried|failed"}[5m]))
          / sum by (type) (rate(pgbroker_job_run_seconds_count[5m])) > 0.5
        for: 10m
      - alert: NoWorkerReports
        expr: absent(pgbroker_cron_lag_seconds)
        for: 5m
      - alert: NodesDieWithJobs
        expr: sum(increase(pgbroker_job_rescued_total[30m])) > 0
      - alert: ScheduleIsOverdue
        expr: max(pgbroker_cron_lag_seconds) > 120
        for: 5m
      - alert: OutboxIsBehind
        expr: max(pgbroker_outbox_lag_seconds) > 120
        for: 5m
      - alert: OutboxHasParkedMessages
        expr: max(pgbroker_outbox_parked) > 0
