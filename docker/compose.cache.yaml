# A cache for images by URL, in front of HAProxy and on a port of its own:
#   docker compose -f docker/compose.yaml -f docker/compose.cache.yaml up --build
services:
  cache:
    image: varnish:7
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      VARNISH_SIZE: ${CACHE_SIZE:-1G}
    volumes:
      - ./varnish.vcl:/etc/varnish/default.vcl:ro
    ports:
      - "${PUBLISH_CACHE:-127.0.0.1:8081}:80"
    # Varnish looks up HAProxy's address only when it starts.
    depends_on:
      haproxy: {condition: service_started, restart: true}
    restart: unless-stopped
