weft_library(weft_client USES weft_wire weft_proto_checkpoint weft_proto_copied_block weft_proto_http)
target_include_directories(weft_client SYSTEM PRIVATE ${PROTOZERO_HEADERS})

# For an application that builds Weft within its own project, and wants no shared library of it.
add_library(weft_static INTERFACE)
add_library(weft::static ALIAS weft_static)
target_compile_features(weft_static INTERFACE cxx_std_20)
target_include_directories(weft_static INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft_static INTERFACE $<LINK_ONLY:weft_client>)
