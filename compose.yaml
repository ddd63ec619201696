# Put POSTGRES_PASSWORD and LUMIBASE_PUBLIC_URL in .env, with any other variable from docs/configuration.md.
x-lumibase: &lumibase
  build: .
  restart: unless-stopped
  # Longer than the 10 s that serve gives open requests.
  stop_grace_period: 20s
  env_file: .env
  environment:
    DATABASE_URL: postgresql://lumibase:${POSTGRES_PASSWORD:?Set it in .env}@postgres/lumibase
    REDIS_URL: redis://cache
    CELERY_BROKER_URL: redis://broker
    LUMIBASE_PUBLIC_URL: ${LUMIBASE_PUBLIC_URL:-http://localhost:8000}
    # A proxy on the host reaches the container through the gateway of the network below.
    LUMIBASE_TRUSTED_PROXIES: ${LUMIBASE_TRUSTED_PROXIES:-172.28.0.1}
  volumes:
    - uploads:/data
  depends_on:
    postgres:
      condition: service_healthy
    cache:
      condition: service_started
    broker:
      condition: service_started

services:
  web:
    <<: *lumibase
    command: serve --host 0.0.0.0 --workers 2
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
      start_period: 30s

  worker:
    <<: *lumibase
    command: worker

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: -c max_connections=200
    environment:
      POSTGRES_USER: lumibase
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username lumibase
      interval: 2s
      retries: 30

  cache:
    image: redis:7
    restart: unless-stopped
    command: --save "" --maxmemory 512mb --maxmemory-policy allkeys-lru

  broker:
    image: redis:7
    restart: unless-stopped
    command: --save ""

networks:
  default:
    ipam:
      config:
        - subnet: 172.28.0.0/24

volumes:
  postgres:
  uploads:
