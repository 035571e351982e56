# This CronJob never runs by itself. In an upgrade from 1.x, create a Job from it while no pod of
# the service runs (docs/deployment.md).
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hold-clocks
spec:
  suspend: true
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            app.kubernetes.io/name: hold-clocks
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: hold-clocks
              image: rednines
              args: [clocks, hold]
              envFrom:
                - configMapRef:
                    name: rednines
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: secrets
                  mountPath: /etc/rednines
                  readOnly: true
          volumes:
            - name: secrets
              secret:
                secretName: rednines
                defaultMode: 0440
