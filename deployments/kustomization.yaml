# Make the Secret "braid" first, as docs/deploy.md shows. Then: kubectl apply -k deployments
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/nats.yaml
  - kubernetes/redis.yaml
  - kubernetes/scheduler.yaml
  - kubernetes/worker.yaml
images:
  # Name the image that you built from the Dockerfile and pushed.
  - {name: braid, newName: braid, newTag: dev}
configMapGenerator:
  - {name: braid-nats, files: [nats.conf]}
  - {name: braid-redis, files: [redis.conf]}
  - {name: braid-tokens, files: [tokens.yaml]}
