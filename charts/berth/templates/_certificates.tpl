{{/* The Secret with the serving certificate. Each provider has its own, so that none takes over another's. */}}
{{- define "berth.tlsSecret" -}}
{{- $certificates := .Values.certificates -}}
{{- if eq $certificates.provider "secret" -}}
{{- $certificates.secret.name -}}
{{- else -}}
{{- include "berth.name" . }}{{ if eq $certificates.provider "helm" }}-helm{{ end }}-tls
{{- end -}}
{{- end -}}

{{/* The name that the API server verifies. */}}
{{- define "berth.host" -}}
{{- include "berth.name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/*
The data of the helm provider's Secret: what the cluster has, or else a new certificate.
It is kept on .Release, so that every template of one render sees the same CA.
*/}}
{{- define "berth.generatedTLS" -}}
{{- if not .Release.berthTLS -}}
  {{- $data := (lookup "v1" "Secret" .Release.Namespace (include "berth.tlsSecret" .)).data -}}
  {{- if not $data -}}
    {{- $ca := genCA "berth-ca" 3650 -}}
    {{- $cert := genSignedCert "berth" nil (list (include "berth.host" .)) 3650 $ca -}}
    {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) -}}
  {{- end -}}
  {{- $_ := set .Release "berthTLS" $data -}}
{{- end -}}
{{- toYaml .Release.berthTLS -}}
{{- end -}}

{{/* The webhooks' caBundle. It is empty under cert-manager, whose injector must be that field's only manager. */}}
{{- define "berth.caBundle" -}}
{{- if eq .Values.certificates.provider "helm" -}}
{{- get (include "berth.generatedTLS" . | fromYaml) "ca.crt" -}}
{{- else if eq .Values.certificates.provider "secret" -}}
{{- b64enc .Values.certificates.secret.caBundle -}}
{{- end -}}
{{- end -}}
