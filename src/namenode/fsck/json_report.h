#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "namenode/fsck/file_check.h"
#include "namenode/fsck/policy_summary.h"

namespace weft::namenode::fsck {

/// A report as one JSON object, written as it grows: a list, then totals, then the verdict. Line
/// breaks in it mean nothing, but for the last, after which come only `status` and any `error`.
class JsonReport {
 public:
  JsonReport(const Options& options, Output& out);

  // The list.
  void AddDirectory(const Path& path);
  /// `disposed` is how -move or -delete went, if it was tried.
  void AddFile(const Path& path, const CheckedFile& file,
               const std::optional<Result<void>>& disposed = {});
  void AddBlock(const Path& file, const CheckedBlock& block);
  void AddUnknownBlock(std::string_view name);

  void AddTotals(const TopologyCounts& topology, std::uint64_t directories,
                 const Totals& replicated, const Totals& striped);
  void AddPolicies(const PolicySummary& summary);
  /// Says why lost blocks may come back, if they may.
  void AddDoubt(const View& view);
  void End(const Result<void>& outcome);

 private:
  void AddItem(const std::string& item);
  void AddMember(std::string_view name, const std::string& value);
  void EndList();

  Output& out_;
  bool has_items_ = false;
  bool list_ended_ = false;
  bool has_losses_ = false;
};

}  // namespace weft::namenode::fsck
