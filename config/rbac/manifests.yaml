# Generated from charts/berth by config/sync.sh. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
rules:
# The index: whatever selects, and whatever can be selected.
- apiGroups: [""]
  resources: [services, pods, replicationcontrollers]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets, replicasets]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, watch]
# The template that a rollback goes back to.
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get]
# The empty patch that has the webhook look at a selector again.
- apiGroups: [""]
  resources: [services]
  verbs: [patch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [patch]
# The verdict on a waiting Pod, and a missing label. Through this subresource berth cannot change a Pod's spec.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
# The note that a revision has passed a Job. Nor can these change a spec.
- apiGroups: [""]
  resources: [replicationcontrollers/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [deployments/status, replicasets/status, statefulsets/status, daemonsets/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs/status, cronjobs/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# One Report in each namespace that has findings.
- apiGroups: [openreports.io]
  resources: [reports]
  resourceNames: [berth]
  verbs: [list, create, patch, delete]
# Wait targets.
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
# What the init container must fit.
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list, watch]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list, watch]
# The label berth.dev/mode.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth
subjects:
- kind: ServiceAccount
  name: berth
  namespace: "berth-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-leader
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
rules:
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [berth]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-leader
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: berth-leader
subjects:
- kind: ServiceAccount
  name: berth
  namespace: "berth-system"
