# CPack installs into a folder of its own, so InstallSite.cmake is told where the files will end up.
if(CPACK_GENERATOR STREQUAL DEB)
  set(ENV{WEFT_FINAL_PREFIX} /usr)
else()
  set(ENV{WEFT_FINAL_PREFIX} /opt/weft)
endif()
