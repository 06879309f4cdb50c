#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "datanode/server/outbox.h"
#include "datanode/server/session_context.h"
#include "weft/datanode.pb.h"

namespace weft::datanode {

void DescribeReported(const ReplicaInfo& replica, proto::ReportedReplica& to);

/// One disk's full report to one NameNode. Its slices are read on the disk's own thread, which then
/// wakes the outbox, so no call here waits for the disk.
class DiskReport {
 public:
  DiskReport(const SessionContext& context, std::string pool, std::string disk_id, Outbox& outbox);

  /// A report must not show replicas that an earlier command is about to delete: the NameNode might
  /// count on them and delete the other copies. Nothing tells when they are gone.
  bool awaits_deletions() const;

  /// Has the next slice read, unless that has been done or must wait. Call it before each look at
  /// the outbox.
  void Prepare();
  /// Whether Prepare has found the slice read. It is taken only then, so that it follows all
  /// changes that preceded it: a replica that it lacks may have moved to another disk.
  bool ready() const { return ready_; }
  /// A disk that could not be read is tried again only after this.
  void Retry() { resting_ = false; }

  /// For each change that the NameNode is sent: a slice read before it must not undo it.
  void NoteSent(const ReplicaInfo& change);

  /// The next slice, without its epoch, if it is ready. It must be sent before any other change.
  std::optional<proto::ReportSlice> TakeSlice();

 private:
  using Listing = Result<std::vector<ReplicaInfo>>;

  std::optional<proto::ReportSlice> Merge(const std::vector<ReplicaInfo>& listed);
  void Rest(const Error& cause);

  const SessionContext& context_;
  const std::string pool_;
  const std::string disk_id_;
  Outbox& outbox_;
  const std::uint64_t deletions_before_;

  std::optional<BlockId> after_;
  std::future<Listing> listing_;
  std::map<BlockId, ReplicaInfo> sent_since_;  // Since the listing was asked for.
  bool ready_ = false;
  bool resting_ = false;
  bool has_failed_ = false;
};

/// The replica and the internal block with the highest ids, as far as the disk can be read.
std::vector<ReplicaInfo> NewestReplicas(ReplicaStore& store, const std::string& disk_id,
                                        const std::string& pool);

}  // namespace weft::datanode
