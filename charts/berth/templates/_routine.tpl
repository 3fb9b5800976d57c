{{/*
A CEL expression that is true of a routine update: one to which berth would add nothing, and which
it could not refuse. It sees the object after the keeper, and compares it with the stored one. So
where the keeper is missing or has failed, the update is not routine, and berth is asked.
*/}}
{{- define "berth.routine" -}}
{{- $key := squote .Values.labelKey -}}
{{- /* What names a release or a hook, besides berth's own annotations. A test holds these to pkg/release. */ -}}
{{- $annotations := "['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id', 'helm.sh/hook', 'argocd.argoproj.io/hook']" -}}
{{- $labels := "['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by', 'release', 'heritage', 'kustomize.toolkit.fluxcd.io/name', 'applyset.kubernetes.io/part-of']" -}}

oldObject != null &&
{{- /* The controller's empty patch asks the webhook to narrow or widen. */}}
request.?options.?fieldManager.orValue('') != 'berth' &&
object.?spec.?selector == oldObject.?spec.?selector &&

{{- /* A name may be dropped, as "kubectl replace" drops Helm's: that changes nobody's pods. */}}
(object.metadata.?annotations == oldObject.metadata.?annotations ||
  object.metadata.?annotations.orValue({}).all(k, object.metadata.annotations[?k] == oldObject.metadata.?annotations[?k] ||
    !k.startsWith('berth.dev/') && !(k in {{ $annotations }})) &&
  oldObject.metadata.?annotations.orValue({}).all(k, !k.startsWith('berth.dev/') || object.metadata.?annotations[?k].hasValue())) &&
(object.metadata.?labels == oldObject.metadata.?labels ||
  {{ $labels }}.all(k,
    !object.metadata.?labels[?k].hasValue() || object.metadata.labels[?k] == oldObject.metadata.?labels[?k])) &&

{{- /* Without a pod template, these are the other fields that say what an object selects. */}}
(!has(object.spec.template) && !has(object.spec.jobTemplate)
  ? !has(oldObject.spec.template) && object.spec.?type == oldObject.spec.?type &&
    object.spec.?podSelector == oldObject.spec.?podSelector && object.spec.?workloadRef == oldObject.spec.?workloadRef &&
    {{- /* An applier whose parked claim is gone has dropped the selector, which only the webhook can then remove. */}}
    (object.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'].optMap(f, 'f:selectorByBerth' in f || 'f:selector' in f).orValue(false)) ||
      !oldObject.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'][?'f:selectorByBerth'].hasValue()))
  {{- /* CEL has no variables here: a list of one element binds a name. */}}
  : [has(object.spec.template) ? object.spec.template : object.spec.jobTemplate.spec.template].all(now,
    [has(object.spec.template) ? oldObject.spec.?template.orValue({}) : oldObject.spec.jobTemplate.spec.template].all(was,
      now.?metadata.?labels == was.?metadata.?labels &&
      object.spec.?jobTemplate.?metadata.?annotations == oldObject.spec.?jobTemplate.?metadata.?annotations &&

      {{- /* A changed template may need a wait injected. */}}
      (![object.metadata.?annotations, object.spec.?jobTemplate.?metadata.?annotations, now.?metadata.?annotations, was.?metadata.?annotations].exists(a,
          a.orValue({}).exists(k, k.startsWith('berth.dev/') && k != 'berth.dev/added' && k != 'berth.dev/release' && k != 'berth.dev/share-with' && k != 'berth.dev/waive')) &&

        {{- /* If the selector has the label, no revision lacks it. */}}
        (oldObject.spec.?selector.?matchLabels[?{{ $key }}].hasValue() ||
          (was.?metadata.?labels[?{{ $key }}].hasValue()
            {{- /* Until a rollout ends, the write may go back to a revision from before berth whose pods still run. A Rollout gives its generation as text. */}}
            ? !has(oldObject.spec.selector) || request.resource.resource in ['jobs', 'replicasets', 'replicationcontrollers'] ||
              dyn(oldObject.?status.?observedGeneration.orValue(0)) in [dyn(oldObject.metadata.generation), dyn(string(oldObject.metadata.generation))] &&
              {{- /* A Deployment with no ready pod may need such a revision back, even if its pods are gone. */}}
              (request.resource.resource != 'deployments' || oldObject.status.?readyReplicas.orValue(0) > 0) &&
              oldObject.status.?updatedReplicas.orValue(0) == oldObject.status.?replicas.orValue(0) &&
              oldObject.status.?updatedNumberScheduled.orValue(0) == oldObject.status.?currentNumberScheduled.orValue(0) &&
              oldObject.status.?conditions.orValue([]).all(c, c.type != 'Progressing' || c.?reason.orValue('') == 'NewReplicaSetAvailable')
            {{- /* A changed template is berth's chance to stamp it, unless nothing names a release. */}}
            : !object.metadata.?annotations.orValue({}).exists(k, k == 'berth.dev/release' || k in {{ $annotations }}) &&
              !object.metadata.?labels.orValue({}).exists(k, k in {{ $labels }}))) ||
        now == was))))
{{- end -}}
