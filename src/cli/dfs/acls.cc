// -getfacl and -setfacl.

#include "weft/acls.h"

#include <sys/stat.h>

#include <array>

#include "cli/dfs/pipeline.h"
#include "cli/dfs/subcommands.h"
#include "cli/shell/format.h"

namespace weft::cli {
namespace {

using AclKind = AclChange::Kind;

constexpr auto kSetfaclActions =
    std::to_array<std::pair<std::string_view, AclKind>>({{"-b", AclKind::kRemoveAll},
                                                         {"-k", AclKind::kRemoveDefault},
                                                         {"-m", AclKind::kModify},
                                                         {"-x", AclKind::kRemoveEntries},
                                                         {"--set", AclKind::kReplace}});

Result<void> RequireOneAclPath(Arguments operands) {
  if (operands.size() == 1) return {};
  return Error(Code::kInvalidArgument,
               operands.empty() ? "<path> is missing" : "Too many arguments");
}

std::string AclHeading(const Entry& entry) {
  const FileStatus& status = entry.status;
  std::string text = fmt::format("# file: {}\n# owner: {}\n# group: {}\n", entry.shown,
                                 status.owner, status.group);
  if ((status.mode & S_ISVTX) == 0) return text;
  return text + fmt::format("# flags: --{}\n", FormatMode(status.mode).back());
}

std::string AclLines(const Acl& acl) {
  std::string text;
  for (const AclEntry& entry : acl.entries) {
    text += entry.ToString();
    const std::uint8_t effective = acl.EffectivePermissions(entry);
    if (effective != entry.permissions) text += "\t#effective:" + FormatMode(effective).substr(6);
    text += '\n';
  }
  return text + '\n';
}

void BeginShowingAcl(const Item& item, Batch& batch, Visited& visited) {
  visited.text = AclHeading(item.entry);
  if (!item.entry.status.has_acl) {
    visited.text += AclLines(Acl::OfMode(item.entry.status));
    return;
  }
  batch.GetAcl(item.entry.path, [&visited](const Result<Acl>& acl) {
    if (acl) {
      visited.text += AclLines(*acl);
    } else {
      visited.outcome = acl.error();
    }
  });
}

Result<void> RunGetfacl(Shell& shell, const Options& options) {
  if (const Result<void> one = RequireOneAclPath(options.operands()); !one) {
    return shell.Misuse(one.error());
  }
  PipelineOverTrees(shell, ExpandOperands(shell, options.operands()),
                    options.Has("-R") ? Descent::kWhileRead : Descent::kNone, BeginShowingAcl);
  return {};
}

Result<AclChange> AclChangeIn(const Options& options) {
  std::optional<AclKind> kind;
  for (const auto& [flag, meaning] : kSetfaclActions) {
    if (options.Has(flag) && std::exchange(kind, meaning)) {
      return Error(Code::kInvalidArgument, "Specified flags contains both remove and modify flags");
    }
  }
  const Arguments operands = options.operands();
  if (!kind || kind == AclKind::kRemoveAll || kind == AclKind::kRemoveDefault) {
    RETURN_IF_ERROR(RequireOneAclPath(operands));
    if (kind) return AclChange{.kind = *kind};
    return Error(Code::kInvalidArgument, "Expected one of -b, -k, -m, -x or --set options");
  }
  if (operands.size() < 2) {
    return Error(Code::kInvalidArgument, operands.empty() ? "Missing arguments: <acl_spec> <path>"
                                                          : "Missing either <acl_spec> or <path>");
  }
  ASSIGN_OR_RETURN(AclChange change, AclChange::Parse(*kind, operands.front()));
  if (change.entries.empty()) return Error(Code::kInvalidArgument, "Missing <acl_spec> entry");
  RETURN_IF_ERROR(RequireOneAclPath(operands.subspan(1)));
  return change;
}

Result<void> RunSetfacl(Shell& shell, const Options& options) {
  const Result<AclChange> change = AclChangeIn(options);
  if (!change) return shell.Misuse(change.error());
  const bool recursive = options.Has("-R");
  // Only directories have default entries.
  AclChange for_files = *change;
  if (recursive) {
    std::erase_if(for_files.entries,
                  [](const AclEntry& entry) { return entry.scope == AclEntry::Scope::kDefault; });
  }
  const bool skips_files = for_files.entries.empty() && !change->entries.empty();
  PipelineOverTrees(shell, ExpandOperands(shell, options.operands().last(1)),
                    recursive ? Descent::kAll : Descent::kNone,
                    [&](const Item& item, Batch& batch, Visited& visited) {
                      if (item.entry.is_directory()) {
                        batch.ChangeAcl(item.entry.path, *change, visited.Noter());
                      } else if (!skips_files) {
                        batch.ChangeAcl(item.entry.path, for_files, visited.Noter());
                      }
                    });
  return {};
}

}  // namespace

const Subcommand kGetfacl = {
    .name = "-getfacl",
    .synopsis = "[-R] <path>",
    .help =
        "Prints the owner, the group and the access control list, with a directory's default\n"
        "entries. Where the mask takes permissions away, those that remain follow #effective.\n"
        "-R  All that a directory holds, too.",
    .examples = "hdfs dfs -getfacl /data",
    .syntax = {.flags = "-R"},
    .run = RunGetfacl,
};

const Subcommand kSetfacl = {
    .name = "-setfacl",
    .synopsis = "[-R] {-b | -k | -m <entries> | -x <entries> | --set <entries>} <path>",
    .help =
        "Changes an access control list. Entries have commas between, and the form\n"
        "[default:]user|group|mask|other:[NAME]:rwx. What is created in a directory starts with\n"
        "its default entries.\n"
        "-m     Add these entries, or give them new permissions.\n"
        "-x     Remove these entries, which are written without permissions.\n"
        "--set  Replace the access entries, the default ones, or both. The access entries must\n"
        "       include user::, group:: and other::.\n"
        "-k     Remove the default entries.\n"
        "-b     Remove all but the mode.\n"
        "-R     All that a directory holds, too. Files get no default entries.",
    .examples =
        "hdfs dfs -setfacl -R -m group:audit:r-x,default:group:audit:r-x /data\n"
        "hdfs dfs -setfacl -x user:bob /data/report.csv",
    .syntax = {.flags = "-R -b -k -m -x --set"},
    .run = RunSetfacl,
};

}  // namespace weft::cli
