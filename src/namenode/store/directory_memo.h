#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/ids.h"
#include "common/result.h"
#include "namenode/store/hot_rows.h"

namespace weft::namenode {

/// A bounded cache of answers that were worked out from one directory's entries. Versions are
/// those of HotRows. Thread-safe.
class DirectoryMemo {
 public:
  explicit DirectoryMemo(std::size_t bytes) : answers_(bytes) {}

  /// As Rows::Remember, for a reader of `version`.
  Result<std::string> Remember(std::uint64_t version, InodeId directory, std::string_view question,
                               const std::function<Result<std::string>()>& make);

  /// Call before `version` can be read. One caller at a time.
  void NoteChange(std::uint64_t version, InodeId directory) { ChangedAt(directory) = version; }
  void NoteChangeToAll(std::uint64_t version);

 private:
  static constexpr std::size_t kSlots = 16'381;

  // Directories that share a slot only forget more than they need to.
  std::atomic<std::uint64_t>& ChangedAt(InodeId directory) {
    return changed_at_[directory.value() % kSlots];
  }

  std::array<std::atomic<std::uint64_t>, kSlots> changed_at_{};
  HotRows answers_;
};

}  // namespace weft::namenode
