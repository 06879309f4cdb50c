#pragma once

#include <cstdint>
#include <memory>

#include "common/address.h"
#include "journalnode/journals.h"
#include "journalnode/memory.h"
#include "wire/ipc_activity.h"

namespace weft::journalnode {

/// Serves Journals over Hadoop IPC. One thread reads a request, syncs and answers; another
/// request waits for that for 20 ms at most. Destroying it ends all connections.
class Server {
 public:
  /// `journals` must outlive it.
  static Result<std::unique_ptr<Server>> Listen(const Address& address, Journals& journals,
                                                const Memory& memory);
  virtual ~Server() = default;

  virtual std::uint16_t port() const = 0;
  virtual wire::IpcActivity Activity() const = 0;
};

}  // namespace weft::journalnode
