#include "daemon/monitor/process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace weft::monitor {
namespace {

std::uint64_t CountEntries(const char* directory) {
  std::uint64_t count = 0;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(directory, failure), end; entry != end;
       entry.increment(failure)) {
    ++count;
  }
  return count;
}

}  // namespace

ProcessUsage ProcessUsage::Read() {
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return {.cpu_time = std::chrono::seconds(cpu.tv_sec) + Duration(cpu.tv_nsec),
          .resident_bytes = resident_pages * static_cast<std::uint64_t>(getpagesize()),
          .threads = CountEntries("/proc/self/task"),
          .open_files = CountEntries("/proc/self/fd"),
          .max_open_files = files.rlim_cur};
}

}  // namespace weft::monitor
