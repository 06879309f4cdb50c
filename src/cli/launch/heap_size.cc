#include "cli/launch/heap_size.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <vector>

#include "cli/launch/java_options.h"
#include "common/host.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::string_view kShortOption = "-Xmx";
constexpr std::string_view kLongOption = "-XX:MaxHeapSize=";

// An option on Java's command line.
struct HeapOption {
  std::string size;
  std::string source;
  std::string_view expected;
  bool is_short = true;
};

void AddOptions(std::string_view role, std::vector<HeapOption>& to) {
  for (const auto& [word, name] : JavaOptionsOf(role)) {
    for (const std::string_view option : {kShortOption, kLongOption}) {
      if (!word.starts_with(option)) continue;
      to.push_back({.size = word.substr(option.size()),
                    .source = fmt::format("{} in {}", word, name),
                    .expected = "a size such as -Xmx512m or -Xmx4g",
                    .is_short = option == kShortOption});
    }
  }
}

// Hadoop's scripts add an -Xmx for such a variable unless there is one. They overlook the long
// form.
void AddHeapSize(const std::string& name, const std::string& value, std::vector<HeapOption>& to) {
  const std::string size(absl::StripAsciiWhitespace(value));
  if (size.empty() || std::ranges::any_of(to, &HeapOption::is_short)) return;
  to.push_back({.size = absl::ascii_isdigit(size.back()) ? size + 'm' : size,
                .source = fmt::format("{}={}", name, size),
                .expected = "a number of megabytes, or a size such as 512m or 4g"});
}

}  // namespace

Result<std::optional<MemoryBudget>> HeapSizeOf(std::string_view role) {
  std::vector<HeapOption> options;
  AddOptions(role, options);
  for (const char* name : {"HADOOP_HEAPSIZE_MAX", "HADOOP_HEAPSIZE"}) {
    AddHeapSize(name, EnvironmentVariable(name).value_or(""), options);
  }
  if (options.empty()) return std::nullopt;
  const HeapOption& last = options.back();
  const std::optional<std::uint64_t> bytes = ParseByteCount(last.size);
  if (!bytes) return Fail(Code::kInvalidArgument, "{} is not {}", last.source, last.expected);
  return MemoryBudget{.bytes = *bytes, .source = last.source};
}

}  // namespace weft::cli
