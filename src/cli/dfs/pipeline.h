#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/dfs/operands.h"
#include "weft/batch.h"

namespace weft::cli {

/// What became of one item.
struct Visited {
  /// For a call that only succeeds or fails.
  Batch::Done<void> Noter() {
    return [this](Result<void> result) { outcome = std::move(result); };
  }

  std::string text;  ///< For standard output, ahead of any failure.
  Result<void> outcome;
};

/// Adds the calls for an item, each with a `done`. The item and the Visited outlive those.
using BeginVisit = std::function<void(const Item&, Batch&, Visited&)>;

/// As ForEachInTrees, with the same output in the same order, but with many calls in flight. A
/// directory's calls have ended before it is listed. The items must be in clusters.
void PipelineOverTrees(Shell& shell, std::span<const Item> items, Descent descent,
                       const BeginVisit& begin);

}  // namespace weft::cli
