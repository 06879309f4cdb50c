<?xml version="1.0" encoding="UTF-8"?>
<!-- A sample for one host. docs/configuration.md lists every key that Weft reads. -->
<configuration>
  <property>
    <name>fs.defaultFS</name>
    <value>hdfs://127.0.0.1:8020</value>
  </property>

  <!-- The directories in hdfs-site.xml are below this one. -->
  <property>
    <name>hadoop.tmp.dir</name>
    <value>${user.home}/weft</value>
  </property>

  <!-- For several hosts, name the NameNode's host above, and state that the network is trusted:
       daemons then listen on every interface, and believe the user name that a client gives.
  <property>
    <name>hadoop.security.authentication</name>
    <value>simple</value>
  </property>
  -->
</configuration>
