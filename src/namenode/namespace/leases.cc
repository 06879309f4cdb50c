#include "namenode/namespace/leases.h"

namespace weft::namenode {

void Leases::Add(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  Holder& holder = holders_[lease.holder];
  holder.renewed = clock_.Now();
  if (holder.files.insert(lease.file).second) ++files_;
}

void Leases::Remove(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  const auto found = holders_.find(lease.holder);
  if (found == holders_.end()) return;
  files_ -= found->second.files.erase(lease.file);
  if (found->second.files.empty()) holders_.erase(found);
}

void Leases::Clear() {
  const std::lock_guard lock(mutex_);
  holders_.clear();
  files_ = 0;
}

void Leases::Renew(const std::string& holder) {
  const std::lock_guard lock(mutex_);
  const auto found = holders_.find(holder);
  if (found != holders_.end()) found->second.renewed = clock_.Now();
}

void Leases::RenewAll() {
  const Instant now = clock_.Now();
  const std::lock_guard lock(mutex_);
  for (auto& [name, holder] : holders_) holder.renewed = now;
}

bool Leases::SilentFor(const std::string& holder, Duration limit) const {
  const std::lock_guard lock(mutex_);
  const auto found = holders_.find(holder);
  return found != holders_.end() && clock_.Now() - found->second.renewed > limit;
}

std::vector<InodeId> Leases::FilesOfHoldersSilentFor(Duration limit) const {
  const Instant now = clock_.Now();
  std::vector<InodeId> files;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, holder] : holders_) {
    if (now - holder.renewed > limit) {
      files.insert(files.end(), holder.files.begin(), holder.files.end());
    }
  }
  return files;
}

Leases::Counts Leases::counts() const {
  const std::lock_guard lock(mutex_);
  return {.holders = holders_.size(), .files = files_};
}

}  // namespace weft::namenode
