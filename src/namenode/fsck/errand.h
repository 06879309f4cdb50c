#pragma once

#include <functional>
#include <string_view>

#include "namenode/namespace/namespace.h"

namespace weft::namenode::fsck {

/// Fails once the work is no longer wanted.
using KeepGoing = std::function<Result<void>()>;

/// One caller's long piece of work on the active NameNode, on a thread that may wait.
class Errand {
 public:
  Errand(Namespace& names, Caller caller, KeepGoing keep_going)
      : names_(names), caller_(std::move(caller)), keep_going_(std::move(keep_going)) {}

  /// Runs `read` on this thread, on a view of its own.
  Result<void> Read(const std::function<Result<void>(View&)>& read) const;
  /// Returns once the change has committed. `plan` may outlive a call that fails.
  Result<void> Write(std::string_view operation, std::function<Result<void>(Edit&)> plan) const;

  const Caller& caller() const { return caller_; }
  const KeepGoing& keep_going() const { return keep_going_; }

 private:
  Namespace& names_;
  const Caller caller_;
  const KeepGoing keep_going_;
};

}  // namespace weft::namenode::fsck
