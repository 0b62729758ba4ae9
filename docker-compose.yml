# cp .env.example .env, fill it in, then: docker compose up --build --scale worker=4
name: pas2

x-pas2: &pas2
  build:
    context: .
    args:
      EXTRAS: ${PAS2_EXTRAS:-server,parquet,nli}
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

x-shared: &shared
  PAS2_REDIS_URL: redis://:${PAS2_REDIS_PASSWORD:?set it in .env, to letters and digits}@redis:6379/0
  PAS2_PREFIX: ${PAS2_PREFIX:-pas2}
  PAS2_LOG_FORMAT: ${PAS2_LOG_FORMAT:-text}
  PAS2_LOG_LEVEL: ${PAS2_LOG_LEVEL:-}

# Checks go on while PostgreSQL is away, so no service waits for it.
x-history: &history
  PAS2_DATABASE_URL: ${PAS2_DATABASE_URL:-postgresql://pas2:${PAS2_DATABASE_PASSWORD:-${PAS2_REDIS_PASSWORD}}@postgres:5432/pas2}

services:
  redis:
    image: valkey/valkey:8-alpine
    command:
      - valkey-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --maxmemory
      - ${PAS2_REDIS_MAXMEMORY:-2gb}
      - --requirepass
      - ${PAS2_REDIS_PASSWORD:?set it in .env, to letters and digits}
    environment:
      REDISCLI_AUTH: ${PAS2_REDIS_PASSWORD:?set it in .env, to letters and digits}
    volumes:
      - redis:/data
    ports:
      - 127.0.0.1:${PAS2_REDIS_PORT:-6379}:6379
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: ["CMD-SHELL", "valkey-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: pas2
      POSTGRES_DB: pas2
      POSTGRES_PASSWORD: ${PAS2_DATABASE_PASSWORD:-${PAS2_REDIS_PASSWORD}}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "pas2"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *pas2
    command: ["pas2", "worker"]
    # Only workers read .env, so the providers' keys stay with them.
    env_file:
      - path: .env
        required: false
    environment:
      <<: [*shared, *history]
    volumes:
      - models:/home/pas2/.cache
    # A call in flight may take PAS2_CALL_TIMEOUT, which is 300 s by default.
    stop_grace_period: 330s
    healthcheck:
      test: ["CMD", "pas2", "status", "--here"]
      interval: 30s
      start_period: 120s

  api:
    <<: *pas2
    command: ["pas2", "serve", "--host", "0.0.0.0", "--port", "8000"]
    environment:
      <<: [*shared, *history]
      PAS2_API_TOKEN: ${PAS2_API_TOKEN:?set it in .env}
      PAS2_DASHBOARD_TOKEN: ${PAS2_DASHBOARD_TOKEN:-}
      PAS2_GATEWAY_CALL_RETENTION: ${PAS2_GATEWAY_CALL_RETENTION:-}
      PAS2_TRACE_SAMPLE: ${PAS2_TRACE_SAMPLE:-}
      PAS2_STREAM_KEEPALIVE: ${PAS2_STREAM_KEEPALIVE:-}
      PAS2_MAX_REQUEST_BYTES: ${PAS2_MAX_REQUEST_BYTES:-}
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      start_period: 30s

  flower:
    <<: *pas2
    command: ["pas2", "flower", "--host", "0.0.0.0", "--port", "5555"]
    environment:
      <<: *shared
      PAS2_FLOWER_AUTH: ${PAS2_FLOWER_AUTH:?set it in .env, as user:password}
    ports:
      - 127.0.0.1:5555:5555
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:5555/healthcheck')"]
      interval: 15s
      start_period: 30s

volumes:
  redis:
  postgres:
  models:
