# cmake -DFOLDER=... -DFILES=... -DOUTPUT=... -P EmbedAssets.cmake
# Writes the source file that defines PageAssets(). FILES are relative to FOLDER.
set(rows "")
foreach(file ${FILES})
  file(READ ${FOLDER}/${file} content)
  string(APPEND rows "{\"/${file}\", R\"asset(${content})asset\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"daemon/pages/assets.h\"

std::span<const weft::PageAsset> weft::PageAssets() {
  static constexpr PageAsset kAssets[] = {\n${rows}};
  return kAssets;
}
")
