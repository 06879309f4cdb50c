#pragma once

#include <functional>
#include <memory>

#include "datanode/store/volume.h"

namespace weft::datanode {

/// One tenure of an open replica.
class VolumeWriter final : public ReplicaWriter {
 public:
  /// Has a temporary replica take effect, in the given state.
  using Installer = std::function<Result<ReplicaInfo>(VolumeWriter&, ReplicaState)>;

  VolumeWriter(std::shared_ptr<Volume> volume, std::shared_ptr<OpenReplica> replica,
               OpenReplica::Tenure tenure);
  ~VolumeWriter() override;

  Volume& volume() const { return *volume_; }
  const std::shared_ptr<OpenReplica>& replica() const { return replica_; }
  OpenReplica::Tenure tenure() const { return tenure_; }
  /// For a temporary replica, before the writer is handed out.
  void SetInstaller(Installer installer) { installer_ = std::move(installer); }

  Result<void> Append(std::uint64_t offset, ByteView data, ByteView sums) override {
    return replica_->Append(tenure_, offset, data, sums);
  }
  void SetVisibleLength(std::uint64_t length) override {
    replica_->SetVisibleLength(tenure_, length);
  }
  Result<void> Sync() override;
  Result<void> Reveal() override;
  Result<ReplicaInfo> Finalize() override;
  std::uint64_t length() const override { return replica_->info().length; }
  ec::ChecksumSpec checksum() const override { return checksum_; }

 private:
  Result<ReplicaInfo> Install(ReplicaState state);

  const std::shared_ptr<Volume> volume_;
  const std::shared_ptr<OpenReplica> replica_;
  const OpenReplica::Tenure tenure_;
  const ec::ChecksumSpec checksum_;
  std::mutex mutex_;  // Guards installer_, which is empty unless the replica is temporary.
  Installer installer_;
};

}  // namespace weft::datanode
