#pragma once

#include <atomic>

#include "common/clock.h"
#include "common/result.h"

namespace weft::datanode {

/// Ends the process of a DataNode whose disks force that. Thread-safe.
class ProcessExit {
 public:
  /// Exits with status 1 if Fail was called.
  ~ProcessExit();

  /// Has the daemon stopped, as a signal would. Does not wait.
  void Fail(const Error& cause);
  bool failed() const { return failed_; }
  /// Call as the daemon begins to stop. A thread that hangs on a disk can never be joined, so the
  /// process exits anyway some time after `drain`; no acknowledged byte depends on a clean stop.
  static void BoundStop(Duration drain);

 private:
  std::atomic<bool> failed_ = false;
};

}  // namespace weft::datanode
