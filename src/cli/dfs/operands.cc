#include "cli/dfs/operands.h"

#include <algorithm>
#include <utility>

#include "cli/files/glob.h"
#include "cli/files/hdfs_store.h"
#include "cli/files/local_store.h"
#include "common/address.h"

namespace weft::cli {
namespace {

/// An operand, split from the store that it is in.
struct OperandPlace {
  std::shared_ptr<const Store> store;
  std::string base;
  std::string prefix;
  std::string path;
};

Result<OperandPlace> PlaceOf(Shell& shell, const std::string& operand, Reach reach) {
  if (reach == Reach::kAlsoLocal && Uri::Parse(operand).scheme == "file") {
    ASSIGN_OR_RETURN(const std::string path, LocalPath(operand));
    if (!path.starts_with('/')) {
      return Fail(Code::kInvalidPath, "`{}': Expected an absolute path", operand);
    }
    return OperandPlace{.store = std::make_shared<LocalStore>(/*name_owners=*/true),
                        .base = "/",
                        .prefix = operand.substr(0, operand.size() - path.size()),
                        .path = path};
  }
  ASSIGN_OR_RETURN(const Location location, shell.Locate(operand));
  return OperandPlace{.store = std::make_shared<HdfsStore>(*location.fs),
                      .base = location.fs->home_directory(),
                      .prefix = location.prefix,
                      .path = location.path};
}

std::vector<Item> ItemsIn(const std::shared_ptr<const Store>& store, std::vector<Entry> entries) {
  std::vector<Item> items;
  items.reserve(entries.size());
  for (Entry& entry : entries) items.push_back({.store = store, .entry = std::move(entry)});
  return items;
}

}  // namespace

Result<std::vector<Item>> ExpandOperand(Shell& shell, const std::string& operand, Reach reach) {
  ASSIGN_OR_RETURN(const OperandPlace place, PlaceOf(shell, operand, reach));
  ASSIGN_OR_RETURN(auto matches, Glob(*place.store, place.base, place.path));
  if (matches.empty()) return PathError(Code::kNotFound, {.shown = operand});
  for (Entry& match : matches) match.shown.insert(0, place.prefix);
  return ItemsIn(place.store, std::move(matches));
}

std::vector<Item> ExpandOperands(Shell& shell, Arguments operands, Reach reach,
                                 Unmatched unmatched) {
  const std::string home = ".";
  std::vector<Item> items;
  for (const std::string& operand : operands.empty() ? Arguments(&home, 1) : operands) {
    if (Result<std::vector<Item>> matches = ExpandOperand(shell, operand, reach)) {
      std::ranges::move(*matches, std::back_inserter(items));
    } else if (unmatched == Unmatched::kFails || matches.error().code() != Code::kNotFound) {
      shell.Report(matches.error());
    }
  }
  return items;
}

Result<Item> ExpandDestination(Shell& shell, const std::string& operand, Reach reach) {
  ASSIGN_OR_RETURN(std::vector<Item> matches, ExpandOperand(shell, operand, reach));
  if (matches.size() > 1) return Fail(Code::kInvalidArgument, "`{}': Too many matches", operand);
  return std::move(matches.front());
}

Result<Item> LookupFile(Shell& shell, const std::string& operand, Reach reach) {
  ASSIGN_OR_RETURN(const OperandPlace place, PlaceOf(shell, operand, reach));
  ASSIGN_OR_RETURN(Entry file, place.store->Lookup(operand, place.path));
  if (!file.exists) return PathError(Code::kNotFound, file);
  RETURN_IF_ERROR(RequireFile(file));
  return Item{.store = place.store, .entry = std::move(file)};
}

Result<Item> LookupLocalOperand(const std::string& operand, bool name_owners) {
  const auto local = std::make_shared<LocalStore>(name_owners);
  ASSIGN_OR_RETURN(Entry entry, local->LookupOperand(operand));
  return Item{.store = local, .entry = std::move(entry)};
}

Result<void> RequireNamedCluster(const Config& config, const std::string& operand) {
  if (config.Find("fs.defaultFS") || !Uri::Parse(operand).scheme.empty()) return {};
  return Fail(Code::kInvalidArgument,
              "`{}': fs.defaultFS is not set, so this could mean a local path. Name the cluster "
              "in core-site.xml, or with -fs hdfs://HOST[:PORT]",
              operand);
}

Result<void> RequireOneCluster(const Item& source, const Item& target) {
  if (source.fs().uri() == target.fs().uri()) return {};
  const std::vector<NameNodeAdmin> theirs = target.fs().AdminOfEachNameNode();
  for (const NameNodeAdmin& ours : source.fs().AdminOfEachNameNode()) {
    if (std::ranges::count(theirs, ours.address, &NameNodeAdmin::address) > 0) return {};
  }
  return Fail(Code::kInvalidArgument, "`{}': Does not match target filesystem", source.entry.shown);
}

bool AreLevel(const Item& first, const Item& second) {
  const auto depth = [](const std::string& path) {
    return path == "/" ? 0 : std::ranges::count(path, '/');
  };
  return first.fs().uri() == second.fs().uri() &&
         depth(first.entry.path) == depth(second.entry.path);
}

void ForEachExisting(Shell& shell, const std::vector<Item>& items, const Visit& visit) {
  for (const Item& item : items) {
    shell.Report(item.entry.exists ? visit(item) : PathError(Code::kNotFound, item.entry));
  }
}

void ForEachInTrees(Shell& shell, const std::vector<Item>& items, Descent descent,
                    const Visit& visit) {
  ForEachExisting(shell, items, [&](const Item& item) -> Result<void> {
    RETURN_IF_ERROR(visit(item));
    if (descent == Descent::kNone || !item.entry.is_directory()) return {};
    if (descent == Descent::kWhileRead && ReaderHasLeft()) return {};
    ASSIGN_OR_RETURN(const auto children, ChildrenOf(item));
    ForEachInTrees(shell, children, descent, visit);
    return {};
  });
}

Result<std::vector<Item>> ChildrenOf(const Item& directory) {
  ASSIGN_OR_RETURN(auto children, directory.store->Children(directory.entry));
  return ItemsIn(directory.store, std::move(children));
}

}  // namespace weft::cli
