{{- define "berth.rules" -}}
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
  verbs: [get, list]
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
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# One Report in each namespace that has findings, and what only Reports look at.
- apiGroups: [openreports.io]
  resources: [reports]
  resourceNames: [berth]
  verbs: [list, create, patch, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list]
- apiGroups: [monitoring.coreos.com]
  resources: [servicemonitors, podmonitors]
  verbs: [list]
{{- if not .Values.namespaces }}
# The label berth.dev/mode.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- if include "berth.waits" . }}
# The note that a revision has passed a Job. These cannot change a spec.
- apiGroups: [""]
  resources: [replicationcontrollers/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [deployments/status, replicasets/status, statefulsets/status, daemonsets/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs/status, cronjobs/status]
  verbs: [patch]
# Wait targets.
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- range .Values.wait.customResources }}
- apiGroups: [{{ quote .apiGroup }}]
  resources: {{ toJson .resources }}
  verbs: [list, watch]
{{- end }}
# What the init container must fit.
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list, watch]
{{- if not .Values.namespaces }}
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end -}}

{{- define "berth.leaderRules" -}}
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [berth]
  verbs: [get, update]
{{- end -}}

{{- $grants := list (dict "name" (printf "%s-leader" (include "berth.name" .)) "namespace" .Release.Namespace "rules" "berth.leaderRules") }}
{{- range .Values.namespaces | default (list "") }}
  {{- $grants = append $grants (dict "name" (include "berth.sharedName" $) "namespace" . "rules" "berth.rules") }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- range $grants }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "berth.labels" $ | nindent 4 }}
rules:
{{ include .rules $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "berth.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
- kind: ServiceAccount
  name: {{ include "berth.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- /* A confined install may be a team's, and this takes an administrator. It then comes with the webhooks. */}}
{{- if not .Values.namespaces }}
---
{{ include "berth.accountPolicy" . }}
{{- end }}
