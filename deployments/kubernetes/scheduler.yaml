apiVersion: apps/v1
kind: Deployment
metadata:
  name: braid-scheduler
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: scheduler}
    spec:
      # Service links would add variables that begin with BRAID_.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: scheduler}
      containers:
        - name: braid
          image: braid
          args: [serve, "--roles=scheduler,api"]
          env:
            - {name: BRAID_NATS, value: "nats://braid-nats:4222"}
            - {name: BRAID_NATS_TOKEN, valueFrom: {secretKeyRef: {name: braid, key: nats-token}}}
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: braid, key: redis-password}}}
            - {name: BRAID_REDIS, value: "redis://:$(REDIS_PASSWORD)@braid-redis:6379"}
            - {name: BRAID_TOKENS, value: /etc/braid/tokens.yaml}
            - {name: BRAID_ADMIN_TOKEN, valueFrom: {secretKeyRef: {name: braid, key: admin-token}}}
          ports:
            - {name: http, containerPort: 8080}
          # A start may first replay the log into a store that is behind.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 900}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          lifecycle:
            # The Service must stop sending requests before the listener closes.
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tokens, mountPath: /etc/braid, readOnly: true}
      volumes:
        - {name: tokens, configMap: {name: braid-tokens}}
---
apiVersion: v1
kind: Service
metadata:
  name: braid
spec:
  selector: {app.kubernetes.io/name: braid, app.kubernetes.io/component: scheduler}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: braid-scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: scheduler}
