#include "cli/launch/heap_size.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <vector>

#include "common/disk.h"
#include "common/host.h"
#include "common/program.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr std::chrono::seconds kEnvFilePatience(20);

// Takes the file, then variables' names, and prints their values with a NUL after each. Of a list
// of Java options, which can be long, it prints only the heap sizes. Its own words survive whatever
// the file does to the positional parameters, and what the file prints goes to the log.
constexpr const char* kPrintVariables = R"(
weft_file=$1; shift; weft_names=("$@"); set --
"$BASH" -n "$weft_file" || exit
{ . "$weft_file"; } >&2
set +eu -f; unset IFS
for weft_name in "${weft_names[@]}"; do
  if [[ $weft_name == *_OPTS ]]; then
    for weft_word in ${!weft_name}; do [[ $weft_word == -Xmx* ]] && printf '%s ' "$weft_word"; done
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

// Java takes the last.
std::optional<std::string> LastHeapOption(const std::string& options) {
  std::optional<std::string> last;
  const std::vector<std::string> words = absl::StrSplit(options, absl::ByAnyChar(" \t\r\n"));
  for (const std::string& word : words) {
    if (word.starts_with("-Xmx")) last = word;
  }
  return last;
}

Result<std::optional<MemoryBudget>> HeapSizeIn(const std::string& name, const std::string& value) {
  std::string size(absl::StripAsciiWhitespace(value));
  if (size.empty()) return std::nullopt;
  std::string source = fmt::format("{}={}", name, size);
  std::string_view expected = "a number of megabytes, or a size such as 512m or 4g";
  if (name.ends_with("_OPTS")) {
    const std::optional<std::string> option = LastHeapOption(value);
    if (!option) return std::nullopt;
    size = option->substr(std::string_view("-Xmx").size());
    source = fmt::format("{} in {}", *option, name);
    expected = "a size such as -Xmx512m or -Xmx4g";
  } else if (absl::ascii_isdigit(size.back())) {
    size += 'm';
  }
  const std::optional<std::uint64_t> bytes = ParseByteCount(size);
  if (!bytes) return Fail(Code::kInvalidArgument, "{} is not {}", source, expected);
  return MemoryBudget{.bytes = *bytes, .source = source};
}

}  // namespace

Result<std::optional<MemoryBudget>> HeapSizeOf(std::string_view role,
                                               const std::optional<std::string>& config_directory) {
  const std::string daemon = absl::AsciiStrToUpper(std::string(role));
  // The first that gives a size wins. Hadoop lets the older name of a daemon's options win too.
  const std::vector<std::string> names = {"HADOOP_" + daemon + "_OPTS", "HDFS_" + daemon + "_OPTS",
                                          "HADOOP_OPTS", "HADOOP_HEAPSIZE_MAX", "HADOOP_HEAPSIZE"};
  ASSIGN_OR_RETURN(const std::vector<std::string> values, ValuesOf(names, config_directory));
  for (std::size_t i = 0; i < names.size(); ++i) {
    ASSIGN_OR_RETURN(std::optional<MemoryBudget> size, HeapSizeIn(names[i], values[i]));
    if (size) return size;
  }
  return std::nullopt;
}

}  // namespace weft::cli
