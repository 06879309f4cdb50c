#include "datanode/store/volume_writer.h"

namespace weft::datanode {

VolumeWriter::VolumeWriter(std::shared_ptr<Volume> volume, std::shared_ptr<OpenReplica> replica,
                           OpenReplica::Tenure tenure)
    : volume_(std::move(volume)),
      replica_(std::move(replica)),
      tenure_(tenure),
      checksum_(replica_->label().content.checksum) {}

VolumeWriter::~VolumeWriter() {
  replica_->Release(tenure_);
  volume_->Dismiss(*this);
}

Result<void> VolumeWriter::Sync() {
  RETURN_IF_ERROR(replica_->Sync(tenure_));
  return volume_->health()->RequireService();
}

Result<void> VolumeWriter::Reveal() {
  const std::scoped_lock lock(mutex_);
  if (!installer_) {
    return Fail(Code::kInvalidArgument, "blk_{} is not temporary", replica_->block().id);
  }
  RETURN_IF_ERROR(Install(ReplicaState::kBeingWritten));
  return {};
}

Result<ReplicaInfo> VolumeWriter::Finalize() {
  const std::scoped_lock lock(mutex_);
  if (installer_) return Install(ReplicaState::kFinalized);
  const auto held = volume_->commons_->locks.Lock(replica_->block(), volume_->health());
  return volume_->Finalize(*this, replica_->info().stamp);
}

Result<ReplicaInfo> VolumeWriter::Install(ReplicaState state) {
  ASSIGN_OR_RETURN(const ReplicaInfo installed, installer_(*this, state));
  installer_ = nullptr;
  return installed;
}

}  // namespace weft::datanode
