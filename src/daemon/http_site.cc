#include "daemon/http_site.h"

#include <thread>

#include "common/log.h"
#include "common/site.h"
#include "daemon/abstract_socket.h"

namespace weft {
namespace {

constexpr int kHttpBindRetries = 10;
constexpr std::chrono::milliseconds kHttpBindPause{50};

/// By this Weft's daemons tell one another from a stranger on the port. Invalid if one has it.
Fd ClaimHttpPort(const Address& address) {
  Fd claim(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!AttachToAbstractName(claim, "weft-http-" + address.ToString(), bind)) return {};
  return claim;
}

class ClaimedHttpServer final : public HttpServer {
 public:
  ClaimedHttpServer(Fd claim, std::unique_ptr<HttpServer> server)
      : claim_(std::move(claim)), server_(std::move(server)) {}

  void Mount(HttpApi api) override { server_->Mount(std::move(api)); }
  void Serve(std::vector<HttpRoute> routes) override { server_->Serve(std::move(routes)); }
  std::uint16_t port() const override { return server_->port(); }

 private:
  const Fd claim_;  // Outlasts the port.
  const std::unique_ptr<HttpServer> server_;
};

}  // namespace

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
  Fd claim = address.port == 0 ? Fd() : ClaimHttpPort(options.address);
  if (by_default && !claim.valid()) {
    LogWarning(
        "another of Weft's daemons has port {}; taking another port, where Hadoop's tools and "
        "monitoring will not look unless {} is set",
        address.port, key);
    options.address.port = 0;
  }
  auto server = HttpServer::Bind(options);
  // A daemon that is being killed may lose its claim a moment before its port.
  for (int attempt = 0; !server && by_default && attempt < kHttpBindRetries; ++attempt) {
    std::this_thread::sleep_for(kHttpBindPause);
    server = HttpServer::Bind(options);
  }
  if (!server) return server.error().While(key);
  LogInfo("{} serving HTTP on {}", daemon,
          Address{.host = bind_host, .port = (*server)->port()}.ToString());
  return std::make_unique<ClaimedHttpServer>(std::move(claim), *std::move(server));
}

}  // namespace weft
