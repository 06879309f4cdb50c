weft_library(weft_datanode
  USES weft_balancer weft_client weft_daemon weft_proto_datanode weft_proto_replica ${ROCKSDB})
