#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "cli/help/help.h"
#include "common/version.h"

namespace weft::cli {
namespace {

// A line of text that roff neither takes for a request nor prettifies, so that it can be pasted.
std::string RoffLine(std::string_view text) {
  return fmt::format("\\&{}\n", absl::StrReplaceAll(std::string(text), {{"\\", "\\e"},
                                                                        {"-", "\\-"},
                                                                        {"'", "\\(aq"},
                                                                        {"`", "\\(ga"},
                                                                        {"\"", "\\(dq"},
                                                                        {"^", "\\(ha"},
                                                                        {"~", "\\(ti"}}));
}

std::string RoffItem(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", RoffLine(term), RoffLine(meaning));
}

std::string RoffOpening(const std::string& name, std::string_view summary,
                        const std::string& synopsis) {
  return fmt::format(
      ".TH {} 1 \"\" \"Weft {}\" \"Weft manual\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH "
      "SYNOPSIS\n{}",
      absl::AsciiStrToUpper(name), Version(), name, summary, RoffLine(synopsis));
}

std::string RoffDescription(const Subcommand& command) {
  const HelpParts parts = HelpParts::Of(command);
  std::string text = RoffLine(parts.prose);
  if (!command.alias.empty()) text += RoffLine(fmt::format("Also called {}.", command.alias));
  for (const auto& [term, meaning] : parts.options) text += RoffItem(term, meaning);
  return text;
}

std::string RoffExamples(const Subcommand& command) {
  std::string text = ".EX\n";
  for (const std::string& line : LinesOf(command.examples)) text += RoffLine(line);
  return text + ".EE\n";
}

std::string ManPageOfHdfs() {
  std::string text =
      RoffOpening("hdfs", "use and operate a Weft or HDFS cluster", Synopsis(kHdfsPage)) +
      ".SH DESCRIPTION\n" + RoffDescription(kHdfsPage) + ".SH COMMANDS\n";
  for (const Command& command : Commands()) {
    text += RoffItem(command.name(),
                     fmt::format("{}; see hdfs-{}(1)", command.summary, command.name()));
  }
  return text + ".SH EXAMPLES\n" + RoffExamples(kHdfsPage);
}

std::string ManPageOf(const Command& command) {
  const std::string name = fmt::format("hdfs-{}", command.name());
  std::string text;
  if (command.tool == nullptr) {
    const Subcommand& page = *command.page;
    text = RoffOpening(name, command.summary, "hdfs " + Synopsis(page)) + ".SH DESCRIPTION\n" +
           RoffDescription(page) + ".SH EXAMPLES\n" + RoffExamples(page);
  } else {
    text = RoffOpening(name, command.summary,
                       fmt::format("hdfs {} <subcommand> ...", NameWithOptions(*command.tool))) +
           ".SH SUBCOMMANDS\n";
    for (const Subcommand* subcommand : command.tool->subcommands) {
      text += fmt::format(".SS {}{}.PP\n{}", RoffLine(Synopsis(*subcommand)),
                          RoffDescription(*subcommand), RoffExamples(*subcommand));
    }
  }
  return text + ".SH SEE ALSO\n.BR hdfs (1)\n";
}

Result<void> WriteManPage(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) return SystemError(errno, "writing " + path);
  return {};
}

Result<void> RunManPages(Shell& /*shell*/, const Options& options) {
  const std::string& directory = options.operands().front();
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) return SystemError(error.value(), "creating " + directory);
  for (const Command& command : Commands()) {
    RETURN_IF_ERROR(
        WriteManPage(fmt::format("{}/hdfs-{}.1", directory, command.name()), ManPageOf(command)));
  }
  return WriteManPage(directory + "/hdfs.1", ManPageOfHdfs());
}

}  // namespace

const Subcommand kManPagesPage = {
    .name = "manpages",
    .synopsis = "<local directory>",
    .help = "Write hdfs.1, and a page for each command. Weft's packages install them.",
    .examples = "hdfs manpages ~/.local/share/man/man1",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunManPages,
};

}  // namespace weft::cli
