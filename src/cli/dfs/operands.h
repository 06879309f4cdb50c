#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/files/hdfs_store.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// A path in a cluster that an operand stands for.
struct Item {
  HdfsStore store;
  Entry entry;

  const FileSystem& fs() const { return store.fs(); }
};

/// What one operand matches; see Glob. Fails with kNotFound if wildcards match nothing.
Result<std::vector<Item>> ExpandOperand(Shell& shell, const std::string& operand);

/// What the operands match, or with none, the home directory. Reports those that fail.
std::vector<Item> ExpandOperands(Shell& shell, Arguments operands);

/// The one path that an operand matches.
Result<Item> ExpandDestination(Shell& shell, const std::string& operand);

/// For what destroys data. Where `fs.defaultFS` is unset, Hadoop takes a path for a local one, so
/// the user may not mean the cluster on loopback.
Result<void> RequireNamedCluster(const Config& config, const std::string& operand);

using Visit = std::function<Result<void>(const Item&)>;

/// Visits each item that exists. Reports the others, and each failure, and carries on.
void ForEachExisting(Shell& shell, const std::vector<Item>& items, const Visit& visit);

/// A directory's entries, in the NameNode's order.
Result<std::vector<Item>> ChildrenOf(const Item& directory);

}  // namespace weft::cli
