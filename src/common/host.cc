#include "common/host.h"

#include <grp.h>
#include <pwd.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "common/bytes.h"
#include "common/result.h"

namespace weft {
namespace {

/// Runs a getpwnam_r-like function, growing `storage` until the entry fits.
template <typename Entry, typename Key, typename Lookup>
std::optional<Entry> LookUp(Lookup lookup, Key key, std::string& storage) {
  constexpr std::size_t kMaxEntryBytes = 16 * kMiB;
  for (std::size_t size = 4 * kKiB; size <= kMaxEntryBytes; size *= 4) {
    storage.resize(size);
    Entry entry{};
    Entry* found = nullptr;
    if (lookup(key, &entry, storage.data(), size, &found) == ERANGE) continue;
    if (found != nullptr) return entry;
    break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> EnvironmentVariable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string SystemUserName() {
  std::string storage;
  const auto account = LookUp<passwd>(getpwuid_r, geteuid(), storage);
  return account ? account->pw_name : std::to_string(geteuid());
}

std::string HadoopUserName() {
  const auto chosen = EnvironmentVariable("HADOOP_USER_NAME");
  return chosen ? *chosen : SystemUserName();
}

std::vector<std::string> GroupsOf(const std::string& user) {
  // The C library would stop at a NUL, and find some other user.
  if (user.find('\0') != std::string::npos) return {};
  std::string storage;
  const auto account = LookUp<passwd>(getpwnam_r, user.c_str(), storage);
  if (!account) return {};

  std::vector<gid_t> ids(64);
  int count = static_cast<int>(ids.size());
  while (getgrouplist(user.c_str(), account->pw_gid, ids.data(), &count) < 0) ids.resize(count);
  ids.resize(count);

  std::vector<std::string> names;
  for (const gid_t id : ids) {
    if (const auto entry = LookUp<group>(getgrgid_r, id, storage)) {
      names.emplace_back(entry->gr_name);
    }
  }
  return names;
}

std::string RandomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t got = getrandom(&bytes[filled], count - filled, 0);
    INVARIANT(got > 0 || errno == EINTR, "the kernel gives no random bytes");
    if (got > 0) filled += got;
  }
  return bytes;
}

std::string RandomUuid() {
  std::string random = RandomBytes(16);
  const MutableBytes bytes = AsMutableBytes(random);
  bytes[6] = (bytes[6] & 0x0FU) | 0x40U;  // Version 4.
  bytes[8] = (bytes[8] & 0x3FU) | 0x80U;  // The RFC 4122 variant.
  const auto part = [bytes](std::size_t from, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(bytes.subspan(from, count), ""));
  };
  return fmt::format("{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

}  // namespace weft
