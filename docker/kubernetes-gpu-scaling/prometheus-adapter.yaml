# Values for the Helm chart prometheus-community/prometheus-adapter. The rule gives each pod the
# metric blurd_gpu_busy: the share of the last two minutes in which its GPU had work, from 0 to 1.
# Prometheus must label what it scrapes with namespace and pod, and scrape every 30 seconds or less.
rules:
  custom:
    - seriesQuery: 'blurd_gpu_busy_seconds_total{namespace!="",pod!=""}'
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {matches: "^(.*)_seconds_total$", as: "${1}"}
      # max, so that a pod that two jobs scrape counts once.
      metricsQuery: "max by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[2m]))"
