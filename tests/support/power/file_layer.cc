#include "support/power/file_layer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <regex>
#include <vector>

#include "common/disk.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

constexpr std::size_t kPageBytes = 4096;

std::mutex layers_mutex;  // Guards layers.
std::vector<FileLayer*> layers;

struct stat StatusOf(int fd) {
  struct stat status{};
  INVARIANT(fstat(fd, &status) == 0, "descriptor {} is not open", fd);
  return status;
}

// It leads to the inode even when that has no name left.
std::string PathThrough(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

Fd OpenToRead(const std::string& path) { return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

std::string_view Describe(Call call) {
  constexpr std::array kVerbs = {"syncing", "writing", "creating", "renaming", "shrinking"};
  return kVerbs.at(static_cast<std::size_t>(call));
}

int FailWith(int error) {
  errno = error;
  return -1;
}

}  // namespace

FileLayer::FileLayer(const std::string& root, Options options)
    : root_(std::filesystem::canonical(root)), options_(std::move(options)) {
  image_.root = Track(OpenToRead(root_));
  Refresh();
  for (auto& [inode, node] : image_.nodes) node.synced = node.latest;
  const std::scoped_lock lock(layers_mutex);
  layers.push_back(this);
}

FileLayer::~FileLayer() {
  const std::scoped_lock lock(layers_mutex);
  std::erase(layers, this);
}

FileLayer* FileLayer::Over(std::string_view path) {
  const std::scoped_lock lock(layers_mutex);
  const auto found = std::ranges::find_if(
      layers, [&](FileLayer* layer) { return path.starts_with(layer->root_); });
  return found == layers.end() ? nullptr : *found;
}

DiskImage FileLayer::Image() {
  const std::scoped_lock lock(mutex_);
  Refresh();
  return image_;
}

std::string FileLayer::struck() const {
  const std::scoped_lock lock(mutex_);
  return struck_;
}

void FileLayer::Mend() {
  const std::scoped_lock lock(mutex_);
  failing_ = false;
}

bool FileLayer::is_full() const {
  const std::scoped_lock lock(mutex_);
  return failing_ && options_.fault.error == ENOSPC;
}

bool FileLayer::Fails(Call call, const std::string& path) {
  const Fault& fault = options_.fault;
  const bool is_full = fault.error == ENOSPC;
  if (!struck_.empty()) {
    return failing_ && (!is_full || call == Call::kWrite || call == Call::kCreate);
  }
  const bool may_strike =
      call == Call::kSync || (fault.at_any_call && (!is_full || call != Call::kShrink));
  if (fault.error == 0 || !may_strike || calls_++ < fault.after) return false;
  struck_ = fmt::format("{} .{}", Describe(call), path.substr(root_.size()));
  failing_ = fault.lasts;
  return true;
}

int FileLayer::Sync(int fd, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const Inode inode = Track(OpenToRead(PathThrough(fd)));
  if (options_.before_sync) {
    Refresh();
    options_.before_sync("." + path.substr(root_.size()), image_);
  }
  Tracked& tracked = tracked_.at(inode);
  if (Fails(Call::kSync, path)) {
    tracked.lost_pages.merge(std::exchange(tracked.dirty_pages, {}));
    return FailWith(options_.fault.error);
  }
  const std::string& dropped = options_.dropped_syncs;
  if (!dropped.empty() && std::regex_search(path, std::regex(dropped))) return 0;

  Node& node = image_.nodes.at(inode);
  node.is_directory ? ReadNames(inode) : ReadBytes(inode);
  tracked.dirty_pages.clear();
  const Contents before = std::exchange(node.synced, node.latest);
  if (tracked.lost_pages.empty()) return 0;
  std::string stored = *node.latest.bytes;
  std::string old = *before.bytes;
  old.resize(stored.size());
  for (const std::size_t page : tracked.lost_pages) {
    const std::size_t at = page * kPageBytes;
    if (at < old.size()) old.copy(&stored[at], kPageBytes, at);
  }
  node.synced.bytes = std::make_shared<std::string>(std::move(stored));
  return 0;
}

ssize_t FileLayer::Write(int fd, const std::string& path, off_t offset, std::size_t length,
                         const std::function<ssize_t(std::size_t)>& write) {
  const std::scoped_lock lock(mutex_);
  Tracked& tracked = tracked_.at(Track(OpenToRead(PathThrough(fd))));
  const bool fails = Fails(Call::kWrite, path);
  const ssize_t count = write(fails ? length / 2 : length);
  tracked.was_written = true;
  if (count > 0) {
    for (std::size_t page = offset / kPageBytes;
         page * kPageBytes < static_cast<std::size_t>(offset + count); ++page) {
      tracked.dirty_pages.insert(page);
      tracked.lost_pages.erase(page);
    }
  }
  return fails ? FailWith(options_.fault.error) : count;
}

int FileLayer::Change(Call call, const std::string& path, const std::function<int()>& change) {
  const std::scoped_lock lock(mutex_);
  return Fails(call, path) ? FailWith(options_.fault.error) : change();
}

Inode FileLayer::Track(Fd fd) {
  const struct stat status = StatusOf(fd.get());
  if (tracked_.try_emplace(status.st_ino, Tracked{.pin = std::move(fd)}).second) {
    image_.nodes[status.st_ino].is_directory = S_ISDIR(status.st_mode);
  }
  return status.st_ino;
}

void FileLayer::Refresh() {
  // Reading a directory may find more.
  for (std::size_t known = 0; known != tracked_.size();) {
    known = tracked_.size();
    for (const auto& [inode, node] : image_.nodes) {
      node.is_directory ? ReadNames(inode) : ReadBytes(inode);
    }
  }
}

void FileLayer::ReadNames(Inode inode) {
  const Fd& pin = tracked_.at(inode).pin;
  std::map<std::string, Inode>& names = image_.nodes.at(inode).latest.names;
  names.clear();
  // The removal of a whole tree is not held back, so anything may vanish.
  const auto listed = LocalDisk().List(PathThrough(pin.get()));
  if (!listed && listed.error().code() == Code::kNotFound) return;
  for (const std::string& name : Must(listed)) {
    Fd child(openat(pin.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!child.valid() && errno == ENOENT) continue;
    names[name] = Track(std::move(child));
  }
}

void FileLayer::ReadBytes(Inode inode) {
  Tracked& tracked = tracked_.at(inode);
  std::shared_ptr<const std::string>& bytes = image_.nodes.at(inode).latest.bytes;
  const auto size = static_cast<std::size_t>(StatusOf(tracked.pin.get()).st_size);
  if (!std::exchange(tracked.was_written, false) && size == bytes->size()) return;
  bytes = std::make_shared<std::string>(
      Must(ReadWholeFile(LocalDisk(), PathThrough(tracked.pin.get()))));
}

}  // namespace weft::test::power
