#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"

namespace weft::cli {

/// If the command line asks for help, prints it and returns the exit code. Reads no site file.
std::optional<int> HelpIfAsked(const Invocation& invocation);

/// Says why there is no such command, and returns the exit code.
int RefuseCommand(const std::string& name);

/// A Subcommand's help, taken apart.
struct HelpParts {
  struct Option {
    std::string term;
    std::string meaning;
  };

  static HelpParts Of(const Subcommand& command);

  std::string prose;
  std::vector<Option> options;
};

std::vector<std::string> LinesOf(std::string_view text);

}  // namespace weft::cli
