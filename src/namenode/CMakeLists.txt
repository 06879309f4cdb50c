weft_library(weft_namenode
  USES weft_daemon weft_journal weft_proto_datanode weft_proto_namespace ${ROCKSDB} OpenSSL::Crypto)
