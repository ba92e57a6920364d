# One server, whose volume holds the log. To outlive that volume, use a cluster of three in its place.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: braid-nats
spec:
  serviceName: braid-nats
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: nats}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: nats
          image: nats:2-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: braid, key: nats-token}}}
            - {name: NATS_TOKEN, value: '"$(TOKEN)"'}
          ports:
            - {name: client, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          startupProbe: {httpGet: {path: /healthz, port: monitor}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: "/healthz?js-server-only=true", port: monitor}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: braid-nats}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: braid-nats
spec:
  selector: {app.kubernetes.io/name: braid, app.kubernetes.io/component: nats}
  ports:
    - {name: client, port: 4222}
