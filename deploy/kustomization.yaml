# kubectl apply -k deploy, after make-secrets.sh. This file is not in kubernetes/,
# because Kustomize reads nothing above its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rednines

resources:
  - kubernetes/namespace.yaml
  - kubernetes/rednines.yaml
  - kubernetes/ingress.yaml
  - kubernetes/redis.yaml
  - kubernetes/abort-games.yaml
  - kubernetes/hold-clocks.yaml

images:
  - name: rednines
    newName: registry.example.com/rednines
    newTag: 3.0.0

# A generated name ends in a hash of the contents, so a change restarts the pods that use it.
configMapGenerator:
  - name: rednines
    literals:
      # One worker for each core that the pod requests. The default would count the node's cores.
      - REDNINES_WORKERS=1
      # Narrow this to the addresses of the ingress controller's pods.
      - REDNINES_TRUSTED_PROXIES=10.0.0.0/8
      - REDNINES_REDIS_URL_FILE=/etc/rednines/redis_url
      - REDNINES_API_KEYS_FILE=/etc/rednines/api_keys
      - REDNINES_SECRET_KEY_FILE=/etc/rednines/secret_key
      - REDNINES_METRICS_TOKEN_FILE=/etc/rednines/metrics_token
  - name: redis
    files: [redis/redis.conf, redis/cli.sh, redis/backup.sh]

secretGenerator:
  - name: rednines
    files: [secrets/redis_url, secrets/api_keys, secrets/secret_key, secrets/metrics_token]
  - name: redis
    files: [secrets/redis_auth]
