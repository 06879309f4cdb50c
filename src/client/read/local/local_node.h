#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/read/local/local_replica.h"
#include "client/transfer_context.h"

namespace weft::client {

class ClientSegment;

/// One DataNode's domain socket, and the slots that it shares with this client. Thread-safe.
class LocalNode {
 public:
  /// Past these, replicas are borrowed without a slot.
  static constexpr std::size_t kMaxSegments = 64;

  LocalNode(TransferContext& context, std::string path)
      : context_(context), address_{.host = std::move(path)} {}

  /// An idle or a new connection; nothing if the socket has lately failed.
  std::optional<wire::Socket> Connect();

  /// Null on any refusal or failure.
  std::shared_ptr<LocalReplica> Borrow(const hadoop::BaseHeader& block);

  /// Tells the DataNode of the slots that are no longer held. One thread at a time.
  void ReleaseSlots();

 private:
  /// May take the connection for itself, and leave nothing.
  using Exchange = std::function<Result<void>(std::optional<wire::Socket>&)>;

  std::optional<wire::Socket> ConnectAnew();
  /// False, with the socket given a rest, if it fails on a new connection.
  bool Run(const Exchange& exchange);
  std::unique_ptr<HeldSlot> TakeSlot();
  void Rest();

  TransferContext& context_;
  const Address address_;
  std::mutex mutex_;  // Guards all below.
  Instant resting_until_{};
  std::vector<std::shared_ptr<ClientSegment>> segments_;
};

}  // namespace weft::client
