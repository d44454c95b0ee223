# promtool test rules docker/monitoring/alerts_test.yaml
#
# Each case lists every alert that fires, so it also shows that the others stay quiet.
# 'a+bxn' is a, a + b, and so on for n more minutes.
rule_files: [alerts.yaml]
tests:
  - name: a healthy replica, whose probes fail as it drains, beside another program that is down
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a"}', values: 1x60}
      - {series: 'up{job="database", instance="d"}', values: 0x60}
      - {series: 'blurd_build_info{job="j", instance="a"}', values: 1x60}
      - {series: 'blurd_requests_total{job="j", route="/blur", code="200"}', values: 0+1000x60}
      - {series: 'blurd_requests_total{job="j", route="/blur", code="503"}', values: 0+40x60}
      - {series: 'blurd_requests_total{job="j", route="/blur", code="504"}', values: 0+9x60}
      - {series: 'blurd_requests_total{job="j", route="/readyz", code="503"}', values: 0+500x60}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="1"}', values: 0+96x60}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="5"}', values: 0+100x60}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x60}
      - {series: 'blurd_caller_requests_total{caller="shop", code="200"}', values: 0+91x60}
      - {series: 'blurd_caller_requests_total{caller="shop", code="429"}', values: 0+9x60}
      - {series: 'blurd_fetches_total{source="shop", outcome="missing"}', values: 0+96x60}
      - {series: 'blurd_fetches_total{source="shop", outcome="failed"}', values: 0+4x60}
      - {series: blurd_memory_reserved_bytes, values: 80x60}
      - {series: blurd_memory_limit_bytes, values: 100x60}
      - {series: blurd_gpu_fallbacks_total, values: 0x25 1x34}
      - {series: blurd_reload_failures_total, values: 0x60}
      - {series: blurd_log_lines_dropped_total, values: 7x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: the only replica stops at minute 10
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a"}', values: 1x9 0x50}
      - {series: 'blurd_build_info{job="j", instance="a"}', values: 1x9 stale}
    promql_expr_test:
      - expr: &firing sum by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="BlurdAbsent"}', value: 1}
          - {labels: '{alertname="BlurdReplicaDown"}', value: 1}

  - name: a source fails
    interval: 1m
    input_series:
      - {series: 'blurd_build_info{job="j", instance="a"}', values: 1x30}
      - {series: 'blurd_fetches_total{source="shop", outcome="read"}', values: 0+90x30}
      - {series: 'blurd_fetches_total{source="shop", outcome="failed"}', values: 0+10x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="BlurdSourceFailing"}', value: 1}

  - name: overload
    interval: 1m
    input_series:
      - {series: 'blurd_build_info{job="j", instance="a"}', values: 1x30}
      - {series: 'blurd_requests_total{job="j", route="/blur", code="200"}', values: 0+88x30}
      - {series: 'blurd_requests_total{job="j", route="/process", code="503"}', values: 0+10x30}
      - {series: 'blurd_requests_total{job="j", route="/convolve", code="504"}', values: 0+2x30}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="1"}', values: 0+90x30}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="5"}', values: 0+100x30}
      - {series: 'blurd_stage_duration_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x30}
      - {series: blurd_memory_reserved_bytes, values: 90x30}
      - {series: blurd_memory_limit_bytes, values: 100x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="BlurdRefusingJobs"}', value: 1}
          - {labels: '{alertname="BlurdMissingDeadlines"}', value: 1}
          - {labels: '{alertname="BlurdSlowQueue"}', value: 1}
          - {labels: '{alertname="BlurdMemoryNearlyFull"}', value: 1}
    alert_rule_test:
      - alertname: BlurdRefusingJobs
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: j, severity: critical}
            exp_annotations:
              summary: 10% of jobs get 503.
              description: Add replicas, or set jobs_per_caller if one caller sends most of them.

  - name: the first 500 comes at minute 20, and the second at minute 50
    interval: 1m
    input_series:
      - {series: 'blurd_build_info{job="j", instance="a"}', values: 1x80}
      - {series: 'blurd_requests_total{job="j", instance="a", code="500"}', values: _x20 1x29 2x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 21m
        exp_samples: &internal_error [{labels: '{alertname="BlurdInternalError"}', value: 1}]
      - {expr: *firing, eval_time: 45m, exp_samples: []}
      - {expr: *firing, eval_time: 51m, exp_samples: *internal_error}
      - {expr: *firing, eval_time: 75m, exp_samples: []}

  - name: a failing GPU, a broken file and a stalled log
    interval: 1m
    input_series:
      - {series: blurd_build_info, values: 1x30}
      - {series: blurd_gpu_fallbacks_total, values: 0+1x30}
      - {series: blurd_reload_failures_total, values: 0x4 1x25}
      - {series: blurd_log_lines_dropped_total, values: 0+50x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="BlurdGpuFallbacks"}', value: 1}
          - {labels: '{alertname="BlurdReloadFailed"}', value: 1}
          - {labels: '{alertname="BlurdDroppingLogLines"}', value: 1}

  - name: one small caller is over its limit
    interval: 1m
    input_series:
      - {series: blurd_build_info, values: 1x30}
      - {series: 'blurd_caller_requests_total{caller="shop", code="200"}', values: 0+9000x30}
      - {series: 'blurd_caller_requests_total{caller="batch", code="200"}', values: 0+30x30}
      - {series: 'blurd_caller_requests_total{caller="batch", code="429"}', values: 0+10x30}
    alert_rule_test:
      - alertname: BlurdCallerLimited
        eval_time: 20m
        exp_alerts:
          - exp_labels: {caller: batch, severity: info}
            exp_annotations:
              summary: 25% of the jobs of batch get 429.
              description: It sends more at once than jobs_per_caller allows.
