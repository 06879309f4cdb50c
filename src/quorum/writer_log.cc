#include "quorum/writer_log.h"

#include <algorithm>

namespace weft::quorum {

std::size_t WriterLog::WeightAfter(TxId txid) const {
  const std::size_t index = std::max(txid, last_evicted()).value() - last_evicted().value();
  return index < tail_.size() ? total_weight_ - tail_[index].weight_before : 0;
}

void WriterLog::Add(Entry entry) {
  outline_.Extend(Epoch(entry.epoch()));
  tail_.push_back({std::move(entry), total_weight_});
  total_weight_ += Weight(tail_.back().entry);
}

Batch WriterLog::BatchAfter(TxId previous) const {
  INVARIANT(previous >= last_evicted(), "txid {} is not in memory", previous.Next());
  Batch batch;
  *batch.mutable_previous() = outline_.At(previous).ToProto();
  std::size_t weight = 0;
  for (std::size_t i = previous.value() - last_evicted().value();
       i < tail_.size() && weight < kFullBatchBytes; ++i) {
    *batch.add_entries() = tail_[i].entry;
    weight += Weight(tail_[i].entry);
  }
  return batch;
}

void WriterLog::Evict(TxId unneeded, TxId committed, std::size_t retained_bytes) {
  const std::size_t allowed = WeightAfter(committed) + retained_bytes;
  while (last_evicted() < committed &&
         (last_evicted() < unneeded || WeightAfter(last_evicted()) > allowed)) {
    tail_.pop_front();
  }
}

}  // namespace weft::quorum
