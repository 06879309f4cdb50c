#include "cli/dfs/operands.h"

#include <algorithm>
#include <utility>

#include "cli/files/glob.h"
#include "common/address.h"

namespace weft::cli {
namespace {

std::vector<Item> ItemsIn(const HdfsStore& store, std::vector<Entry> entries) {
  std::vector<Item> items;
  items.reserve(entries.size());
  for (Entry& entry : entries) items.push_back({.store = store, .entry = std::move(entry)});
  return items;
}

}  // namespace

Result<std::vector<Item>> ExpandOperand(Shell& shell, const std::string& operand) {
  ASSIGN_OR_RETURN(const Location location, shell.Locate(operand));
  const HdfsStore store(*location.fs);
  ASSIGN_OR_RETURN(auto matches, Glob(store, location.fs->home_directory(), location.path));
  if (matches.empty()) return PathError(Code::kNotFound, {.shown = operand});
  for (Entry& match : matches) match.shown.insert(0, location.prefix);
  return ItemsIn(store, std::move(matches));
}

std::vector<Item> ExpandOperands(Shell& shell, Arguments operands) {
  const std::string home = ".";
  std::vector<Item> items;
  for (const std::string& operand : operands.empty() ? Arguments(&home, 1) : operands) {
    if (Result<std::vector<Item>> matches = ExpandOperand(shell, operand)) {
      std::ranges::move(*matches, std::back_inserter(items));
    } else {
      shell.Report(matches.error());
    }
  }
  return items;
}

Result<Item> ExpandDestination(Shell& shell, const std::string& operand) {
  ASSIGN_OR_RETURN(std::vector<Item> matches, ExpandOperand(shell, operand));
  if (matches.size() > 1) return Fail(Code::kInvalidArgument, "`{}': Too many matches", operand);
  return std::move(matches.front());
}

Result<void> RequireNamedCluster(const Config& config, const std::string& operand) {
  if (config.Find("fs.defaultFS") || !Uri::Parse(operand).scheme.empty()) return {};
  return Fail(Code::kInvalidArgument,
              "`{}': fs.defaultFS is not set, so this could mean a local path. Name the cluster "
              "in core-site.xml, or with -fs hdfs://HOST[:PORT]",
              operand);
}

void ForEachExisting(Shell& shell, const std::vector<Item>& items, const Visit& visit) {
  for (const Item& item : items) {
    shell.Report(item.entry.exists ? visit(item) : PathError(Code::kNotFound, item.entry));
  }
}

Result<std::vector<Item>> ChildrenOf(const Item& directory) {
  ASSIGN_OR_RETURN(auto children, directory.store.Children(directory.entry));
  return ItemsIn(directory.store, std::move(children));
}

}  // namespace weft::cli
