<?xml version="1.0" encoding="UTF-8"?>
<!-- The HDFS part of hadoop-client, without YARN and MapReduce. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weft</groupId>
  <artifactId>hadoop-client</artifactId>
  <version>3.3.6</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-common</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-hdfs-client</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
