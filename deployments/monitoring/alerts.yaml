# Prometheus alerts for Braid. Give each installation a job of its own, with "braid" in its name.
# Every process reports the same gauges, so those take max; counters and histograms take sum.
groups:
  - name: braid
    rules:
      - alert: BraidProcessDown
        expr: up{job=~".*braid.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

      - alert: BraidNotScheduling
        expr: max by (job) (braid_schedulers_answering or 0 * up{job=~".*braid.*"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has a partition that no scheduler serves"
          description: Its runs stand still. Read the schedulers' logs, and check NATS and the store.

      - alert: BraidRefusingWork
        expr: max by (job) (braid_troubled_partitions) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} refuses new runs"
          description: A disk or the store is full or out of reach, or the log is far behind. The refusals name the cause.

      - alert: BraidPartitionIsStuck
        # BraidSchedulerLags counts commits, and a partition that is stuck makes none.
        expr: max by (job, partition) (braid_partition_behind_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Partition {{ $labels.partition }} is {{ $value | humanizeDuration }} behind its log"
          description: Its runs stand still, or nearly. /readyz and braid status give the cause.

      - alert: BraidRunsAreSetAside
        expr: max by (job) (braid_set_aside_runs) > 0
        labels: {severity: warning}
        annotations:
          summary: "Runs with a damaged record: {{ $value }}"
          description: braid status lists them. Find what damaged the store, and cancel each.

      - alert: BraidCutOffFromNATS
        expr: braid_nats_connected == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not connected to NATS"

      - alert: BraidSchedulerLags
        expr: histogram_quantile(0.99, sum by (job, partition, le) (rate(braid_scheduler_lag_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Partition {{ $labels.partition }} commits more than a second after its log"
          description: Check the store's latency and the scheduler's CPU. More schedulers help if several partitions are busy.

      - alert: BraidQueueIsStale
        expr: max by (job, type, ref) (braid_queue_age_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Tasks of {{ $labels.type }} {{ $labels.ref }} have waited over five minutes"
          description: No worker takes them, or the workers' slots are full. braid explain says which.

      - alert: BraidDeadLetters
        expr: max by (job) (braid_dead_letters) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Nodes out of attempts: {{ $value }}"
          description: They stay until their runs are retried or cancelled, or they are skipped. The console lists them.

      - alert: BraidRunsFail
        expr: |
          sum by (job, flow) (rate(braid_runs_total{status="failed"}[15m]))
            / sum by (job, flow) (rate(braid_runs_total[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.flow }} fail"

      - alert: BraidLeasesAreLost
        expr: sum by (job, type) (increase(braid_attempts_total{outcome="lost"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.type }} keep going silent in mid-task"
          description: They crash, or send no heartbeats. Their tasks run again, and become dead letters after five losses.

      - alert: BraidSourceFails
        expr: sum by (job, connection, event) (increase(braid_source_failures_total[3m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The events {{ $labels.event }} do not come in from {{ $labels.connection }}"
          description: The log has the cause. The messages wait with their broker.

      - alert: BraidRefusesEvents
        # increase() misses a flow's very first refusal, with which its series begins.
        expr: |
          sum by (job, flow) (
            (braid_refused_events_total unless braid_refused_events_total offset 15m) or increase(braid_refused_events_total[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Events were refused{{ with $labels.flow }} by {{ . }}{{ end }}
          description: The console shows each with the reason.
