#include "datanode/webhdfs/transfers.h"

#include <array>

namespace weft::datanode {
namespace {

struct WebTransferKind {
  std::string_view method;
  std::string_view op;
  Result<void> (*serve)(const WebTransfer&);
};

constexpr std::array<WebTransferKind, 4> kWebTransferKinds = {
    {{"GET", "OPEN", ServeWebOpen},
     {"GET", "GETFILECHECKSUM", ServeWebChecksum},
     {"PUT", "CREATE", ServeWebCreate},
     {"POST", "APPEND", ServeWebAppend}}};

}  // namespace

HttpApi WebHdfsApi(const Config& config, BufferBudget& buffers) {
  const auto clients = std::make_shared<WebClients>(config);
  return webhdfs::Api(config, [clients, &buffers](const webhdfs::Request& request) -> Result<void> {
    for (const WebTransferKind& kind : kWebTransferKinds) {
      if (kind.method != request.method() || kind.op != request.parameters.op()) continue;
      RETURN_IF_ERROR(request.parameters.CheckPathIsPlain());
      return kind.serve({request, *clients, buffers});
    }
    return Fail(Code::kPrecondition, "Invalid operation {} for {} on a DataNode; ask a NameNode",
                request.parameters.op(), request.method());
  });
}

}  // namespace weft::datanode
