#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/disk.h"
#include "journal/voter_host.h"
#include "quorum/protocol.h"

namespace weft::journalnode {

/// Each open journal takes two file descriptors.
inline constexpr std::size_t kMaxJournals = 256;

/// The journals under one directory, by id. Thread-safe; one journal's disk waits hold up no other.
class Journals {
 public:
  Journals(Disk& disk, std::string directory);

  /// Takes any request, however malformed.
  Result<quorum::Response> Handle(const quorum::Request& request);

 private:
  Result<std::shared_ptr<journal::VoterHost>> HostFor(const quorum::Request& request);

  Disk& disk_;
  const std::string directory_;

  std::mutex mutex_;  // Guards hosts_.
  std::map<std::string, std::shared_ptr<journal::VoterHost>> hosts_;
};

}  // namespace weft::journalnode
