apiVersion: v1
kind: Service
metadata:
  name: red-wiki
spec:
  selector:
    app: wiki
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: red-wiki
spec:
  selector:
    matchLabels:
      app: wiki
  template:
    metadata:
      labels:
        app: wiki
    spec:
      containers:
        - name: web
          image: wiki:1
