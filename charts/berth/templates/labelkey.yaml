{{- /*
Refuses an upgrade that changes labelKey while selectors carry the old key: nothing would put it back,
and their next server-side apply would fail or cross. Only that upgrade pays for the listing.
*/ -}}
{{- $old := .Values.labelKey -}}
{{- range dig "spec" "template" "spec" "containers" list (lookup "apps/v1" "Deployment" .Release.Namespace (include "berth.name" .)) -}}
  {{- range .args -}}
    {{- if hasPrefix "--label-key=" . }}{{ $old = trimPrefix "--label-key=" . }}{{ end -}}
  {{- end -}}
{{- end -}}

{{- if ne $old .Values.labelKey -}}
  {{- $kinds := dict "Service" "v1" "ReplicationController" "v1" "PodDisruptionBudget" "policy/v1"
        "Deployment" "apps/v1" "StatefulSet" "apps/v1" "DaemonSet" "apps/v1" "ReplicaSet" "apps/v1" -}}
  {{- if .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Rollout" }}{{ $_ := set $kinds "Rollout" "argoproj.io/v1alpha1" }}{{ end -}}
  {{- $tied := list -}}
  {{- range $namespace := .Values.namespaces | default (list "") -}}
    {{- range $kind, $version := $kinds -}}
      {{- range (lookup $version $kind $namespace "").items -}}
        {{- $selector := dig "spec" "selector" dict . -}}
        {{- if ne $version "v1" }}{{ $selector = dig "matchLabels" dict $selector }}{{ end -}}
        {{- $listed := regexMatch "pin|narrow" (dig "metadata" "annotations" "berth.dev/added" "" .) -}}
        {{- /* A Deployment's ReplicaSets inherit its annotation, and keep their selectors for ever. */ -}}
        {{- if and $listed (hasKey $selector $old) (not (hasKey $selector "pod-template-hash")) (not (hasKey $selector "rollouts-pod-template-hash")) -}}
          {{- $tied = append $tied .metadata.namespace -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- with $tied | uniq | sortAlpha -}}
    {{- fail (printf "labelKey cannot change from %q to %q yet: berth has put the old key into selectors in these namespaces, whose next upgrade would break: %s. Run \"berth eject --label-key=%s -n NAMESPACE\" for each, change the key, set their mode again, and run \"berth adopt --label-key=%s -n NAMESPACE\"." $old $.Values.labelKey (join ", " .) $old $.Values.labelKey) -}}
  {{- end -}}
{{- end -}}
