# The mode of a namespace that has no `berth.dev/mode` label. `enforce` adds berth's label and refuses,
# `validate` only refuses, `warn` only warns, and `off` does nothing. With `off`, only the namespaces
# that have the label are sent to berth.
mode: enforce

# Sets rules to `enforce`, `warn` or `off`, as in `{network-policy: enforce}`. See docs/rules.md.
rules: {}

# A link or a few words that end each refusal, and lead to whoever runs berth.
contact: ""

# The key of the label that carries a release's name. Choose it before the first install,
# because it goes into pods and selectors. See docs/decisions.md#stamp.
labelKey: instance

# Whether a new workload's own selector gets berth's label, which keeps two releases' autoscalers apart.
# That selector cannot be changed afterwards. See docs/decisions.md#pin.
pinSelectors: false

# Confines berth to these namespaces, which must exist. Empty means the whole cluster.
# See docs/install.md#confine-berth-to-some-namespaces.
namespaces: []

# The namespaces whose writes never reach berth. `kube-system`, `kube-node-lease` and berth's own are always exempt.
# List whatever else berth needs in order to start, such as the namespace of the network plugin,
# or of an agent that tunnels for the API server.
exemptNamespaces:
- cert-manager

optOut:
  # Whether only the groups and users below may set modes, levels, waivers and `share-with`. Everyone else is
  # then refused, cluster administrators too. See docs/policy.md#who-may-opt-out.
  restricted: false
  # The groups that may opt out.
  groups: ["system:masters"]
  # The users who may opt out. A ServiceAccount is `system:serviceaccount:NAMESPACE:NAME`.
  users: []

policyReaders:
  # The groups that may read the ConfigMap from which the CLI learns the mode and the levels. On GKE the chart leaves out
  # `system:authenticated`, because every Google account is in that group. See docs/policy.md#the-published-policy.
  groups: ["system:authenticated"]
  # The users who may read that ConfigMap. A ServiceAccount is `system:serviceaccount:NAMESPACE:NAME`.
  users: []

image:
  # The registry of both images, the server's and the init container's. A released chart has its own registry here.
  # The default suits the archives of `make images`, once they are loaded into the nodes.
  registry: localhost
  # The name of the server's image.
  repository: berth
  # The tag of both images. Empty means the chart's `appVersion`.
  tag: ""
  # A digest, as `sha256:...`, that pins the server's image.
  digest: ""
  # The pull policy of the server's image.
  pullPolicy: IfNotPresent
# The pull secrets of the server, as in `[{name: my-secret}]`. Workloads pull the init container's image with their own credentials.
imagePullSecrets: []

webhook:
  # Whether to register the webhooks and the keeper. Without them berth runs, but no write reaches it.
  enabled: true
  # What becomes of the few writes that need berth, while berth is down. `Fail` refuses them. `Ignore` admits them, so a Service
  # may then reach another release, or miss the pods of a new workload. See docs/operations.md#while-berth-is-down.
  failurePolicy: Fail
  # How many seconds those writes wait for berth, from 1 to 30. Other writes wait for three seconds at most, and then go on.
  timeoutSeconds: 10
  # Annotations for both webhook configurations.
  annotations: {}

keeper:
  # Whether to add the keeper's mutating policies, which repair a write that its validating policies would refuse while berth is absent.
  # `auto` adds them if the cluster serves their API. Say `true` where Helm cannot ask the cluster, as in `helm template`.
  # `false` does not remove policies that exist. The validating policies are always installed. See docs/install.md#the-keeper.
  enabled: auto

wait:
  # Whether the annotation `berth.dev/wait-for` works. With `false`, it gets a warning, and berth has fewer rights. See docs/waiting.md.
  enabled: true
  image:
    # The name of the init container's image. An existing workload gets a new image with `kubectl rollout restart`.
    repository: berth-wait
    # A digest that pins the init container's image.
    digest: ""
    # The pull policy of the init container's image.
    pullPolicy: IfNotPresent
  # The init container's CPU request and limit. The two are equal, so that a Guaranteed pod stays Guaranteed.
  cpu: 50m
  # The init container's memory request and limit.
  memory: 32Mi
  # The custom resources that pods may wait for, as in `[{apiGroup: cert-manager.io, resources: [certificates]}]`.
  # berth gets the rights `list` and `watch` on them.
  customResources: []

