#include "namenode/webhdfs/service.h"

#include "client/settings.h"
#include "common/nameservice.h"
#include "namenode/webhdfs/call.h"

namespace weft::namenode {
namespace {

using WebOperationIndex = std::map<std::pair<std::string_view, std::string_view>, web::Handler>;

WebOperationIndex IndexWebOperations() {
  WebOperationIndex index;
  for (const web::Operations& group :
       {web::Redirects(), web::EntryQueries(), web::HomeQueries(), web::Changes(),
        web::LayoutOperations(), web::AttributeOperations(), web::SnapshotOperations(),
        web::AbsentFeatures()}) {
    for (const web::Operation& one : group) index[{one.method, one.op}] = one.serve;
  }
  return index;
}

}  // namespace

Result<HttpApi> WebHdfsApi(const Config& config, const Ensemble& ensemble, Namespace& names,
                           wire::IpcProtocol client_protocol) {
  ASSIGN_OR_RETURN(const client::FileSettings defaults, client::FileSettings::From(config));
  ASSIGN_OR_RETURN(const Nameservice own, LocalNameservice(config));
  web::Site site{
      .names = names,
      .protocol = std::move(client_protocol),
      .authority = ensemble.peers.empty() ? own.name_nodes.front().address.ToString() : own.name,
      .home_prefix = defaults.home_prefix,
      .replication = defaults.replication};
  return webhdfs::Api(config,
                      [site = std::move(site), index = IndexWebOperations()](
                          const webhdfs::Request& request) -> Result<void> {
                        const auto found = index.find({request.method(), request.parameters.op()});
                        if (found == index.end()) return request.NoSuchOperation();
                        const web::Call call{request, site};
                        RETURN_IF_ERROR(call.CheckProxyUser());
                        return found->second(call);
                      });
}

}  // namespace weft::namenode
