#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "datanode/transfer/handover.h"
#include "wire/data_transfer.h"

namespace weft::datanode {

/// Receives a writer's packets, in place of its socket. It reads ahead only at a packet's start, so
/// that even under a backlog it soon is between two packets with nothing in hand, and can pause.
/// Errors are the socket's.
class Inlet {
 public:
  /// `handover` is null if the write cannot pause. A silence of `patience` is a kTimeout.
  Inlet(wire::Socket& socket, const Handover* handover, Duration patience);
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  ~Inlet();

  /// Nothing once the write is to pause. All that has not been returned is then still the kernel's.
  Result<std::optional<wire::PacketHeader>> NextHeader();
  Result<void> Fill(MutableBytes into);

  wire::Socket& socket() { return socket_; }
  /// Whether bytes have been received ahead, which polling the socket would not show.
  bool has_buffered() const { return !ahead_.empty(); }

 private:
  Result<std::size_t> ReceiveOrAwait(MutableBytes into, int flags, int alarm);
  Error Failure(Code code, int number) const;

  wire::Socket& socket_;
  const Handover* const handover_;
  const Duration patience_;
  // Holds a small flush whole, and the header and checksums of a bulk packet.
  std::array<std::uint8_t, 4 * kKiB> memory_{};
  ByteView ahead_;
};

}  // namespace weft::datanode
