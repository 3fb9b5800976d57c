{{/*
The keeper's apiVersion, or nothing if there is to be no keeper. Helm lists kinds only when it has
asked a cluster. An upgrade with --reuse-values may bring no value at all.
*/}}
{{- define "berth.keeperVersion" -}}
{{- $enabled := dig "enabled" "auto" (.Values.keeper | default dict) | toString -}}
{{- $group := "admissionregistration.k8s.io" -}}
{{- if eq $enabled "false" -}}
{{- else if .Capabilities.APIVersions.Has (printf "%s/v1/MutatingAdmissionPolicy" $group) -}}
  {{- $group }}/v1
{{- else if .Capabilities.APIVersions.Has (printf "%s/v1beta1/MutatingAdmissionPolicy" $group) -}}
  {{- $group }}/v1beta1
{{- else if eq $enabled "true" -}}
  {{- $group }}/{{ semverCompare ">=1.36.0-0" .Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
{{- end -}}
{{- end -}}

{{/*
The keeper. On an update it puts back the stamp, pin and narrowing that the stored object's
berth.dev/added lists and that the request leaves out. It decides nothing, and needs no pod.
*/}}
{{- define "berth.keeper" -}}
{{- $key := squote .Values.labelKey -}}
apiVersion: {{ include "berth.keeperVersion" . }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "berth.keeperMetadata" . | nindent 2 }}
spec:
  {{- /* If it fails, the update differs from the stored object, and so goes to the webhook. */}}
  failurePolicy: Ignore
  {{- /* It runs before the webhooks. A second run would put back what berth has just taken out. */}}
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- /* Whatever the mode: a namespace that is switched off, or made exempt, still has its pins. */}}
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: {{ empty .Values.namespaces | ternary "NotIn" "In" }}
        values: {{ .Values.namespaces | default (list "kube-system" .Release.Namespace | uniq) | toJson }}
    resourceRules:
    {{- range (.Files.Get "files/webhooks.yaml" | fromYaml).objects.resources }}
    {{- if not .neverMutated }}
    - apiGroups: [{{ quote .group }}]
      apiVersions: [{{ .version }}]
      resources: {{ toJson .names }}
      operations: [UPDATE]
      scope: Namespaced
    {{- end }}
    {{- end }}
  {{- /* Even an empty patch has the object encoded and decoded, and admission run twice. */}}
  matchConditions:
  - name: drops-the-label
    expression: >-
      oldObject.metadata.?annotations[?'berth.dev/added'].hasValue() && (
      object.?spec.?selector != oldObject.?spec.?selector ||
      oldObject.?spec.?template.?metadata.?labels[?{{ $key }}].hasValue() &&
      !object.?spec.?template.?metadata.?labels[?{{ $key }}].hasValue() ||
      oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?{{ $key }}].hasValue() &&
      !object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?{{ $key }}].hasValue()) &&
      {{- /* A ReplicaSet inherits its Deployment's annotation. */}}
      !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))
  variables:
  - name: listed
    expression: oldObject.metadata.annotations['berth.dev/added']
  - name: template
    expression: "has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.?template : object.spec.?template"
  - name: storedStamp
    expression: "(has(oldObject.spec.jobTemplate) ? oldObject.spec.jobTemplate.spec : oldObject.spec).?template.?metadata.?labels[?{{ $key }}]"
  - name: stamp
    expression: >-
      variables.listed.contains('stamp') && variables.storedStamp.hasValue() &&
      variables.template.hasValue() && !variables.template.value().?metadata.?labels[?{{ $key }}].hasValue()
  {{- /* In the core group a selector is a plain map. */}}
  - name: sent
    expression: "(request.resource.group == '' ? object.spec.?selector : object.spec.?selector.?matchLabels).orValue({})"
  - name: stored
    expression: "(request.resource.group == '' ? oldObject.spec.?selector : oldObject.spec.?selector.?matchLabels).orValue({})"
  {{- /* Indexes into managedFields. A write that changes the selector is the only one to claim it. */}}
  - name: claimants
    expression: "object.metadata.?managedFields.orValue([]).transformList(i, m, m.?fieldsV1[?'f:spec'][?'f:selector'].hasValue(), i)"
  - name: claim
    expression: object.metadata.managedFields[variables.claimants[0]]
  - name: claimPath
    expression: "'/metadata/managedFields/' + string(variables.claimants[0])"
  - name: annotation
    expression: "object.metadata.?annotations[?'berth.dev/added'].orValue('')"
  {{- /*
  Two writes are left for the webhook to judge. One changes the selector: narrowed, it might have no pods.
  The other has read a Service's selector and takes the label out on purpose, which no deploy tool does.
  */}}
  - name: selector
    expression: >-
      (variables.listed.contains('narrow') || variables.listed.contains('pin')) &&
      {{ $key }} in variables.stored && size(variables.sent) == size(variables.stored) - 1 &&
      variables.sent.all(k, k != {{ $key }} && variables.sent[?k] == variables.stored[?k]) &&
      has(object.spec.selector) && object.spec.selector.?matchExpressions == oldObject.spec.selector.?matchExpressions &&
      !(request.resource.resource == 'services' && variables.annotation.contains('narrow') &&
      size(variables.claimants) > 0 && variables.claim.operation != 'Apply')
  {{- /* These two edit managedFields as the webhook would, for the reasons in internal/engine/ownership.go. */}}
  - name: onlyReorders
    expression: >-
      variables.selector && !variables.stamp && size(variables.claimants) > 0 && has(oldObject.metadata.managedFields) &&
      object.metadata.managedFields.map(m, m.?manager) != oldObject.metadata.managedFields.map(m, m.?manager) &&
      ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(k, object.metadata[?k] == oldObject.metadata[?k]) &&
      size(object.spec) == size(oldObject.spec) && object.spec.all(k, k == 'selector' || object.spec[?k] == oldObject.spec[?k]) &&
      (variables.claim.operation != 'Apply' || oldObject.metadata.managedFields.exists(was,
      was.?manager == variables.claim.?manager && was.operation == 'Apply' && size(was.fieldsV1) == size(variables.claim.fieldsV1) &&
      was.fieldsV1.all(k, k == 'f:spec' || was.fieldsV1[?k] == variables.claim.fieldsV1[?k]) &&
      'f:spec' in was.fieldsV1 && size(was.fieldsV1['f:spec']) == size(variables.claim.fieldsV1['f:spec']) &&
      was.fieldsV1['f:spec'].all(k, k == 'f:selectorByBerth' || was.fieldsV1['f:spec'][?k] == variables.claim.fieldsV1['f:spec'][?k])))
  - name: disown
    expression: >-
      variables.selector && size(variables.claimants) > 0 &&
      !oldObject.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'][?'f:selector'].hasValue())
  {{- /* The annotation comes back only for a label that does. Removing it alone takes the label over. */}}
  - name: added
    expression: >-
      ['stamp', 'pin', 'narrow'].filter(place, variables.listed.contains(place) &&
      (variables.annotation.contains(place) || (place == 'stamp' ? variables.stamp : variables.selector))).join(',')
  - name: labelsPath
    expression: "(has(object.spec.jobTemplate) ? '/spec/jobTemplate' : '') + '/spec/template/metadata/labels'"
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        (!variables.selector ? [] : [JSONPatch{op: 'add', path: '/spec/selector', value: oldObject.spec.selector}]) +
        (variables.onlyReorders ? [JSONPatch{op: 'add', path: '/metadata/managedFields', value: oldObject.metadata.managedFields}]
        : !variables.disown ? [] : variables.claim.operation == 'Apply'
        ? [JSONPatch{op: 'move', from: variables.claimPath + '/fieldsV1/f:spec/f:selector', path: variables.claimPath + '/fieldsV1/f:spec/f:selectorByBerth'}]
        : [JSONPatch{op: 'remove', path: variables.claimPath +
        (size(variables.claim.fieldsV1['f:spec']) > 1 ? '/fieldsV1/f:spec/f:selector' : size(variables.claim.fieldsV1) > 1 ? '/fieldsV1/f:spec' : '')}]) +
        (!variables.stamp ? [] : has(variables.template.value().metadata.labels)
        ? [JSONPatch{op: 'add', path: variables.labelsPath + '/{{ .Values.labelKey | replace "/" "~1" }}', value: variables.storedStamp.value()}]
        : [JSONPatch{op: 'add', path: variables.labelsPath, value: { {{- $key }}: variables.storedStamp.value()}}]) +
        (variables.annotation == variables.listed || variables.added == '' ? []
        : has(object.metadata.annotations)
        ? [JSONPatch{op: 'add', path: '/metadata/annotations/berth.dev~1added', value: variables.added}]
        : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'berth.dev/added': variables.added}}])
---
apiVersion: {{ include "berth.keeperVersion" . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "berth.keeperMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "berth.sharedName" . }}
{{- end -}}

{{/* What berth has pinned needs the keeper after berth is gone. */}}
{{- define "berth.keeperMetadata" -}}
name: {{ include "berth.sharedName" . }}
labels:
  {{- include "berth.labels" . | nindent 2 }}
annotations:
  helm.sh/resource-policy: keep
{{- end -}}
