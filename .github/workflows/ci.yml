name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    # Not `latest`: the tests configure Dovecot 2.3. The image brings PostgreSQL and a browser that is no snap.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v4
        with:
          path: ~/.cache/sortroom/programs
          key: programs-ubuntu-24.04-${{ hashFiles('app/local/*.py', 'tests/support/*_server.py') }}
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Make the secrets
        run: for name in POSTGRES_PASSWORD WEBHOOK_SECRET API_TOKEN; do echo "$name=$(openssl rand -hex 24)"; done >.env
      - run: docker compose up --build --wait
      - run: curl --fail-with-body http://127.0.0.1:8000/readyz
      - run: docker compose exec -T worker sortroom doctor
      - run: docker compose exec -T worker sortroom backup /tmp/sortroom.dump
      - if: failure()
        run: docker compose logs
