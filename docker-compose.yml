# See docs/deployment.md. The two passwords have no default: put them in .env.
x-relsift: &relsift
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://relsift:${POSTGRES_PASSWORD:?}@postgres/relsift
    REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
    RELSIFT_URL: ${RELSIFT_URL:-}
    RELSIFT_ALLOWED_HOSTS: ${RELSIFT_ALLOWED_HOSTS:-}
    RELSIFT_ALLOWED_FOLDERS: ${RELSIFT_ALLOWED_FOLDERS:-}
  volumes:
    - data:/data
    - models:/models
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-worker-health: &worker-health
  test: [CMD, relsift, health, --worker]
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  web:
    <<: *relsift
    command: [relsift, serve, --host, 0.0.0.0, --no-workers]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8000/health/')"]
      interval: 15s
      timeout: 20s
      start_period: 60s

  worker:
    <<: *relsift
    command: [relsift, worker]
    cpu_shares: 16  # Reviewers come first.
    healthcheck: *worker-health

  gpu-worker:
    <<: *relsift
    profiles: [gpu]
    build:
      context: .
      args: {TORCH_INDEX: "https://pypi.org/simple"}
    command: [relsift, worker, --gpu, "0"]
    healthcheck: *worker-health
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: relsift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, relsift]
      interval: 5s
      retries: 12

  # It needs no volume: a lost message is sent again from its job's row.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  data:
  models:
  postgres:
