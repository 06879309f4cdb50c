find_package(GTest REQUIRED)

add_subdirectory(support)

# weft_test(NAME FOLDER library...): one binary of every test in and below the folder.
function(weft_test name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  weft_executable(${name} DIRECTORY tests HEADERS test SOURCES ${sources} ${PROJECT_BINARY_DIR}/empty.cc
    USES ${ARGN} weft_test_support GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module ${modules})
  weft_test(${module}_test unit/${module} weft_${module})
endforeach()
# Its NameNodes share a JournalNode in the same process.
target_link_libraries(namenode_test PRIVATE weft_journalnode)

weft_test(cluster_test cluster weft_cli)

add_subdirectory(sim)
