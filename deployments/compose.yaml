# NATS, Redis, two schedulers and a worker. Write .env first, as docs/deploy.md shows.
name: braid

x-braid: &braid
  build: {context: .., dockerfile: deployments/Dockerfile}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # Longer than --drain, so that tasks which do not finish are handed back.
  stop_grace_period: 40s
  volumes: ["./tokens.yaml:/etc/braid/tokens.yaml:ro"]
  depends_on:
    nats: {condition: service_healthy}
    redis: {condition: service_healthy}

x-settings: &settings
  BRAID_NATS: nats://nats:4222
  BRAID_NATS_TOKEN: ${NATS_TOKEN:?set it in .env}
  BRAID_TOKENS: /etc/braid/tokens.yaml
  BRAID_ADMIN_TOKEN: ${BRAID_TOKEN:?set it in .env}

x-scheduler: &scheduler
  <<: *braid
  command: [serve, "--roles=scheduler,api"]
  environment:
    <<: *settings
    BRAID_REDIS: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379

services:
  nats:
    image: nats:2-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    restart: unless-stopped
    environment:
      NATS_TOKEN: '"${NATS_TOKEN:?set it in .env}"'
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      start_period: 10m

  redis:
    image: redis:8-alpine
    command: [redis-server, /etc/redis/redis.conf, --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["./redis.conf:/etc/redis/redis.conf:ro", "redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      start_period: 10m

  scheduler-1:
    <<: *scheduler
    ports: ["127.0.0.1:8080:8080"]

  scheduler-2:
    <<: *scheduler
    ports: ["127.0.0.1:8081:8080"]

  # Runs http and mq nodes and the event sources. Your own workers need only the two NATS settings.
  worker:
    <<: *braid
    command: [serve, --roles=executor, --drain=25s]
    environment:
      <<: *settings
      BRAID_PUBLIC_URL: http://scheduler-1:8080

volumes:
  nats:
  redis:
