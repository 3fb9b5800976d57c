{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "berth.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # The probes need no rule: a pod's own node is always let in.
  ingress:
  {{- range list "webhook" "metrics" }}
  - ports:
    - port: {{ get $.Values.ports . }}
    {{- with get $.Values.networkPolicy (printf "%sFrom" .) }}
    from:
      {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
  egress:
  - ports:
    {{- range .Values.networkPolicy.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
  # Some clusters give pods the API server's name instead of its address.
  - ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
{{- end }}
