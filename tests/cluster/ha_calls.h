#pragma once

#include <string>
#include <string_view>

#include "cluster/mini_cluster.h"

// What an operator asks one named NameNode. Nothing here is retried or sent on to another.
namespace weft::test {

/// `role` is `Active`, `Standby` or `Observer`.
Result<void> TransitionTo(std::string_view role, const MiniCluster& cluster,
                          const std::string& namenode);

Result<proto::JournalNodeList> JournalMembers(const MiniCluster& cluster,
                                              const std::string& active);

/// `method` is `addJournalNode` or `removeJournalNode`.
Result<void> ChangeJournal(std::string_view method, const MiniCluster& cluster,
                           const std::string& journalnode);

/// Whether the active counts this JournalNode's vote, and knows it to hold `txid`.
bool VotesAndHolds(const MiniCluster& cluster, const std::string& active,
                   const std::string& journalnode, std::uint64_t txid);

/// As a client that knows of no other NameNode, and no state id, would ask.
Result<bool> ExistsOn(const MiniCluster& cluster, const std::string& namenode,
                      const std::string& path);

/// Waits until the running NameNodes have applied the same edits, and compares their digests.
Result<void> AwaitEqualDigests(const MiniCluster& cluster);

}  // namespace weft::test
