apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: blurd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: blurd}
  minReplicas: 2
  maxReplicas: 8
  # CPU use needs no metrics adapter. ../kubernetes-gpu-scaling adds the GPU's, which does.
  metrics:
    - type: Resource
      resource:
        name: cpu
        # A percentage of the pod's request, which is half of its limit.
        target: {type: Utilization, averageUtilization: 100}
