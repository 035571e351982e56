apiVersion: apps/v1
kind: Deployment
metadata:
  name: rednines
spec:
  # `replicas` is left out: the autoscaler sets it, and each apply would undo its choice.
  selector:
    matchLabels:
      app.kubernetes.io/name: rednines
  # Do not use a rolling update for an upgrade to a new stored format, which old pods cannot read.
  # See docs/changelog.md.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  minReadySeconds: 5
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rednines
    spec:
      # Kubernetes would otherwise set REDNINES_PORT and other variables that look like settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rednines
      containers:
        - name: rednines
          image: rednines
          ports:
            - name: http
              containerPort: 8000
          envFrom:
            - configMapRef:
                name: rednines
          # No CPU limit: one worker cannot use more than a core, and throttling stalls plays.
          resources:
            requests:
              cpu: "1"
              memory: 256Mi
            limits:
              memory: 768Mi
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          # This probe is slow to fail on purpose. All pods lose Redis together in a failover, and
          # their own 503 and `retry:` serve clients better than a Service with no ready pod.
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 12
          # Keep serving until the proxies have dropped this pod. SIGTERM then ends the streams with
          # `retry:`, and their clients reconnect to another pod.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "10"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: secrets
              mountPath: /etc/rednines
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: secrets
          secret:
            secretName: rednines
            defaultMode: 0440
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 64Mi
---
apiVersion: v1
kind: Service
metadata:
  name: rednines
spec:
  selector:
    app.kubernetes.io/name: rednines
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rednines
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rednines
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rednines
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: rednines
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60
  behavior:
    # Remove one pod at a time, because all the streams of a removed pod reconnect at once.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - type: Pods
          value: 1
          periodSeconds: 120
