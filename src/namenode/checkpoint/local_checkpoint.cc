#include "namenode/checkpoint/local_checkpoint.h"

#include <rocksdb/sst_file_reader.h>

#include "common/host.h"
#include "daemon/rocks.h"
#include "namenode/checkpoint/origin.h"

namespace weft::namenode {
namespace {

Result<void> VerifyTableFile(const std::string& path) {
  constexpr std::string_view kActivity = "checking the namespace's tables";
  rocksdb::SstFileReader table(RocksOptions(kOfflineStoreBytes));
  RETURN_IF_ERROR(FromRocks(table.Open(path), kActivity));
  return FromRocks(table.VerifyChecksum(), kActivity);
}

class LocalCheckpoint final : public client::Checkpoint {
 public:
  explicit LocalCheckpoint(const NameDirectory& directory)
      : disk_(directory.disk()), path_(directory.outgoing_path() + "/" + RandomUuid()) {}
  ~LocalCheckpoint() override { client::RemoveLeftover(disk_, path_); }

  Result<void> Take(const CheckpointSource& source, const client::KeepGoing& keep_going) {
    ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, source.identity());
    RETURN_IF_ERROR(disk_.CreateDirectories(source.directory.outgoing_path()));
    RETURN_IF_ERROR(source.store.SaveCheckpoint(path_));
    ASSIGN_OR_RETURN(const Position position, ReadPosition());
    manifest_.set_version(client::kCheckpointVersion);
    *manifest_.mutable_origin() = OriginOf(identity, position);
    manifest_.set_time(source.clock.UnixMillis());

    ASSIGN_OR_RETURN(const std::vector<std::string> names, disk_.List(path_));
    for (const std::string& name : names) {
      RETURN_IF_ERROR(keep_going());
      RETURN_IF_ERROR(AddFile(name));
    }
    return {};
  }

  const proto::CheckpointManifest& manifest() const override { return manifest_; }

  Result<std::string> ReadChunk(int file, std::uint64_t offset) override {
    const auto& entry = manifest_.files(file);
    ASSIGN_OR_RETURN(const auto opened, disk_.Open(path_ + "/" + entry.name(), OpenMode::kRead));
    std::string chunk(client::ChunkBytesAt(entry, offset), '\0');
    RETURN_IF_ERROR(opened->ReadAt(offset, AsMutableBytes(chunk)));
    return chunk;
  }

 private:
  Result<Position> ReadPosition() const {
    ASSIGN_OR_RETURN(const auto store, Store::Open(path_, kOfflineStoreBytes));
    return store->applied();
  }

  Result<void> AddFile(const std::string& name) {
    const std::string path = path_ + "/" + name;
    if (name.ends_with(".sst")) RETURN_IF_ERROR(VerifyTableFile(path));
    ASSIGN_OR_RETURN(const auto file, disk_.Open(path, OpenMode::kRead));
    ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
    proto::CheckpointManifest::File& entry = *manifest_.add_files();
    entry.set_name(name);
    entry.set_bytes(size);
    return {};
  }

  Disk& disk_;
  const std::string path_;
  proto::CheckpointManifest manifest_;
};

}  // namespace

Result<std::unique_ptr<client::Checkpoint>> TakeCheckpoint(const CheckpointSource& source,
                                                           const client::KeepGoing& keep_going) {
  auto checkpoint = std::make_unique<LocalCheckpoint>(source.directory);
  RETURN_IF_ERROR(checkpoint->Take(source, keep_going));
  return checkpoint;
}

}  // namespace weft::namenode
