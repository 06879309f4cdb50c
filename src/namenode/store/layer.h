#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <vector>

#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

using RowChange = proto::NamespaceEdit::Change;

/// The newest change to each key, among changes that are kept elsewhere. Not thread-safe.
class ChangeIndex {
 public:
  /// `change` must stay where it is, under the same key, until it is retired or superseded.
  void Add(const RowChange& change);
  /// Does nothing if it has been superseded.
  void Retire(const RowChange& change);
  void Clear() { slots_.clear(); }

  const RowChange* Find(std::string_view key) const;
  /// In order. It looks at every change, since plans seldom scan and often look up.
  std::vector<const RowChange*> Range(std::string_view prefix, std::string_view from) const;

 private:
  struct Slot {
    mutable const RowChange* change;
  };
  struct ByKey {
    using is_transparent = void;
    static std::string_view KeyOf(std::string_view key) { return key; }
    static std::string_view KeyOf(Slot slot) { return slot.change->key(); }
    std::size_t operator()(auto one) const { return absl::Hash<std::string_view>()(KeyOf(one)); }
    bool operator()(auto one, auto other) const { return KeyOf(one) == KeyOf(other); }
  };

  absl::flat_hash_set<Slot, ByKey, ByKey> slots_;
};

/// Changes on top of other rows. Both must outlive it.
class Layer final : public Rows {
 public:
  Layer(const Rows& base, const ChangeIndex& changes) : base_(base), changes_(changes) {}

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override;
  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override;

 private:
  const Rows& base_;
  const ChangeIndex& changes_;
};

/// The changes of an edit in the making, on top of rows that must outlive it.
class Draft {
 public:
  explicit Draft(const Rows& base) : base_(base), rows_(base, index_) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const Rows& rows() const { return rows_; }
  const Rows& base() const { return base_; }
  std::size_t size() const { return edit_.changes_size(); }
  /// Changes stay where they are as others are added. Its key must be left as it is.
  RowChange& at(std::size_t index) { return *edit_.mutable_changes(static_cast<int>(index)); }

  /// The key's one change. A new one removes the row. Its key must be left as it is.
  RowChange& ChangeOf(std::string key);
  /// Leaves the draft empty.
  proto::NamespaceEdit Take();

 private:
  const Rows& base_;
  proto::NamespaceEdit edit_;
  ChangeIndex index_;
  const Layer rows_;
};

}  // namespace weft::namenode
