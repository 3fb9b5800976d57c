{{- /* Everything that puts berth in the way of a write, and takes cluster-wide rights to install. */ -}}
{{- if .Values.webhook.enabled }}
{{- $name := include "berth.name" . }}
{{- $caBundle := include "berth.caBundle" . }}
{{- $keeper := include "berth.keeperVersion" . }}
{{- $mode := include "berth.level" .Values.mode }}
{{- $entries := .Files.Get "files/webhooks.yaml" | fromYaml }}

{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.certificates.provider "cert-manager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $name) }}
{{- end }}

{{- /*
The values of berth.dev/mode for which the webhooks fail closed, because an unstamped pod behind a
narrowed Service is an outage, and those for which they fail open. Any other value, or none, is the
default mode. A confined berth cannot read the label, and only "off" works.
*/}}
{{- $strict := dict "operator" "In" "values" (list "enforce" "validate") }}
{{- $warn := dict "operator" "In" "values" (list "warn") }}
{{- if and .Values.namespaces (eq $mode "warn") }}
  {{- $strict = dict }}{{ $warn = dict "operator" "NotIn" "values" (list "off") }}
{{- else if .Values.namespaces }}
  {{- $strict = dict "operator" "NotIn" "values" (list "off") }}{{ $warn = dict }}
{{- else if eq $mode "warn" }}
  {{- $warn = dict "operator" "NotIn" "values" (list "off" "enforce" "validate") }}
{{- else if ne $mode "off" }}
  {{- $strict = dict "operator" "NotIn" "values" (list "off" "warn") }}
{{- end }}

{{- $webhooks := list }}
{{- $failure := .Values.webhook.failurePolicy }}
{{- if $strict }}
  {{- $only := list }}
  {{- if $keeper }}
    {{- $only = list (dict "name" "not-routine" "expression" (printf "!(%s)" (include "berth.routine" .))) }}
  {{- end }}
  {{- $webhooks = append $webhooks (dict "name" "objects" "entry" $entries.objects "modes" $strict "failure" $failure "only" $only) }}
  {{- $webhooks = append $webhooks (dict "name" "pods" "entry" $entries.pods "modes" $strict "failure" $failure "only" list) }}
  {{- $webhooks = append $webhooks (dict "name" "rollouts" "entry" $entries.rollouts "modes" $strict "failure" "Ignore" "only" list) }}
{{- end }}
{{- if $warn }}
  {{- /* Routine updates do reach berth here: their warnings are what the mode is for. */}}
  {{- $only := list }}
  {{- if not $keeper }}
    {{- /* Only the webhook can then keep what berth added while the namespace was in enforce. */}}
    {{- $labelled := "oldObject != null && oldObject.metadata.?annotations[?'berth.dev/added'].hasValue()" }}
    {{- $only = list (dict "name" "berth-added-nothing" "expression" (printf "!(%s)" $labelled)) }}
    {{- $webhooks = append $webhooks (dict "name" "labelled.warn" "entry" $entries.objects "modes" $warn "failure" $failure
          "only" (list (dict "name" "berth-added-its-label" "expression" $labelled))) }}
  {{- end }}
  {{- $webhooks = append $webhooks (dict "name" "objects.warn" "entry" $entries.objects "modes" $warn "failure" "Ignore" "only" $only) }}
  {{- $webhooks = append $webhooks (dict "name" "pods.warn" "entry" $entries.pods "modes" $warn "failure" "Ignore" "only" list) }}
  {{- $webhooks = append $webhooks (dict "name" "rollouts.warn" "entry" $entries.rollouts "modes" $warn "failure" "Ignore" "only" list) }}
{{- end }}

{{- if $keeper }}
---
{{ include "berth.keeper" . }}
{{- end }}
{{- range $route := list "mutate" "validate" }}
{{- $mutates := eq $route "mutate" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $mutates | ternary "Mutating" "Validating" }}WebhookConfiguration
metadata:
  name: {{ include "berth.sharedName" $ }}
  labels:
    {{- include "berth.labels" $ | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
{{- range $webhooks }}
{{- if or $mutates (not .entry.mutateOnly) }}
- name: {{ .name }}.{{ $route }}.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: {{ $name }}
      namespace: {{ $.Release.Namespace | quote }}
      path: /{{ $route }}
      port: 443
    {{- with $caBundle }}
    caBundle: {{ quote . }}
    {{- end }}
  failurePolicy: {{ .failure }}
  matchPolicy: Equivalent
  {{- if $mutates }}
  reinvocationPolicy: IfNeeded
  sideEffects: None
  {{- else }}
  {{- /* An admitted write counts in berth's index at once, unless it is a dry run. */}}
  sideEffects: NoneOnDryRun
  {{- end }}
  timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: {{ empty $.Values.namespaces | ternary "NotIn" "In" }}
      values: {{ $.Values.namespaces | default (include "berth.exempt" $ | splitList ",") | toJson }}
    - key: berth.dev/mode
      operator: {{ .modes.operator }}
      values: {{ toJson .modes.values }}
  {{- with .entry.objectSelector }}
  objectSelector: {{ toJson . }}
  {{- end }}
  rules:
  {{- range .entry.resources }}
  {{- if not (and $mutates .neverMutated) }}
  - apiGroups: [{{ quote .group }}]
    apiVersions: [{{ .version }}]
    resources: {{ toJson .names }}
    operations: [CREATE, UPDATE]
    scope: Namespaced
  {{- end }}
  {{- end }}
  matchConditions:
  {{- range concat .entry.conditions .only }}
  - name: {{ .name }}
    expression: |-
      {{- .expression | nindent 6 }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
