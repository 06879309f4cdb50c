#pragma once

#include <cstddef>
#include <functional>

#include "quorum/roster.h"
#include "quorum/view.h"

namespace weft::quorum {

/// What the views of some voters prove about the journal.
struct Tally {
  /// `view_of` gives null for a peer that is to be left out.
  static Tally Of(const Roster& roster, const std::function<const View*(std::size_t)>& view_of);

  /// Whether `best` holds, or has purged, every entry that was committed when they were asked.
  bool conclusive() const { return best != nullptr && !in_doubt; }

  /// The one with the best log; null unless they are a majority.
  const View* best = nullptr;
  /// A batch that `best` lacks may have been committed: on voters that have since cut it or been
  /// lost, and on one not heard from, which may still have it.
  bool in_doubt = false;
  Epoch highest_promised;
};

}  // namespace weft::quorum
