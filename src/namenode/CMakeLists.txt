weft_library(weft_namenode
  USES weft_balancer weft_client weft_daemon weft_journal weft_proto_balancer weft_proto_copied_block weft_proto_datanode weft_proto_ha weft_proto_namespace ${ROCKSDB} OpenSSL::Crypto)
