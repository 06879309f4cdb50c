#include "namenode/server/http_service.h"

#include "common/log.h"
#include "common/site.h"
#include "journal/location.h"
#include "namenode/fsck/service.h"
#include "weft/http.pb.h"

namespace weft::namenode {
namespace {

Result<std::unique_ptr<HttpServer>> OpenHttpPort(const HttpSite& site, const std::string& rpc_host,
                                                 const std::vector<HttpRoute>& routes) {
  HttpServer::Options options{.address = {.host = site.bind_host, .port = site.address.port},
                              .host_names = {site.address.host, rpc_host}};
  auto server = HttpServer::Start(options, routes);
  if (!server && site.by_default) {
    LogWarning("{}; taking another port, which Hadoop's fsck cannot find unless {} is set",
               server.error().message(), site.key);
    options.address.port = 0;
    server = HttpServer::Start(options, routes);
  }
  if (!server) return server.error().While(site.key);
  return server;
}

}  // namespace

Result<HttpSite> HttpSite::Load(const Config& config) {
  HttpSite site{.key = journal::NameNodeKey(config, wire::kNameNodeHttpKey)};
  site.by_default = !config.Find(site.key);
  ASSIGN_OR_RETURN(site.address, ListenAddress(config, site.key, wire::kNameNodeHttpPort));
  site.bind_host = config.GetString(journal::NameNodeKey(config, "dfs.namenode.http-bind-host"),
                                    site.address.host);
  return site;
}

Result<std::unique_ptr<HttpServer>> ServeHttp(const Config& config, const Ensemble& ensemble,
                                              Namespace& names,
                                              wire::IpcProtocol& client_protocol) {
  ASSIGN_OR_RETURN(const HttpSite site, HttpSite::Load(config));
  const Address& self = ensemble.listen_addresses.front();
  ASSIGN_OR_RETURN(auto server, OpenHttpPort(site, self.host, {fsck::Route(config, names, self)}));
  LogInfo("NameNode serving HTTP on {}",
          Address{.host = site.bind_host, .port = server->port()}.ToString());

  proto::HttpEndpoint endpoint;
  endpoint.set_port(server->port());
  const std::string& host = site.by_default ? site.bind_host : site.address.host;
  if (host != "0.0.0.0" && host != "::") endpoint.set_host(host);
  client_protocol.Serve<hadoop::Empty, proto::HttpEndpoint>(
      "weftHttpEndpoint",
      [endpoint, &names](const wire::IpcCaller& /*caller*/,
                         const hadoop::Empty& /*request*/) -> Result<proto::HttpEndpoint> {
        ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, names.identity());
        proto::HttpEndpoint answer = endpoint;
        answer.set_pool_id(identity.pool_id());
        return answer;
      });
  return server;
}

}  // namespace weft::namenode
