weft_library(weft_client USES weft_wire weft_proto_checkpoint weft_proto_copied_block weft_proto_http)
target_include_directories(weft_client SYSTEM PRIVATE ${PROTOZERO_HEADERS})

# What applications link. It shows them the public headers only.
add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
target_include_directories(weft INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft INTERFACE $<LINK_ONLY:weft_client>)
