# Every role and its servers on one machine. Fill in .env first: see .env.example and docs/deploying.md.

# The roles get every setting in .env, except those that have a fixed value here.
x-settings: &settings
  DATABASE_URL: postgres://points:${SERVER_PASSWORD}@postgres:5432/points
  AMQP_URL: amqp://points:${SERVER_PASSWORD}@rabbitmq:5672
  REDIS_URL: redis://:${SERVER_PASSWORD}@redis:6379
  # The published port and the health checks rely on these.
  API_LISTEN: 0.0.0.0:8080
  HEALTH_LISTEN: 0.0.0.0:9464
  # Only the API needs them.
  API_TOKENS: ""
  SMTP_URL: ${SMTP_URL:-smtp://mailpit:1025}
  ALERT_FROM: ${ALERT_FROM:-points@example.com}
  # A made-up recipient suits only Mailpit. With SMTP_URL set, the default is no address, and the retry job says so.
  ALERT_TO: ${ALERT_TO:-${SMTP_URL:+not-set,}on-call@example.com}
  CONSOLE_URL: ${CONSOLE_URL:-http://127.0.0.1:8080/}

x-points: &points
  build: .
  env_file: .env
  environment: *settings
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-role: &role
  <<: *points
  restart: unless-stopped
  stop_grace_period: 15s
  depends_on:
    migrate: { condition: service_completed_successfully }
    rabbitmq: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    # Through the shell, since Podman splits the arguments of a CMD at their spaces.
    test: node -e "fetch('http://127.0.0.1:9464/readyz').then((r) => process.exit(Number(!r.ok)))"
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  migrate:
    <<: *points
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  consumer:
    <<: *role
    command: [consumer]

  retry-job:
    <<: *role
    command: [retry-job]

  scheduler:
    <<: *role
    command: [scheduler]

  api:
    <<: *role
    command: [api]
    environment:
      <<: *settings
      # With single sign-on it may be empty. Without either, the API says so and exits.
      API_TOKENS: "${API_TOKENS:-}"
    ports: ["127.0.0.1:8080:8080"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: points
      POSTGRES_PASSWORD: ${SERVER_PASSWORD:?set it in .env}
    shm_size: 256mb
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: the temporary server of the first start listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=points]
      interval: 5s
      start_period: 60s

  rabbitmq:
    # RabbitMQ upgrades one release series at a time, and never back. See docs/deploying.md.
    image: rabbitmq:4.3-management
    restart: unless-stopped
    # The data is filed under the host's name, so a new container must not get a new one.
    hostname: rabbitmq
    # A health check run as root can create the Erlang cookie first, which the broker then cannot read.
    user: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: points
      RABBITMQ_DEFAULT_PASS: ${SERVER_PASSWORD}
    ports: ["127.0.0.1:5672:5672", "127.0.0.1:15672:15672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      test: [CMD, rabbitmq-diagnostics, --quiet, check_port_connectivity]
      interval: 10s
      timeout: 15s
      start_period: 90s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --requirepass, "${SERVER_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${SERVER_PASSWORD}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 30s

  # Catches the alerts and shows them at http://127.0.0.1:8025. In production, set SMTP_URL in .env.
  mailpit:
    image: axllent/mailpit:v1.30.6
    restart: unless-stopped
    environment:
      MP_DATABASE: /data/mailpit.db
    ports: ["127.0.0.1:1025:1025", "127.0.0.1:8025:8025"]
    volumes: ["mailpit:/data"]
    healthcheck:
      test: [CMD, /mailpit, readyz]
      interval: 10s

volumes:
  postgres:
  rabbitmq:
  redis:
  mailpit:
