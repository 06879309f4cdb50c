weft_library(weft_cli USES weft_client weft_proto_ha pugixml::pugixml)

weft_executable(hdfs DIRECTORY bin SOURCES main.cc USES weft_cli)
weft_executable(hdfs-daemon DIRECTORY libexec SOURCES daemon_main.cc
  USES weft_cli weft_namenode weft_datanode weft_journalnode)
if(NOT WEFT_SANITIZE)
  target_link_libraries(hdfs-daemon PRIVATE ${JEMALLOC})
endif()
