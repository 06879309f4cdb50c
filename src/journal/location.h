#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "common/clock.h"
#include "common/disk.h"
#include "journal/link.h"
#include "weft/config.h"

namespace weft::journal {

inline constexpr std::string_view kNameDirectoryKey = "dfs.namenode.name.dir";

/// The first that is set of `key`.NAMESERVICE.NAMENODE and `key`.NAMESERVICE, or else `key`.
std::string NameNodeKey(const Config& config, std::string_view key);

/// Refuses an id that is not safe as the name of a directory.
Result<void> CheckJournalId(std::string_view id);

/// Where the settings put a NameNode's journal; see journal.h.
struct Location {
  /// None if the journal is embedded.
  std::vector<Address> journal_nodes;
  std::string journal_id;
  /// Only if it is embedded.
  std::string directory;
  /// Local edits directories that are listed beside JournalNodes, and get no copy.
  std::vector<std::string> unused_directories;

  static Result<Location> From(const Config& config);

  bool embedded() const { return journal_nodes.empty(); }
  /// The first membership, as links and seats spell it.
  std::vector<std::string> Voters() const;
  /// `disk` and `clock` must outlive it.
  std::unique_ptr<Transport> MakeTransport(Disk& disk, const Clock& clock) const;
};

}  // namespace weft::journal
