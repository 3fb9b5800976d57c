# The webhooks fail closed, because an unstamped pod behind a narrowed Service
# is an outage. The selectors and conditions keep out every write that must
# succeed while berth is down: what berth itself needs, what controllers make
# (adopting and orphaning included), deletions, and the API server's own Service.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berth
webhooks:
- name: objects.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: berth-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, cert-manager, berth-system]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [services, pods, replicationcontrollers]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [policy]
    apiVersions: [v1]
    resources: [poddisruptionbudgets]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [argoproj.io]
    apiVersions: [v1alpha1]
    resources: [rollouts]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled
    expression: >-
      !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) &&
      (oldObject == null ||
      !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
  - name: not-being-deleted
    expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
  - name: service-has-a-selector
    expression: >-
      request.resource.resource != 'services' || has(object.spec.selector) ||
      (oldObject != null && has(oldObject.spec.selector))
  - name: pod-is-new-or-relabelled
    expression: >-
      request.resource.resource != 'pods' || (oldObject == null
      ? !('berth.dev/wait-for' in object.metadata.?annotations.orValue({}))
      : object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}))
- name: waiting-pods.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: berth-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, cert-manager, berth-system]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
    scope: Namespaced
  matchConditions:
  - name: waits
    expression: "'berth.dev/wait-for' in object.metadata.?annotations.orValue({})"
---
# An admitted write counts in berth's index at once, unless it is a dry run:
# hence NoneOnDryRun.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: berth
webhooks:
- name: objects.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: berth-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, cert-manager, berth-system]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [services, pods, replicationcontrollers]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [policy]
    apiVersions: [v1]
    resources: [poddisruptionbudgets]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [networking.k8s.io]
    apiVersions: [v1]
    resources: [networkpolicies]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [argoproj.io]
    apiVersions: [v1alpha1]
    resources: [rollouts]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled
    expression: >-
      !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) &&
      (oldObject == null ||
      !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
  - name: not-being-deleted
    expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
  - name: service-has-a-selector
    expression: >-
      request.resource.resource != 'services' || has(object.spec.selector) ||
      (oldObject != null && has(oldObject.spec.selector))
  - name: pod-is-new-or-relabelled
    expression: >-
      request.resource.resource != 'pods' || (oldObject == null
      ? !('berth.dev/wait-for' in object.metadata.?annotations.orValue({}))
      : object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}))
- name: waiting-pods.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: berth-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, cert-manager, berth-system]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
    scope: Namespaced
  matchConditions:
  - name: waits
    expression: "'berth.dev/wait-for' in object.metadata.?annotations.orValue({})"
