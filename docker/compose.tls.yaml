# Makes the HAProxy of compose.yaml or compose.each-gpu.yaml speak HTTPS:
#   CERTIFICATE=/etc/blurd/site.pem PUBLISH=443 \
#       docker compose -f docker/compose.yaml -f docker/compose.tls.yaml up --build
services:
  haproxy:
    environment:
      TLS_CERTIFICATE: /run/secrets/certificate
    secrets: [certificate]

secrets:
  # The file keeps its owner and mode in the container, where HAProxy is user 99.
  certificate:
    file: ${CERTIFICATE:?name a PEM file that holds the certificate chain and its key}
