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
  - name: not-routine
    expression: |-
      !(oldObject != null &&
      request.?options.?fieldManager.orValue('') != 'berth' &&
      object.?spec.?selector == oldObject.?spec.?selector &&
      (object.metadata.?annotations == oldObject.metadata.?annotations ||
        object.metadata.?annotations.orValue({}).all(k, object.metadata.annotations[?k] == oldObject.metadata.?annotations[?k] ||
          !k.startsWith('berth.dev/') && !(k in ['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id', 'helm.sh/hook', 'argocd.argoproj.io/hook'])) &&
        oldObject.metadata.?annotations.orValue({}).all(k, !k.startsWith('berth.dev/') || object.metadata.?annotations[?k].hasValue())) &&
      (object.metadata.?labels == oldObject.metadata.?labels ||
        ['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by', 'release', 'heritage', 'kustomize.toolkit.fluxcd.io/name', 'applyset.kubernetes.io/part-of'].all(k,
          !object.metadata.?labels[?k].hasValue() || object.metadata.labels[?k] == oldObject.metadata.?labels[?k])) &&
      (!has(object.spec.template) && !has(object.spec.jobTemplate)
        ? !has(oldObject.spec.template) && object.spec.?type == oldObject.spec.?type &&
          object.spec.?podSelector == oldObject.spec.?podSelector && object.spec.?workloadRef == oldObject.spec.?workloadRef &&
          (object.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'].optMap(f, 'f:selectorByBerth' in f || 'f:selector' in f).orValue(false)) ||
            !oldObject.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'][?'f:selectorByBerth'].hasValue()))
        : [has(object.spec.template) ? object.spec.template : object.spec.jobTemplate.spec.template].all(now,
          [has(object.spec.template) ? oldObject.spec.?template.orValue({}) : oldObject.spec.jobTemplate.spec.template].all(was,
            now.?metadata.?labels == was.?metadata.?labels &&
            object.spec.?jobTemplate.?metadata.?annotations == oldObject.spec.?jobTemplate.?metadata.?annotations &&
            (![object.metadata.?annotations, object.spec.?jobTemplate.?metadata.?annotations, now.?metadata.?annotations, was.?metadata.?annotations].exists(a,
                a.orValue({}).exists(k, k.startsWith('berth.dev/') && k != 'berth.dev/added' && k != 'berth.dev/release' && k != 'berth.dev/share-with' && k != 'berth.dev/waive')) &&
              (oldObject.spec.?selector.?matchLabels[?'instance'].hasValue() ||
                (was.?metadata.?labels[?'instance'].hasValue()
                  ? !has(oldObject.spec.selector) || request.resource.resource in ['jobs', 'replicasets', 'replicationcontrollers'] ||
                    dyn(oldObject.?status.?observedGeneration.orValue(0)) in [dyn(oldObject.metadata.generation), dyn(string(oldObject.metadata.generation))] &&
                    (request.resource.resource != 'deployments' || oldObject.status.?readyReplicas.orValue(0) > 0) &&
                    oldObject.status.?updatedReplicas.orValue(0) == oldObject.status.?replicas.orValue(0) &&
                    oldObject.status.?updatedNumberScheduled.orValue(0) == oldObject.status.?currentNumberScheduled.orValue(0) &&
                    oldObject.status.?conditions.orValue([]).all(c, c.type != 'Progressing' || c.?reason.orValue('') == 'NewReplicaSetAvailable')
                  : !object.metadata.?annotations.orValue({}).exists(k, k == 'berth.dev/release' || k in ['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id', 'helm.sh/hook', 'argocd.argoproj.io/hook']) &&
                    !object.metadata.?labels.orValue({}).exists(k, k in ['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by', 'release', 'heritage', 'kustomize.toolkit.fluxcd.io/name', 'applyset.kubernetes.io/part-of']))) ||
              now == was)))))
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
  - name: not-routine
    expression: |-
      !(oldObject != null &&
      request.?options.?fieldManager.orValue('') != 'berth' &&
      object.?spec.?selector == oldObject.?spec.?selector &&
      (object.metadata.?annotations == oldObject.metadata.?annotations ||
        object.metadata.?annotations.orValue({}).all(k, object.metadata.annotations[?k] == oldObject.metadata.?annotations[?k] ||
          !k.startsWith('berth.dev/') && !(k in ['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id', 'helm.sh/hook', 'argocd.argoproj.io/hook'])) &&
        oldObject.metadata.?annotations.orValue({}).all(k, !k.startsWith('berth.dev/') || object.metadata.?annotations[?k].hasValue())) &&
      (object.metadata.?labels == oldObject.metadata.?labels ||
        ['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by', 'release', 'heritage', 'kustomize.toolkit.fluxcd.io/name', 'applyset.kubernetes.io/part-of'].all(k,
          !object.metadata.?labels[?k].hasValue() || object.metadata.labels[?k] == oldObject.metadata.?labels[?k])) &&
      (!has(object.spec.template) && !has(object.spec.jobTemplate)
        ? !has(oldObject.spec.template) && object.spec.?type == oldObject.spec.?type &&
          object.spec.?podSelector == oldObject.spec.?podSelector && object.spec.?workloadRef == oldObject.spec.?workloadRef &&
          (object.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'].optMap(f, 'f:selectorByBerth' in f || 'f:selector' in f).orValue(false)) ||
            !oldObject.metadata.?managedFields.orValue([]).exists(m, m.?fieldsV1[?'f:spec'][?'f:selectorByBerth'].hasValue()))
        : [has(object.spec.template) ? object.spec.template : object.spec.jobTemplate.spec.template].all(now,
          [has(object.spec.template) ? oldObject.spec.?template.orValue({}) : oldObject.spec.jobTemplate.spec.template].all(was,
            now.?metadata.?labels == was.?metadata.?labels &&
            object.spec.?jobTemplate.?metadata.?annotations == oldObject.spec.?jobTemplate.?metadata.?annotations &&
            (![object.metadata.?annotations, object.spec.?jobTemplate.?metadata.?annotations, now.?metadata.?annotations, was.?metadata.?annotations].exists(a,
                a.orValue({}).exists(k, k.startsWith('berth.dev/') && k != 'berth.dev/added' && k != 'berth.dev/release' && k != 'berth.dev/share-with' && k != 'berth.dev/waive')) &&
              (oldObject.spec.?selector.?matchLabels[?'instance'].hasValue() ||
                (was.?metadata.?labels[?'instance'].hasValue()
                  ? !has(oldObject.spec.selector) || request.resource.resource in ['jobs', 'replicasets', 'replicationcontrollers'] ||
                    dyn(oldObject.?status.?observedGeneration.orValue(0)) in [dyn(oldObject.metadata.generation), dyn(string(oldObject.metadata.generation))] &&
                    (request.resource.resource != 'deployments' || oldObject.status.?readyReplicas.orValue(0) > 0) &&
                    oldObject.status.?updatedReplicas.orValue(0) == oldObject.status.?replicas.orValue(0) &&
                    oldObject.status.?updatedNumberScheduled.orValue(0) == oldObject.status.?currentNumberScheduled.orValue(0) &&
                    oldObject.status.?conditions.orValue([]).all(c, c.type != 'Progressing' || c.?reason.orValue('') == 'NewReplicaSetAvailable')
                  : !object.metadata.?annotations.orValue({}).exists(k, k == 'berth.dev/release' || k in ['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id', 'helm.sh/hook', 'argocd.argoproj.io/hook']) &&
                    !object.metadata.?labels.orValue({}).exists(k, k in ['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by', 'release', 'heritage', 'kustomize.toolkit.fluxcd.io/name', 'applyset.kubernetes.io/part-of']))) ||
              now == was)))))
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
  annotations:
    helm.sh/resource-policy: keep
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: ["kube-system","berth-system"]
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: ["services","replicationcontrollers"]
      operations: [UPDATE]
      scope: Namespaced
    - apiGroups: ["apps"]
      apiVersions: [v1]
      resources: ["deployments","statefulsets","daemonsets","replicasets"]
      operations: [UPDATE]
      scope: Namespaced
    - apiGroups: ["batch"]
      apiVersions: [v1]
      resources: ["jobs","cronjobs"]
      operations: [UPDATE]
      scope: Namespaced
    - apiGroups: ["policy"]
      apiVersions: [v1]
      resources: ["poddisruptionbudgets"]
      operations: [UPDATE]
      scope: Namespaced
    - apiGroups: ["argoproj.io"]
      apiVersions: [v1alpha1]
      resources: ["rollouts"]
      operations: [UPDATE]
      scope: Namespaced
  matchConditions:
  - name: drops-the-label
    expression: >-
      oldObject.metadata.?annotations[?'berth.dev/added'].hasValue() && (
      object.?spec.?selector != oldObject.?spec.?selector ||
      oldObject.?spec.?template.?metadata.?labels[?'instance'].hasValue() &&
      !object.?spec.?template.?metadata.?labels[?'instance'].hasValue() ||
      oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?'instance'].hasValue() &&
      !object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?'instance'].hasValue()) &&
      !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))
  variables:
  - name: listed
    expression: oldObject.metadata.annotations['berth.dev/added']
  - name: template
    expression: "has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.?template : object.spec.?template"
  - name: storedStamp
    expression: "(has(oldObject.spec.jobTemplate) ? oldObject.spec.jobTemplate.spec : oldObject.spec).?template.?metadata.?labels[?'instance']"
  - name: stamp
    expression: >-
      variables.listed.contains('stamp') && variables.storedStamp.hasValue() &&
      variables.template.hasValue() && !variables.template.value().?metadata.?labels[?'instance'].hasValue()
  - name: sent
    expression: "(request.resource.group == '' ? object.spec.?selector : object.spec.?selector.?matchLabels).orValue({})"
  - name: stored
    expression: "(request.resource.group == '' ? oldObject.spec.?selector : oldObject.spec.?selector.?matchLabels).orValue({})"
  - name: claimants
    expression: "object.metadata.?managedFields.orValue([]).transformList(i, m, m.?fieldsV1[?'f:spec'][?'f:selector'].hasValue(), i)"
  - name: claim
    expression: object.metadata.managedFields[variables.claimants[0]]
  - name: claimPath
    expression: "'/metadata/managedFields/' + string(variables.claimants[0])"
  - name: annotation
    expression: "object.metadata.?annotations[?'berth.dev/added'].orValue('')"
  - name: selector
    expression: >-
      (variables.listed.contains('narrow') || variables.listed.contains('pin')) &&
      'instance' in variables.stored && size(variables.sent) == size(variables.stored) - 1 &&
      variables.sent.all(k, k != 'instance' && variables.sent[?k] == variables.stored[?k]) &&
      has(object.spec.selector) && object.spec.selector.?matchExpressions == oldObject.spec.selector.?matchExpressions &&
      !(request.resource.resource == 'services' && variables.annotation.contains('narrow') &&
      size(variables.claimants) > 0 && variables.claim.operation != 'Apply')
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
        ? [JSONPatch{op: 'add', path: variables.labelsPath + '/instance', value: variables.storedStamp.value()}]
        : [JSONPatch{op: 'add', path: variables.labelsPath, value: {'instance': variables.storedStamp.value()}}]) +
        (variables.annotation == variables.listed || variables.added == '' ? []
        : has(object.metadata.annotations)
        ? [JSONPatch{op: 'add', path: '/metadata/annotations/berth.dev~1added', value: variables.added}]
        : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'berth.dev/added': variables.added}}])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: berth
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: berth
