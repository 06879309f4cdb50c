#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/ids.h"
#include "common/result.h"

namespace weft::namenode {

/// Whether a row is one that many operations read, and so worth keeping at hand.
enum class Heat : std::uint8_t { kOrdinary, kHot };

/// A sorted table of rows: the store, a snapshot of it, or either with planned changes on top.
class Rows {
 public:
  /// Returns whether to go on. The views last for the call.
  using Visitor = std::function<Result<bool>(std::string_view key, std::string_view row)>;

  virtual ~Rows() = default;

  virtual Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const = 0;

  /// Visits, in order, the rows whose keys start with `prefix` and are not below `from`, which
  /// starts with it too. The visitor may read rows but not change them.
  virtual Result<void> Scan(std::string_view prefix, std::string_view from,
                            const Visitor& visit) const = 0;

  /// What `make` returns, or returned before while the entries of `directory` were as they are now.
  /// It must depend on nothing but those entries and `question`.
  virtual Result<std::string> Remember(InodeId /*directory*/, std::string_view /*question*/,
                                       const std::function<Result<std::string>()>& make) const {
    return make();
  }

  /// Says whether there is such a row. Unlike Find, it spares the caller moving a message.
  Result<bool> Load(std::string_view key, Heat heat, google::protobuf::MessageLite& row) const;

  template <typename Row>
  Result<std::optional<Row>> Find(std::string_view key, Heat heat = Heat::kOrdinary) const {
    Result<std::optional<Row>> row = std::nullopt;
    ASSIGN_OR_RETURN(const bool found, Load(key, heat, row->emplace()));
    if (!found) row->reset();
    return row;
  }

  /// For a row that another refers to: its absence is damage.
  template <typename Row>
  Result<Row> Require(std::string_view key, Heat heat = Heat::kOrdinary) const {
    ASSIGN_OR_RETURN(std::optional<Row> row, Find<Row>(key, heat));
    if (!row) return Damaged(key, "missing");
    return *std::move(row);
  }

  static Result<void> Parse(std::string_view key, std::string_view bytes,
                            google::protobuf::MessageLite& row);
  static Error Damaged(std::string_view key, std::string_view how);
};

}  // namespace weft::namenode
