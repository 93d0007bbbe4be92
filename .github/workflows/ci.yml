name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    # Debian, as in the images. As root there, the tests can install nginx.
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
      - name: Install micromamba, for docker-compose and actionlint
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: apt-get update && apt-get install --yes --no-install-recommends chromium-headless-shell
      - run: make test
      - if: matrix.python == '3.11'
        run: make test-sweeps test-old-playwright

  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build and start both services
        run: docker compose up --build --wait
      - name: Get a score
        run: |
          docker compose exec -T green webassay run --agent http://white:8001 --json > result.json
          jq --exit-status '.max_score > 0 and .score == .max_score' result.json
      - if: failure()
        run: docker compose logs

  publish:
    if: github.ref_type == 'tag' && vars.REGISTRY != ''
    needs: [test, images]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - run: make containerize-agents
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          GITHUB_USERNAME: ${{ github.repository_owner }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          TAG: ${{ github.ref_name }}
