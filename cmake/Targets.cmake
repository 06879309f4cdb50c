# Parsing library headers is most of a source file's build time, so each target shares one of a few
# precompiled sets, named by the heaviest library in it.
set(WEFT_HEADERS_base
  <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map>
  <memory> <mutex> <optional> <random> <set> <span> <string> <thread> <unordered_map> <variant>
  <vector> <fmt/format.h> <absl/container/flat_hash_map.h> <absl/strings/str_split.h>
  <google/protobuf/generated_message_util.h> <google/protobuf/extension_set.h>
  <google/protobuf/repeated_field.h>)
set(WEFT_HEADERS_grpc ${WEFT_HEADERS_base} <google/protobuf/message.h> <grpcpp/grpcpp.h>)
set(WEFT_HEADERS_test ${WEFT_HEADERS_base} <gmock/gmock.h> <gtest/gtest.h>)

# Tests spend their time in the product; optimising them would only slow the build.
set(WEFT_OPTIONS_test -O0 -DGTEST_HAS_PTHREAD=1)

function(weft_apply_options target headers)
  # A precompiled header is valid only under the definitions that it was made with.
  target_compile_definitions(${target} PRIVATE FMT_SHARED NOMINMAX)
  target_compile_options(${target} PRIVATE ${WEFT_WARNINGS} ${WEFT_OPTIONS_${headers}} -fPIC)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
foreach(headers base grpc test)
  add_library(weft_headers_${headers} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
  target_precompile_headers(weft_headers_${headers} PRIVATE ${WEFT_HEADERS_${headers}})
  weft_apply_options(weft_headers_${headers} ${headers})
endforeach()

function(weft_configure_target target headers)
  weft_apply_options(${target} ${headers})
  target_precompile_headers(${target} REUSE_FROM weft_headers_${headers})
endfunction()

# Compiles the target's sources in batches, which instantiate their templates once. A batch stays
# within a folder, so that a new file disturbs few of them.
function(weft_batch_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${PROJECT_BINARY_DIR}/empty.cc)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    math(EXPR seen_${folder} "0${seen_${folder}} + 1")
    math(EXPR batch "(${seen_${folder}} - 1) / 10")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
  endforeach()
endfunction()

# weft_library(NAME [HEADERS base|grpc|test] [WITHOUT folder...] [USES library...])
# A library of every source in and below the current folder, but for main.cc files.
function(weft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" HEADERS "USES;WITHOUT")
  if(NOT arg_HEADERS)
    set(arg_HEADERS base)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "[/_]main\\.cc$")
  foreach(folder ${arg_WITHOUT})
    file(GLOB_RECURSE left_out ${folder}/*.cc)
    list(REMOVE_ITEM sources ${left_out})
  endforeach()
  add_library(${name} STATIC ${sources} ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  weft_configure_target(${name} ${arg_HEADERS})
  weft_batch_sources(${name})
endfunction()

# weft_executable(NAME DIRECTORY folder [HEADERS set] SOURCES file... USES library...)
# The program lands in that folder of the build tree.
function(weft_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY;HEADERS" "SOURCES;USES")
  if(NOT arg_HEADERS)
    set(arg_HEADERS base)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${arg_DIRECTORY})
  weft_configure_target(${name} ${arg_HEADERS})
  weft_batch_sources(${name})
endfunction()
