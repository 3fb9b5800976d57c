#!/usr/bin/env bash
# Runs a command in a network of its own that has only loopback. Argo CD's
# controller serves its metrics on every interface and has no flag to stop that,
# and no tool can then reach a registry or check for updates.
set -euo pipefail

if ! unshare --map-root-user --net true; then
  echo "These tests need Linux, util-linux's unshare, and the right to make user namespaces." >&2
  exit 1
fi
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' loopback "$@"
