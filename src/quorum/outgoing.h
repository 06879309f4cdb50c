#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "quorum/protocol.h"

namespace weft::quorum {

using SharedEntry = std::shared_ptr<Entry>;

/// A request that is ready to send. An Append shares its entries with the writer's log and with
/// the requests to other voters, yet it may be read, copied from and destroyed under no lock.
class Outgoing {
 public:
  /// `shared` become the entries of the request's Append, which has none so far.
  explicit Outgoing(Request request, std::vector<SharedEntry> shared = {});
  Outgoing(Outgoing&& other) noexcept { *this = std::move(other); }
  Outgoing& operator=(Outgoing&& other) noexcept;
  ~Outgoing();

  const Request& request() const { return request_; }

 private:
  Request request_;
  std::vector<SharedEntry> shared_;
};

}  // namespace weft::quorum
