#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/nameservice.h"
#include "journal/journal.h"

namespace weft::namenode {

inline constexpr std::size_t kMaxNameNodes = 5;

/// What the site files say about this NameNode's place among the others.
struct Ensemble {
  static Result<Ensemble> Load(const Config& config);

  /// What a NameNode does while it is not the active and nobody has asked it to be.
  journal::Stance StanceAtRest(bool observing) const;

  /// Its id in `dfs.ha.namenodes.*`, if it has one.
  std::string name;
  /// Where it listens: for clients, and then for services if that is configured.
  std::vector<Address> listen_addresses;
  std::vector<NameNodeEntry> peers;

  bool automatic_failover = true;
  bool starts_as_observer = false;
  /// How many flushed edits the journal keeps for a peer that is away.
  std::uint64_t retained_edits = 0;
};

}  // namespace weft::namenode
