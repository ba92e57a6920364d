# Runs http and mq nodes and the event sources. Your own workers need only the two NATS settings.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: braid-worker
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: worker}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than --drain, so that tasks which do not finish are handed back.
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: braid
          image: braid
          args: [serve, --roles=executor, --drain=25s]
          env:
            - {name: BRAID_NATS, value: "nats://braid-nats:4222"}
            - {name: BRAID_NATS_TOKEN, valueFrom: {secretKeyRef: {name: braid, key: nats-token}}}
            - {name: BRAID_PUBLIC_URL, value: "http://braid:8080"}
            - {name: BRAID_TOKENS, value: /etc/braid/tokens.yaml}
            - {name: BRAID_ADMIN_TOKEN, valueFrom: {secretKeyRef: {name: braid, key: admin-token}}}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tokens, mountPath: /etc/braid, readOnly: true}
      volumes:
        - {name: tokens, configMap: {name: braid-tokens}}
