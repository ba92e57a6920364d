apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: braid-redis
spec:
  serviceName: braid-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: braid, app.kubernetes.io/component: redis}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: redis
          image: redis:8-alpine
          command: [redis-server, /etc/redis/redis.conf, --requirepass, $(REDIS_PASSWORD)]
          env:
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: braid, key: redis-password}}}
          ports:
            - {name: client, containerPort: 6379}
          livenessProbe: {tcpSocket: {port: client}, initialDelaySeconds: 10}
          readinessProbe: {tcpSocket: {port: client}, periodSeconds: 5}
          resources:
            # Twice maxmemory, for the copy that a rewrite of the append-only file may make.
            requests: {cpu: 500m, memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/redis, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: braid-redis}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: braid-redis
spec:
  selector: {app.kubernetes.io/name: braid, app.kubernetes.io/component: redis}
  ports:
    - {name: client, port: 6379}
