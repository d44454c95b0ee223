# HAProxy in front of one replica for each GPU, in place of compose.yaml. It needs the NVIDIA
# Container Toolkit, and a Compose that knows !reset. Compose cannot count GPUs, so each replica has a
# profile, and you name those that the machine has:
#   docker build -t blurd .
#   COMPOSE_PROFILES=gpu0,gpu1 docker compose -f docker/compose.each-gpu.yaml up
name: blurd

x-replica: &replica
  extends: {file: compose.yaml, service: blurd-b}
  mem_limit: 8g
  environment:
    - BLURD_BACKEND=gpu
    # Each replica would otherwise take every core for its own.
    - BLURD_THREADS
  networks:
    default:
      aliases: [replicas]

x-gpu: &gpu
  driver: nvidia
  capabilities: [gpu, compute, utility, video]

services:
  gpu0:
    <<: *replica
    profiles: [gpu0]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["0"]}]}}}
  gpu1:
    <<: *replica
    profiles: [gpu1]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["1"]}]}}}
  gpu2:
    <<: *replica
    profiles: [gpu2]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["2"]}]}}}
  gpu3:
    <<: *replica
    profiles: [gpu3]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["3"]}]}}}
  gpu4:
    <<: *replica
    profiles: [gpu4]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["4"]}]}}}
  gpu5:
    <<: *replica
    profiles: [gpu5]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["5"]}]}}}
  gpu6:
    <<: *replica
    profiles: [gpu6]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["6"]}]}}}
  gpu7:
    <<: *replica
    profiles: [gpu7]
    deploy: {resources: {reservations: {devices: [{<<: *gpu, device_ids: ["7"]}]}}}

  haproxy:
    extends: {file: compose.yaml, service: haproxy}
    environment:
      REPLICAS: replicas:8080
      REPLICA_A: !reset null
      REPLICA_B: !reset null
    # It finds each replica by DNS, once that is up.
    depends_on: !reset {}
