weft_library(weft_daemon HEADERS grpc USES weft_wire PkgConfig::GRPC ${ROCKSDB})
