#include "namenode/tiering/satisfier.h"

#include <vector>

#include "common/log.h"

namespace weft::namenode {
namespace {

// Each takes a slice of the walk in turn, and the backlog is shared.
constexpr std::size_t kMaxWishesInHand = 1000;

}  // namespace

Result<void> Satisfier::Load(const fsck::Errand& errand) {
  return errand.Read([&](const View& view) -> Result<void> {
    ASSIGN_OR_RETURN(const std::uint64_t last, LastPolicyWishNumber(view.rows()));
    if (last == last_number_) return {};
    RETURN_IF_ERROR(ScanPolicyWishes(view.rows(), [&](const PolicyWish& stored) {
      Wish& wish = wishes_[stored.top];
      if (wish.number != stored.number) wish = {.number = stored.number};
    }));
    last_number_ = last;
    return {};
  });
}

Result<bool> Satisfier::Step(const fsck::Errand& errand) {
  const StoragePolicySettings& settings = names_.settings().storage_policies;
  if (!settings.enabled || !settings.satisfies) return false;
  RETURN_IF_ERROR(Load(errand));

  const Instant now = names_.services().clock.Now();
  bool more = false;
  std::size_t in_hand = 0;
  std::vector<PolicyWish> done;
  for (auto& [top, wish] : wishes_) {
    if (now < wish.rests_until) continue;
    if (++in_hand > kMaxWishesInHand) break;
    if (!wish.migration) {
      // By its id, so that it may be renamed meanwhile.
      wish.migration = std::make_unique<Migration>(
          std::vector{fmt::format("/.reserved/.inodes/{}", top.value())}, TieringPass::Terms());
    }
    const Result<bool> stepped = wish.migration->Step(errand, names_.blocks().tiering());
    if (!stepped) {
      wish.rests_until = now + settings.retry_rest;
      return stepped.error().While(fmt::format("satisfying the policy of inode {}", top.value()));
    }
    more = more || *stepped;
    if (wish.migration->ended() && Conclude(top, wish)) done.push_back({top, wish.number});
  }
  if (done.empty()) return more;
  RETURN_IF_ERROR(errand.Write("endStoragePolicyWishes", [done](Edit& edit) -> Result<void> {
    for (const PolicyWish& wish : done) RETURN_IF_ERROR(EndPolicyWish(edit, wish));
    return {};
  }));
  for (const PolicyWish& wish : done) wishes_.erase(wish.top);
  return true;
}

bool Satisfier::Conclude(InodeId top, Wish& wish) const {
  const TieringPass::Tally tally = wish.migration->tally();
  const std::uint64_t left = tally.stuck_blocks + tally.failed_blocks;
  if (left == 0) return true;
  const StoragePolicySettings& settings = names_.settings().storage_policies;
  const bool gives_up = wish.retries >= settings.retries;
  LogWarning("{} blocks at or below inode {} do not match their storage policy, and {}: {}", left,
             top.value(), gives_up ? "are left so" : "will be tried again", tally.last_trouble);
  if (gives_up) return true;
  ++wish.retries;
  wish.migration.reset();
  wish.rests_until = names_.services().clock.Now() + settings.retry_rest;
  return false;
}

void Satisfier::Forget() {
  wishes_.clear();
  last_number_ = 0;
}

}  // namespace weft::namenode
