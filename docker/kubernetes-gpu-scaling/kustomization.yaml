# Everything in ../kubernetes, with an autoscaler that also follows the GPU. It needs a Prometheus
# that scrapes the pods, and prometheus-adapter, which offers its figures to the autoscaler:
#   helm repo add prometheus-community https://prometheus-community.github.io/helm-charts
#   helm install prometheus-adapter prometheus-community/prometheus-adapter \
#       -f docker/kubernetes-gpu-scaling/prometheus-adapter.yaml \
#       --set prometheus.url=http://YOUR_PROMETHEUS --set prometheus.port=9090
#   kubectl apply -k docker/kubernetes-gpu-scaling      # in place of docker/kubernetes
#   kubectl get hpa blurd                               # shows <unknown> until the figure arrives
# If the cluster already has the adapter, add that file's one rule to it instead. While the figure
# is unknown, Kubernetes still adds pods by CPU use, but removes none.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - path: autoscaler-patch.yaml
    target: {kind: HorizontalPodAutoscaler, name: blurd}
