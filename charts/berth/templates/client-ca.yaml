{{- with .Values.certificates.clientCA }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "berth.name" $ }}-client-ca
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "berth.labels" $ | nindent 4 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
