weft_library(weft_common USES fmt::fmt absl::strings absl::str_format absl::flat_hash_map
  absl::flat_hash_set absl::btree Threads::Threads)
target_link_libraries(weft_common PRIVATE pugixml::pugixml $<LINK_ONLY:spdlog::spdlog>)
target_include_directories(weft_common PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
# spdlog's definitions would invalidate the precompiled header for every other file.
set_source_files_properties(log.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "$<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_COMPILE_DEFINITIONS>")
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
