# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one instance goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="rednines", instance="a"}', values: 1x4 0x20}
      - {series: 'up{job="rednines", instance="b"}', values: 1x14 0x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: RedNinesInstanceDown}
      - {eval_time: 12m, alertname: RedNinesDown}
      - eval_time: 12m
        alertname: RedNinesInstanceDown
        exp_alerts:
          - exp_labels: {severity: warning, job: rednines, instance: a}
            exp_annotations: {summary: a does not answer. Read its log.}
      - eval_time: 17m
        alertname: RedNinesDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No instance answers Prometheus. Check the instances and the metrics token.

  - name: a failover passes, and an outage does not
    interval: 1m
    input_series:
      - {series: 'rednines_redis_up{instance="a"}', values: 1 0 1 1 0 0 0}
    alert_rule_test:
      - {eval_time: 1m, alertname: RedNinesRedisUnreachable}
      - eval_time: 6m
        alertname: RedNinesRedisUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a cannot reach Redis.}

  - name: 503s count against the requests of callers, not against probes
    interval: 1m
    input_series:
      - {series: 'rednines_requests_total{operation="getHealth", status="200"}', values: 0+9000x40}
      - {series: 'rednines_requests_total{operation="getReadiness", status="503"}', values: 0+99x40}
      - {series: 'rednines_requests_total{operation="submitPlay", status="200"}', values: 0+1000x40}
      - series: 'rednines_requests_total{operation="submitPlay", status="503"}'
        values: 0+1x19 20+50x20
    alert_rule_test:
      - {eval_time: 19m, alertname: RedNinesRequestsUnavailable}
      - eval_time: 35m
        alertname: RedNinesRequestsUnavailable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 1% of requests get 503. Check for overload, and Redis's memory, disk and role.

  - name: a short surge passes, and lasting overload fires once for all instances
    interval: 1m
    input_series:
      - series: 'rednines_shed_requests_total{reason="queue_full", instance="a"}'
        values: 0x4 5000x14 5060+60x10
      - series: 'rednines_shed_requests_total{reason="queue_full", instance="b"}'
        values: 0x19 60+60x10
      - {series: 'rednines_shed_requests_total{reason="client_gone", instance="a"}', values: 0+1x30}
    alert_rule_test:
      - {eval_time: 6m, alertname: RedNinesOverloaded}
      - {eval_time: 11m, alertname: RedNinesOverloaded}
      - eval_time: 27m
        alertname: RedNinesOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, reason: queue_full}
            exp_annotations:
              summary: Requests are shed (queue_full). Add workers, or lower the rate limits.

  - name: turns that are put off for long fire for their tenant
    interval: 1m
    input_series:
      - {series: 'rednines_turns_put_off_total{tenant="acme"}', values: 0x4 500x14 560+60x10}
    alert_rule_test:
      - {eval_time: 11m, alertname: RedNinesTurnsPutOff}
      - eval_time: 27m
        alertname: RedNinesTurnsPutOff
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme}
            exp_annotations:
              summary: The clocks or bots of 'acme' are late. Add workers, or lower its limits.

  - name: the first 500 fires, and so does a later one
    interval: 1m
    input_series:
      - {series: 'rednines_requests_total{operation="joinGame", status="500"}', values: _x5 1x24 2x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: RedNinesInternalErrors}
      - eval_time: 6m
        alertname: RedNinesInternalErrors
        exp_alerts: &internal_error
          - exp_labels: {severity: warning, operation: joinGame}
            exp_annotations: {summary: joinGame answered 500. The log has the traceback.}
      - {eval_time: 25m, alertname: RedNinesInternalErrors}
      - {eval_time: 32m, alertname: RedNinesInternalErrors, exp_alerts: *internal_error}

  - name: slow plays fire, and long polls do not
    interval: 1m
    input_series:
      - {series: 'rednines_request_seconds_bucket{operation="getGame", le="0.5"}', values: 0x40}
      - {series: 'rednines_request_seconds_bucket{operation="getGame", le="1.0"}', values: 0x40}
      - {series: 'rednines_request_seconds_bucket{operation="getGame", le="+Inf"}', values: 0+50x40}
      - series: 'rednines_request_seconds_bucket{operation="submitPlay", le="0.5"}'
        values: 0+100x19 2000+90x20
      - series: 'rednines_request_seconds_bucket{operation="submitPlay", le="1.0"}'
        values: 0+100x40
      - series: 'rednines_request_seconds_bucket{operation="submitPlay", le="+Inf"}'
        values: 0+100x40
    alert_rule_test:
      - {eval_time: 19m, alertname: RedNinesSlowPlays}
      - eval_time: 38m
        alertname: RedNinesSlowPlays
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 1% of plays take more than 0.5 s. Check the workers' CPU and Redis's disk.

  - name: a few 429s pass, and a steady flow does not
    interval: 1m
    input_series:
      - series: 'rednines_requests_total{operation="getGame", status="429"}'
        values: 0+10x19 200+600x25
    alert_rule_test:
      - {eval_time: 19m, alertname: RedNinesRateLimited}
      - eval_time: 42m
        alertname: RedNinesRateLimited
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Callers keep hitting limits. If all do, check REDNINES_TRUSTED_PROXIES.

  - name: a late queue fires once, however many instances report it
    interval: 1m
    input_series:
      - {series: 'rednines_job_lag_seconds{queue="clocks", instance="a"}', values: 1x9 60x10}
      - {series: 'rednines_job_lag_seconds{queue="clocks", instance="b"}', values: 1x9 61x10}
      - {series: 'rednines_job_lag_seconds{queue="bots", instance="a"}', values: 1x20}
      - {series: 'rednines_job_lag_seconds{queue="archive", instance="a"}', values: 1x9 90x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: RedNinesJobsLate}
      - eval_time: 18m
        alertname: RedNinesJobsLate
        exp_alerts:
          - exp_labels: {severity: warning, queue: clocks}
            exp_annotations:
              summary: The queue clocks runs over 30 s late. Add workers.
          - exp_labels: {severity: warning, queue: archive}
            exp_annotations:
              summary: The queue archive runs over 30 s late. Add workers.

  - name: games that stay unreadable are counted once, however many instances report them
    interval: 1m
    input_series:
      - {series: 'rednines_unreadable_games{instance="a"}', values: 0 9x9 0x4 2x20}
      - {series: 'rednines_unreadable_games{instance="b"}', values: 0 9x9 0x4 2x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: RedNinesUnreadableGames}
      - eval_time: 33m
        alertname: RedNinesUnreadableGames
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Games that cannot be read: 2. The log names each."

  - name: a small tenant's endpoint dies, and its deliveries are given up
    interval: 1m
    input_series:
      - {series: 'rednines_webhook_attempts_total{tenant="acme",outcome="success"}', values: 0+10x19 200x50}
      - {series: 'rednines_webhook_attempts_total{tenant="acme",outcome="failure"}', values: 0+1x19 20+10x50}
      - {series: 'rednines_webhook_backlog{tenant="acme"}', values: 1x19 2+1x50}
      - {series: 'rednines_webhook_failed{tenant="acme"}', values: 0x59 3x10}
      - {series: 'rednines_webhook_attempts_total{tenant="zenith",outcome="success"}', values: 0+1000x70}
      - {series: 'rednines_webhook_attempts_total{tenant="zenith",outcome="failure"}', values: 0+1x70}
      - {series: 'rednines_webhook_backlog{tenant="zenith"}', values: 5x70}
      - {series: 'rednines_webhook_failed{tenant="zenith"}', values: 0x70}
    alert_rule_test:
      - {eval_time: 19m, alertname: RedNinesWebhooksFailing}
      - {eval_time: 55m, alertname: RedNinesWebhooksGivenUp}
      - eval_time: 55m
        alertname: RedNinesWebhooksFailing
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme}
            exp_annotations:
              summary: Most attempts at this tenant's webhooks fail. `rednines webhooks` gives each reason.
      - eval_time: 62m
        alertname: RedNinesWebhooksGivenUp
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme}
            exp_annotations:
              summary: Deliveries were given up. Mend the endpoint, then run `rednines webhooks resend`.

  - name: a full Redis keeps its alert with no traffic at all
    interval: 1m
    input_series:
      - {series: 'rednines_redis_writable{instance="a"}', values: 1 0 1 1 0x60}
    alert_rule_test:
      - {eval_time: 1m, alertname: RedNinesRedisRefusesCommits}
      - eval_time: 60m
        alertname: RedNinesRedisRefusesCommits
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: Redis takes no play. Check its memory, disk, replicas and role.

  - name: the eviction policy is changed under a running service
    interval: 1m
    input_series:
      - {series: 'rednines_redis_unfit{instance="a", fault="acl"}', values: 0x10}
      - {series: 'rednines_redis_unfit{instance="a", fault="eviction"}', values: 0x4 1x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: RedNinesRedisUnfit}
      - eval_time: 7m
        alertname: RedNinesRedisUnfit
        exp_alerts:
          - exp_labels: {severity: critical, fault: eviction}
            exp_annotations:
              summary: Redis may lose or refuse games (eviction). Run `rednines check`.

  - name: a typo that is mended at once passes, and a file that stays wrong does not
    interval: 1m
    input_series:
      - {series: 'rednines_settings_file_wrong{instance="a", setting="api_keys"}', values: 0 1 0 1x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: RedNinesSettingsFileWrong}
      - eval_time: 6m
        alertname: RedNinesSettingsFileWrong
        exp_alerts:
          - exp_labels: {severity: critical, setting: api_keys}
            exp_annotations:
              summary: The file of api_keys is refused, so old keys stay valid. Run `rednines check`.

  - name: clocks are held, and forgotten
    interval: 1m
    input_series:
      - {series: 'rednines_clocks_held{instance="a"}', values: 0 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: RedNinesClocksHeld}
      - eval_time: 8m
        alertname: RedNinesClocksHeld
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No turn times out. Run `rednines clocks release` once players can reach the service.
