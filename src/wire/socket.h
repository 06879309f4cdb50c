#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/address.h"
#include "common/bytes.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft::wire {

/// A TCP or Unix domain connection with blocking calls. A call fails with kTimeout when the peer
/// has moved no byte for the timeout, and with kUnreachable when it is gone; errors name the peer,
/// and leave the stream at an unknown position. One thread may send while another receives.
class Socket {
 public:
  static constexpr std::size_t kMaxDescriptors = 2;

  static Result<Socket> Connect(const Address& peer, Duration timeout);

  /// Connects to all at once, so that dead hosts cost one timeout between them.
  static std::vector<Result<Socket>> ConnectAll(std::span<const Address> peers, Duration timeout);

  /// Takes over a connected descriptor.
  Socket(Fd fd, Address peer, Duration timeout);

  void SetTimeout(Duration timeout) const;
  void SetReceiveTimeout(Duration timeout) const;

  /// Sends the parts in one system call where the kernel has room. With `more`, the kernel holds a
  /// short tail back for what follows.
  Result<void> Send(std::initializer_list<ByteView> parts, bool more = false);

  /// Sends a range of a file without copying it. The process must ignore SIGPIPE.
  Result<void> SendFile(int file, std::uint64_t offset, std::size_t length);

  /// Fills every part. Large ones are filled by the kernel directly.
  Result<void> Receive(std::initializer_list<MutableBytes> parts);

  /// Over a domain socket: sends one byte, and with it copies of the descriptors.
  Result<void> SendDescriptors(std::uint8_t byte, std::span<const int> descriptors);
  /// Has Receive keep the descriptors that arrive with its bytes; otherwise they are closed.
  void ExpectDescriptors() { expects_descriptors_ = true; }
  /// Those kept so far, at most kMaxDescriptors.
  std::vector<Fd> TakeDescriptors() { return std::exchange(descriptors_, {}); }

  /// Whether a byte, or the end of the stream, arrives within `patience`; zero only looks.
  bool WaitReadable(Duration patience) const;

  /// Ends our half, then discards what arrives until the peer ends its own or `patience` is over.
  /// Closing with input unread resets the connection, which could cost the peer our last message.
  void Linger(Duration patience);

  /// Makes calls on other threads fail at once. Thread-safe.
  void Shutdown() const;

  const Address& peer() const { return peer_; }
  int descriptor() const { return fd_.get(); }
  /// Whether bytes have been received ahead, which polling the descriptor would not show.
  bool has_buffered() const { return ahead_begin_ != ahead_end_; }

 private:
  // Lets a header and a short message behind it share a system call.
  static constexpr std::size_t kReadAheadBytes = 2 * kKiB;

  Error Failure(int number, std::string_view activity) const;
  MutableBytes TakeBuffered(MutableBytes into);

  Fd fd_;
  Address peer_;
  std::unique_ptr<std::array<std::uint8_t, kReadAheadBytes>> ahead_;
  std::size_t ahead_begin_ = 0;
  std::size_t ahead_end_ = 0;
  bool expects_descriptors_ = false;
  std::vector<Fd> descriptors_;
};

/// A non-blocking descriptor whose connection to `peer` is under way.
Result<Fd> BeginConnect(const Address& peer);

/// Sets the options that every connection of ours has; for a descriptor not yet connected.
void TuneSocket(int fd, bool loopback);

/// Breaks a tuned connection whose peer has been silent, or has taken no bytes, for so long.
void SetPeerTimeout(int fd, std::chrono::seconds timeout);

void SetBlocking(int fd);

}  // namespace weft::wire
