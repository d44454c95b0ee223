# CPU use stays beside the GPU's, since formats such as WebP and HEIC are decoded on the CPU. The
# autoscaler follows whichever asks for more pods.
# Small jobs overlap on a GPU, so its busy share nears 1 well before the pod is full, and the
# autoscaler errs towards spare pods. At this target it adds only about 40% more pods at a time.
- op: add
  path: /spec/metrics/-
  value:
    type: Pods
    pods:
      metric: {name: blurd_gpu_busy}
      # The share of time cannot pass 1, and the autoscaler ignores a gap of under a tenth. So with
      # a target over 900m, it would never add a pod.
      target: {type: AverageValue, averageValue: 700m}
