#!/usr/bin/env bash
# Rewrites policy.jsonl and resources.jsonl from what fresh API servers hold.
#
# Usage: generate.sh KUBE_APISERVER...    one binary for each minor version
# Needs etcd, curl, jq and openssl. Listens on 127.0.0.1, on PORT (default 26443) and the two ports after it.
set -euo pipefail

[ $# -gt 0 ] || { echo "usage: $0 KUBE_APISERVER..." >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
port=${PORT:-26443}
work=$(mktemp -d)
token=$(openssl rand -hex 16)
pids=()

stop() {
  # Their data is thrown away, so there is nothing to shut down gracefully.
  for pid in "${pids[@]}"; do
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  pids=()
}
trap 'stop; rm -rf "$work"' EXIT

# Trusts only the certificate that this server wrote, so nothing else on the port is ever taken for it.
get() {
  curl --silent --fail --noproxy '*' --cacert "$dir/certs/apiserver.crt" \
    --header "Authorization: Bearer $token" "https://127.0.0.1:$port$1"
}

start() {
  local client=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))
  etcd --data-dir "$dir/etcd" --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" \
    >"$dir/etcd.log" 2>&1 &
  pids+=($!)
  "$1" --etcd-servers "$client" --cert-dir "$dir/certs" --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-key-file "$work/key.pem" --service-account-signing-key-file "$work/key.pem" \
    --service-account-issuer https://kubernetes.default.svc --token-auth-file "$work/tokens.csv" \
    --authorization-mode RBAC >"$dir/server.log" 2>&1 &
  pids+=($!)
  # Readiness includes the hook that writes the bootstrap policy.
  for _ in $(seq 180); do
    get /readyz >/dev/null && return
    sleep 1
  done
  echo "$1 did not become ready:" >&2
  tail -n 5 "$dir/etcd.log" "$dir/server.log" >&2
  exit 1
}

openssl genrsa -out "$work/key.pem" 2048 2>/dev/null
echo "$token,root,root,system:masters" >"$work/tokens.csv"

for server in "$@"; do
  dir=$(mktemp -d "$work/server.XXXX")
  start "$server"
  minor=$(get /version | jq '.gitVersion | split(".")[1] | tonumber')
  # Annotations, server-set fields and the API groups that the reader defaults are left out.
  for collection in clusterroles clusterrolebindings roles rolebindings; do
    get "/apis/rbac.authorization.k8s.io/v1/$collection" | jq -c --argjson minor "$minor" '
      (.kind | rtrimstr("List")) as $kind | .items[]
      | {$kind, metadata: (.metadata | {namespace, name, labels}), aggregationRule, rules, roleRef, subjects}
      | del(.roleRef.apiGroup, .subjects[]?.apiGroup) | del(.. | nulls) | {$minor, item: .}'
  done >>"$work/policy"
  for path in /api/v1 $(get /apis | jq -r '"/apis/" + .groups[].preferredVersion.groupVersion'); do
    get "$path" | jq -c --argjson minor "$minor" '
      (.groupVersion | split("/")[:-1] | join("")) as $group | .resources[] | select(.name | contains("/") | not)
      | {$minor, item: {$group, name, kind, namespaced, shortNames: (.shortNames // [])}}'
  done >>"$work/resources"
  stop
done

# One line for each distinct item, with the minor versions that have it.
merge='group_by(.item)[] | [(map(.minor) | unique), .[0].item]'
jq -cs "[$merge] | sort_by(.[1].kind, .[1].metadata.namespace, .[1].metadata.name, .[0])[]" "$work/policy" >"$work/policy.jsonl"
jq -cs "[$merge] | sort_by(.[1].group, .[1].name, .[0])[]" "$work/resources" >"$work/resources.jsonl"
mv "$work/policy.jsonl" "$work/resources.jsonl" "$here/"
