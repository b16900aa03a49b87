# Zygote on PostgreSQL and Redis, behind nginx. docs/production.md has the steps.
name: zygote

x-zygote: &zygote
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  init: true
  stop_grace_period: 30s # A runner waits up to 20 s for its calls in flight.
  env_file: .env
  environment:
    ZYGOTE_URL: ${ZYGOTE_URL:?Set it in deploy/.env to the https address that people will use}
    ZYGOTE_SECRET_KEY: ${ZYGOTE_SECRET_KEY:?Set it in deploy/.env to the output of openssl rand -hex 32}
    DATABASE_URL: postgresql://zygote:${POSTGRES_PASSWORD:?Set it in deploy/.env to the output of openssl rand -hex 32}@postgres:5432/zygote
    REDIS_URL: redis://redis:6379/0
  volumes: [home:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *zygote
    command: [serve, --no-runner, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:7891/healthz')"]
      interval: 10s
      start_period: 60s

  runner:
    <<: *zygote
    command: [runner]
    scale: 2

  worker:
    <<: *zygote
    command: [worker, --beat]

  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/zygote/tls:ro
    depends_on:
      web: {condition: service_healthy, restart: true} # nginx looks its address up once.

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: zygote
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, zygote]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It never holds the only copy of anything.

volumes:
  home:
  postgres:
