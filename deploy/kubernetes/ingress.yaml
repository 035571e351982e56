apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rednines
spec:
  # `kubectl get ingressclass` lists your cluster's ingress classes.
  ingressClassName: nginx
  tls:
    - hosts: [rednines.example.com]
      secretName: rednines-tls
  rules:
    - host: rednines.example.com
      http:
        # Everything but /metrics.
        paths:
          - path: /v1
            pathType: Prefix
            backend: &rednines
              service:
                name: rednines
                port:
                  name: http
          - {path: /, pathType: Exact, backend: *rednines}
          - {path: /play, pathType: Prefix, backend: *rednines}
          - {path: /docs, pathType: Prefix, backend: *rednines}
          # Some releases of ingress-nginx refuse a dot in an Exact or Prefix path.
          - {path: /openapi.json, pathType: ImplementationSpecific, backend: *rednines}
          - {path: /healthz, pathType: Exact, backend: *rednines}
          - {path: /readyz, pathType: Exact, backend: *rednines}
          - {path: /assets, pathType: Prefix, backend: *rednines}
          - {path: /sdk, pathType: Prefix, backend: *rednines}
          - {path: /swagger-ui, pathType: Prefix, backend: *rednines}
          - {path: /problems, pathType: Prefix, backend: *rednines}
---
# Only the ingress and monitoring namespaces may connect. Otherwise any pod with an address in
# REDNINES_TRUSTED_PROXIES could forge X-Forwarded-For.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rednines
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: rednines
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: [ingress, monitoring]
      ports:
        - port: http