certificates:
  # Where berth's certificate comes from: `cert-manager`, `helm` or `secret`. `auto` takes `cert-manager` if the cluster has it,
  # and otherwise `helm`. See docs/install.md#certificates.
  provider: auto
  certManager:
    # An issuer of your own, as in `{kind: ClusterIssuer, name: internal-ca}`, which must fill in `ca.crt`.
    # Empty means a CA that the chart makes for berth alone.
    issuerRef: {}
  secret:
    # For the provider `secret`, a Secret in berth's namespace. Its `tls.crt` and `tls.key` must be valid for `SERVICE.NAMESPACE.svc`.
    name: ""
    # For the provider `secret`, the PEM of the certificate's CA. Pass it with `--set-file`.
    caBundle: ""
  # The PEM of a CA, passed with `--set-file`. berth then serves only callers that have a certificate from that CA.
  # Give the API server such a certificate first, or its calls to berth fail. See docs/security.md#a-client-ca.
  clientCA: ""

# The number of berth's pods. Each one serves the webhooks, and one of them also runs the controllers.
replicas: 2

# The resources of berth's pods. The request suits 5,000 Services and as many workloads, and the limit suits 150,000 Pods.
# The memory limit is also the server's `GOMEMLIMIT`. There is no CPU limit, because throttling would delay writes.
# See docs/performance.md#memory.
resources:
  requests:
    cpu: 100m
    memory: 64Mi
  limits:
    memory: 256Mi

podDisruptionBudget:
  # Whether berth has a PodDisruptionBudget, which lets a drain evict one replica at a time.
  enabled: true

# The priority of berth's pods. Empty means a PriorityClass of the chart's own, above every ordinary workload.
# A confined install creates no such class, since that would take cluster-wide rights.
priorityClassName: ""

# The node selector of berth's pods.
nodeSelector:
  kubernetes.io/os: linux
# The tolerations of berth's pods.
tolerations: []
# The affinity of berth's pods.
affinity: {}
# How berth's pods are spread. Empty spreads them over nodes, where the cluster has several.
topologySpreadConstraints: []
# More labels for berth's pods.
podLabels: {}
# More annotations for berth's pods.
podAnnotations: {}

# Whether berth's pods use the node's network, for a control plane that cannot reach pod addresses. That breaks the restricted
# Pod Security level, and an upgrade then needs one node more than there are replicas. See docs/install.md#managed-clusters.
hostNetwork: false
ports:
  # The port of the webhooks.
  webhook: 9443
  # The port of `/metrics`.
  metrics: 8080
  # The port of the probes.
  health: 8081

# How long a stopping replica goes on serving, so that the API server first learns that the replica is going.
shutdownDelaySeconds: 5

# More flags for the server, such as `--pprof-bind-address=127.0.0.1:6060`. See docs/configuration.md#server.
extraArgs: []

networkPolicy:
  # Whether berth's pods get a NetworkPolicy. See docs/security.md#network.
  enabled: false
  # Who may call the webhooks, as NetworkPolicy peers. Empty means anyone, because the API server's address differs by cluster.
  webhookFrom: []
  # Who may scrape the metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # The only ports that berth may connect to, besides DNS.
  apiServerPorts: [443, 6443]

monitoring:
  serviceMonitor:
    # Whether to add a ServiceMonitor, which needs the Prometheus Operator. See docs/operations.md#metrics.
    enabled: false
    # The labels by which your Prometheus selects ServiceMonitors.
    labels: {}
  alerts:
    # Whether to add a PrometheusRule, which needs the Prometheus Operator. See docs/operations.md#alerts.
    enabled: false
    # The labels by which your Prometheus selects PrometheusRules.
    labels: {}
  dashboard:
    # Whether to add a ConfigMap with a Grafana dashboard.
    enabled: false
    # The labels by which Grafana's sidecar finds that ConfigMap.
    labels:
      grafana_dashboard: "1"
