#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/ids.h"
#include "namenode/store/rows.h"

namespace weft::namenode {

/// Changes held in memory on top of other rows, which must outlive it. Not thread-safe.
class Layer final : public Rows {
 public:
  struct Change {
    std::optional<std::string> row;  ///< Absent for a removal.
    TxId txid;                       ///< Of the last edit to touch the key; 0 before it has one.
  };
  using Changes = std::map<std::string, Change, std::less<>>;

  Layer(const Rows& base, Changes changes) : base_(base), changes_(std::move(changes)) {}
  // A copy is too easily mistaken for a layer on top.
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override;
  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override;

  void Set(std::string key, Change change);
  /// Call once the base holds what `txid` did to the key. A later edit's change stays.
  void Retire(std::string_view key, TxId txid);
  void Clear() { changes_.clear(); }

  const Changes& changes() const { return changes_; }

 private:
  const Rows& base_;
  Changes changes_;
};

}  // namespace weft::namenode
