# Sortroom on one Docker host. docs/deploy.md has the steps; the settings come from .env.
name: sortroom

x-sortroom: &sortroom
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgresql://sortroom:${POSTGRES_PASSWORD}@postgres/sortroom
    REDIS_URL: redis://valkey:6379
    # A proxy on the host arrives from Docker's gateway.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12}
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_started}
  restart: unless-stopped
  stop_grace_period: 40s # above SHUTDOWN_TIMEOUT; Docker's own 10 s would cut the drain short
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *sortroom
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *sortroom
    command: [sortroom, worker]

  migrate:
    <<: *sortroom
    command: [sortroom, migrate]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  postgres:
    image: postgres:17
    # By default an error is logged with its statement and row, which may quote a letter.
    command: [postgres, --log_min_error_statement=panic, --log_error_verbosity=terse]
    environment:
      POSTGRES_USER: sortroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one into .env, made with openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP: the server that first sets the volume up listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sortroom]
      interval: 5s
      start_period: 5m
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256m

  valkey:
    image: valkey/valkey:8
    # Jobs are rows in PostgreSQL, so nothing here needs to outlive a restart.
    command: [valkey-server, --maxmemory-policy, noeviction, --save, ""]
    restart: unless-stopped

volumes:
  postgres:
