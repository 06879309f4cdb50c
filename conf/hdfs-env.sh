# Bash runs hadoop-env.sh, and then this file, before an `hdfs` command. These are samples.

# Where `hdfs --daemon` keeps logs and pid files.
# export HADOOP_LOG_DIR=/var/log/weft
# export HADOOP_PID_DIR=/var/lib/weft/pid

# Has the NameNode keep hdfs-audit.log there too.
# export HDFS_AUDIT_LOGGER=INFO,RFAAUDIT

# A daemon's memory budget.
# export HDFS_NAMENODE_OPTS=-Xmx8g

# Who runs a daemon, even when root starts it.
# export HDFS_NAMENODE_USER=hdfs HDFS_DATANODE_USER=hdfs HDFS_JOURNALNODE_USER=hdfs

# How start-dfs.sh and `hdfs --workers` reach other hosts.
# export HADOOP_SSH_OPTS="-o BatchMode=yes -p 2222"
