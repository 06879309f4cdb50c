weft_library(weft_journalnode HEADERS grpc USES weft_journal)
