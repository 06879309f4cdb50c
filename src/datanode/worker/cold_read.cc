#include "datanode/worker/cold_read.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace weft::datanode {
namespace {

// For each page from `start`, whether it is cached. None if the kernel will not say.
std::vector<unsigned char> CachedPages(int descriptor, off_t start, std::size_t pages,
                                       std::size_t page_bytes) {
  const std::size_t length = pages * page_bytes;
  void* const mapping = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, descriptor, start);
  if (mapping == MAP_FAILED) return {};
  std::vector<unsigned char> cached(pages);
  if (::mincore(mapping, length, cached.data()) != 0) cached.clear();
  ::munmap(mapping, length);
  for (unsigned char& flags : cached) flags &= 1U;
  return cached;
}

}  // namespace

Result<void> ReadWithoutCaching(const ReplicaReader& replica, std::uint64_t offset,
                                MutableBytes into) {
  static const auto kPageBytes = static_cast<off_t>(::sysconf(_SC_PAGESIZE));
  const ReplicaReader::FileRange file = replica.file();
  const std::uint64_t begin = file.offset + offset;
  const auto start = static_cast<off_t>(RoundDown(begin, kPageBytes));
  const std::vector<unsigned char> cached = CachedPages(
      file.descriptor, start, CeilDiv(begin + into.size() - start, kPageBytes), kPageBytes);

  // Pages that the kernel read ahead would pass for cached ones next time.
  ::posix_fadvise(file.descriptor, 0, 0, POSIX_FADV_RANDOM);
  Result<void> read = replica.Read(offset, into);

  for (auto run = std::ranges::find(cached, 0); run != cached.end();) {
    const auto end = std::find(run, cached.end(), 1);
    ::posix_fadvise(file.descriptor, start + ((run - cached.begin()) * kPageBytes),
                    (end - run) * kPageBytes, POSIX_FADV_DONTNEED);
    run = std::find(end, cached.end(), 0);
  }
  return read;
}

}  // namespace weft::datanode
