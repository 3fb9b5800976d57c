{{- /* files/webhooks.yaml says which writes reach berth. This lays the release's settings over it. */ -}}
{{- if .Values.webhook.enabled }}
{{- $name := include "berth.name" . }}
{{- $caBundle := include "berth.caBundle" . }}

{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.certificates.provider "cert-manager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $name) }}
{{- end }}

{{- $byName := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (include "berth.exempt" . | splitList ",") }}
{{- $byMode := dict "key" "berth.dev/mode" "operator" "NotIn" "values" (list "off") }}
{{- if .Values.namespaces }}
  {{- $_ := set (set $byName "operator" "In") "values" .Values.namespaces }}
{{- else if eq (include "berth.level" .Values.mode) "off" }}
  {{- /* A namespace that has not opted in must not depend on berth being up. */}}
  {{- $_ := set (set $byMode "operator" "In") "values" (list "enforce" "validate" "warn") }}
{{- end }}

{{- range regexSplit "(?m)^---\\s*$" (.Files.Get "files/webhooks.yaml") -1 }}
  {{- $configuration := fromYaml . }}
  {{- $metadata := dict "name" (include "berth.sharedName" $) "labels" (include "berth.labels" $ | fromYaml) }}
  {{- with $annotations }}{{ $_ := set $metadata "annotations" . }}{{ end }}
  {{- $_ := set $configuration "metadata" $metadata }}
  {{- range $configuration.webhooks }}
    {{- $_ := set . "failurePolicy" $.Values.webhook.failurePolicy }}
    {{- $_ := set . "timeoutSeconds" $.Values.webhook.timeoutSeconds }}
    {{- $_ := set . "namespaceSelector" (dict "matchExpressions" (list $byName $byMode)) }}
    {{- $_ := set .clientConfig.service "name" $name }}
    {{- $_ := set .clientConfig.service "namespace" $.Release.Namespace }}
    {{- if $caBundle }}{{ $_ := set .clientConfig "caBundle" $caBundle }}{{ end }}
  {{- end }}
---
{{ toYaml $configuration }}
{{- end }}
{{- end }}
