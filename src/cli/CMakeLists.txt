add_subdirectory(inspect)
weft_library(weft_cli WITHOUT inspect USES weft_balancer weft_client weft_proto_balancer weft_proto_ha weft_proto_mover pugixml::pugixml)
# For `hdfs dfs -text`.
pkg_check_modules(DECODERS REQUIRED IMPORTED_TARGET liblz4 libzstd snappy zlib)
target_link_libraries(weft_cli PUBLIC PkgConfig::DECODERS bz2)

weft_executable(hdfs DIRECTORY bin SOURCES main.cc USES weft_cli)
add_custom_command(TARGET hdfs POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink hdfs $<TARGET_FILE_DIR:hdfs>/hadoop)
weft_executable(hdfs-daemon DIRECTORY libexec SOURCES daemon_main.cc
  USES weft_inspect weft_cli weft_namenode weft_datanode weft_journalnode PkgConfig::SYSTEMD)
if(NOT WEFT_SANITIZE)
  target_link_libraries(hdfs-daemon PRIVATE ${JEMALLOC})
endif()
