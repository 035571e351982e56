groups:
  - name: rednines
    rules:
      - alert: RedNinesDown
        expr: absent(up{job="rednines"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No instance answers Prometheus. Check the instances and the metrics token.

      - alert: RedNinesInstanceDown
        expr: up{job="rednines"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Read its log."

      - alert: RedNinesRedisUnreachable
        expr: rednines_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis."

      # This gauge does not depend on traffic, so the alert stays on when callers give up.
      - alert: RedNinesRedisRefusesCommits
        expr: rednines_redis_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis takes no play. Check its memory, disk, replicas and role.

      - alert: RedNinesRedisUnfit
        expr: max by (fault) (rednines_redis_unfit) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Redis may lose or refuse games ({{ $labels.fault }}). Run `rednines check`."

      - alert: RedNinesSettingsFileWrong
        expr: max by (setting) (rednines_settings_file_wrong) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The file of {{ $labels.setting }} is refused, so old keys stay valid. Run `rednines check`."

      - alert: RedNinesClocksHeld
        expr: max(rednines_clocks_held) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No turn times out. Run `rednines clocks release` once players can reach the service.

      # Health checks and metrics scrapes are left out, as they would lower the percentage.
      - alert: RedNinesRequestsUnavailable
        expr: |
          sum(rate(rednines_requests_total{status="503", operation!="getReadiness"}[5m]))
          / sum(rate(rednines_requests_total{operation!~"getHealth|getReadiness|getMetrics"}[5m]))
          > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests get 503. Check for overload, and Redis's memory, disk and role.

      # A surge that passes within a minute or two does not fire.
      - alert: RedNinesOverloaded
        expr: sum by (reason) (rate(rednines_shed_requests_total[2m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Requests are shed ({{ $labels.reason }}). Add workers, or lower the rate limits."

      # A postponed turn gets a new due time, so RedNinesJobsLate does not detect it.
      - alert: RedNinesTurnsPutOff
        expr: sum by (tenant) (rate(rednines_turns_put_off_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clocks or bots of '{{ $labels.tenant }}' are late. Add workers, or lower its limits."

      # The `or` catches the first 500, which makes a new series where increase() sees no change.
      - alert: RedNinesInternalErrors
        expr: |
          sum by (operation) (
            increase(rednines_requests_total{status="500"}[10m]) > 0
            or (rednines_requests_total{status="500"} unless rednines_requests_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.operation }} answered 500. The log has the traceback."

      - alert: RedNinesSlowPlays
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(rednines_request_seconds_bucket{operation="submitPlay"}[5m]))
          ) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of plays take more than 0.5 s. Check the workers' CPU and Redis's disk.

      - alert: RedNinesRateLimited
        expr: sum(rate(rednines_requests_total{status="429"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Callers keep hitting limits. If all do, check REDNINES_TRUSTED_PROXIES.

      # Every instance reports the same figure.
      - alert: RedNinesJobsLate
        expr: max without (instance, pod) (rednines_job_lag_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.queue }} runs over 30 s late. Add workers."

      - alert: RedNinesUnreadableGames
        expr: max(rednines_unreadable_games) > 0
        for: 15m # During an upgrade, old instances briefly cannot read new games.
        labels: {severity: warning}
        annotations:
          summary: "Games that cannot be read: {{ $value }}. The log names each."

      - alert: RedNinesWebhooksFailing
        expr: |
          sum by (tenant) (rate(rednines_webhook_attempts_total{outcome="failure"}[15m]))
          / sum by (tenant) (rate(rednines_webhook_attempts_total[15m])) > 0.5
          and on () max(rednines_webhook_backlog) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most attempts at this tenant's webhooks fail. `rednines webhooks` gives each reason.

      - alert: RedNinesWebhooksGivenUp
        expr: max by (tenant) (rednines_webhook_failed) > 0
        labels: {severity: warning}
        annotations:
          summary: Deliveries were given up. Mend the endpoint, then run `rednines webhooks resend`.
