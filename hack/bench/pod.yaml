# The pod of a typical chart. In a Deployment, with defaults and managedFields, it comes to about 10 KB.
serviceAccountName: default
automountServiceAccountToken: false
securityContext: {runAsNonRoot: true, fsGroup: 1001, seccompProfile: {type: RuntimeDefault}}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 1
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector: {matchLabels: {part-of: shop}}
tolerations:
- {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
containers:
- name: app
  image: registry.example.com/shop/app:4.18.2
  args: [serve, --config=/etc/app/config.yaml, --listen=:8080, --log-format=json]
  ports:
  - {name: http, containerPort: 8080}
  - {name: grpc, containerPort: 9000}
  env:
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
  - {name: DATABASE_HOST, value: postgres-primary.databases.svc.cluster.local}
  - {name: DATABASE_USER, valueFrom: {secretKeyRef: {name: database, key: username}}}
  - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}
  - {name: CACHE_URL, value: "redis://cache-master.databases.svc.cluster.local:6379/0"}
  - {name: QUEUE_URL, value: "amqp://queue.messaging.svc.cluster.local:5672/orders"}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.observability.svc.cluster.local:4318"}
  - {name: OTEL_RESOURCE_ATTRIBUTES, value: "deployment.environment=production,service.version=4.18.2"}
  - {name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio}
  - {name: FEATURE_FLAGS, value: "checkout-v2,recommendations,saved-carts,gift-cards"}
  - {name: LOG_LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: log-level}}}
  - {name: TZ, value: Etc/UTC}
  envFrom:
  - configMapRef: {name: environment}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 512Mi}
  startupProbe: {httpGet: {path: /healthz, port: http}, failureThreshold: 30}
  livenessProbe: {httpGet: {path: /healthz, port: http}}
  readinessProbe: {httpGet: {path: /readyz, port: http}}
  lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
  securityContext: &restricted
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  volumeMounts:
  - {name: config, mountPath: /etc/app, readOnly: true}
  - {name: tls, mountPath: /etc/tls, readOnly: true}
  - {name: tmp, mountPath: /tmp}
- name: metrics
  image: registry.example.com/shop/exporter:1.9.0
  args: [--scrape=http://localhost:8080/stats, --listen=:9102]
  ports:
  - {name: metrics, containerPort: 9102}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 64Mi}
  livenessProbe: {httpGet: {path: /metrics, port: metrics}}
  securityContext: *restricted
  volumeMounts:
  - {name: tls, mountPath: /etc/tls, readOnly: true}
volumes:
- {name: config, configMap: {name: settings}}
- {name: tls, secret: {secretName: tls}}
- {name: tmp, emptyDir: {sizeLimit: 64Mi}}
