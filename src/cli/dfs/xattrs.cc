// -getfattr and -setfattr.

#include "weft/xattrs.h"

#include "cli/dfs/pipeline.h"
#include "cli/dfs/subcommands.h"
#include "client/xattr_text.h"

namespace weft::cli {
namespace {

using client::XattrEncoding;

/// Of the path, and of the name after `option`, if that was given.
Result<void> CheckXattrWords(const Options& options, std::string_view option) {
  if (options.operands().size() != 1) {
    return Error(Code::kInvalidArgument,
                 options.operands().empty() ? "<path> is missing." : "Too many arguments.");
  }
  return options.Has(option) ? Xattrs::CheckName(options.Value(option)) : Result<void>();
}

std::string XattrLine(const std::string& name, const std::string& value, XattrEncoding encoding) {
  if (value.empty()) return name + '\n';
  return fmt::format("{}={}\n", name, client::EncodeXattrValue(value, encoding));
}

Result<XattrEncoding> CheckGetfattr(const Options& options) {
  const std::string name = options.Has("-e") ? options.Value("-e") : "text";
  const std::optional<XattrEncoding> encoding = client::XattrEncodingNamed(name);
  if (!encoding) {
    return Fail(Code::kInvalidArgument, "Invalid/unsupported encoding option specified: {}", name);
  }
  if (!options.Has("-d") && !options.Has("-n")) {
    return Error(Code::kInvalidArgument, "Must specify '-n name' or '-d' option.");
  }
  RETURN_IF_ERROR(CheckXattrWords(options, "-n"));
  return *encoding;
}

Result<void> RunGetfattr(Shell& shell, const Options& options) {
  const Result<XattrEncoding> encoding = CheckGetfattr(options);
  if (!encoding) return shell.Misuse(encoding.error());
  const std::string name = options.Value("-n");
  const BeginVisit show = [&](const Item& item, Batch& batch, Visited& visited) {
    visited.text = fmt::format("# file: {}\n", item.entry.shown);
    const auto take = [&visited, how = *encoding](const Result<XattrMap>& all) {
      if (!all) {
        visited.outcome = all.error();
        return;
      }
      for (const auto& [key, value] : *all) visited.text += XattrLine(key, value, how);
    };
    if (options.Has("-d")) return batch.GetXattrs(item.entry.path, take);
    batch.GetXattr(item.entry.path, name, [take, &name](const Result<std::string>& value) {
      take(value ? Result<XattrMap>(XattrMap{{name, *value}}) : value.error());
    });
  };
  PipelineOverTrees(shell, ExpandOperands(shell, options.operands()),
                    options.Has("-R") ? Descent::kWhileRead : Descent::kNone, show);
  return {};
}

Result<void> CheckSetfattr(const Options& options) {
  if (options.Has("-n") != options.Has("-x")) {
    return CheckXattrWords(options, options.Has("-n") ? "-n" : "-x");
  }
  return Error(Code::kInvalidArgument, options.Has("-n")
                                           ? "Can not specify both '-n name' and '-x name' option."
                                           : "Must specify '-n name' or '-x name' option.");
}

Result<void> RunSetfattr(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const std::string value, client::DecodeXattrValue(options.Value("-v")));
  if (const Result<void> checked = CheckSetfattr(options); !checked) {
    return shell.Misuse(checked.error());
  }
  PipelineOverTrees(shell, ExpandOperands(shell, options.operands()), Descent::kNone,
                    [&](const Item& item, Batch& batch, Visited& visited) {
                      const std::string& path = item.entry.path;
                      if (options.Has("-x")) {
                        batch.RemoveXattr(path, options.Value("-x"), visited.Noter());
                      } else {
                        batch.SetXattr(path, options.Value("-n"), value, visited.Noter());
                      }
                    });
  return {};
}

}  // namespace

const Subcommand kGetfattr = {
    .name = "-getfattr",
    .synopsis = "[-R] {-n <name> | -d} [-e <encoding>] <path>",
    .help =
        "Prints extended attributes.\n"
        "-n  This one.\n"
        "-d  All that you may see.\n"
        "-e  How to write values: text in double quotes, hex after 0x, or base64 after 0s.\n"
        "-R  All that a directory holds, too.",
    .examples = "hdfs dfs -getfattr -d /data\nhdfs dfs -getfattr -n user.sha1 -e hex /data/a",
    .syntax = {.flags = "-R -d", .valued = "-n -e", .options_anywhere = true},
    .run = RunGetfattr,
};

const Subcommand kSetfattr = {
    .name = "-setfattr",
    .synopsis = "{-n <name> [-v <value>] | -x <name>} <path>",
    .help =
        "Sets or removes an extended attribute. Its name starts with user., or for a superuser\n"
        "with trusted. too.\n"
        "-n  Set this one.\n"
        "-v  To this value: hex after 0x, base64 after 0s, or else text, perhaps in double "
        "quotes.\n"
        "-x  Remove this one.",
    .examples =
        "hdfs dfs -setfattr -n user.source -v camera-7 /data/a\n"
        "hdfs dfs -setfattr -x user.source /data/a",
    .syntax = {.valued = "-n -v -x", .may_be_empty = "-v", .options_anywhere = true},
    .run = RunSetfattr,
};

}  // namespace weft::cli
