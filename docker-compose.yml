# `docker compose up` runs a study. Watch it at http://localhost:8080/schedules. See docs/compose.md.

x-login: &login
  # Apart from the URL, so that it needs no escaping.
  PGPASSWORD: ${LRSEARCH_DB_PASSWORD:-lrsearch}

x-lrsearch: &lrsearch
  build: .
  init: true
  environment:
    <<: *login
    LRSEARCH_STORAGE: postgresql://lrsearch@db:5432/lrsearch
  depends_on:
    db:
      condition: service_healthy

services:
  db:
    image: postgres:17.10-bookworm
    user: postgres
    entrypoint: [sh, /start-postgres.sh]
    # A worker and its supervisor hold about four connections.
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, max_connections=400]
    environment:
      <<: *login
      PUBLISHED_ON: ${LRSEARCH_DB_ADDRESS:-127.0.0.1}
      PGDATA: /var/lib/postgresql/data/cluster
      PGHOST: 127.0.0.1
      PGPORT: "5432"
      PGUSER: lrsearch
    ports:
      # Not 5432, which a PostgreSQL on the host may have.
      - ${LRSEARCH_DB_ADDRESS:-127.0.0.1}:${LRSEARCH_DB_PORT:-15432}:5432
    volumes:
      - ./deploy/start-postgres.sh:/start-postgres.sh:ro
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  worker:
    <<: *lrsearch
    # One single-threaded process a container, so that --scale worker=N takes N cores.
    command: [lrsearch, run, "${LRSEARCH_STUDY:-quick}", --device, cpu, --workers, "1"]
    working_dir: /studies
    # A DataLoader's processes hand batches over in /dev/shm, which is 64 MB by default.
    shm_size: 2gb
    volumes:
      - ./studies:/studies:ro
      # Compiled kernels, unpacked data, and checkpoints, which any other container can then resume.
      - cache:/home/lrsearch/.cache
    deploy:
      replicas: 2
    # Bounded, because a mistake in the study file fails every time.
    restart: on-failure:5

  dashboard:
    <<: *lrsearch
    command: [lrsearch, dashboard, --host, 0.0.0.0, --port, "8080"]
    ports:
      - 127.0.0.1:${LRSEARCH_DASHBOARD_PORT:-8080}:8080
    restart: unless-stopped

volumes:
  cache:
  database:
