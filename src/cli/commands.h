#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cli/launch/invocation.h"
#include "cli/shell/tool.h"

// The table of `hdfs`'s commands. Help, man pages and completion are all made from it.
namespace weft::cli {

enum class CommandKind : std::uint8_t {
  kClient,
  /// Needs the daemons' code, so `hdfs` hands it to their program.
  kInspector,
  kDaemon,
};

struct Command {
  std::string_view summary;
  CommandKind kind = CommandKind::kClient;
  /// A command has one of these two.
  const Tool* tool = nullptr;
  const Subcommand* page = nullptr;
  /// Of a client command, and of a daemon that is one in the foreground. Returns the exit code.
  int (*run)(const Invocation&) = nullptr;

  std::string_view name() const { return tool != nullptr ? tool->name : page->name; }
};

std::span<const Command> Commands();
/// Null if there is none.
const Command* FindCommand(std::string_view name);

/// `hdfs` itself, with the options that come before a command.
extern const Subcommand kHdfsPage;

extern const Subcommand kBalancerPage;
extern const Subcommand kCompletionPage;
extern const Subcommand kDataNodePage;
extern const Subcommand kDoctorPage;
extern const Subcommand kFsckPage;
extern const Subcommand kGetConfPage;
extern const Subcommand kGroupsPage;
extern const Subcommand kJournalNodePage;
extern const Subcommand kManPagesPage;
extern const Subcommand kMiniClusterPage;
extern const Subcommand kNameNodePage;
extern const Subcommand kOivPage;
extern const Subcommand kVersionPage;

}  // namespace weft::cli
