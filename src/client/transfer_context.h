#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "client/connection_pool.h"
#include "client/helpers.h"
#include "client/settings.h"
#include "client/slow_nodes.h"
#include "hadoop/data_transfer.pb.h"

namespace weft::client {

class Hedging;
class LocalNodes;

/// What all transfers of one client share. Thread-safe.
class TransferContext {
 public:
  /// Without `use_spare_cores`, each read stays on its caller's thread.
  TransferContext(const Clock& time, const TransferSettings& chosen, std::string name,
                  bool use_spare_cores = true);
  ~TransferContext();

  /// Where this client connects for data transfers.
  Address AddressOf(const hadoop::DatanodeInfo& node) const;

  hadoop::ClientOperationHeader HeaderFor(const hadoop::ExtendedBlock& block,
                                          const hadoop::Token& token) const;

  const Clock& clock;
  const TransferSettings settings;
  const std::string client_name;
  /// Changed, if at all, before the context is shared.
  bool verifies_checksums = true;
  ConnectionPool connections;
  SlowNodes slow_nodes;
  /// For copying, checking and decoding; with the caller, no more than the cores.
  Helpers cores;
  /// Null unless the settings name a domain socket.
  const std::unique_ptr<LocalNodes> local_nodes;
  /// Null unless reads are hedged. It is last, since its threads use all the rest.
  const std::unique_ptr<Hedging> hedging;
};

/// Such as `blk_1073741825_1001`.
std::string BlockName(const hadoop::ExtendedBlock& block);

/// The failure that a DataNode's status stands for, with its `detail` if it gave any.
Error Refusal(const Address& node, hadoop::Status status, std::string_view detail);

/// Reads the reply to an operation; any status but success is an error.
Result<hadoop::BlockOpResponse> ReceiveSuccess(wire::Socket& socket);

}  // namespace weft::client
