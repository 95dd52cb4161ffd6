#!/usr/bin/env bash
# Runs a command on this node's GPU: directly, or through a server of its own that lives as long as the command.
#   lend-gpu.sh local|loopback|RATE COMMAND...
# A RATE, such as 1gbit, slows the link to that, for both directions together. The link is the loopback interface
# of a private network namespace, which needs root and iproute2.
set -euo pipefail
case $1 in
  local) exec "${@:2}" ;;
  loopback) ;;
  *)
    # shellcheck disable=SC2016
    exec unshare --net bash -ec 'ip link set lo up
      tc qdisc add dev lo root tbf rate "$1" burst 256kb latency 100ms
      exec bash "$0" loopback "${@:2}"' "$0" "$@"
    ;;
esac

folder=$(mktemp -d)
mg-gpu-server --new-key "$folder/key"
exec {log}< <(exec mg-gpu-server --key "$folder/key" --listen 127.0.0.1:0)
server=$!
trap 'kill "$server"; rm -r "$folder"' EXIT
read -r _ _ _ address _ <&"$log" # mg-gpu-server: listening at 127.0.0.1:PORT, with ...
mg-remote --key "$folder/key" --server "${address%,}" -- "${@:2}"
