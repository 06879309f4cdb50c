#pragma once

#include <memory>
#include <string>

#include "common/address.h"
#include "common/disk.h"
#include "quorum/protocol.h"

namespace weft::journal {

/// The way to one voter. One thread at a time may Call; any may Interrupt or Close.
class Link {
 public:
  virtual ~Link() = default;

  /// Waits for the response. A refusal is an error; kUnreachable or kTimeout leaves it unknown
  /// whether the request arrived.
  virtual Result<quorum::Response> Call(quorum::Request request) = 0;
  /// Makes a Call that is waiting on the network fail with kTimeout.
  virtual void Interrupt() = 0;
  /// Likewise, and every later Call too.
  virtual void Close() = 0;

  virtual const std::string& name() const = 0;
};

/// Keeps one stream open, and opens another at the first Call after a failure.
std::unique_ptr<Link> LinkToJournalNode(Address address, std::string journal_id);

/// To a voter in this process.
std::unique_ptr<Link> LinkToDirectory(Disk& disk, std::string directory);

}  // namespace weft::journal
