weft_library(weft_journal HEADERS grpc USES weft_quorum weft_daemon weft_ec)
