#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/clock.h"
#include "common/disk.h"
#include "journal/voter_host.h"
#include "quorum/protocol.h"

namespace weft::journalnode {

/// The journals under one directory, by id. Thread-safe; one journal's disk waits hold up no other.
class Journals {
 public:
  Journals(Disk& disk, const Clock& clock, std::string directory, std::size_t max_journals);

  /// These two are as in quorum::Voter, and take any request, however malformed.
  Result<quorum::Response> Handle(const quorum::Request& request);
  bool ShouldHold(const quorum::Request& request);

  /// Loads the journals that are there. A lease that one had granted is honoured for its whole
  /// length from then on, so the sooner the better. Fails only for a newer Weft's.
  Result<void> LoadAll();
  /// Calls journal::VoterHost::Inspect for each.
  void Inspect();
  /// By id. Waits for no disk.
  std::map<std::string, journal::VoterStatus> Statuses();

 private:
  std::shared_ptr<journal::VoterHost> Find(const std::string& id);
  Result<std::shared_ptr<journal::VoterHost>> HostFor(const quorum::Request& request);

  Disk& disk_;
  const Clock& clock_;
  const std::string directory_;
  const std::size_t max_journals_;

  std::mutex mutex_;  // Guards hosts_.
  std::map<std::string, std::shared_ptr<journal::VoterHost>> hosts_;
};

}  // namespace weft::journalnode
