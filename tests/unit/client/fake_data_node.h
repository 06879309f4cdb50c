#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "hadoop/data_transfer.pb.h"
#include "wire/transfer_server.h"

namespace weft::client {

/// Serves one block's bytes over the real protocol, and misbehaves on request.
class FakeDataNode {
 public:
  struct Behaviour {
    std::size_t packet_bytes = 64 * kKiB;
    /// Before each reply, unless the reader hangs up first.
    std::chrono::milliseconds delay{};
    /// Likewise before each packet.
    std::chrono::milliseconds packet_delay{};
    /// This byte is flipped after its checksum has been computed.
    std::uint64_t corrupt_at = UINT64_MAX;
    /// Hangs up in place of the packet that holds this byte.
    std::uint64_t dies_at = UINT64_MAX;
    /// Holds back the packet with this byte until the reader hangs up, and then sends it wrong,
    /// with checksums to match.
    std::uint64_t stalls_at = UINT64_MAX;
    /// Sends the bytes from this much further on, with their true offset and checksums.
    std::uint64_t skew = 0;
    bool keeps_connections = true;
  };

  explicit FakeDataNode(std::string block);

  void Behave(const Behaviour& behaviour);
  /// Closes the port.
  void Kill() { server_.reset(); }

  const hadoop::DatanodeInfo& info() const { return info_; }
  std::uint64_t requests() const { return requests_; }
  std::uint64_t bytes_requested() const { return bytes_requested_; }
  std::size_t connections() const;

 private:
  Result<bool> Serve(wire::Socket& socket);
  Result<void> SendRange(wire::Socket& socket, std::uint64_t begin, std::uint64_t end,
                         const Behaviour& behaviour) const;

  const std::string block_;
  hadoop::DatanodeInfo info_;
  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic<std::uint64_t> bytes_requested_ = 0;
  mutable std::mutex mutex_;  // Guards the next two.
  Behaviour behaviour_;
  std::set<Address> peers_;
  std::unique_ptr<wire::TransferServer> server_;
};

}  // namespace weft::client
