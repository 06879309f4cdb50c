#include "namenode/store/layer.h"

#include <algorithm>
#include <utility>

namespace weft::namenode {

void ChangeIndex::Add(const RowChange& change) { slots_.insert({&change}).first->change = &change; }

void ChangeIndex::Retire(const RowChange& change) {
  const auto found = slots_.find(Slot{&change});
  if (found != slots_.end() && found->change == &change) slots_.erase(found);
}

const RowChange* ChangeIndex::Find(std::string_view key) const {
  const auto found = slots_.find(key);
  return found == slots_.end() ? nullptr : found->change;
}

std::vector<const RowChange*> ChangeIndex::Range(std::string_view prefix,
                                                 std::string_view from) const {
  std::vector<const RowChange*> range;
  for (const auto [change] : slots_) {
    if (change->key().starts_with(prefix) && change->key() >= from) range.push_back(change);
  }
  std::ranges::sort(range, {}, [](const RowChange* one) -> std::string_view { return one->key(); });
  return range;
}

Result<std::optional<std::string>> Layer::Get(std::string_view key, Heat heat) const {
  const RowChange* change = changes_.Find(key);
  if (change == nullptr) return base_.Get(key, heat);
  return change->has_row() ? std::optional(change->row()) : std::nullopt;
}

Result<void> Layer::Scan(std::string_view prefix, std::string_view from,
                         const Visitor& visit) const {
  const std::vector<const RowChange*> changes = changes_.Range(prefix, from);
  auto next = changes.begin();
  bool going = true;
  const auto has_next = [&] { return going && next != changes.end(); };
  const auto visit_next = [&]() -> Result<void> {
    const RowChange& change = **next++;
    if (change.has_row()) {
      ASSIGN_OR_RETURN(going, visit(change.key(), change.row()));
    }
    return {};
  };

  RETURN_IF_ERROR(
      base_.Scan(prefix, from, [&](std::string_view key, std::string_view row) -> Result<bool> {
        bool hidden = false;
        while (has_next() && (*next)->key() <= key) {
          hidden = (*next)->key() == key;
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

RowChange& Draft::ChangeOf(std::string key) {
  if (const RowChange* known = index_.Find(key)) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is one of this draft's own.
    return const_cast<RowChange&>(*known);
  }
  RowChange& change = *edit_.add_changes();
  change.set_key(std::move(key));
  index_.Add(change);
  return change;
}

proto::NamespaceEdit Draft::Take() {
  index_.Clear();
  return std::exchange(edit_, {});
}

}  // namespace weft::namenode
