# A Postgres for development:
#
#   docker compose up --wait
#   postgresql://perdure:perdure@127.0.0.1:5432/perdure

services:
  postgres:
    image: postgres:17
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

volumes:
  postgres-data:
