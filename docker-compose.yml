# docker compose up --build --wait
# docker compose exec green webassay run miniwob.click-test --agent http://white:8001
#
# No variable is required, and an empty one counts as unset. docs/guides/deployment.md lists them.
name: webassay

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # So that an agent or a model on the host has a name, on Linux too.
  extra_hosts: ["host.docker.internal:host-gateway"]

# Single-label hosts such as `white`, and private addresses, are always reached directly.
x-proxy: &proxy
  HTTP_PROXY: ${http_proxy:-${HTTP_PROXY:-}}
  HTTPS_PROXY: ${https_proxy:-${HTTPS_PROXY:-}}
  NO_PROXY: ${no_proxy:-${NO_PROXY:-}}

services:
  green:
    <<: *confined
    build: {context: ., dockerfile: Dockerfile.green, args: {PREFETCH: "${PREFETCH:-}"}}
    ports: ["127.0.0.1:${GREEN_PORT:-8000}:8000"]
    volumes: ["results:/results"]
    environment:
      <<: *proxy
      WEBASSAY_PROXY_NAMES: ${WEBASSAY_PROXY_NAMES:-}
      WEBASSAY_ALLOW_ENV: ${WEBASSAY_ALLOW_ENV:-}
      WEBASSAY_TOKEN: ${WEBASSAY_TOKEN:-}
      WEBASSAY_ALLOW_AGENT: ${WEBASSAY_ALLOW_AGENT:-}
      WEBASSAY_AGENT_TOKEN: ${WEBASSAY_AGENT_TOKEN:-}
      WEBASSAY_TASKS: ${WEBASSAY_TASKS:-}
      WEBASSAY_SEEDS: ${WEBASSAY_SEEDS:-}
      WEBASSAY_MAX_STEPS: ${WEBASSAY_MAX_STEPS:-}
      WEBASSAY_CONCURRENCY: ${WEBASSAY_CONCURRENCY:-}

  white:
    <<: *confined
    build: {context: ., dockerfile: Dockerfile.white}
    ports: ["127.0.0.1:${WHITE_PORT:-8001}:8001"]
    environment:
      <<: *proxy
      # White asks for the token that green is given for its agents.
      WEBASSAY_TOKEN: ${WEBASSAY_AGENT_TOKEN:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      GEMINI_API_KEY: ${GEMINI_API_KEY:-}
      WEBASSAY_MODEL_API: ${WEBASSAY_MODEL_API:-}
      WEBASSAY_MODEL_NAME: ${WEBASSAY_MODEL_NAME:-}
      WEBASSAY_MAX_COST: ${WEBASSAY_MAX_COST:-}
      WEBASSAY_MAX_TOKENS: ${WEBASSAY_MAX_TOKENS:-}

  # The card follows the Host header, so neither service needs to know the tunnel's address.
  tunnel:
    <<: *confined
    profiles: [tunnel]
    image: cloudflare/cloudflared:2026.7.3
    command: [tunnel, --url, "${TUNNEL_ORIGIN:-http://green:8000}"]
    depends_on:
      green: {condition: service_healthy}
      white: {condition: service_healthy}

volumes:
  results:
