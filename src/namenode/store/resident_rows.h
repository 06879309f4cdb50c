#pragma once

#include "namenode/store/store.h"

namespace weft::namenode {

/// Stored rows for a reader that must not wait for the disk: a read that might do so fails, and is
/// noted, whatever the reader makes of the failure.
class ResidentRows final : public Rows {
 public:
  explicit ResidentRows(const StoredRows& stored) : stored_(stored) {}

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override {
    Result<std::optional<std::string>> row = stored_.GetResident(key, heat);
    if (!row) missed_ = true;
    return row;
  }

  Result<void> Scan(std::string_view /*prefix*/, std::string_view /*from*/,
                    const Visitor& /*visit*/) const override {
    missed_ = true;
    return Error(Code::kTimeout, "a scan may need the disk");
  }

  bool missed() const { return missed_; }

 private:
  const StoredRows& stored_;
  mutable bool missed_ = false;
};

}  // namespace weft::namenode
