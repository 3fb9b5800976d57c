# The chart's default install, without Helm. It needs cert-manager, and an overlay that names your images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- ../rbac
- ../server
- ../certmanager
- ../webhook
patches:
- target:
    group: admissionregistration.k8s.io
  patch: |
    - op: add
      path: /metadata/annotations
      value:
        cert-manager.io/inject-ca-from: berth-system/berth
    - op: add
      path: /metadata/labels
      value:
        app.kubernetes.io/name: berth
        app.kubernetes.io/instance: berth
