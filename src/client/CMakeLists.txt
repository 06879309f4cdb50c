weft_library(weft_client USES weft_wire weft_proto_checkpoint weft_proto_http)
target_include_directories(weft_client SYSTEM PRIVATE ${PROTOZERO_HEADERS})
set_target_properties(weft_client PROPERTIES
  OUTPUT_NAME weft ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_library(weft ALIAS weft_client)
