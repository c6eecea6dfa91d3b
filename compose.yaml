# Postgres, a worker and the console, for development. They listen on loopback only.
#
#   docker compose up --build --wait
#   docker compose logs console          the link to the console
#   docker compose up --wait postgres    only postgresql://perdure:perdure@127.0.0.1:5432/perdure

x-store: &store
  PERDURE_DATABASE_URL: postgresql://perdure@postgres/perdure
  # Not in the URL, where some of its characters would need escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:-perdure}

x-perdure: &perdure
  build: .
  environment: *store
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: postgres -c max_connections=300
    environment:
      POSTGRES_USER: perdure
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-perdure}
      POSTGRES_DB: perdure
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's set-up runs a short-lived server on the socket first.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=perdure, --dbname=perdure]
      interval: 2s
      timeout: 3s
      retries: 30

  migrate:
    <<: *perdure
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *perdure
    command: [worker, "${PERDURE_TASKS:-3_submissions:deployer}"]
    volumes:
      - ${PERDURE_CODE:-./examples}:/app:ro
    restart: unless-stopped
    stop_grace_period: 630s  # the drain, ten minutes for unsafe tasks, and 20 s to close

  console:
    <<: *perdure
    restart: unless-stopped
    # The same port inside and out, so that the link which it prints works.
    command: [serve, --host=0.0.0.0, "--port=${PERDURE_PORT:-8000}"]
    environment:
      <<: *store
      PERDURE_TOKEN: ${PERDURE_TOKEN:-}
    ports:
      - "127.0.0.1:${PERDURE_PORT:-8000}:${PERDURE_PORT:-8000}"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:${PERDURE_PORT:-8000}/api/health")
      interval: 5s
      timeout: 5s
      retries: 12

volumes:
  postgres-data:
