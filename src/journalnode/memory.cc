#include "journalnode/memory.h"

#include <algorithm>

#include "daemon/memory.h"

namespace weft::journalnode {

Result<Memory> Memory::From(const Config& config) {
  ASSIGN_OR_RETURN(const std::uint64_t budget,
                   config.GetBytes(kMemoryBudgetKey, kMaxJournals * kBudgetPerJournalBytes));
  return Memory{.journals = std::min<std::size_t>(budget / kBudgetPerJournalBytes, kMaxJournals),
                .append_bytes = budget / 8,
                .answer_bytes = budget / 8};
}

Result<Allowance::Share> Allowance::Take(std::size_t bytes) {
  if (bytes == 0) return Share();
  std::size_t held = held_bytes_;
  while (held == 0 || held + bytes <= limit_bytes_) {
    if (held_bytes_.compare_exchange_weak(held, held + bytes)) return Share(this, {bytes});
  }
  return Fail(Code::kRetryLater, "its memory budget allows {} MiB for {}, and that is in use",
              limit_bytes_ / kMiB, use_);
}

}  // namespace weft::journalnode
