#pragma once

#include <memory>

#include "namenode/blocks/block_manager.h"

namespace weft::namenode {

/// The gRPC service that carries DataNodes' sessions to `manager`.
std::shared_ptr<grpc::Service> NewSessionService(BlockManager& manager);

}  // namespace weft::namenode
