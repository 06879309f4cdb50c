#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/files/store.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// Whether an operand may be a `file:` URI.
enum class Reach : std::uint8_t { kClusters, kAlsoLocal };

/// What one operand matches; see Glob. Fails with kNotFound if wildcards match nothing.
Result<std::vector<Item>> ExpandOperand(Shell& shell, const std::string& operand,
                                        Reach reach = Reach::kClusters);

enum class Unmatched : std::uint8_t { kFails, kIgnored };

/// What the operands match, or with none, the home directory. Reports those that fail.
std::vector<Item> ExpandOperands(Shell& shell, Arguments operands, Reach reach = Reach::kClusters,
                                 Unmatched unmatched = Unmatched::kFails);

/// The one path that an operand matches.
Result<Item> ExpandDestination(Shell& shell, const std::string& operand,
                               Reach reach = Reach::kClusters);

/// The file that an operand names, without wildcards. Fails if that is missing or a directory.
Result<Item> LookupFile(Shell& shell, const std::string& operand, Reach reach = Reach::kClusters);

/// A path of this host, without wildcards; see LocalStore.
Result<Item> LookupLocalOperand(const std::string& operand, bool name_owners = false);

/// For what destroys data. Where `fs.defaultFS` is unset, Hadoop takes a path for a local one, so
/// the user may not mean the cluster on loopback.
Result<void> RequireNamedCluster(const Config& config, const std::string& operand);

/// Fails unless both are in one cluster, by whatever URIs they were reached.
Result<void> RequireOneCluster(const Item& source, const Item& target);

/// Whether both are equally deep in one cluster, so that neither holds the other.
bool AreLevel(const Item& first, const Item& second);

using Visit = std::function<Result<void>(const Item&)>;

/// Visits each item that exists. Reports the others, and each failure, and carries on.
void ForEachExisting(Shell& shell, const std::vector<Item>& items, const Visit& visit);

enum class Descent : std::uint8_t {
  kNone,
  kAll,
  kWhileRead,  ///< For a walk that only prints: until ReaderHasLeft.
};

/// The same, and after each directory that did not fail, all that it holds.
void ForEachInTrees(Shell& shell, const std::vector<Item>& items, Descent descent,
                    const Visit& visit);

/// A directory's entries, in the NameNode's order.
Result<std::vector<Item>> ChildrenOf(const Item& directory);

}  // namespace weft::cli
