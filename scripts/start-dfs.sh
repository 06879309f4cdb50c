#!/usr/bin/env bash
# Starts the cluster that the site files describe. stop-dfs.sh shares control_cluster.
set -euo pipefail

hdfs_program() {
  local root
  # This is in sbin/ once installed, and in scripts/ in a checkout.
  root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
  if [[ -x $root/bin/hdfs ]]; then
    echo "$root/bin/hdfs"
  else
    (cd "$root" && readlink -m "${WEFT_BUILD_DIR:-build}/bin/hdfs")
  fi
}

# control_cluster start|stop "ROLE..." [--config DIR] [-upgrade | -rollback]
# Goes on past a failure, so that one dead host holds up no other, and then fails.
control_cluster() {
  local action=$1 roles=$2 hdfs role hosts doing=Starting status=0 option=""
  shift 2
  if [[ $action == start ]] && (($#)) && [[ ${!#} == -upgrade || ${!#} == -rollback ]]; then
    option=${!#}
    set -- "${@:1:$#-1}"
  fi
  if (($#)) && ! [[ $# == 2 && $1 == --config ]]; then
    local usage="Usage: $action-dfs.sh [--config DIR]
Runs 'hdfs --daemon $action' for each NameNode and JournalNode in the site files, and for
a DataNode on each host in the workers file beside them."
    [[ $action != start ]] || usage+="
-upgrade   As the last word: the first NameNode prepares an upgrade before it serves.
-rollback  As the last word: start as usual, after 'hdfs namenode -rollback'."
    [[ $1 != --help && $1 != -h ]] || { echo "$usage" && return 0; }
    printf 'ERROR: %s-dfs.sh does not take %s\n%s\n' "$action" "$*" "$usage" >&2
    return 1
  fi
  [[ $action == start ]] || doing=Stopping

  hdfs=$(hdfs_program)
  local -A hosts_of=([datanode]="")
  hosts_of[namenode]=$("$hdfs" "$@" getconf -namenodes)
  hosts_of[journalnode]=$("$hdfs" "$@" getconf -journalNodes)
  for role in $roles; do
    hosts=${hosts_of[$role]}
    [[ $hosts || $role != journalnode ]] || continue
    echo "$doing ${role/journal/journal }s${hosts:+ on [$hosts]}"
    if [[ $role == namenode && $option == -upgrade ]]; then
      # If this fails nothing else may start, since there would be no way back.
      "$hdfs" "$@" --workers --hostnames "${hosts%% *}" --daemon start namenode -upgrade || return 1
      [[ $hosts == *" "* ]] || continue
      hosts=${hosts#* }
    fi
    "$hdfs" "$@" --workers ${hosts:+--hostnames "$hosts"} --daemon "$action" "$role" || status=1
  done
  return $status
}

[[ ${BASH_SOURCE[0]} != "$0" ]] || control_cluster start "journalnode namenode datanode" "$@"
