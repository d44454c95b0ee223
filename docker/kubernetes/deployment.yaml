apiVersion: apps/v1
kind: Deployment
metadata:
  name: blurd
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: blurd}
  # Stop an old pod first: an extra one would wait for ever on a cluster with no spare GPU.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: blurd}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than drain_delay plus drain_timeout.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: blurd}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: blurd
          image: blurd
          ports:
            - {name: http, containerPort: 8080}
          env:
            # A pod that was given a GPU and cannot use it should fail, not run slowly.
            - {name: BLURD_BACKEND, value: gpu}
            # video is for the GPU's HEVC decoders, which read HEIC.
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video"}
          envFrom:
            - secretRef: {name: blurd, optional: true}
          # blurd sizes its threads, queue and memory budget from the limits.
          # Two cores are requested because a 4-core node keeps part of its own for the system.
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # The driver may first have to compile the kernels for a newer GPU.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 3
