#include "namenode/checkpoint/saved_images.h"

#include <map>

#include "client/checkpoint/image.h"
#include "common/log.h"
#include "namenode/checkpoint/local_checkpoint.h"
#include "namenode/checkpoint/origin.h"

namespace weft::namenode {
namespace {

// An image must not take the room that the namespace needs to go on.
constexpr std::uint64_t kRoomLeftByImage = 100 * kMiB;

struct SavedImage {
  std::string path;
  std::int64_t time = 0;
};

// Leaves out, and so never deletes, what is unreadable or another namespace's.
Result<std::map<Position, SavedImage>> SavedImagesOf(const proto::CheckpointOrigin& ours,
                                                     const NameDirectory& directory) {
  std::map<Position, SavedImage> images;
  ASSIGN_OR_RETURN(const auto paths, client::ListImages(directory.disk(), directory.images_path()));
  for (const std::string& path : paths) {
    const auto image = client::OpenImage(directory.disk(), path);
    if (!image) continue;
    const proto::CheckpointManifest& manifest = (*image)->manifest();
    if (!client::SameNamespace(manifest.origin(), ours)) continue;
    images[client::PositionOf(manifest.origin())] = {.path = path, .time = manifest.time()};
  }
  return images;
}

Result<bool> HasRecentImage(const CheckpointSource& source,
                            const hadoop::SaveNamespaceRequest& request) {
  if (request.window_seconds() == 0 && request.edits() == 0) return false;
  ASSIGN_OR_RETURN(const proto::NamespaceIdentity identity, source.identity());
  const Position now = source.store.applied();
  ASSIGN_OR_RETURN(const auto images, SavedImagesOf(OriginOf(identity, now), source.directory));
  if (images.empty()) return false;
  const auto& [position, newest] = *images.rbegin();
  const auto age_seconds =
      static_cast<std::uint64_t>(source.clock.UnixMillis() - newest.time) / 1000;
  return age_seconds <= request.window_seconds() &&
         now.txid.value() - position.txid.value() <= request.edits();
}

Result<void> CheckRoomForImage(const proto::CheckpointManifest& manifest,
                               const NameDirectory& directory) {
  std::uint64_t needed = kRoomLeftByImage;
  for (const auto& file : manifest.files()) needed += file.bytes();
  ASSIGN_OR_RETURN(const DiskSpace space, directory.disk().Space(directory.path()));
  if (space.available_bytes >= needed) return {};
  return Fail(Code::kNoSpace, "an image needs {} MiB free in {}, which has {}; use -fetchImage",
              CeilDiv(needed, kMiB), directory.path(), space.available_bytes / kMiB);
}

}  // namespace

Result<bool> SaveImage(const CheckpointSource& source, const hadoop::SaveNamespaceRequest& request,
                       std::size_t retained, const client::KeepGoing& keep_going) {
  ASSIGN_OR_RETURN(const bool recent, HasRecentImage(source, request));
  if (recent) return false;
  const NameDirectory& directory = source.directory;
  ASSIGN_OR_RETURN(const auto checkpoint, TakeCheckpoint(source, keep_going));
  RETURN_IF_ERROR(CheckRoomForImage(checkpoint->manifest(), directory));
  ASSIGN_OR_RETURN(const std::string path, client::WriteImage(*checkpoint, directory.disk(),
                                                              directory.images_path(), keep_going));
  LogInfo("saved the namespace in {}", path);

  ASSIGN_OR_RETURN(auto images, SavedImagesOf(checkpoint->manifest().origin(), directory));
  for (; images.size() > retained; images.erase(images.begin())) {
    const std::string& oldest = images.begin()->second.path;
    if (oldest != path) RETURN_IF_ERROR(directory.disk().Remove(oldest));
  }
  return true;
}

Result<void> RemoveUnfinishedCheckpoints(const NameDirectory& directory) {
  Disk& disk = directory.disk();
  RETURN_IF_ERROR(disk.Remove(directory.outgoing_path()));
  ASSIGN_OR_RETURN(const bool has_images, disk.Exists(directory.images_path()));
  if (!has_images) return {};
  ASSIGN_OR_RETURN(const std::vector<std::string> names, disk.List(directory.images_path()));
  for (const std::string& name : names) {
    if (name.starts_with(client::kImageDraftPrefix)) {
      RETURN_IF_ERROR(disk.Remove(directory.images_path() + "/" + name));
    }
  }
  return {};
}

}  // namespace weft::namenode
