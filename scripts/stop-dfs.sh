#!/usr/bin/env bash
# Stops the cluster that the site files describe. The NameNodes go first, so that they do not take
# the DataNodes for lost.
# shellcheck source=scripts/start-dfs.sh
. "$(dirname "$(readlink -f "$0")")/start-dfs.sh"
control_cluster stop "namenode datanode journalnode" "$@"
