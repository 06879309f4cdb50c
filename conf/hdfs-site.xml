<?xml version="1.0" encoding="UTF-8"?>
<!-- A sample for one host. docs/configuration.md lists every key that Weft reads. -->
<configuration>
  <property>
    <name>dfs.namenode.name.dir</name>
    <value>${hadoop.tmp.dir}/name</value>
  </property>

  <!-- One directory on each disk. -->
  <property>
    <name>dfs.datanode.data.dir</name>
    <value>${hadoop.tmp.dir}/disk0,${hadoop.tmp.dir}/disk1</value>
  </property>

  <property>
    <name>dfs.blocksize</name>
    <value>128m</value>
  </property>

  <!-- Without this, the NameNode keeps the only copy of its journal, in its name directory.
  <property>
    <name>dfs.namenode.edits.dir</name>
    <value>qjournal://host1:8485;host2:8485;host3:8485/weft</value>
  </property>
  -->

  <property>
    <name>dfs.journalnode.edits.dir</name>
    <value>${hadoop.tmp.dir}/journal</value>
  </property>
</configuration>
