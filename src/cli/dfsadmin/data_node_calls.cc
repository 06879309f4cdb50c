#include "cli/dfsadmin/data_node_calls.h"

#include "client/login.h"
#include "common/site.h"
#include "wire/ipc.h"

namespace weft::cli {

Result<std::unique_ptr<wire::IpcClient>> DataNodeClient(const std::string& address,
                                                        std::optional<Duration> patience) {
  auto options = client::LoggedIn({.protocol = std::string(wire::kClientDatanodeProtocol)});
  ASSIGN_OR_RETURN(options.server, Address::Parse(address, kDataNodeIpcPort));
  if (patience) options.connect_timeout = options.call_timeout = *patience;
  return std::make_unique<wire::IpcClient>(std::move(options));
}

}  // namespace weft::cli
