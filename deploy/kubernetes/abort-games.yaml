# This CronJob never runs by itself. After a restore, create a Job from it (docs/backup.md).
# Give it any settings and mounts that you add to the Deployment. It needs the same webhook settings
# to report the results of the games that it aborts.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: abort-games
spec:
  suspend: true
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            app.kubernetes.io/name: abort-games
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
            - name: abort-games
              image: rednines
              args: [games, abort, "--all", "--yes"]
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
