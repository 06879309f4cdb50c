#include "cli/fsck/summary.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "common/text.h"

namespace weft::cli {
namespace {

// "Total blocks (validated)" gives total_blocks.
std::string JsonNameOf(std::string_view label) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(std::string(label.substr(0, label.find('(')))),
                     absl::ByAnyChar(" -"), absl::SkipEmpty());
  return fmt::format("{}", fmt::join(words, "_"));
}

}  // namespace

void FsckSummary::Take(std::string_view line) {
  constexpr std::string_view kStatus = "Status: ";
  if (line.starts_with(kStatus)) {
    totals_["status"] = line.substr(kStatus.size());
    section_ = "namespace";
    return;
  }
  if (section_.empty()) return;
  if (line == "Replicated Blocks:") section_ = "replicated_blocks";
  if (line == "Erasure Coded Block Groups:") section_ = "block_groups";
  // Lines that are indented further repeat others.
  const std::size_t colon = line.find(':');
  if (!line.starts_with(' ') || line.starts_with("  ") || colon == std::string_view::npos) return;
  const std::size_t start = line.find_first_not_of(" \t", colon + 1);
  if (start == std::string_view::npos) return;
  const std::string_view figure = line.substr(start, line.find(' ', start) - start);
  json::value& section = totals_[section_];
  json::object& fields = section.is_object() ? section.get_object() : section.emplace_object();
  const std::string name = JsonNameOf(line.substr(0, colon));
  if (const auto count = ParseInteger<std::uint64_t>(figure)) fields[name] = *count;
}

}  // namespace weft::cli
