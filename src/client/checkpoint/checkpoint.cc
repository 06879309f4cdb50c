#include "client/checkpoint/checkpoint.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "common/format_version.h"
#include "common/log.h"

namespace weft::client {
namespace {

bool IsPlainFileName(std::string_view name) {
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

Result<void> UnpackFiles(Checkpoint& checkpoint, Disk& disk, const std::string& directory,
                         const KeepGoing& keep_going) {
  RETURN_IF_ERROR(disk.CreateDirectories(directory));
  const auto& files = checkpoint.manifest().files();
  for (int i = 0; i < files.size(); ++i) {
    ASSIGN_OR_RETURN(const auto file,
                     disk.Open(directory + "/" + files[i].name(), OpenMode::kCreateNew));
    const auto write = [&file](std::uint64_t offset, const std::string& chunk) {
      return file->WriteAt(offset, AsBytes(chunk));
    };
    RETURN_IF_ERROR(ReadChunks(checkpoint, i, keep_going, write));
    RETURN_IF_ERROR(file->Sync());
  }
  return disk.SyncDirectory(directory);
}

}  // namespace

std::size_t ChunkBytesAt(const proto::CheckpointManifest::File& file, std::uint64_t offset) {
  return std::min<std::uint64_t>(kCheckpointChunkBytes, file.bytes() - offset);
}

Result<void> CheckCheckpointVersion(std::uint32_t version) {
  return CheckVersion("the checkpoint", version, kCheckpointVersion);
}

Result<void> CheckManifest(const proto::CheckpointManifest& manifest) {
  RETURN_IF_ERROR(CheckCheckpointVersion(manifest.version()));
  if (manifest.origin().cluster_id().empty() || manifest.origin().pool_id().empty()) {
    return Fail(Code::kProtocol, "the checkpoint names no cluster");
  }
  for (const auto& file : manifest.files()) {
    if (!IsPlainFileName(file.name())) {
      return Fail(Code::kProtocol, "the checkpoint lists '{}', which is no plain file name",
                  file.name());
    }
  }
  return {};
}

Result<void> ReadChunks(Checkpoint& checkpoint, int file, const KeepGoing& keep_going,
                        const std::function<Result<void>(std::uint64_t, std::string)>& take) {
  const std::uint64_t size = checkpoint.manifest().files(file).bytes();
  for (std::uint64_t offset = 0; offset < size; offset += kCheckpointChunkBytes) {
    if (keep_going) RETURN_IF_ERROR(keep_going());
    ASSIGN_OR_RETURN(std::string chunk, checkpoint.ReadChunk(file, offset));
    RETURN_IF_ERROR(take(offset, std::move(chunk)));
  }
  return {};
}

Result<void> Unpack(Checkpoint& checkpoint, Disk& disk, const std::string& directory,
                    const KeepGoing& keep_going) {
  RETURN_IF_ERROR(disk.Remove(directory));
  Result<void> unpacked = UnpackFiles(checkpoint, disk, directory, keep_going);
  if (!unpacked) RemoveLeftover(disk, directory);
  return unpacked;
}

void RemoveLeftover(Disk& disk, const std::string& path) {
  if (const Result<void> removed = disk.Remove(path); !removed) {
    LogWarning("{}", removed.error().message());
  }
}

}  // namespace weft::client
