#include "namenode/checkpoint/skip_forward.h"

#include <algorithm>
#include <array>

#include "ec/geometry.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

constexpr std::uint64_t kMostIdsPerMillisecond = 1024;
constexpr std::uint64_t kSkipPastSlowClock = std::uint64_t{1} << 32U;

// Goes by the time, since a fixed step would issue the same ids after each restore of one backup.
std::uint64_t CountPast(std::uint64_t last, std::uint64_t by_clock) {
  return by_clock > last ? by_clock : last + kSkipPastSlowClock;
}

void SkipCounters(std::uint64_t millis, LaterReplicas later, proto::NamespaceCounters& counters) {
  const auto skip = [millis](std::uint64_t last) {
    return CountPast(last, millis * kMostIdsPerMillisecond);
  };
  counters.set_last_inode_id(skip(counters.last_inode_id()));
  counters.set_last_block_id(static_cast<std::int64_t>(skip(counters.last_block_id())));

  const std::int64_t first_group = ec::kFirstGroupId.value();
  const std::int64_t groups =
      counters.has_last_group_id() ? (counters.last_group_id() - first_group) / ec::kMaxWidth : 0;
  counters.set_last_group_id(first_group +
                             (static_cast<std::int64_t>(skip(groups)) * ec::kMaxWidth));

  const std::uint64_t last_stamp = counters.last_stamp();
  counters.set_last_stamp(skip(last_stamp));
  if (later == LaterReplicas::kAreGarbage) return;
  // Every block gets a stamp of its own, so stamps alone tell the lost ones. The range of an
  // earlier restore is extended if no stamp has been issued since.
  if (counters.lost_through_stamp() != last_stamp) counters.set_lost_after_stamp(last_stamp);
  counters.set_lost_through_stamp(counters.last_stamp());
}

}  // namespace

Epoch EpochAfterSkip(Epoch last, std::uint64_t unix_ms) {
  return Epoch(CountPast(last.value(), unix_ms));
}

Result<void> SkipForward(Store& store, const Clock& clock, LaterReplicas later) {
  ASSIGN_OR_RETURN(auto counters, ReadCounters(store.latest()));
  const std::uint64_t millis = std::max<std::int64_t>(clock.UnixMillis(), 0);
  SkipCounters(millis, later, counters);

  // A txid of its own keeps a NameNode that stands where the store did from following on.
  const Position last = store.applied();
  NumberedEdit skip{
      .position = {.epoch = EpochAfterSkip(last.epoch, millis), .txid = last.txid.Next()}};
  const std::string restores_key = TableKey(Table::kRestores);
  proto::Restores restores;
  ASSIGN_OR_RETURN(const bool again, store.latest().Load(restores_key, Heat::kOrdinary, restores));
  restores.set_last_epoch(skip.position.epoch.value());
  if (!again) restores.set_first_lost_txid(skip.position.txid.value());
  AddChange(TableKey(Table::kCounters), counters.SerializeAsString(), skip.edit);
  AddChange(restores_key, restores.SerializeAsString(), skip.edit);
  RETURN_IF_ERROR(store.Apply(std::array<const NumberedEdit*, 1>{&skip}));
  RETURN_IF_ERROR(store.Flush());
  return {};
}

}  // namespace weft::namenode
