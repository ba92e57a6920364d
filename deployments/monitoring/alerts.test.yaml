# For promtool test rules. scripts/check-monitoring runs it.
rule_files: [alerts.yaml]
tests:
  - name: a healthy installation, with a scheduler that restarts
    interval: 1m
    input_series:
      - {series: 'up{job="braid", instance="a"}', values: 1x10 0 0 1x30}
      - {series: 'up{job="braid", instance="b"}', values: 1x42}
      - {series: 'up{job="other", instance="c"}', values: 0x42}
      - {series: 'braid_schedulers_answering{job="braid", instance="b"}', values: 1x10 0 1x31}
      - {series: 'braid_nats_connected{job="braid", instance="b"}', values: 1x42}
      - {series: 'braid_troubled_partitions{job="braid", instance="b"}', values: 0x42}
      - {series: 'braid_dead_letters{job="braid", instance="b"}', values: 0x42}
      - {series: 'braid_set_aside_runs{job="braid", instance="b"}', values: 0x42}
      - {series: 'braid_partition_behind_seconds{job="braid", instance="b", partition="3"}', values: 0x10 40 0x31}
      - {series: 'braid_queue_age_seconds{job="braid", type="func", ref="f"}', values: 20x42}
      - {series: 'braid_scheduler_lag_seconds_bucket{job="braid", partition="3", le="1"}', values: 0+100x42}
      - {series: 'braid_scheduler_lag_seconds_bucket{job="braid", partition="3", le="+Inf"}', values: 0+100x42}
      - {series: 'braid_runs_total{job="braid", flow="f", status="completed"}', values: 0+99x42}
      - {series: 'braid_runs_total{job="braid", flow="f", status="failed"}', values: 0+1x42}
      - {series: 'braid_attempts_total{job="braid", type="func", outcome="lost"}', values: 0x10 50x32}
      - {series: 'braid_source_failures_total{job="braid", connection="bus", event="e"}', values: _x10 1 7x31}
      - {series: 'braid_refused_events_total{job="braid", flow="f"}', values: 0x42}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 40m, exp_samples: []}

  - name: every process is gone
    interval: 1m
    input_series:
      - {series: 'up{job="braid", instance="a"}', values: 0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="BraidProcessDown"}', value: 1}
          - {labels: '{alertname="BraidNotScheduling"}', value: 1}

  - name: each fault fires once, however many processes report it
    interval: 1m
    input_series:
      - {series: 'braid_schedulers_answering{job="braid", instance="a"}', values: 0x40}
      - {series: 'braid_schedulers_answering{job="braid", instance="b"}', values: 0x40}
      - {series: 'braid_nats_connected{job="braid", instance="a"}', values: 0x40}
      - {series: 'braid_troubled_partitions{job="braid", instance="a"}', values: 8x40}
      - {series: 'braid_partition_behind_seconds{job="braid", instance="a", partition="3"}', values: 0+60x40}
      - {series: 'braid_partition_behind_seconds{job="braid", instance="b", partition="3"}', values: 0+60x40}
      - {series: 'braid_set_aside_runs{job="braid", instance="a"}', values: 1x40}
      - {series: 'braid_dead_letters{job="braid", instance="a"}', values: 3x40}
      - {series: 'braid_dead_letters{job="braid", instance="b"}', values: 3x40}
      - {series: 'braid_queue_age_seconds{job="braid", type="func", ref="f"}', values: 0+60x40}
      - {series: 'braid_scheduler_lag_seconds_bucket{job="braid", partition="3", le="1"}', values: 0+90x40}
      - {series: 'braid_scheduler_lag_seconds_bucket{job="braid", partition="3", le="10"}', values: 0+100x40}
      - {series: 'braid_scheduler_lag_seconds_bucket{job="braid", partition="3", le="+Inf"}', values: 0+100x40}
      - {series: 'braid_runs_total{job="braid", flow="f", status="completed"}', values: 0+9x40}
      - {series: 'braid_runs_total{job="braid", flow="f", status="failed"}', values: 0+1x40}
      - {series: 'braid_attempts_total{job="braid", type="func", outcome="lost"}', values: 0+1x40}
      - {series: 'braid_refused_events_total{job="braid", flow="f"}', values: 0x30 1x10}
      - {series: 'braid_refused_events_total{job="braid", flow="new"}', values: _x30 1x10}
      - {series: 'braid_source_failures_total{job="braid", connection="bus", event="e"}', values: 1+6x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="BraidNotScheduling"}', value: 1}
          - {labels: '{alertname="BraidRefusingWork"}', value: 1}
          - {labels: '{alertname="BraidPartitionIsStuck"}', value: 1}
          - {labels: '{alertname="BraidRunsAreSetAside"}', value: 1}
          - {labels: '{alertname="BraidCutOffFromNATS"}', value: 1}
          - {labels: '{alertname="BraidSchedulerLags"}', value: 1}
          - {labels: '{alertname="BraidQueueIsStale"}', value: 1}
          - {labels: '{alertname="BraidDeadLetters"}', value: 1}
          - {labels: '{alertname="BraidRunsFail"}', value: 1}
          - {labels: '{alertname="BraidLeasesAreLost"}', value: 1}
          - {labels: '{alertname="BraidSourceFails"}', value: 1}
          - {labels: '{alertname="BraidRefusesEvents"}', value: 2}
    alert_rule_test:
      - alertname: BraidRunsFail
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: braid, flow: f, severity: warning}
            exp_annotations: {summary: 10% of the runs of f fail}
