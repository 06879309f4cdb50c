#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "namenode/namespace/edit.h"

namespace weft::namenode {

/// In each trash, deletes the checkpoints that have had their time and makes one of
/// `Current`. One thread at a time.
class TrashEmptier {
 public:
  using Plan = std::function<Result<void>(Edit&)>;
  /// Waits for the commit, and says whether there was one.
  using Commit = std::function<bool(std::string_view operation, Plan plan)>;

  /// `rows` are the latest. They and `services` must outlive it.
  TrashEmptier(const Rows& rows, const Services& services, std::function<bool()> may_change,
               Commit commit);

  /// Call often. A round is due whenever the time passes a multiple of the checkpoint period.
  void EmptyIfDue();

 private:
  std::int64_t CurrentPeriod() const;
  Result<std::vector<std::string>> NamesIn(const std::string& directory) const;
  Result<void> EmptyHomes() const;
  Result<void> EmptySnapshottables() const;
  Result<void> Empty(const std::string& trash) const;

  const Rows& rows_;
  const Services& services_;
  const std::function<bool()> may_change_;
  const Commit commit_;
  std::int64_t period_;
};

}  // namespace weft::namenode
