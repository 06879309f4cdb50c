// -chmod, -chown and -chgrp.

#include <absl/strings/ascii.h>

#include <algorithm>

#include "cli/dfs/mode_change.h"
#include "cli/dfs/pipeline.h"
#include "cli/dfs/subcommands.h"

namespace weft::cli {
namespace {

using BeginChange = std::function<void(const Entry&, Batch&, Batch::Done<void>)>;

/// For the paths that follow the first operand.
Result<void> ChangeEach(Shell& shell, const Options& options, std::string_view what,
                        const BeginChange& change) {
  PipelineOverTrees(shell, ExpandOperands(shell, options.operands().subspan(1)),
                    options.Has("-R") ? Descent::kAll : Descent::kNone,
                    [&](const Item& item, Batch& batch, Visited& visited) {
                      change(item.entry, batch, [&](const Result<void>& changed) {
                        if (changed) return;
                        visited.outcome = changed.error().While(
                            fmt::format("changing {} of '{}'", what, item.entry.shown));
                      });
                    });
  return {};
}

Result<void> RunChmod(Shell& shell, const Options& options) {
  const std::string& text = options.operands().front();
  const std::optional<ModeChange> change = ModeChange::Parse(text);
  if (!change) {
    return shell.Misuse(Fail(Code::kInvalidArgument,
                             "chmod : mode '{}' does not match the expected pattern.", text));
  }
  const BeginChange begin = [&](const Entry& entry, Batch& batch, Batch::Done<void> done) {
    const std::uint16_t mode = change->Apply(entry.status.mode, entry.is_directory());
    if (mode != entry.status.mode) batch.SetPermission(entry.path, mode, std::move(done));
  };
  return ChangeEach(shell, options, "permissions", begin);
}

bool FitsAnOwnersName(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-+_./@").find(c) != std::string_view::npos;
  });
}

Result<void> ChangeOwners(Shell& shell, const Options& options, const std::string& owner,
                          const std::string& group) {
  const BeginChange begin = [&](const Entry& entry, Batch& batch, Batch::Done<void> done) {
    // Only a superuser may name an owner, even the present one.
    const std::string new_owner = owner == entry.status.owner ? "" : owner;
    const std::string new_group = group == entry.status.group ? "" : group;
    if (new_owner.empty() && new_group.empty()) return;
    batch.SetOwner(entry.path, new_owner, new_group, std::move(done));
  };
  return ChangeEach(shell, options, "ownership", begin);
}

Result<void> RunChown(Shell& shell, const Options& options) {
  const std::string& given = options.operands().front();
  const std::string text(absl::StripAsciiWhitespace(given));
  const std::string owner = text.substr(0, text.find(':'));
  const std::string group = text.substr(std::min(owner.size() + 1, text.size()));
  if (!FitsAnOwnersName(owner) || !FitsAnOwnersName(group)) {
    return shell.Misuse(Fail(Code::kInvalidArgument,
                             "'{}' does not match expected pattern for [owner][:group].", given));
  }
  if (owner.empty() && group.empty()) {
    return shell.Misuse(
        Fail(Code::kInvalidArgument, "'{}' does not specify owner or group.", given));
  }
  return ChangeOwners(shell, options, owner, group);
}

Result<void> RunChgrp(Shell& shell, const Options& options) {
  const std::string& given = options.operands().front();
  const std::string group(absl::StripAsciiWhitespace(given));
  if (group.empty() || !FitsAnOwnersName(group)) {
    return shell.Misuse(
        Fail(Code::kInvalidArgument, "'{}' does not match expected pattern for group", given));
  }
  return ChangeOwners(shell, options, "", group);
}

}  // namespace

const Subcommand kChmod = {
    .name = "-chmod",
    .synopsis = "[-R] <mode> <path> ...",
    .help =
        "Changes permissions. The mode is octal, such as 750 or 1777, or clauses with commas\n"
        "between: some of ugoa, one of +-=, and some of rwxXt. No umask applies, and of two\n"
        "clauses for the same users only the last counts.\n"
        "-R  All that a directory holds, too.",
    .examples = "hdfs dfs -chmod 1777 /tmp\nhdfs dfs -chmod -R g+rX,o-rwx /data",
    .syntax = {.flags = "-R", .dashed_operands = true, .min_operands = 2},
    .run = RunChmod,
};

const Subcommand kChown = {
    .name = "-chown",
    .synopsis = "[-R] [<owner>][:<group>] <path> ...",
    .help =
        "Changes the owner, which takes a superuser, or the group, or both.\n"
        "-R  All that a directory holds, too.",
    .examples = "hdfs dfs -chown -R alice:analysts /user/alice",
    .syntax = {.flags = "-R", .min_operands = 2},
    .run = RunChown,
};

const Subcommand kChgrp = {
    .name = "-chgrp",
    .synopsis = "[-R] <group> <path> ...",
    .help =
        "Changes the group. An owner may choose among those that they are in.\n"
        "-R  All that a directory holds, too.",
    .examples = "hdfs dfs -chgrp -R analysts /data",
    .syntax = {.flags = "-R", .min_operands = 2},
    .run = RunChgrp,
};

}  // namespace weft::cli
