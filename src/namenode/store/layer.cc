#include "namenode/store/layer.h"

namespace weft::namenode {

Result<std::optional<std::string>> Layer::Get(std::string_view key, Heat heat) const {
  const auto found = changes_.find(key);
  if (found != changes_.end()) return found->second.row;
  return base_.Get(key, heat);
}

Result<void> Layer::Scan(std::string_view prefix, std::string_view from,
                         const Visitor& visit) const {
  auto next = changes_.lower_bound(from);
  bool going = true;
  const auto has_next = [&] {
    return going && next != changes_.end() && next->first.starts_with(prefix);
  };
  const auto visit_next = [&]() -> Result<void> {
    const auto& [key, change] = *next++;
    if (change.row) {
      ASSIGN_OR_RETURN(going, visit(key, *change.row));
    }
    return {};
  };

  RETURN_IF_ERROR(
      base_.Scan(prefix, from, [&](std::string_view key, std::string_view row) -> Result<bool> {
        bool hidden = false;
        while (has_next() && next->first <= key) {
          hidden = next->first == key;
          RETURN_IF_ERROR(visit_next());
        }
        if (going && !hidden) {
          ASSIGN_OR_RETURN(going, visit(key, row));
        }
        return going;
      }));
  while (has_next()) RETURN_IF_ERROR(visit_next());
  return {};
}

void Layer::Set(std::string key, Change change) {
  changes_.insert_or_assign(std::move(key), std::move(change));
}

void Layer::Retire(std::string_view key, TxId txid) {
  const auto found = changes_.find(key);
  if (found != changes_.end() && found->second.txid == txid) changes_.erase(found);
}

}  // namespace weft::namenode
