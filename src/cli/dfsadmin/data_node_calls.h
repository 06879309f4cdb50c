#pragma once

#include <memory>
#include <string>

#include "hadoop/hdfs.pb.h"
#include "wire/ipc_client.h"

namespace weft::cli {

/// For ClientDatanodeProtocol at `host:ipc_port`. `patience` replaces the usual timeouts.
Result<std::unique_ptr<wire::IpcClient>> DataNodeClient(const std::string& address,
                                                        std::optional<Duration> patience = {});

template <typename Response>
Result<Response> AskDataNode(const std::string& address, std::string_view method,
                             const google::protobuf::MessageLite& request = hadoop::Empty()) {
  ASSIGN_OR_RETURN(const auto client, DataNodeClient(address));
  Response response;
  RETURN_IF_ERROR(client->Call(method, request, response));
  return response;
}

}  // namespace weft::cli
