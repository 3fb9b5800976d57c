# A Deployment as the berth of commit 73879b9 had the API server store it.
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/wait-for: configmap/settings, dns://localhost
  labels: {}
  name: web
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        berth.dev/wait-copied: '{"berth.dev/wait-for":"configmap/settings, dns://localhost"}'
        berth.dev/wait-for: configmap/settings, dns://localhost
      labels:
        app: web
    spec:
      containers:
      - image: app
        imagePullPolicy: Always
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - args:
        - --format=1
        - --timeout=5m0s
        - --pod-info=/var/run/berth-wait
        - configmap/settings
        - dns://localhost
        image: berth-wait:0
        imagePullPolicy: IfNotPresent
        name: berth-wait
        resources:
          limits:
            cpu: 50m
            memory: 32Mi
          requests:
            cpu: 50m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/run/berth-wait
          name: berth-wait-status
          readOnly: true
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - downwardAPI:
          defaultMode: 420
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.uid
            path: uid
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['berth.dev/wait-status']
            path: status
        name: berth-wait-status
