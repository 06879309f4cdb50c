find_package(GTest REQUIRED)

add_subdirectory(support)

set(test_seconds 1500)
if(WEFT_SANITIZE)
  set(test_seconds 5400)
endif()

# weft_test(NAME FOLDER library...): one binary of every test in and below the folder.
function(weft_test name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  weft_executable(${name} DIRECTORY tests HEADERS test SOURCES ${sources} ${PROJECT_BINARY_DIR}/empty.cc
    USES ${ARGN} weft_test_support GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds})
endfunction()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module ${modules})
  weft_test(${module}_test unit/${module} weft_${module})
endforeach()
# Its NameNodes share a JournalNode in the same process.
target_link_libraries(namenode_test PRIVATE weft_journalnode)

# Its restores read from the client tests' misbehaving DataNodes.
target_sources(datanode_test PRIVATE unit/client/fake_data_node.cc unit/client/served_block.cc)

weft_test(cluster_test cluster weft_cli weft::hdfs)

weft_test(power_test power weft_namenode weft_datanode weft_journalnode)
# Not in the library, where another test's linker might take it for an inline function's sake.
file(GLOB file_layer CONFIGURE_DEPENDS support/power/*.cc)
target_sources(power_test PRIVATE ${file_layer})
# These calls, RocksDB's too, go to support/power/wrapped_calls.cc.
foreach(call fsync fdatasync sync_file_range write pwrite open mkdir link rename renameat2 unlink
    ftruncate statvfs usleep)
  target_link_options(power_test PRIVATE LINKER:--wrap=${call})
endforeach()

# Both look into DataNodes' disks.
foreach(test cluster_test power_test)
  target_sources(${test} PRIVATE unit/datanode/store/store_fixture.cc)
  target_link_libraries(${test} PRIVATE weft_datanode)
endforeach()

add_subdirectory(sim)
