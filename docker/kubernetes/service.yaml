apiVersion: v1
kind: Service
metadata:
  name: blurd
spec:
  selector: {app.kubernetes.io/name: blurd}
  ports:
    - {name: http, port: 80, targetPort: http}
