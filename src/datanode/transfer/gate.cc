#include "datanode/transfer/gate.h"

#include <absl/strings/str_join.h>

#include <chrono>

namespace weft::datanode {
namespace {

// A restarted DataNode listens a moment before its NameNode welcomes it.
constexpr std::chrono::seconds kWelcomePatience{2};

}  // namespace

void Gate::AddPool(const std::string& pool) {
  const std::scoped_lock lock(mutex_);
  pools_.insert(pool);
  pool_added_.notify_all();
}

Result<void> Gate::Admit(const Access& access) const {
  std::unique_lock lock(mutex_);
  if (pools_.empty() && access.mode == AccessMode::kRead) return {};
  if (!pool_added_.wait_for(lock, kWelcomePatience, [this] { return !pools_.empty(); })) {
    return Fail(Code::kRetryLater, "no NameNode has accepted this DataNode yet");
  }
  if (pools_.contains(access.block.pool_id())) return {};
  return Fail(Code::kInvalidArgument, "{} asks for block pool {}, but this DataNode serves {}",
              access.caller_ip, access.block.pool_id(), absl::StrJoin(pools_, ", "));
}

ReplicaName NameOf(const hadoop::ExtendedBlock& block) {
  return {.pool = block.pool_id(),
          .id = BlockId(static_cast<std::int64_t>(block.block_id())),
          .stamp = GenerationStamp(block.generation_stamp())};
}

}  // namespace weft::datanode
