#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/clock.h"
#include "common/disk.h"
#include "quorum/outgoing.h"

namespace weft::journal {

/// A JournalNode's one method on Hadoop IPC. It takes a quorum::Request.
inline constexpr std::string_view kJournalProtocol = "weft.JournalProtocol";
inline constexpr std::string_view kJournalMethod = "exchange";

/// One way to one voter, for one request at a time. Thread-safe.
class Link {
 public:
  /// A refusal is an error; kUnreachable or kTimeout leaves it unknown whether the request arrived.
  using Done = std::function<void(Result<quorum::Response>)>;

  virtual ~Link() = default;

  /// Does not block. `done` runs once, on a thread of the Transport's, and may block or Send.
  virtual void Send(quorum::Outgoing request, Done done) = 0;
  /// Makes a request that is waiting on the network fail with kTimeout.
  virtual void Interrupt() = 0;
  /// Likewise, and every later request too.
  virtual void Close() = 0;
};

/// Makes links, and has their threads. Destroying it waits for every request and its `done`, so
/// close its links first. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Nothing is connected before the first request. No link waits for another.
  virtual std::shared_ptr<Link> LinkTo(const std::string& voter) = 0;
};

/// Voters are `host:port`. Each link has its own connection, and makes it anew at the first request
/// after a failure.
std::unique_ptr<Transport> JournalNodeTransport();

/// Every link leads to the voter in `directory`, in this process.
std::unique_ptr<Transport> EmbeddedTransport(Disk& disk, const Clock& clock, std::string directory);

/// Sends `request` and waits for the response, interrupting it after `patience`.
Result<quorum::Response> Call(Link& link, quorum::Request request, Duration patience);

}  // namespace weft::journal
