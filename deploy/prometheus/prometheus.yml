# For a Prometheus on Compose's `front` network. The alerts expect the job to be `rednines`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: rednines
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["rednines-1:8000", "rednines-2:8000"]
