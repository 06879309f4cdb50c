#pragma once

#include <memory>

#include "namenode/namespace/sequencer.h"

namespace weft::namenode {

/// Carries out the recoveries that are due, on a thread of its own, until it is destroyed: it
/// journals a stamp, passes an attempt's tasks and answers between it and the DataNodes, and
/// commits the outcome.
class Recoverer {
 public:
  /// Both must outlive the result.
  static std::unique_ptr<Recoverer> Start(Sequencer& sequencer, const Services& services);

  virtual ~Recoverer() = default;
};

}  // namespace weft::namenode
