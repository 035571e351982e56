# nginx, two instances and Valkey on one machine. Run make-secrets.sh first.
name: rednines

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:mode=1777,size=128m"]
  ulimits:
    nofile: 16384
  logging:
    driver: local # This driver rotates its logs, and the default one does not.

x-instance: &instance
  <<: *confined
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    REDNINES_WORKERS: "1"
    REDNINES_TRUSTED_PROXIES: 172.29.9.10 # nginx alone
    REDNINES_REDIS_URL_FILE: /run/secrets/redis_url
    REDNINES_API_KEYS_FILE: /run/secrets/api_keys
    REDNINES_SECRET_KEY_FILE: /run/secrets/secret_key
    REDNINES_METRICS_TOKEN_FILE: /run/secrets/metrics_token
    REDNINES_ALLOW_ANONYMOUS: ${REDNINES_ALLOW_ANONYMOUS:-false}
  secrets: [redis_url, api_keys, secret_key, metrics_token]
  mem_limit: 768m
  depends_on:
    redis:
      condition: service_healthy

services:
  nginx:
    <<: *confined
    image: nginx:1.30-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf, -g, "daemon off;"]
    volumes: ["./nginx/nginx.conf:/etc/nginx/nginx.conf:ro"]
    # nginx serves plain HTTP, so it is published only on loopback unless PUBLISH is set.
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    networks:
      front:
        ipv4_address: 172.29.9.10
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/healthz"]
      interval: 10s
    depends_on:
      rednines-1:
        condition: service_healthy
      rednines-2:
        condition: service_healthy

  # nginx.conf names the fixed addresses of these two instances.
  rednines-1:
    <<: *instance
    networks:
      front:
        ipv4_address: 172.29.9.11
      store:

  rednines-2:
    <<: *instance
    networks:
      front:
        ipv4_address: 172.29.9.12
      store:

  redis:
    <<: *confined
    image: valkey/valkey:9.1-alpine
    user: valkey
    command: [valkey-server, /etc/redis/redis.conf]
    volumes: ["./redis:/etc/redis:ro", "games:/data"]
    secrets: [redis_auth]
    mem_limit: 2g
    stop_grace_period: 30s
    networks: [store]
    healthcheck:
      test: [CMD, sh, -c, "sh /etc/redis/cli.sh ping | grep -q PONG"]
      interval: 5s
      start_period: 2m

networks:
  front:
    ipam:
      config:
        # Other containers get addresses from ip_range, so they never take one of the fixed
        # addresses.
        - subnet: 172.29.9.0/24
          ip_range: 172.29.9.128/25
  store:
    internal: true

volumes:
  games:

secrets:
  api_keys:
    file: secrets/api_keys
  secret_key:
    file: secrets/secret_key
  metrics_token:
    file: secrets/metrics_token
  redis_auth:
    file: secrets/redis_auth
  redis_url:
    file: secrets/redis_url
