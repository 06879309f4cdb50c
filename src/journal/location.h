#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "common/disk.h"
#include "journal/link.h"
#include "weft/config.h"

namespace weft::journal {

/// Refuses an id that is not safe as the name of a directory.
Result<void> CheckJournalId(std::string_view id);

/// Where the settings put a NameNode's journal; see journal.h.
struct Location {
  /// None if the journal is embedded.
  std::vector<Address> journal_nodes;
  std::string journal_id;
  /// Only if it is embedded.
  std::string directory;

  static Result<Location> From(const Config& config);

  bool embedded() const { return journal_nodes.empty(); }
  /// One for each copy. None is connected yet.
  std::vector<std::unique_ptr<Link>> MakeLinks(Disk& disk) const;
};

}  // namespace weft::journal
