# Alerts for Weft; see docs/monitoring.md. Give each cluster one Prometheus job, with all its daemons.
groups:
  - name: weft-daemons
    rules:
      - alert: WeftDaemonDown
        expr: up == 0 and on (job, instance) last_over_time(weft_build_info[1d])
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: WeftDaemonUnhealthy
        expr: weft_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} cannot do its work; http://{{ $labels.instance }}/health says why."
      - alert: WeftFileDescriptorsLow
        expr: process_open_fds / process_max_fds > 0.9 and on (job, instance) weft_build_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its file descriptors."

  - name: weft-namenodes
    rules:
      - alert: WeftNoActiveNameNode
        expr: |
          group by (job) (last_over_time(weft_build_info{daemon="namenode"}[1d]))
            unless on (job) weft_namenode_role{role="active"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No NameNode of {{ $labels.job }} is active."
      - alert: WeftSafeMode
        expr: weft_namenode_safe_mode == 1 and on (job, instance) weft_namenode_role{role="active"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The active NameNode takes no changes; http://{{ $labels.instance }}/health says why."
      # By half a minute's edits.
      - alert: WeftStandbyLags
        expr: |
          weft_namenode_peer_lag_txns
            > on (job, instance) group_left 1000 + 30 * deriv(weft_namenode_applied_txid[5m])
            and on (job, instance) weft_namenode_role{role="active"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "NameNode {{ $labels.namenode }} is {{ $value }} edits behind, which would slow a failover."
      - alert: WeftSlowCalls
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (
            rate(weft_rpc_duration_seconds_bucket{method=~"getFileInfo|getListing|mkdirs|create"}[5m])
          )) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One call in 100 to {{ $labels.instance }} takes {{ $value | humanizeDuration }} or more."
      - alert: WeftAuditLinesLost
        expr: increase(weft_namenode_audit_lost_lines_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log; is that disk full?"

  - name: weft-journal
    rules:
      - alert: WeftJournalNodeNotVoting
        expr: weft_namenode_voter_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "JournalNode {{ $labels.journalnode }} does not count toward the quorum."
      - alert: WeftJournalNodeLags
        expr: weft_namenode_voter_lag_txns > 100000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "JournalNode {{ $labels.journalnode }} is {{ $value }} entries behind."
      - alert: WeftSlowJournalSyncs
        expr: histogram_quantile(0.99, rate(weft_journalnode_sync_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One sync in 100 on {{ $labels.instance }} takes {{ $value | humanizeDuration }} or more."

  - name: weft-blocks
    rules:
      - alert: WeftMissingBlocks
        expr: sum by (job) (weft_namenode_missing_blocks) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} blocks cannot be read; `hdfs fsck / -list-corruptfileblocks` names their files."
      - alert: WeftEndangeredBlocks
        expr: sum by (job) (weft_namenode_endangered_blocks) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "One more loss would cost {{ $value }} blocks."
      - alert: WeftRepairIsStuck
        expr: |
          sum by (job) (weft_namenode_low_redundancy_blocks) > 0
            unless sum by (job) (increase(weft_namenode_repairs_total[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} blocks lack a piece and none is being restored; try `hdfs doctor`."
      - alert: WeftCorruptBlocks
        expr: sum by (job) (weft_namenode_corrupt_blocks) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} blocks have a damaged replica that has not been replaced."

  - name: weft-datanodes
    rules:
      - alert: WeftDeadDataNodes
        expr: |
          weft_namenode_datanodes{state="dead"} > 0
            and on (job, instance) weft_namenode_role{role="active"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} DataNodes are dead; `hdfs dfsadmin -report -dead` names them."
      - alert: WeftDiskTrouble
        expr: weft_datanode_disk_state{state!="ok"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Disk {{ $labels.disk }} of {{ $labels.instance }} has {{ $labels.state }}."
      - alert: WeftDiskDamagesReplicas
        expr: increase(weft_datanode_damaged_replicas_total[1h]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps finding damaged replicas; its log names the disk."
      - alert: WeftClusterNearlyFull
        expr: |
          weft_namenode_remaining_bytes / weft_namenode_capacity_bytes < 0.1
            and on (job, instance) weft_namenode_role{role="active"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of {{ $labels.job }} is free."
