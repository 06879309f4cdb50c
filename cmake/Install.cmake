# `cmake --install`. The folders' names are fixed, since `hdfs` finds its other parts from its own
# path. The component `weft` runs a cluster, `runtime` runs programs for one, and `library` builds
# them.
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(staged ${PROJECT_BINARY_DIR}/packaging)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME weft)

get_directory_property(cli_targets DIRECTORY src/cli BUILDSYSTEM_TARGETS)
foreach(target ${cli_targets})
  get_target_property(built_in ${target} RUNTIME_OUTPUT_DIRECTORY)
  if(built_in)
    cmake_path(GET built_in FILENAME folder)
    install(TARGETS ${target} DESTINATION ${folder})
  endif()
endforeach()
file(GLOB cluster_scripts CONFIGURE_DEPENDS scripts/start-*.sh scripts/stop-*.sh)
install(PROGRAMS ${cluster_scripts} DESTINATION sbin)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/weft)
install(DIRECTORY conf docs examples DESTINATION share/doc/weft)

# Off the PATH, where it would hide Hadoop's own command and with it `hadoop jar`.
file(MAKE_DIRECTORY ${staged})
file(CREATE_LINK ../../bin/hdfs ${staged}/hadoop SYMBOLIC)
install(FILES ${staged}/hadoop DESTINATION libexec/weft)

set(built_hdfs ${CMAKE_COMMAND} -E env --unset=HADOOP_CONF_DIR --unset=HADOOP_HOME $<TARGET_FILE:hdfs>)
add_custom_command(OUTPUT ${staged}/hdfs ${staged}/_hdfs DEPENDS hdfs WORKING_DIRECTORY ${staged}
  COMMENT "Writing man pages and completions"
  COMMAND ${CMAKE_COMMAND} -E rm -rf man1
  COMMAND ${built_hdfs} manpages man1
  COMMAND gzip --best --no-name --recursive man1
  COMMAND ${built_hdfs} completion bash > hdfs
  COMMAND ${built_hdfs} completion zsh > _hdfs)
add_custom_target(manuals ALL DEPENDS ${staged}/hdfs ${staged}/_hdfs)
install(DIRECTORY ${staged}/man1 DESTINATION share/man)
install(FILES ${staged}/hdfs DESTINATION share/bash-completion/completions)
install(FILES ${staged}/_hdfs DESTINATION share/zsh/vendor-completions)

# Of conf/, `hdfs` reads only the site files. The rest is for other programs, such as Prometheus.
file(GLOB site_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/conf
  conf/*.xml conf/*.sh conf/workers)
file(GLOB_RECURSE for_others CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/conf conf/*)
list(REMOVE_ITEM for_others ${site_files})
foreach(file ${for_others})
  cmake_path(GET file PARENT_PATH folder)
  install(FILES conf/${file} DESTINATION share/weft/${folder})
endforeach()
install(CODE "set(weft_source [[${PROJECT_SOURCE_DIR}]])\nset(weft_staged [[${staged}]])
set(weft_samples [[${site_files}]])")
install(SCRIPT ${packaging}/InstallSite.cmake)

install(TARGETS weft libhdfs LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/lib/libhdfs.so.0.0.0 DESTINATION lib COMPONENT runtime)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft DESTINATION lib COMPONENT runtime)
# The licences of the code that those files hold.
foreach(package libprotobuf-dev libpugixml-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright licence)
  string(REGEX REPLACE "^lib|-dev$" "" name ${package})
  install(FILES ${licence} DESTINATION share/doc/libweft RENAME copyright.${name}
    COMPONENT runtime OPTIONAL)
endforeach()

configure_file(${packaging}/hdfs.pc.in ${staged}/hdfs.pc @ONLY)
configure_file(${packaging}/weft.pc.in ${staged}/weft.pc @ONLY)
configure_file(${packaging}/weftConfig.cmake.in ${staged}/weftConfig.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${staged}/weftConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(DIRECTORY include/ DESTINATION include COMPONENT library)
install(FILES ${staged}/weft.pc ${staged}/hdfs.pc DESTINATION lib/pkgconfig COMPONENT library)
install(FILES ${staged}/weftConfig.cmake ${staged}/weftConfigVersion.cmake
  DESTINATION lib/cmake/weft COMPONENT library)
