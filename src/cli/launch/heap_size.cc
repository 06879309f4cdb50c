#include "cli/launch/heap_size.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "common/disk.h"
#include "common/host.h"
#include "common/program.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::chrono::seconds kEnvFilePatience(20);
constexpr std::string_view kShortOption = "-Xmx";
constexpr std::string_view kLongOption = "-XX:MaxHeapSize=";

// Takes the file, then variables' names, and prints their values with a NUL after each. Of a list
// of Java options, which can be long, it prints only the heap sizes. Its own words survive whatever
// the file does to the positional parameters, and what the file prints goes to the log.
// Bash would take a byte-order mark or a CR for part of a word, so it runs a copy without them, in
// which BASH_SOURCE still leads to the file.
constexpr const char* kPrintVariables = R"(
weft_file=$1; shift; weft_names=("$@"); set --
weft_text=$(LC_ALL=C sed 's/\x00//g; 1s/^[\x80-\xff]*//; s/\r$//; s/\r/\n/g
                          s/\bBASH_SOURCE\b/weft_file/g' < "$weft_file") || exit
"$BASH" -n <<< "$weft_text" || exit
{ . <(printf '%s\n' "$weft_text"); } >&2
set +eu -f; unset IFS
for weft_name in "${weft_names[@]}"; do
  if [[ $weft_name == *_OPTS ]]; then
    for weft_word in ${!weft_name}; do
      case $weft_word in -Xmx* | -XX:MaxHeapSize=*) printf '%s ' "$weft_word" ;; esac
    done
  else
    printf %s "${!weft_name}"
  fi
  printf '\0'
done)";

Result<std::vector<std::string>> ValuesAfter(const std::string& file,
                                             const std::vector<std::string>& names) {
  std::vector<std::string> words = {"bash", "-c", kPrintVariables, "hdfs", file};
  words.insert(words.end(), names.begin(), names.end());
  const Result<std::string> output = RunProgram(std::move(words), kEnvFilePatience);
  if (!output) return output.error().While("running " + file);
  std::vector<std::string> values = absl::StrSplit(*output, '\0');
  values.pop_back();
  if (values.size() != names.size()) return Fail(Code::kIo, "{} exits instead of ending", file);
  return values;
}

Result<std::vector<std::string>> ValuesOf(const std::vector<std::string>& names,
                                          const std::optional<std::string>& config_directory) {
  if (config_directory) {
    const std::string file = *config_directory + "/hadoop-env.sh";
    ASSIGN_OR_RETURN(const bool exists, LocalDisk().Exists(file));
    if (exists) return ValuesAfter(file, names);
  }
  std::vector<std::string> values;
  values.reserve(names.size());
  for (const std::string& name : names) values.push_back(EnvironmentVariable(name).value_or(""));
  return values;
}

// An option on Java's command line.
struct HeapOption {
  std::string size;
  std::string source;
  std::string_view expected;
  bool is_short = true;
};

void AddOptions(const std::string& name, const std::string& value, std::vector<HeapOption>& to) {
  const std::vector<std::string> words = absl::StrSplit(value, absl::ByAnyChar(" \t\r\n"));
  for (const std::string& word : words) {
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

Result<std::optional<MemoryBudget>> HeapSizeOf(std::string_view role,
                                               const std::optional<std::string>& config_directory) {
  const std::string daemon = absl::AsciiStrToUpper(std::string(role));
  // In the order of Java's command line, where the last size counts. Hadoop lets the older name of
  // a daemon's options win too.
  const std::vector<std::string> names = {"HADOOP_OPTS", "HDFS_" + daemon + "_OPTS",
                                          "HADOOP_" + daemon + "_OPTS", "HADOOP_HEAPSIZE_MAX",
                                          "HADOOP_HEAPSIZE"};
  ASSIGN_OR_RETURN(const std::vector<std::string> values, ValuesOf(names, config_directory));
  std::vector<HeapOption> options;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto add = names[i].ends_with("_OPTS") ? AddOptions : AddHeapSize;
    add(names[i], values[i], options);
  }
  if (options.empty()) return std::nullopt;
  const HeapOption& last = options.back();
  const std::optional<std::uint64_t> bytes = ParseByteCount(last.size);
  if (!bytes) return Fail(Code::kInvalidArgument, "{} is not {}", last.source, last.expected);
  return MemoryBudget{.bytes = *bytes, .source = last.source};
}

}  // namespace weft::cli
