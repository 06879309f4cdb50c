weft_library(weft_journal USES weft_quorum weft_daemon weft_ec)
