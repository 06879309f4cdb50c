#include "namenode/server/http_service.h"

#include "daemon/pages/pages.h"
#include "daemon/webhdfs/api.h"
#include "journal/location.h"
#include "namenode/browse/service.h"
#include "namenode/fsck/service.h"
#include "weft/http.pb.h"

namespace weft::namenode {

Result<HttpSite> LoadHttpSite(const Config& config) {
  return HttpSite::Load(config, journal::NameNodeKey(config, wire::kNameNodeHttpKey),
                        wire::kNameNodeHttpPort,
                        journal::NameNodeKey(config, "dfs.namenode.http-bind-host"));
}

Result<std::unique_ptr<HttpServer>> BindHttp(const Config& config, const Ensemble& ensemble,
                                             Namespace& names, wire::IpcProtocol& client_protocol) {
  ASSIGN_OR_RETURN(const HttpSite site, LoadHttpSite(config));
  ASSIGN_OR_RETURN(auto server,
                   site.Bind("NameNode", {.host_names = {ensemble.listen_addresses.front().host},
                                          .max_connections = webhdfs::kMaxConnections}));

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

Result<void> ServeHttp(const MonitoredParts& parts, HttpServer& server) {
  const Auditor& auditor = parts.auditor;
  ASSIGN_OR_RETURN(std::vector<HttpRoute> routes, MonitoringRoutes(parts, server.port()));
  routes.push_back(
      fsck::Route(parts.config, parts.names, parts.ensemble.listen_addresses.front(), auditor));
  routes.push_back(browse::Route(parts.config, parts.names, auditor));
  AddPageRoutes("NameNode", routes);
  server.Serve(std::move(routes));
  return {};
}

}  // namespace weft::namenode
