# Servers to try scoresql on, reachable from this computer only. docs/development.md has their URLs.
services:
  postgresql:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: scoresql
    ports:
      - "127.0.0.1:5432:5432"
    # Parallel workers need more shared memory than Docker's default.
    shm_size: 1gb
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "postgres"]
      interval: 5s
      timeout: 5s
      retries: 10

  oracle:
    image: gvenzl/oracle-free:23-slim-faststart
    environment:
      ORACLE_RANDOM_PASSWORD: "true"
      APP_USER: scoresql
      APP_USER_PASSWORD: scoresql
    ports:
      - "127.0.0.1:1521:1521"
    healthcheck:
      test: ["CMD", "healthcheck.sh"]
      interval: 10s
      timeout: 5s
      retries: 10
      start_period: 60s
