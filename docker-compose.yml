# Rubricator for a team. docs/deployment.md says how to make the .env file that holds the secrets.
name: rubricator

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-rubricator: &rubricator
  <<: *service
  build:
    context: .
    args: [HTTP_PROXY, HTTPS_PROXY, NO_PROXY]
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Every setting in .env reaches Rubricator. Those below take precedence.
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://rubricator:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/rubricator
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    RUBRICATOR_SECRET_KEY: ${RUBRICATOR_SECRET_KEY:?set it in .env}
    RUBRICATOR_URL: ${RUBRICATOR_URL:-}
    RUBRICATOR_ENCODER: ${RUBRICATOR_ENCODER:-FacebookAI/roberta-base}
    RUBRICATOR_GENERATOR: ${RUBRICATOR_GENERATOR:-facebook/bart-base}
    RUBRICATOR_LOG_LEVEL: ${RUBRICATOR_LOG_LEVEL:-info}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

x-check: &check
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  web:
    <<: *rubricator
    command: [rubricator, web, --host, 0.0.0.0, --port, "8000", --processes, "${WEB_PROCESSES:-2}"]
    # For a proxy on this machine. Nothing else can reach it.
    ports: ["127.0.0.1:${RUBRICATOR_PORT:-8000}:8000"]
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        # Not through the proxy, if .env names one.
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready/')

  default:
    <<: *rubricator
    command: [rubricator, worker, default]
    deploy:
      replicas: ${DEFAULT_WORKERS:-2}
    healthcheck:
      <<: *check
      test: [CMD, rubricator, health, --worker, default]

  ml:
    <<: *rubricator
    command: [rubricator, worker, ml]
    deploy:
      replicas: ${ML_WORKERS:-1}
    healthcheck:
      <<: *check
      test: [CMD, rubricator, health, --worker, ml]

  postgres:
    <<: *service
    image: postgres:17
    shm_size: 256mb
    environment:
      POSTGRES_USER: rubricator
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *check
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rubricator]

  # It stores nothing: the database knows every job, and a lost message is sent again.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

volumes:
  data:
  postgres:
