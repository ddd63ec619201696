# Prometheus rules for a scrape job named "lumibase". docs/operations.md says what to do about each.
groups:
  - name: lumibase
    rules:
      - alert: LumiBaseDown
        expr: up{job="lumibase"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: LumiBaseServingStale
        expr: sum(rate(lumibase_cache_operations_total{op="get", result="stale"}[5m])) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The database is unreachable, and cached copies are being served."}
      - alert: LumiBaseErrors
        expr: >
          sum(rate(lumibase_delivery_errors_total{status=~"5.."}[5m])) > 0.1
          or sum(rate(django_http_responses_total_by_status_total{status=~"5.."}[5m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Requests are failing or being shed."}
      - alert: LumiBaseRedisFailing
        expr: sum(rate(lumibase_cache_operations_total{op="roundTrip", result="error"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Redis does not answer. Reads fall back to the database, and each write takes a second."}
      - alert: LumiBaseEdgeBehind
        expr: max by (backend) (lumibase_edge_backlog_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Changes are not reaching {{ $labels.backend }}."}
      - alert: LumiBaseWebhooksBehind
        expr: max(lumibase_webhook_backlog_age_seconds) > 3600
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "A webhook event has waited for over an hour."}
      - alert: LumiBaseManyTombstones
        expr: max(lumibase_cache_tombstones) > 1e7
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Tombstones take a large part of Redis."}
