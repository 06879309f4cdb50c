#!/usr/bin/env bash
# Starts `hdfs balancer` in the background, with these options. stop-balancer.sh shares
# control_balancer.
# shellcheck source=scripts/start-dfs.sh
. "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/start-dfs.sh"

# control_balancer start|stop [--config DIR] [OPTION...]
control_balancer() {
  local action=$1 site=()
  shift
  if [[ ${1-} == --config && $# -ge 2 ]]; then
    site=("$1" "$2")
    shift 2
  fi
  exec "$(hdfs_program)" "${site[@]}" --daemon "$action" balancer "$@"
}

[[ ${BASH_SOURCE[0]} != "$0" ]] || control_balancer start "$@"
