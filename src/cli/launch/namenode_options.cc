#include "cli/launch/namenode_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <array>

#include "cli/shell/options.h"

namespace weft::cli {
namespace {

struct NameNodeForm {
  std::string_view name;
  NameNodeOptions::Action action;
  std::string_view synopsis{};
};

using enum NameNodeOptions::Action;

constexpr auto kNameNodeForms = std::to_array<NameNodeForm>({
    {"-regular", kRegular},
    {"-observer", kObserver},
    {"-format", kFormat, " [-clusterid ID] [-force] [-nonInteractive]"},
    {"-bootstrapStandby", kBootstrapStandby, " [-force] [-nonInteractive] [-skipSharedEditsCheck]"},
    {"-initializeSharedEdits", kInitializeSharedEdits, " [-force] [-nonInteractive]"},
    {"-importCheckpoint", kImportCheckpoint, " [PATH] [-force] [-discardEdits] [-nonInteractive]"},
    {"-upgrade", kUpgrade},
    {"-rollback", kRollBack, " [-force] [-nonInteractive]"},
    // The namespace itself says whether an upgrade is under way.
    {"-rollingUpgrade started", kRegular},
    {"-rollingUpgrade rollback", kRollBackAndServe, " [-force]"},
});

Result<NameNodeOptions> ParseForm(const NameNodeForm& form, Arguments words) {
  NameNodeOptions options{.action = form.action};
  const std::string synopsis = absl::AsciiStrToLower(std::string(form.synopsis));
  const auto is_operand = [](const std::string& word) { return !word.empty() && word[0] != '-'; };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string flag = absl::AsciiStrToLower(words[i]);
    if (form.action == kImportCheckpoint && is_operand(words[i]) && options.image.empty()) {
      options.image = words[i];
    } else if (form.action == kFormat && flag == "-clusterid" && i + 1 < words.size() &&
               is_operand(words[i + 1])) {
      options.cluster_id = words[++i];
    } else if (flag.starts_with('-') && IsAmong("[" + flag + "]", synopsis)) {
      options.force |= flag == "-force";
      options.discard_edits |= flag == "-discardedits";
    } else {
      return Fail(Code::kInvalidArgument, "unexpected '{}'; usage: hdfs namenode {}{}", words[i],
                  form.name, form.synopsis);
    }
  }
  return options;
}

}  // namespace

Result<NameNodeOptions> NameNodeOptions::Parse(Arguments arguments) {
  if (arguments.empty()) return NameNodeOptions();
  std::string first = arguments.front();
  if (absl::EqualsIgnoreCase(first, "-rollingUpgrade") && arguments.size() > 1) {
    arguments = arguments.subspan(1);
    first += " " + arguments.front();
  }
  for (const NameNodeForm& form : kNameNodeForms) {
    if (absl::EqualsIgnoreCase(first, std::string(form.name))) {
      return ParseForm(form, arguments.subspan(1));
    }
  }
  return Fail(Code::kUnsupported, "hdfs namenode does not take {}; see hdfs namenode -help", first);
}

bool NameNodeOptions::AreIdleForDataNode(Arguments arguments) {
  const std::string words = absl::AsciiStrToLower(absl::StrJoin(arguments, " "));
  return words == "-regular" || words == "-rollback" || words == "-rollingupgrade rollback";
}

}  // namespace weft::cli
