# Name your registry's copy of the image below, then: kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
images:
  - {name: blurd, newName: registry.example.com/blurd, newTag: 0.3.0}
