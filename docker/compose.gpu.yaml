# Gives both replicas of compose.yaml the host's first GPU. Needs the NVIDIA Container Toolkit.
x-gpu: &gpu
  environment:
    - BLURD_BACKEND=gpu
    # Fixed, or the first to start would take the larger share.
    - BLURD_GPU_MEMORY=${BLURD_GPU_MEMORY:-2G}
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu, compute, utility]

services:
  blurd-a: *gpu
  blurd-b: *gpu
