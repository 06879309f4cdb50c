#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/fd.h"
#include "common/result.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/socket.h"

// A DataNode that restarts passes its writers' connections on to its next process, so that they
// only wait. Nothing else saves Hadoop's striped writer, which never takes a DataNode back.
namespace weft::datanode {

inline constexpr std::uint32_t kHandoverVersion = 1;
/// A record is one datagram. That of the longest pipeline fits.
inline constexpr std::size_t kMaxPausedWriteBytes = 192 * kKiB;

/// A write that has stopped between two packets, with all before them stored and acknowledged.
struct PausedWrite {
  Result<hadoop::OpWriteBlock> Request() const;

  /// The version, and the request.
  std::string record;
  Fd upstream;
  Fd mirror;
};

/// Pauses the writes of a DataNode that stops. Thread-safe.
class Handover {
 public:
  /// Held by a write that will pause once the handover has begun.
  class Ticket {
   public:
    explicit Ticket(Handover& handover);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

   private:
    Handover& handover_;
  };

  Handover();

  bool begun() const { return begun_; }
  /// A descriptor that is readable once it has begun.
  int alarm() const { return alarm_.get(); }
  /// Takes the connections out of the sockets. `request` is the streaming recovery that reopens the
  /// replica; `mirror` is null on the tail. They are left to end if the record would be too long.
  void Add(const hadoop::OpWriteBlock& request, wire::Socket& upstream, wire::Socket* mirror);

  /// Begins it, and returns the writes that have paused within `patience`.
  std::vector<PausedWrite> Collect(Duration patience);

 private:
  const Fd alarm_;
  std::atomic<bool> begun_ = false;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable ticket_returned_;
  std::size_t tickets_ = 0;
  std::vector<PausedWrite> paused_;
};

}  // namespace weft::datanode
