#!/usr/bin/env bash
# Brings the chart and config/ in step. config/webhook/manifests.yaml is the source of the
# webhooks; the chart, with its default values, is the source of everything else.
set -euo pipefail
cd "$(dirname "$0")/.."

render() {
  local base=$1 template manifests=""
  shift
  for template; do
    manifests+=$("${HELM:-helm}" template berth charts/berth --namespace berth-system \
      --kube-version 1.30.0 --show-only "templates/$template.yaml")$'\n'
  done
  {
    echo "# Generated from charts/berth by config/sync.sh. Do not edit."
    grep -Ev '^$|^# Source:|helm.sh/chart:|app.kubernetes.io/(managed-by|version):' <<<"$manifests"
  } >"config/$base/manifests.yaml"
}

cp config/webhook/manifests.yaml charts/berth/files/webhooks.yaml
render rbac rbac
render server deployment service availability
render certmanager certificates
