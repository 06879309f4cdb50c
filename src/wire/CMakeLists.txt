weft_library(weft_wire USES weft_ec weft_proto_hadoop)
