{{- define "metadata" }}
metadata:
  name: {{ .Release.Name }}
  labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
  {{- with .Values.workloadWaits }}
  annotations: {berth.dev/wait-for: {{ quote . }}}
  {{- end }}
{{- end }}

{{- define "template" }}
template:
  metadata:
    labels: {app: {{ .kind }}}
    {{- with .Values.templateWaits }}
    annotations: {berth.dev/wait-for: {{ quote . }}}
    {{- end }}
  spec:
    {{- if hasSuffix "job" .kind }}
    restartPolicy: Never
    {{- end }}
    initContainers:
      - {name: proxy, image: proxy, restartPolicy: Always}
      - {name: migrate, image: app}
    containers: [{name: app, image: app}]
    volumes: [{name: scratch, emptyDir: {}}]
{{- end }}

{{- range $kind := list "Deployment" "StatefulSet" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
{{- include "metadata" $ }}
spec:
  replicas: 0
  selector: {matchLabels: {app: {{ lower $kind }}}}
  {{- include "template" (dict "kind" (lower $kind) "Values" $.Values) | indent 2 }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
{{- include "metadata" . }}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate:
    spec:
      {{- include "template" (dict "kind" "cronjob" "Values" .Values) | indent 6 }}
