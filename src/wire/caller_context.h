#pragma once

#include <cstddef>
#include <string>

namespace weft::wire {

class IpcCall;

/// On whose behalf a call is made, in the client's words. Spark and Hive name the job or query.
struct CallerContext {
  /// A longer text is cut, and a longer signature dropped.
  static constexpr std::size_t kMaxBytes = 4096;

  std::string text{};
  std::string signature{};
};

/// Empty unless an IpcServer made `call`, and its client sent one.
CallerContext ContextOf(const IpcCall& call);

}  // namespace weft::wire
