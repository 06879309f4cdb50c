#include "datanode/store/loose_files.h"

#include <utility>

namespace weft::datanode {
namespace {

constexpr std::size_t kFilesPerSweep = 256;

}  // namespace

LooseFiles::Claim::Claim(Claim&& other) noexcept
    : owner_(std::exchange(other.owner_, nullptr)), key_(std::move(other.key_)) {}

LooseFiles::Claim::~Claim() {
  if (owner_ == nullptr) return;
  const std::scoped_lock lock(owner_->mutex_);
  owner_->claimed_.erase(key_);
}

std::optional<LooseFiles::Claim> LooseFiles::TryClaim(const FileKey& key) {
  const std::scoped_lock lock(mutex_);
  if (!claimed_.insert(key).second) return std::nullopt;
  return std::make_optional<Claim>(*this, key);
}

// Only the holder of a claim can give the files to a row, so for it a no stays a no.
Result<bool> LooseFiles::IsOwned(const FileKey& key) {
  ASSIGN_OR_RETURN(const auto row, index_.Find(key.block));
  return row && row->FilesOf(key.block) == key;
}

Result<LooseFiles::Fresh> LooseFiles::Create(const BlockKey& block, ec::ChecksumSpec checksum) {
  for (FileKey key{block};; ++key.edition) {
    std::optional<Claim> claim = TryClaim(key);
    if (!claim) continue;
    ASSIGN_OR_RETURN(const bool owned, IsOwned(key));
    if (owned) continue;
    RETURN_IF_ERROR(index_.MarkLoose(key));
    ASSIGN_OR_RETURN(Regions files, files_.Create(key, checksum));
    return Fresh{*std::move(claim), std::move(files)};
  }
}

bool LooseFiles::RemoveDeleted(const std::vector<FileKey>& keys) {
  if (keys.empty()) return true;
  std::vector<Claim> claims;
  std::vector<FileKey> claimed;
  for (const FileKey& key : keys) {
    std::optional<Claim> claim = TryClaim(key);
    if (!claim) continue;
    claims.push_back(*std::move(claim));
    claimed.push_back(key);
  }
  return files_.Remove(claimed) && index_.UnmarkLoose(claimed) && claimed.size() == keys.size();
}

Result<bool> LooseFiles::Sweep(const std::atomic<bool>& stop) {
  std::unique_lock lock(mutex_);
  const std::size_t in_use = claimed_.size();
  lock.unlock();
  ASSIGN_OR_RETURN(const auto marked, index_.Loose(in_use + kFilesPerSweep));
  Result<bool> outcome = marked.empty();
  for (const FileKey& key : marked) {
    if (stop) break;
    const std::optional<Claim> claim = TryClaim(key);
    if (!claim) continue;
    ASSIGN_OR_RETURN(const bool still_loose, index_.IsLoose(key));
    if (!still_loose) continue;
    // Should a damaged index hold both a mark and a row, the row wins.
    ASSIGN_OR_RETURN(const bool owned, IsOwned(key));
    // A commit that failed could surface after a crash and own the files; a synced one buries it.
    if (!owned) RETURN_IF_ERROR(index_.MarkLoose(key));
    if (const auto removed = owned ? Result<void>() : files_.Remove({key}); !removed) {
      outcome = removed.error();
      continue;
    }
    RETURN_IF_ERROR(index_.UnmarkLoose({key}));
  }
  return outcome;
}

}  // namespace weft::datanode
