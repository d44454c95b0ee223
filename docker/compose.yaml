# HAProxy in front of two replicas, on the CPU:
#   docker compose -f docker/compose.yaml up --build
# Add `-f docker/compose.gpu.yaml` to give them the GPU, and `-f docker/compose.tls.yaml` for HTTPS.
name: blurd

x-replica: &replica
  image: blurd
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # blurd sizes its budget from this.
  mem_limit: 4g
  environment:
    - BLURD_API_KEYS
    - BLURD_TOKEN_SECRETS
    - BLURD_TOKEN_AUDIENCE
    - BLURD_JOBS_PER_CALLER
    - BLURD_CORS_ORIGINS
    - BLURD_SOURCES
    - BLURD_PUBLIC_SOURCES
    - BLURD_CACHE_SECONDS
    - AWS_ACCESS_KEY_ID
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_REGION
    - AWS_ENDPOINT_URL
    # Docker gives HAProxy an address in one of these ranges, and only HAProxy is published.
    - BLURD_TRUSTED_PROXIES=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  restart: unless-stopped
  # Longer than drain_delay plus drain_timeout.
  stop_grace_period: 45s

services:
  # The replicas have names so that they can be replaced one at a time.
  blurd-a:
    <<: *replica
    build: ..
  blurd-b:
    <<: *replica

  haproxy:
    image: haproxy:2.6
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      FRONT_ADDRESS: ":8080"
      REPLICA_A: blurd-a:8080
      REPLICA_B: blurd-b:8080
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - "${PUBLISH:-127.0.0.1:8080}:8080"
    depends_on:
      blurd-a: {condition: service_healthy}
      blurd-b: {condition: service_healthy}
    restart: unless-stopped
