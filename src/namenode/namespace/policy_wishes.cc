#include "namenode/namespace/policy_wishes.h"

#include "namenode/store/keys.h"
#include "weft/mover.pb.h"

namespace weft::namenode {
namespace {

std::string WishCountsKey() { return TableKey(Table::kPolicyWishes); }

std::string WishKey(InodeId top) { return NumberedKey(Table::kPolicyWishes, top.value()); }

Result<proto::PolicyWishCounts> ReadWishCounts(const Rows& rows) {
  ASSIGN_OR_RETURN(const auto counts, rows.Find<proto::PolicyWishCounts>(WishCountsKey()));
  return counts.value_or(proto::PolicyWishCounts());
}

}  // namespace

Result<void> AddPolicyWish(Edit& edit, InodeId top) {
  ASSIGN_OR_RETURN(auto counts, ReadWishCounts(edit.rows()));
  ASSIGN_OR_RETURN(const auto earlier, edit.rows().Find<proto::PolicyWish>(WishKey(top)));
  if (!earlier) {
    const std::uint32_t limit = edit.settings().storage_policies.max_wishes;
    if (counts.outstanding() >= limit) {
      return Fail(Code::kIo, "Outstanding satisfier queue limit: {} exceeded, try later!", limit);
    }
    counts.set_outstanding(counts.outstanding() + 1);
  }
  counts.set_last_number(counts.last_number() + 1);
  proto::PolicyWish wish;
  wish.set_number(counts.last_number());
  edit.Put(WishKey(top), wish);
  edit.Put(WishCountsKey(), counts);
  return {};
}

Result<void> EndPolicyWish(Edit& edit, const PolicyWish& wish) {
  ASSIGN_OR_RETURN(const auto stored, edit.rows().Find<proto::PolicyWish>(WishKey(wish.top)));
  if (!stored || stored->number() != wish.number) return {};
  ASSIGN_OR_RETURN(auto counts, ReadWishCounts(edit.rows()));
  counts.set_outstanding(counts.outstanding() - 1);
  edit.Remove(WishKey(wish.top));
  edit.Put(WishCountsKey(), counts);
  return {};
}

Result<std::uint64_t> LastPolicyWishNumber(const Rows& rows) {
  ASSIGN_OR_RETURN(const auto counts, ReadWishCounts(rows));
  return counts.last_number();
}

Result<void> ScanPolicyWishes(const Rows& rows,
                              const std::function<void(const PolicyWish&)>& visit) {
  const std::string table = WishCountsKey();
  return rows.Scan(table, KeyAfter(table),
                   [&](std::string_view key, std::string_view bytes) -> Result<bool> {
                     if (key.size() != kNumberedKeyBytes) {
                       return Rows::Damaged(key, "under a key of the wrong length");
                     }
                     proto::PolicyWish wish;
                     RETURN_IF_ERROR(Rows::Parse(key, bytes, wish));
                     visit({.top = InodeId(NumberInKey(key)), .number = wish.number()});
                     return true;
                   });
}

}  // namespace weft::namenode
