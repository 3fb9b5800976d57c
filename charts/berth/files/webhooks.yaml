# Which writes reach berth. Each entry becomes a mutating and a validating webhook.
#
# The conditions keep out every write that must succeed while berth is down: what controllers make
# (adopting and orphaning included), deletions, and the API server's own Service.
#
# To evaluate an entry's conditions the API server copies the whole object, twice for an update, and
# that costs more than the conditions do. So no resource is in two entries, unless an
# objectSelector, which is tested first, keeps nearly all objects out of one.
objects:
  resources:
  - {group: "", version: v1, names: [services, replicationcontrollers]}
  - {group: apps, version: v1, names: [deployments, statefulsets, daemonsets, replicasets]}
  - {group: batch, version: v1, names: [jobs, cronjobs]}
  - {group: policy, version: v1, names: [poddisruptionbudgets]}
  - {group: argoproj.io, version: v1alpha1, names: [rollouts]}
  - {group: networking.k8s.io, version: v1, names: [networkpolicies], neverMutated: true}
  conditions:
  - name: not-controlled-or-being-deleted
    expression: >-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) &&
      (oldObject == null || !has(oldObject.metadata.deletionTimestamp) &&
      !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: >-
      has(object.spec.selector) || request.resource.resource != 'services' ||
      (oldObject != null && has(oldObject.spec.selector))
pods:
  resources:
  - {group: "", version: v1, names: [pods]}
  conditions:
  # Only an annotation tells that a controller's Pod waits, so no objectSelector can leave the others out.
  - name: new-and-waiting-or-bare-and-new-or-relabelled
    expression: >-
      oldObject == null
      ? object.metadata.?annotations[?'berth.dev/wait-for'].hasValue() ||
      !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))
      : object.metadata.?labels != oldObject.metadata.?labels && !has(oldObject.metadata.deletionTimestamp) &&
      ![object, oldObject].exists(p, p.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
# An Argo Rollout with workloadRef has no template to carry its wait, so its Pods get it. This entry
# always fails open: most Rollouts wait for nothing, and their pods must not need berth.
rollouts:
  mutateOnly: true
  objectSelector: {matchExpressions: [{key: rollouts-pod-template-hash, operator: Exists}]}
  resources:
  - {group: "", version: v1, names: [pods]}
  conditions:
  - name: new-and-not-waiting
    expression: oldObject == null && !object.metadata.?annotations[?'berth.dev/wait-for'].hasValue()
