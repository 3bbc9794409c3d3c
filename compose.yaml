# Unbuilt: this file has not been run through a Docker engine. See docs/operations.md.
services:
  conferee:
    build: .
    init: true
    restart: unless-stopped
    # Turns in flight finish before the process exits.
    stop_grace_period: 5m
    ports: ["127.0.0.1:4141:4141"]
    environment:
      CONFEREE_ADMIN_TOKEN: ${CONFEREE_ADMIN_TOKEN:?set a long random one}
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a long random one}
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    configs: [{ source: conferee, target: /etc/conferee/conferee.yaml }]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: conferee
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a long random one}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, conferee]
      interval: 2s
      retries: 30

configs:
  # Add routes here, or put `file: ./conferee.yaml` in place of `content`.
  conferee:
    content: |
      database_url: postgres://conferee@postgres/conferee

volumes:
  postgres:
