weft_library(weft_libhdfs USES weft_client)
