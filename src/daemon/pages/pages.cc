#include "daemon/pages/pages.h"

#include <algorithm>
#include <array>

#include "daemon/pages/assets.h"

namespace weft {
namespace {

struct WebPage {
  std::string_view daemon;
  std::string_view path;
  std::string_view script_folder;
  bool is_home = false;
};

// The addresses are Hadoop's.
constexpr std::array<WebPage, 4> kWebPages = {
    {{"NameNode", "/dfshealth.html", "namenode", true},
     {"NameNode", "/explorer.html", "explorer"},
     {"DataNode", "/datanode.html", "datanode", true},
     {"JournalNode", "/journalnode.html", "journalnode", true}}};

// Every page is this one, with its own script.
constexpr std::string_view kShellPath = "/shell.html";

struct AssetType {
  std::string_view extension;
  std::string_view media_type;
};

constexpr std::array<AssetType, 4> kAssetTypes = {{{".css", "text/css"},
                                                   {".html", "text/html"},
                                                   {".js", "text/javascript"},
                                                   {".svg", "image/svg+xml"}}};

HttpRoute FixedRoute(std::string_view path, std::string content) {
  const auto* type = std::ranges::find_if(
      kAssetTypes, [&](const AssetType& known) { return path.ends_with(known.extension); });
  INVARIANT(type != kAssetTypes.end(), "{} has no media type", path);
  return {.path = std::string(path),
          .content_type = fmt::format("{}; charset=utf-8", type->media_type),
          .serve = [content = std::move(content)](const HttpRequest& /*request*/,
                                                  HttpResponse& response) {
            return response.Write(content);
          }};
}

}  // namespace

void AddPageRoutes(std::string_view daemon, std::vector<HttpRoute>& routes) {
  std::string_view shell;
  for (const PageAsset& asset : PageAssets()) {
    if (asset.path == kShellPath) {
      shell = asset.content;
    } else {
      routes.push_back(FixedRoute(asset.path, std::string(asset.content)));
    }
  }
  for (const WebPage& page : kWebPages) {
    if (page.daemon != daemon) continue;
    HttpRoute route = FixedRoute(page.path, fmt::format(fmt::runtime(shell), page.script_folder));
    routes.push_back(route);
    if (!page.is_home) continue;
    for (const char* alias : {"/", "/index.html"}) {
      route.path = alias;
      routes.push_back(route);
    }
  }
}

}  // namespace weft
