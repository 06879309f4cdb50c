weft_executable(floor DIRECTORY bench SOURCES floor.cc USES weft_common PkgConfig::ISAL)
weft_executable(weft_driver DIRECTORY bench
  SOURCES ${PROJECT_SOURCE_DIR}/peer/drivers/driver.cc USES weft_client weft_common)
