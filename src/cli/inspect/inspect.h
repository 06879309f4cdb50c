#pragma once

#include <optional>

#include "cli/command.h"

// The commands that need the daemons' code: to read settings as they do, or to open a backup.
namespace weft::cli {

/// If the words of a command line name one of them, runs it and returns the exit code.
std::optional<int> RunIfInspector(Arguments words);

int RunDoctor(const Result<Config>& config, const std::vector<std::string>& site_files,
              Arguments arguments);
int RunGetConf(const Config& config, Arguments arguments);
int RunOiv(Arguments arguments);

}  // namespace weft::cli
