// The system calls that change files. A program that is linked with `--wrap` for each, as
// power_test is, has Weft's calls and RocksDB's come here.

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdarg>
#include <filesystem>

#include "support/power/file_layer.h"

namespace {

using weft::test::power::Call;
using weft::test::power::FileLayer;

std::string PathOf(int fd) {
  std::error_code closed;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), closed);
}

int ChangeUnderLayer(Call call, const std::string& path, const std::function<int()>& change) {
  FileLayer* const layer = FileLayer::Over(path);
  return layer ? layer->Change(call, path, change) : change();
}

}  // namespace

extern "C" {

ssize_t __real_write(int fd, const void* bytes, size_t length);
ssize_t __real_pwrite(int fd, const void* bytes, size_t length, off_t offset);
int __real_open(const char* path, int flags, ...);
int __real_mkdir(const char* path, mode_t mode);
int __real_link(const char* from, const char* to);
int __real_rename(const char* from, const char* to);
int __real_renameat2(int from_base, const char* from, int to_base, const char* to, unsigned flags);
int __real_unlink(const char* path);
int __real_ftruncate(int fd, off_t size);
int __real_statvfs(const char* path, struct statvfs* volume);
int __real_usleep(useconds_t micros);

// No sync reaches the device, which would only slow the tests.
int __wrap_fsync(int fd) {
  const std::string path = PathOf(fd);
  FileLayer* const layer = FileLayer::Over(path);
  return layer ? layer->Sync(fd, path) : 0;
}

int __wrap_fdatasync(int fd) { return __wrap_fsync(fd); }

int __wrap_sync_file_range(int /*fd*/, off_t /*offset*/, off_t /*length*/, unsigned /*flags*/) {
  return 0;
}

ssize_t __wrap_write(int fd, const void* bytes, size_t length) {
  const auto store = [&](size_t count) { return __real_write(fd, bytes, count); };
  const std::string path = PathOf(fd);
  FileLayer* const layer = FileLayer::Over(path);
  return layer ? layer->Write(fd, path, lseek(fd, 0, SEEK_CUR), length, store) : store(length);
}

ssize_t __wrap_pwrite(int fd, const void* bytes, size_t length, off_t offset) {
  const auto store = [&](size_t count) { return __real_pwrite(fd, bytes, count, offset); };
  const std::string path = PathOf(fd);
  FileLayer* const layer = FileLayer::Over(path);
  return layer ? layer->Write(fd, path, offset, length, store) : store(length);
}

int __wrap_open(const char* path, int flags, ...) {
  if ((flags & O_CREAT) == 0) return __real_open(path, flags);
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = va_arg(arguments, mode_t);
  va_end(arguments);
  const Call call = access(path, F_OK) == 0 ? Call::kShrink : Call::kCreate;
  return ChangeUnderLayer(call, path, [&] { return __real_open(path, flags, mode); });
}

int __wrap_mkdir(const char* path, mode_t mode) {
  if (access(path, F_OK) == 0) return __real_mkdir(path, mode);
  return ChangeUnderLayer(Call::kCreate, path, [&] { return __real_mkdir(path, mode); });
}

int __wrap_link(const char* from, const char* to) {
  return ChangeUnderLayer(Call::kCreate, to, [&] { return __real_link(from, to); });
}

int __wrap_rename(const char* from, const char* to) {
  return ChangeUnderLayer(Call::kRename, from, [&] { return __real_rename(from, to); });
}

int __wrap_renameat2(int from_base, const char* from, int to_base, const char* to, unsigned flags) {
  return ChangeUnderLayer(Call::kRename, from,
                          [&] { return __real_renameat2(from_base, from, to_base, to, flags); });
}

int __wrap_unlink(const char* path) {
  return ChangeUnderLayer(Call::kShrink, path, [&] { return __real_unlink(path); });
}

int __wrap_ftruncate(int fd, off_t size) {
  return ChangeUnderLayer(Call::kShrink, PathOf(fd), [&] { return __real_ftruncate(fd, size); });
}

int __wrap_statvfs(const char* path, struct statvfs* volume) {
  const FileLayer* const layer = FileLayer::Over(path);
  const bool is_full = layer != nullptr && layer->is_full();
  const int outcome = __real_statvfs(path, volume);
  if (is_full) volume->f_bavail = volume->f_bfree = 0;
  return outcome;
}

// RocksDB rests for a second after each failure of its background work.
int __wrap_usleep(useconds_t micros) { return __real_usleep(micros / 100); }

}  // extern "C"
