#include "wire/ipc_protocol.h"

namespace weft::wire {

void IpcProtocol::Refuse(std::string_view method, std::string_view feature) {
  const Error refusal =
      feature.empty()
          ? Fail(Code::kUnsupported, "Weft does not support {}", method)
          : Fail(Code::kUnsupported, "Weft does not support {}, which {} needs", feature, method);
  Add(method, [refusal](std::string_view /*request*/, const std::shared_ptr<IpcCall>& call) {
    call->Fail(refusal);
  });
}

void IpcProtocol::Wrap(std::string_view method, const std::function<RawHandler(RawHandler)>& wrap) {
  const auto found = methods_.find(method);
  if (found != methods_.end()) found->second = wrap(std::move(found->second));
}

const IpcProtocol::RawHandler* IpcProtocol::Find(std::string_view method) const {
  const auto found = methods_.find(method);
  return found == methods_.end() ? nullptr : &found->second;
}

void IpcProtocol::Add(std::string_view method, RawHandler handler) {
  const bool added = methods_.emplace(method, std::move(handler)).second;
  INVARIANT(added, "{} has two handlers", method);
}

}  // namespace weft::wire
