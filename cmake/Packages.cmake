# `cpack` makes a tarball of everything, and a Debian package of each component.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Weft maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "HDFS in C++, with erasure coding at its centre")
set(CPACK_PROJECT_CONFIG_FILE ${packaging}/EachGenerator.cmake)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/OpenToAll.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_WEFT_PACKAGE_NAME weft)
set(CPACK_DEBIAN_WEFT_PACKAGE_SECTION net)
set(CPACK_DEBIAN_WEFT_DESCRIPTION "The hdfs command, with the NameNode, DataNode and JournalNode.")
set(CPACK_DEBIAN_WEFT_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_WEFT_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_WEFT_PACKAGE_SUGGESTS "openssh-client, pdsh")

list(TRANSFORM site_files REPLACE "^.+$" "/etc/weft/\\0\n" OUTPUT_VARIABLE conffiles)
string(JOIN "" conffiles ${conffiles})
file(CONFIGURE OUTPUT ${staged}/conffiles CONTENT "${conffiles}")
set(CPACK_DEBIAN_WEFT_PACKAGE_CONTROL_EXTRA preinst postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_WEFT_PACKAGE_CONTROL_EXTRA PREPEND ${packaging}/debian/)
list(APPEND CPACK_DEBIAN_WEFT_PACKAGE_CONTROL_EXTRA ${staged}/conffiles)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libweft)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The client libraries: libweft, and libhdfs without a JVM.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libweft-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The headers of the client libraries, for C++ and for C.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libweft (= ${PROJECT_VERSION})")

include(CPack)
