#include "power/datanode_story.h"

#include <absl/cleanup/cleanup.h>

#include "datanode/store/move_batch.h"
#include "unit/datanode/store/store_fixture.h"

namespace weft::test::power {

using datanode::store_test::kStorePool;
using datanode::store_test::Named;
using datanode::store_test::Restamp;
using datanode::store_test::Send;

Result<void> DataNodeStory::Prepare(const std::string& root, Stage& /*stage*/) {
  RETURN_IF_ERROR(ledger().OpenStore(root));
  return {};
}

Result<void> DataNodeStory::Play(const std::string& root, Stage& stage) {
  root_ = root;
  stage_ = &stage;
  disk_ = 0;
  const absl::Cleanup stop = [this] {
    writer_.reset();
    store_.reset();
  };
  RETURN_IF_ERROR(Restart());
  return Work();
}

Result<void> DataNodeStory::Restart() {
  writer_.reset();
  store_.reset();
  ASSIGN_OR_RETURN(store_, ledger().OpenStore(root_));
  disks_ = store_->Usage();
  Note([uuid = store_->uuid()](ReplicaLedger& ledger) {
    if (ledger.uuid.empty()) ledger.uuid = uuid;
  });
  RETURN_IF_ERROR(ledger().CheckStore(*store_));
  return RecoverLeftovers();
}

Result<void> DataNodeStory::RecoverLeftovers() {
  const std::int64_t current = id_;
  for (const ReplicaLedger before = ledger(); const auto& [id, versions] : before.possible) {
    id_ = id;
    ASSIGN_OR_RETURN(const Version found, ReadVersion(*store_, id));
    if (found.stamp == 0) continue;
    if (found.is_finalized) {
      // It is reported as it stands, and the NameNode counts on that.
      Note([&](ReplicaLedger& ledger) { ledger.possible[id_] = {found}; });
    } else {
      RETURN_IF_ERROR(Settle(found.bytes.size()));
    }
  }
  id_ = current;
  return {};
}

Result<void> DataNodeStory::Register() {
  const std::uint64_t epoch = ++counter_;
  return stage_->Try([&]() -> Result<void> {
    RETURN_IF_ERROR(store_->Join("cluster"));
    Note([](ReplicaLedger& ledger) { ledger.cluster_id = "cluster"; });
    RETURN_IF_ERROR(store_->AcceptEpoch(kStorePool, Epoch(epoch)));
    Note([&](ReplicaLedger& ledger) { ledger.epoch = epoch; });
    return {};
  });
}

Result<void> DataNodeStory::Become(const Version& next, const std::function<Result<void>()>& step) {
  Note([&](ReplicaLedger& ledger) { ledger.possible[id_].push_back(next); });
  return stage_->Try([&]() -> Result<void> {
    RETURN_IF_ERROR(step());
    Note([&](ReplicaLedger& ledger) { ledger.possible[id_] = {next}; });
    return {};
  });
}

Result<void> DataNodeStory::Create(const Version& next, bool temporary) {
  writer_.reset();
  ASSIGN_OR_RETURN(writer_, store_->Create({.name = Named(id_, next.stamp),
                                            .disk_id = disks_.at(disk_).disk_id,
                                            .temporary = temporary}));
  return Send(*writer_, next.bytes);
}

Result<void> DataNodeStory::Begin(std::size_t length) {
  id_ = static_cast<std::int64_t>(++counter_);
  const Version empty{.stamp = counter_};
  RETURN_IF_ERROR(Become(empty, [&] { return Create(empty, /*temporary=*/false); }));
  return Append(length);
}

Result<void> DataNodeStory::Append(std::size_t length) {
  Version next = version();
  const std::size_t from = RoundDown(next.bytes.size(), writer_->checksum().chunk_bytes);
  next.bytes += Pattern(length, ++counter_);
  return Become(next, [&] { return Send(*writer_, next.bytes, from); });
}

Result<void> DataNodeStory::Hsync() {
  Version next = version();
  next.synced = next.bytes.size();
  return Become(next, [&] { return writer_->Sync(); });
}

Result<void> DataNodeStory::Close() {
  Version next = version();
  next.is_finalized = true;
  return Become(next, [&]() -> Result<void> {
    RETURN_IF_ERROR(writer_->Finalize());
    return {};
  });
}

Result<void> DataNodeStory::Put(std::size_t length) {
  RETURN_IF_ERROR(Begin(length));
  return Close();
}

Result<void> DataNodeStory::Reopen(bool new_stamp) {
  const Version old = version();
  const Version next{
      .stamp = new_stamp ? ++counter_ : old.stamp, .bytes = old.bytes, .synced = old.bytes.size()};
  datanode::Reopening request = Restamp(id_, old.stamp, next.stamp, old.bytes.size());
  request.exact_length = old.is_finalized;
  return Become(next, [&]() -> Result<void> {
    ASSIGN_OR_RETURN(writer_, store_->Reopen(request));
    return {};
  });
}

Result<void> DataNodeStory::RecoverClose() {
  const Version old = version();
  const Version next{.stamp = ++counter_, .bytes = old.bytes, .is_finalized = true};
  return Become(next, [&]() -> Result<void> {
    RETURN_IF_ERROR(store_->RecoverClose(Restamp(id_, old.stamp, next.stamp, old.bytes.size())));
    return {};
  });
}

Result<void> DataNodeStory::Settle(std::size_t length) {
  ASSIGN_OR_RETURN(const Version old, ReadVersion(*store_, id_));
  const Version next{
      .stamp = ++counter_, .bytes = old.bytes.substr(0, length), .is_finalized = true};
  return Become(next, [&]() -> Result<void> {
    RETURN_IF_ERROR(store_->Fence(Named(id_, old.stamp), GenerationStamp(next.stamp)));
    RETURN_IF_ERROR(store_->Settle(Named(id_, next.stamp), length));
    return {};
  });
}

Result<void> DataNodeStory::Replace(std::size_t length, bool finalize) {
  const Version next{.stamp = ++counter_,
                     .bytes = Pattern(length, counter_),
                     .is_finalized = finalize,
                     .synced = length};
  return Become(next, [&]() -> Result<void> {
    RETURN_IF_ERROR(Create(next, /*temporary=*/true));
    if (!finalize) return writer_->Reveal();
    RETURN_IF_ERROR(writer_->Finalize());
    return {};
  });
}

// The ledger stays as it is: wherever a replica is, it must be there.
Result<void> DataNodeStory::MoveAllTo(std::size_t disk) {
  return stage_->Try([&]() -> Result<void> {
    ASSIGN_OR_RETURN(const auto batch,
                     store_->BeginMove(disks_.at(disk_).disk_id, disks_.at(disk).disk_id));
    ASSIGN_OR_RETURN(const auto blocks, batch->Blocks({}, SIZE_MAX));
    for (const datanode::BlockKey& block : blocks) {
      ASSIGN_OR_RETURN(const auto original, batch->Open(block));
      if (!original) continue;
      RETURN_IF_ERROR(batch->Copy(*original, [](std::size_t) { return Result<void>(); }));
    }
    RETURN_IF_ERROR(batch->Finish());
    return {};
  });
}

Result<void> DataNodeStory::Delete(std::int64_t id) {
  id_ = id;
  return Become({},
                [&] { return store_->Delete(disks_.at(disk_).disk_id, {Named(id, counter_)}); });
}

}  // namespace weft::test::power
