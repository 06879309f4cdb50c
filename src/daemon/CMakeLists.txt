weft_library(weft_daemon HEADERS grpc USES weft_wire PkgConfig::GRPC ${ROCKSDB} ${PROMETHEUS})

set(assets ${CMAKE_CURRENT_SOURCE_DIR}/pages/assets)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedAssets.cmake)
file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS RELATIVE ${assets}
  ${assets}/*.css ${assets}/*.html ${assets}/*.js ${assets}/*.svg)
list(TRANSFORM asset_files PREPEND ${assets}/ OUTPUT_VARIABLE asset_paths)
add_custom_command(OUTPUT page_assets.cc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${assets} "-DFILES=${asset_files}" -DOUTPUT=page_assets.cc
    -P ${embed}
  DEPENDS ${embed} ${asset_paths}
  VERBATIM)
target_sources(weft_daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cc)
