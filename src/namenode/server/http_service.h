#pragma once

#include <memory>

#include "daemon/http.h"
#include "namenode/ha/ensemble.h"
#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Where a NameNode's HTTP port is to be.
struct HttpSite {
  static Result<HttpSite> Load(const Config& config);

  std::string key;
  /// No key names it, so another port will do if this one is taken.
  bool by_default = false;
  /// As clients are told; the host may be a wildcard.
  Address address;
  std::string bind_host;
};

/// Opens that port, and adds to `client_protocol` the call that tells where it is. Stop it before
/// the IPC servers, which its handlers call.
Result<std::unique_ptr<HttpServer>> ServeHttp(const Config& config, const Ensemble& ensemble,
                                              Namespace& names, wire::IpcProtocol& client_protocol);

}  // namespace weft::namenode
