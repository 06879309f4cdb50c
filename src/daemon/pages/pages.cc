#include "daemon/pages/pages.h"

#include <algorithm>
#include <array>

#include "daemon/pages/assets.h"

namespace weft {
namespace {

struct WebPage {
  std::string_view daemon;
  std::string_view path;
  bool is_home = false;
};

// The addresses are Hadoop's.
constexpr std::array<WebPage, 4> kWebPages = {{{"NameNode", "/dfshealth.html", true},
                                               {"NameNode", "/explorer.html"},
                                               {"DataNode", "/datanode.html", true},
                                               {"JournalNode", "/journalnode.html", true}}};

struct AssetType {
  std::string_view extension;
  std::string_view media_type;
};

constexpr std::array<AssetType, 4> kAssetTypes = {{{".css", "text/css"},
                                                   {".html", "text/html"},
                                                   {".js", "text/javascript"},
                                                   {".svg", "image/svg+xml"}}};

HttpRoute AssetRoute(std::string_view path, const PageAsset& asset) {
  const auto* type = std::ranges::find_if(
      kAssetTypes, [&](const AssetType& known) { return asset.path.ends_with(known.extension); });
  INVARIANT(type != kAssetTypes.end(), "{} has no media type", asset.path);
  return {.path = std::string(path),
          .content_type = fmt::format("{}; charset=utf-8", type->media_type),
          .serve = [asset](const HttpRequest& /*request*/, HttpResponse& response) {
            return response.Write(asset.content);
          }};
}

}  // namespace

void AddPageRoutes(std::string_view daemon, std::vector<HttpRoute>& routes) {
  for (const PageAsset& asset : PageAssets()) {
    const auto* page = std::ranges::find(kWebPages, asset.path, &WebPage::path);
    const bool is_page = page != kWebPages.end();
    if (is_page && page->daemon != daemon) continue;
    routes.push_back(AssetRoute(asset.path, asset));
    if (is_page && page->is_home) {
      routes.push_back(AssetRoute("/", asset));
      routes.push_back(AssetRoute("/index.html", asset));
    }
  }
}

}  // namespace weft
