# Green beside a Ray head, and nodes that run the browsers. Build deploy/ray/Dockerfile, and then:
#   export RAY_AUTH_TOKEN=$(openssl rand -hex 32)
#   docker compose --file deploy/ray/compose.yml up --scale node=4
name: webassay-ray

x-ray: &ray
  image: webassay-ray
  pull_policy: never
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  shm_size: 1gb
  restart: unless-stopped

x-token: &token
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?Set RAY_AUTH_TOKEN to a long random value}

services:
  green:
    <<: *ray
    command:
      - sh
      - -c
      - ray start --head --port=6379 --num-cpus=0 --include-dashboard=false && exec webassay green --ray auto --max-concurrency 256
    ports: ["127.0.0.1:${GREEN_PORT:-8000}:8000"]
    volumes: ["results:/results"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    environment:
      <<: *token
      WEBASSAY_TOKEN: ${WEBASSAY_TOKEN:-}
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:8000/health"]
      interval: 5s
      start_period: 60s

  node:
    <<: *ray
    command: [ray, start, --block, "--address=green:6379", --num-cpus=2]
    environment: *token
    deploy: {replicas: 2}
    depends_on:
      green: {condition: service_healthy}

volumes:
  results:
