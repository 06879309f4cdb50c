#include "quorum/writer_log.h"

#include <algorithm>

namespace weft::quorum {

std::size_t WriterLog::WeightAfter(TxId txid) const {
  const std::size_t index = std::max(txid, last_evicted()).value() - last_evicted().value();
  return index < tail_.size() ? total_weight_ - tail_[index].weight_before : 0;
}

void WriterLog::Add(SharedEntry entry) {
  outline_.Extend(Epoch(entry->epoch()));
  tail_.push_back({std::move(entry), total_weight_});
  total_weight_ += Weight(*tail_.back().entry);
}

std::vector<SharedEntry> WriterLog::EntriesAfter(TxId previous) const {
  INVARIANT(previous >= last_evicted(), "txid {} is not in memory", previous.Next());
  const auto first =
      tail_.begin() + static_cast<std::ptrdiff_t>(previous.value() - last_evicted().value());
  const auto end = std::partition_point(first, tail_.end(), [&](const Held& held) {
    return held.weight_before - first->weight_before < kFullBatchBytes;
  });
  std::vector<SharedEntry> entries;
  entries.reserve(end - first);
  for (auto it = first; it != end; ++it) entries.push_back(it->entry);
  return entries;
}

void WriterLog::Evict(TxId unneeded, TxId committed, std::size_t retained_bytes) {
  const std::size_t allowed = WeightAfter(committed) + retained_bytes;
  while (last_evicted() < committed &&
         (last_evicted() < unneeded || WeightAfter(last_evicted()) > allowed)) {
    tail_.pop_front();
  }
}

}  // namespace weft::quorum
