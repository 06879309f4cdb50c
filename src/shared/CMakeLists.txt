# libweft.so and libhdfs.so. Each holds the whole client, and is laid out in lib/ as it is installed.
set(lib ${PROJECT_BINARY_DIR}/lib)
file(MAKE_DIRECTORY ${lib}/weft)

# Protobuf's names are the same in every version, so an application's own would take the place of
# ours, and the distributions' archive cannot go into a shared library. So, as Hadoop shades its
# jars, we use a copy whose namespace is renamed. "hN" has the length and the ELF hash of "go",
# which leaves every table valid.
set(shade ${CMAKE_COMMAND} -E env LC_ALL=C sed --in-place
  -e s/6google8protobuf/6hNogle8protobuf/g -e s/libprotobuf-lite[.]so/libweft-protobuf.so/g)
get_target_property(protobuf_lite protobuf::libprotobuf-lite LOCATION)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${protobuf_lite} OUTPUT_VARIABLE protobuf_headers
  COMMAND_ERROR_IS_FATAL ANY)
if(NOT protobuf_headers MATCHES "SONAME +libprotobuf-lite([.so0-9]+)")
  message(FATAL_ERROR "${protobuf_lite} must be a shared library")
endif()
set(shaded ${lib}/weft/libweft-protobuf${CMAKE_MATCH_1})
add_custom_command(OUTPUT ${shaded} DEPENDS ${protobuf_lite} COMMENT "Shading protobuf" VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${protobuf_lite} ${shaded}
  COMMAND ${shade} ${shaded})
add_custom_target(weft_shaded_protobuf DEPENDS ${shaded})

weft_library(weft_shared_parts USES weft_common)

# weft_shared_library(TARGET NAME library...): libNAME.so, of all the code of those libraries.
# Abseil and fmt put their version in their names, and OpenSSL in its symbols.
function(weft_shared_library target name)
  set(whole ${ARGN} weft_client weft_shared_parts)
  list(TRANSFORM whole REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${target} SHARED ${whole})
  add_library(weft::${name} ALIAS ${target})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${name}.map)
  # libjvm.so, below, is loaded from weft/ itself.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${lib}
    LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
    INSTALL_RPATH "$ORIGIN/weft;$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
  target_include_directories(${target} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  # The first two leave nothing to take from the full protobuf and the shared pugixml.
  target_link_libraries(${target} PRIVATE
    protobuf::libprotobuf-lite $<LINK_LIBRARY:WHOLE_ARCHIVE,${PUGIXML_ARCHIVE}> weft_client)
  # Threads of ours may outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},-Bsymbolic,-z,nodelete)
  if(NOT WEFT_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  add_dependencies(${target} weft_shaded_protobuf)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND ${shade} $<TARGET_FILE:${target}>)
endfunction()

weft_shared_library(weft weft)
target_compile_features(weft INTERFACE cxx_std_20)
set_target_properties(weft PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

weft_shared_library(libhdfs hdfs weft_libhdfs)
# The name that programs linked with Hadoop's library ask for.
file(CREATE_LINK libhdfs.so ${lib}/libhdfs.so.0.0.0 SYMBOLIC)
# pyarrow first loads $JAVA_HOME/libjvm.so, and uses nothing in it. Having loaded this, it also finds
# libhdfs.so, as long as that is the library's soname.
file(CREATE_LINK ../libhdfs.so ${lib}/weft/libjvm.so SYMBOLIC)

if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(weft libhdfs weft_libhdfs PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
