#include "cli/help/completion.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/help/help.h"
#include "common/text.h"

namespace weft::cli {
namespace {

// Both leave the thinking to `hdfs completion words`, and offer local files if it offers nothing.
constexpr std::string_view kBashCompletion = R"sh(_hdfs() {
  local words offer
  # The x keeps an empty last word; read undoes the backslashes.
  # shellcheck disable=SC2162
  read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
  words[-1]=${words[-1]%x}
  COMPREPLY=()
  [[ ${words[-1]} == *[:=@]* ]] && return
  while IFS= read -r offer; do
    printf -v offer %q "$offer"
    COMPREPLY+=("$offer")
  done < <("${1/#\~\//$HOME/}" completion words "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == */ ]] && compopt -o nospace
  return 0
}
complete -o default -F _hdfs hdfs
)sh";

constexpr std::string_view kZshCompletion = R"sh(#compdef hdfs
_hdfs() {
  local -a found
  found=(${(f)"$(${(Q)words[1]} completion words "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#found )) || { _files; return }
  compadd -S '' -- ${(M)found:#*/}
  compadd -- ${found:#*/}
}
if [[ $funcstack[1] == _hdfs ]]; then _hdfs "$@"; else compdef _hdfs hdfs; fi
)sh";

constexpr unsigned kListingPatienceSeconds = 2;

using Offers = std::set<std::string>;

// The words of a synopsis that are typed as they stand, unlike `<path>`.
void OfferLiterals(std::string_view synopsis, Offers& offers) {
  std::string text(synopsis);
  for (std::size_t open = 0; (open = text.find('<', open)) != std::string::npos; ++open) {
    const std::size_t length = std::min(text.find('>', open), text.size()) - open;
    // Alternatives in angle brackets are literal too.
    if (text.find('|', open) >= open + length) std::fill_n(&text[open], length, ' ');
  }
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" ,[]|<>{}"), absl::SkipEmpty())) {
    if (word.find_first_of(".:=") == absl::string_view::npos) offers.emplace(word);
  }
}

Offers WordsAfter(const Subcommand& command) {
  Offers offers;
  OfferLiterals(command.synopsis, offers);
  OfferLiterals(command.syntax.flags, offers);
  OfferLiterals(command.syntax.valued, offers);
  for (const HelpParts::Option& option : HelpParts::Of(command).options) {
    if (option.term.starts_with('-')) OfferLiterals(option.term, offers);
  }
  return offers;
}

// Whether the next operand, after `earlier` words, is a path in the cluster.
bool TakesClusterPath(const Subcommand& command, Arguments earlier) {
  const auto mentions = [&](std::string_view text) {
    return command.synopsis.find(text) != std::string_view::npos;
  };
  const bool first = std::ranges::all_of(earlier, [](auto& word) { return word.starts_with('-'); });
  if (mentions("<localsrc")) return !first;
  if (mentions("<localdst")) return first;
  return !mentions("<local") && (earlier.empty() || earlier.back() != "-policyFile");
}

Result<Offers> EntriesNear(const Invocation& invocation, const std::string& typed) {
  // A cluster that is slow to answer must not freeze the shell.
  alarm(kListingPatienceSeconds);
  ASSIGN_OR_RETURN(const Config config, invocation.LoadConfig());
  ASSIGN_OR_RETURN(const FileSystem fs, FileSystem::Connect(config));
  const std::string directory = typed.substr(0, typed.rfind('/') + 1);
  ASSIGN_OR_RETURN(const std::vector<FileStatus> entries, fs.List(directory));
  Offers offers;
  for (const FileStatus& entry : entries) {
    const std::string name = entry.path.substr(entry.path.rfind('/') + 1);
    if (Printable(name) == name)
      offers.insert(directory + name + (entry.is_directory() ? "/" : ""));
  }
  return offers;
}

Offers OffersAfter(const Subcommand& command, bool takes_path, const Invocation& invocation,
                   const std::string& typed) {
  if (takes_path && typed.starts_with('/')) {
    Result<Offers> entries = EntriesNear(invocation, typed);
    return entries ? *std::move(entries) : Offers();
  }
  Offers offers = WordsAfter(command);
  // Unasked, options would keep the shell from offering local files.
  if (typed.empty()) std::erase_if(offers, [](const std::string& word) { return word[0] == '-'; });
  return offers;
}

Offers OffersInTool(const Tool& tool, const Invocation& invocation, const std::string& typed) {
  const Arguments words = invocation.arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const Subcommand* command = FindSubcommand(tool, word->starts_with('-') ? *word : "-" + *word);
    if (command == nullptr) continue;
    return OffersAfter(*command, TakesClusterPath(*command, {word + 1, words.end()}), invocation,
                       typed);
  }
  Offers offers = {"-help"};
  OfferLiterals(tool.options, offers);
  for (const Subcommand* command : tool.subcommands) {
    offers.emplace(command->name);
    OfferLiterals(command->alias, offers);
  }
  return offers;
}

Offers OffersFor(Arguments earlier, const std::string& typed) {
  if (!earlier.empty() && earlier.back() == "--daemon") return {"start", "status", "stop"};
  const Result<Invocation> invocation = Invocation::Parse(earlier);
  if (!invocation) return {};
  if (invocation->command.empty() || invocation->command == "help") {
    Offers offers = typed.starts_with('-') ? WordsAfter(kHdfsPage) : Offers();
    for (const Command& command : Commands()) {
      if (invocation->daemon_action && command.kind != CommandKind::kDaemon) continue;
      offers.emplace(command.name());
    }
    return offers;
  }
  const Command* command = FindCommand(invocation->command);
  if (command == nullptr) return {};
  if (command->tool != nullptr) return OffersInTool(*command->tool, *invocation, typed);
  return OffersAfter(*command->page, command->page == &kFsckPage, *invocation, typed);
}

Result<void> PrintCompletionScript(Shell& /*shell*/, const Options& options) {
  const std::string& name = options.operands().front();
  if (name != "bash" && name != "zsh") {
    return Fail(Code::kInvalidArgument, "Expected bash or zsh, not {}", name);
  }
  Print(name == "bash" ? kBashCompletion : kZshCompletion);
  return {};
}

}  // namespace

const Subcommand kCompletionPage = {
    .name = "completion",
    .synopsis = "bash|zsh",
    .help =
        "Print a script with which Tab completes commands, options and the cluster's absolute\n"
        "paths. Weft's packages install it.",
    .examples = "eval \"$(hdfs completion bash)\"",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = PrintCompletionScript,
};

int RunCompletion(const Invocation& invocation) {
  const Arguments words = invocation.arguments;
  if (words.size() < 2 || words.front() != "words") {
    return RunPlainCommand(kCompletionPage, Config(), words);
  }
  const std::string& typed = words.back();
  for (const std::string& offer : OffersFor(words.subspan(1, words.size() - 2), typed)) {
    if (offer.starts_with(typed)) PrintLine("{}", offer);
  }
  return 0;
}

}  // namespace weft::cli
