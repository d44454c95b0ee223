# Everything in ../kubernetes, with an autoscaler that also follows the GPU. First give
# prometheus-adapter the rule in prometheus-adapter.yaml, then:
#   kubectl apply -k docker/kubernetes-gpu-scaling
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - path: autoscaler-patch.yaml
    target: {kind: HorizontalPodAutoscaler, name: blurd}
