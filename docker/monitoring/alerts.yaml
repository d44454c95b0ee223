# Prometheus alert rules for blurd. They work under any job name. The shares count only the
# routes that filter, since probes get 503 too, whenever a replica drains.
# After changing a threshold, check the rules against made-up histories:
#   promtool test rules docker/monitoring/alerts_test.yaml
groups:
  - name: blurd
    rules:
      - alert: BlurdAbsent
        expr: absent(blurd_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No blurd replica answers Prometheus.
          description: Either all are down, or none is being scraped.

      - alert: BlurdReplicaDown
        expr: up == 0 and on (job, instance) last_over_time(blurd_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Its log says why it stopped.

      - alert: BlurdRefusingJobs
        expr: |
          sum by (job) (rate(blurd_requests_total{route=~"/blur|/convolve|/redact|/process|/image", code="503"}[5m]))
            / sum by (job) (rate(blurd_requests_total{route=~"/blur|/convolve|/redact|/process|/image"}[5m]))
            > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of jobs get 503."
          description: Add replicas, or set jobs_per_caller if one caller sends most of them.

      - alert: BlurdMissingDeadlines
        expr: |
          sum by (job) (rate(blurd_requests_total{route=~"/blur|/convolve|/redact|/process|/image", code="504"}[5m]))
            / sum by (job) (rate(blurd_requests_total{route=~"/blur|/convolve|/redact|/process|/image"}[5m]))
            > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of jobs get 504."
          description: They are too heavy for the deadline. Raise it, or lower max_pixels.

      - alert: BlurdSlowQueue
        expr: |
          histogram_quantile(0.95,
            sum by (job, le) (rate(blurd_stage_duration_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One job in twenty waits over {{ $value | humanizeDuration }} to start."
          description: Add replicas before jobs are refused.

      # A status has no series until it first occurs, so increase() alone would miss the first 500.
      - alert: BlurdInternalError
        expr: |
          sum by (job, instance) (
            increase(blurd_requests_total{code="500"}[15m]) > 0
            or blurd_requests_total{code="500"} unless blurd_requests_total{code="500"} offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answered 500."
          description: That is a fault in blurd. The request's log line has the detail.

      - alert: BlurdSourceFailing
        expr: |
          sum by (job, source) (rate(blurd_fetches_total{outcome="failed"}[5m]))
            / sum by (job, source) (rate(blurd_fetches_total[5m]))
            > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of fetches from {{ $labels.source }} get 502."
          description: Its origin is down or slow, or refuses blurd's credentials. The log has the detail.

      - alert: BlurdMemoryNearlyFull
        expr: avg_over_time(blurd_memory_reserved_bytes[5m]) / blurd_memory_limit_bytes > 0.85
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory budget."
          description: Jobs wait for memory. Raise the container's limit, or add replicas.

      - alert: BlurdGpuFallbacks
        expr: rate(blurd_gpu_fallbacks_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps running GPU jobs on the CPU."
          description: They are too large for gpu_memory, or the device is failing.

      - alert: BlurdCallerLimited
        expr: |
          sum by (job, caller) (rate(blurd_caller_requests_total{code="429"}[5m]))
            / sum by (job, caller) (rate(blurd_caller_requests_total[5m]))
            > 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the jobs of {{ $labels.caller }} get 429."
          description: It sends more at once than jobs_per_caller allows.

      - alert: BlurdReloadFailed
        expr: increase(blurd_reload_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not reload a file."
          description: The old keys, secrets or kernels still apply, and a restart may fail. The log names the file.

      - alert: BlurdDroppingLogLines
        expr: rate(blurd_log_lines_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops log lines."
          description: Whatever reads its standard error does not keep up, or the disk is full.
