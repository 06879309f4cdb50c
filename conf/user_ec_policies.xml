<?xml version="1.0" encoding="UTF-8"?>
<!--
  Erasure-coding policies of your own:

    hdfs ec -addPolicies -policyFile conf/user_ec_policies.xml
    hdfs ec -enablePolicy -policy RS-4-2-256k
-->
<configuration>
  <layoutversion>1</layoutversion>

  <!-- The codec is rs, rs-legacy or xor. A stripe has k cells of data and m of parity, survives
       the loss of any m, and needs k + m DataNodes: 16 at most. With xor, m is 1. -->
  <schemas>
    <schema id="small">
      <codec>rs</codec>
      <k>4</k>
      <m>2</m>
    </schema>
    <schema id="wide">
      <codec>rs</codec>
      <k>12</k>
      <m>4</m>
    </schema>
  </schemas>

  <!-- The cell size is in bytes: a multiple of 1024, up to
       dfs.namenode.ec.policies.max.cellsize (4 MiB). -->
  <policies>
    <policy>
      <schema>small</schema>
      <cellsize>262144</cellsize>
    </policy>
    <policy>
      <schema>wide</schema>
      <cellsize>1048576</cellsize>
    </policy>
  </policies>
</configuration>
