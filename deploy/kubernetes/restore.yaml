# Mounts Valkey's volume during a restore (docs/backup.md). Not part of the kustomization.
apiVersion: v1
kind: Pod
metadata:
  name: restore
  namespace: rednines
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 999
    runAsGroup: 999
    fsGroup: 999
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: restore
      image: valkey/valkey:9.1-alpine
      command: [sleep, "86400"]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: games
          mountPath: /data
  volumes:
    - name: games
      persistentVolumeClaim:
        claimName: games-redis-0
