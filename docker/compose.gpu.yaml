# Gives both replicas of compose.yaml the host's first GPU. Needs the NVIDIA Container Toolkit.
x-gpu: &gpu
  environment:
    - BLURD_BACKEND=gpu
    # The default is a share of what is free, which would favour the replica that starts first.
    - BLURD_GPU_MEMORY=${BLURD_GPU_MEMORY:-2G}
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu, compute, utility, video]

services:
  blurd-a: *gpu
  blurd-b: *gpu
