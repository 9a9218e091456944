# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: sortroom
    rules:
      - alert: SortroomQueueStalled
        expr: max(oldest_due_job_age_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A job has been due for more than ten minutes.
      - alert: SortroomLaneStalled
        expr: max by (lane) (lane_oldest_due_job_age_seconds) > 300 unless on (lane) increase(lane_jobs_done_total[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The lane {{ $labels.lane }} has jobs due, and has finished none for five minutes.
      - alert: SortroomNoWorker
        expr: max(workers_alive) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is alive. Replies are kept, but not read.
      - alert: SortroomSilent
        expr: absent(workers_alive)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The web process or its database does not answer. Replies are being turned away.
      - alert: SortroomJobsFailing
        # The second half catches a kind's very first failure, which has no earlier sample to rise from.
        expr: increase(job_outcomes_total{outcome="fail"}[15m]) > 0 or (job_outcomes_total{outcome="fail"} unless job_outcomes_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.kind }} job has failed for good.
      - alert: SortroomWorkersCrashing
        expr: sum(increase(job_crashes_total[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Workers keep dying or freezing in the middle of jobs.
      - alert: SortroomKindPaused
        expr: job_kind_paused == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} jobs have been paused for four hours.
