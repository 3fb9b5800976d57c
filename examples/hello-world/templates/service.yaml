apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-hello-world
  labels:
    app: hello-world
spec:
  # This matches the pods of every release of the chart.
  selector:
    app: hello-world
  ports:
    - name: http
      port: 80
      targetPort: http
