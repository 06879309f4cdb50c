#include "daemon/http_site.h"

#include "common/log.h"
#include "common/site.h"

namespace weft {

Result<HttpSite> HttpSite::Load(const Config& config, std::string_view key,
                                std::uint16_t default_port, std::string_view bind_key) {
  HttpSite site{.key = std::string(key), .by_default = !config.Find(key)};
  ASSIGN_OR_RETURN(site.address, ListenAddress(config, key, default_port));
  site.bind_host =
      bind_key.empty() ? site.address.host : config.GetString(bind_key, site.address.host);
  return site;
}

Result<std::unique_ptr<HttpServer>> HttpSite::Bind(std::string_view daemon,
                                                   HttpServer::Options options) const {
  options.address = {.host = bind_host, .port = address.port};
  options.host_names.push_back(address.host);
  auto server = HttpServer::Bind(options);
  if (!server && by_default) {
    LogWarning(
        "{}; taking another port, where Hadoop's tools and monitoring will not look unless "
        "{} is set",
        server.error().message(), key);
    options.address.port = 0;
    server = HttpServer::Bind(options);
  }
  if (!server) return server.error().While(key);
  LogInfo("{} serving HTTP on {}", daemon,
          Address{.host = bind_host, .port = (*server)->port()}.ToString());
  return server;
}

}  // namespace weft
