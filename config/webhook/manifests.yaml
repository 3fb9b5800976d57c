# Generated from charts/berth by config/sync.sh. Do not edit.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
  annotations:
    cert-manager.io/inject-ca-from: berth-system/berth
webhooks:
- name: objects.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off","warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
- name: pods.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off","warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-waiting-or-bare-and-new-or-relabelled
    expression: |-
      oldObject == null ? object.metadata.?annotations[?'berth.dev/wait-for'].hasValue() || !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) : object.metadata.?labels != oldObject.metadata.?labels && !has(oldObject.metadata.deletionTimestamp) && ![object, oldObject].exists(p, p.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
- name: rollouts.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /mutate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off","warn"]
  objectSelector: {"matchExpressions":[{"key":"rollouts-pod-template-hash","operator":"Exists"}]}
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-not-waiting
    expression: |-
      oldObject == null && !object.metadata.?annotations[?'berth.dev/wait-for'].hasValue()
- name: labelled.warn.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
  - name: berth-added-its-label
    expression: |-
      oldObject != null && oldObject.metadata.?annotations[?'berth.dev/added'].hasValue()
- name: objects.warn.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /mutate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
  - name: berth-added-nothing
    expression: |-
      !(oldObject != null && oldObject.metadata.?annotations[?'berth.dev/added'].hasValue())
- name: pods.warn.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /mutate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-waiting-or-bare-and-new-or-relabelled
    expression: |-
      oldObject == null ? object.metadata.?annotations[?'berth.dev/wait-for'].hasValue() || !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) : object.metadata.?labels != oldObject.metadata.?labels && !has(oldObject.metadata.deletionTimestamp) && ![object, oldObject].exists(p, p.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
- name: rollouts.warn.mutate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /mutate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  objectSelector: {"matchExpressions":[{"key":"rollouts-pod-template-hash","operator":"Exists"}]}
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-not-waiting
    expression: |-
      oldObject == null && !object.metadata.?annotations[?'berth.dev/wait-for'].hasValue()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
  annotations:
    cert-manager.io/inject-ca-from: berth-system/berth
webhooks:
- name: objects.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off","warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["networking.k8s.io"]
    apiVersions: [v1]
    resources: ["networkpolicies"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
- name: pods.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: NotIn
      values: ["off","warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-waiting-or-bare-and-new-or-relabelled
    expression: |-
      oldObject == null ? object.metadata.?annotations[?'berth.dev/wait-for'].hasValue() || !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) : object.metadata.?labels != oldObject.metadata.?labels && !has(oldObject.metadata.deletionTimestamp) && ![object, oldObject].exists(p, p.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
- name: labelled.warn.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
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
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["networking.k8s.io"]
    apiVersions: [v1]
    resources: ["networkpolicies"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
  - name: berth-added-its-label
    expression: |-
      oldObject != null && oldObject.metadata.?annotations[?'berth.dev/added'].hasValue()
- name: objects.warn.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["services","replicationcontrollers"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: ["deployments","statefulsets","daemonsets","replicasets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: ["jobs","cronjobs"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: ["poddisruptionbudgets"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["argoproj.io"]
    apiVersions: [v1alpha1]
    resources: ["rollouts"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: ["networking.k8s.io"]
    apiVersions: [v1]
    resources: ["networkpolicies"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: not-controlled-or-being-deleted
    expression: |-
      !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.?controller.orValue(false))) && (oldObject == null || !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(o, o.?controller.orValue(false))))
  - name: service-has-a-selector
    expression: |-
      has(object.spec.selector) || request.resource.resource != 'services' || (oldObject != null && has(oldObject.spec.selector))
  - name: berth-added-nothing
    expression: |-
      !(oldObject != null && oldObject.metadata.?annotations[?'berth.dev/added'].hasValue())
- name: pods.warn.validate.berth.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: berth
      namespace: "berth-system"
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: ["kube-system","cert-manager","berth-system"]
    - key: berth.dev/mode
      operator: In
      values: ["warn"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: ["pods"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: new-and-waiting-or-bare-and-new-or-relabelled
    expression: |-
      oldObject == null ? object.metadata.?annotations[?'berth.dev/wait-for'].hasValue() || !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) : object.metadata.?labels != oldObject.metadata.?labels && !has(oldObject.metadata.deletionTimestamp) && ![object, oldObject].exists(p, p.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)))
