#pragma once

#include <span>
#include <string_view>

namespace weft {

struct PageAsset {
  /// Below the folder `assets`, with a leading slash.
  std::string_view path;
  std::string_view content;
};

/// The files of that folder; cmake/EmbedAssets.cmake writes the definition.
std::span<const PageAsset> PageAssets();

}  // namespace weft
