#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/session.h"
#include "client/write/pipeline.h"
#include "hadoop/client_namenode.pb.h"

namespace weft::client {

/// A file under construction, as the NameNode knows it. Holds the lease while it lives.
class OpenFile {
 public:
  OpenFile(std::shared_ptr<Session> session, std::string path, const hadoop::FileStatus& status);

  /// Commits the last block and allocates the next, away from excluded nodes if it can.
  Result<hadoop::LocatedBlock> AddBlock();
  /// Gives back a block that holds nothing.
  Result<void> AbandonBlock(const hadoop::ExtendedBlock& block);
  /// Notes a block that its DataNodes have finalized, for the next AddBlock or Complete to commit.
  void FinishBlock(hadoop::ExtendedBlock block) { last_block_ = std::move(block); }
  /// hflush's and hsync's call: the last block has at least so many bytes.
  Result<void> RecordLength(std::uint64_t last_block_bytes);
  Result<void> Complete();

  /// What a writer that has failed with `error` should say. DataNodes just hang up on one that has
  /// lost its lease, so only the NameNode can tell.
  Error Diagnose(const Error& error);

  /// Keeps a node that failed out of this file's next blocks, for a while.
  void Exclude(const hadoop::DatanodeInfo& node, const Error& cause);

  /// Whether the node takes a connection at once.
  bool Listens(const hadoop::DatanodeInfo& node) const;
  /// For when too few nodes are left: ends the exclusion of those that listen again.
  void ReadmitRestartedNodes();
  /// Logs that a group was stored without so many blocks, unless an earlier one lacked as many.
  void WarnOfLosses(std::size_t lost, int parity_units, std::string_view causes);

  struct Newcomer {
    Target target;
    hadoop::Token token;  ///< For copying the block to it.
  };
  /// Another DataNode for the pipeline of `block`, never one of `barred`.
  Result<Newcomer> FindNewcomer(const hadoop::ExtendedBlock& block,
                                std::span<const Target> pipeline, std::span<const Target> barred);

  /// A new generation stamp and tokens for `block`. They count only after UpdatePipeline.
  Result<hadoop::LocatedBlock> IssueStamp(const hadoop::ExtendedBlock& block);
  /// Makes replicas without the new stamp stale. A group's `targets` are in index order, with null
  /// for a block that is not being written.
  Result<void> UpdatePipeline(const hadoop::ExtendedBlock& block, std::uint64_t new_stamp,
                              std::span<const Target* const> targets);

  /// How to create `block` on `targets`.
  PipelineSetup SetupFor(hadoop::ExtendedBlock block, const hadoop::Token& token,
                         std::vector<Target> targets) const;
  Result<Pipelines> OpenPipelines(std::span<const PipelineSetup> setups);

  const std::string& path() const { return path_; }
  std::uint64_t inode_id() const { return file_id_; }
  const TransferContext& transfer() const { return *session_->transfer; }
  const FileSettings& settings() const { return session_->settings; }
  std::uint64_t block_bytes() const { return block_bytes_; }
  std::size_t replication() const { return replication_; }

 private:
  struct Exclusion {
    hadoop::DatanodeInfo node;
    Instant expiry;
    bool hung = false;  // Such a node listens too, and would cost another timeout.
  };

  void ExpireExclusions();
  Result<hadoop::LocatedBlock> RequestBlock();
  hadoop::FsyncRequest FsyncRequest() const;
  template <typename Response>
  Result<Response> CallPatiently(std::string_view method, const NameNode::Message& request,
                                 CallKind kind);
  const std::string& client_name() const { return session_->transfer->client_name; }
  const Clock& clock() const { return session_->transfer->clock; }

  const std::shared_ptr<Session> session_;
  Lease::Share lease_;
  const std::string path_;
  const std::uint64_t file_id_;
  const std::uint64_t block_bytes_;
  const std::size_t replication_;
  std::optional<hadoop::ExtendedBlock> last_block_;
  std::vector<Exclusion> excluded_;
  std::size_t most_lost_ = 0;
};

}  // namespace weft::client
