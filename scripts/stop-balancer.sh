#!/usr/bin/env bash
# Stops the balancer that start-balancer.sh started on this host.
# shellcheck source=scripts/start-balancer.sh
. "$(dirname "$(readlink -f "$0")")/start-balancer.sh"
control_balancer stop "$@"
