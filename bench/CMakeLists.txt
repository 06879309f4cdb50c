weft_executable(floor DIRECTORY bench SOURCES floor.cc USES weft_common PkgConfig::ISAL)
file(GLOB driver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/peer/drivers/*.cc)
weft_executable(weft_driver DIRECTORY bench SOURCES ${driver_sources} USES weft_client weft_common)
set(harness ${PROJECT_SOURCE_DIR}/tests/cluster)
weft_executable(failover DIRECTORY bench HEADERS test
  SOURCES failover.cc ${harness}/mini_cluster.cc ${harness}/network.cc ${harness}/ha_calls.cc
  USES weft_cli weft_test_support)
file(GLOB scale_sources CONFIGURE_DEPENDS scale_rig/*.cc)
weft_executable(scale DIRECTORY bench SOURCES ${scale_sources}
  USES weft_cli weft_daemon weft_proto_datanode)
