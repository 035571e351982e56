apiVersion: v1
kind: Namespace
metadata:
  name: rednines
  labels:
    pod-security.kubernetes.io/enforce: restricted
