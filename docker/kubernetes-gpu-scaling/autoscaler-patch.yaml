# CPU use stays beside the GPU's, since formats such as WebP and HEIC are decoded on the CPU. The
# autoscaler follows whichever asks for more pods.
- op: add
  path: /spec/metrics/-
  value:
    type: Pods
    pods:
      metric: {name: blurd_gpu_busy}
      # The share of time cannot pass 1, and the autoscaler ignores a gap of under a tenth. So with
      # a target over 900m, it would never add a pod.
      target: {type: AverageValue, averageValue: 700m}
