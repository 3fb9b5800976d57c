# config/default with the keeper, for a cluster that serves MutatingAdmissionPolicy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../namespace
- ../rbac
- ../server
- ../certmanager
- manifests.yaml
