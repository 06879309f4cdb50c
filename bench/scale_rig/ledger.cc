#include "ledger.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/disk.h"
#include "common/fd.h"

namespace weft::bench {
namespace {

// A new namespace's first.
constexpr std::int64_t kFirstLedgerId = (std::int64_t{1} << 30U) + 1;
// The file is sparse.
constexpr std::int64_t kMaxLedgerBlocks = 500'000'000;

std::uint32_t BitOf(int node) { return 1U << static_cast<unsigned>(node); }

}  // namespace

struct Ledger::Contents {
  struct Block {
    std::uint32_t stamp;
    std::uint32_t holders;
  };

  std::int64_t end;  // Of the blocks ever used.
  std::uint64_t replicas;
  std::array<Block, kMaxLedgerBlocks> blocks;
};

Result<std::unique_ptr<Ledger>> Ledger::Open(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (file.get() < 0 || ftruncate(file.get(), sizeof(Contents)) != 0) {
    return SystemError(errno, "opening " + path);
  }
  void* mapped = mmap(nullptr, sizeof(Contents), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) return SystemError(errno, "mapping " + path);
  return std::unique_ptr<Ledger>(new Ledger(static_cast<Contents*>(mapped)));
}

Ledger::~Ledger() { munmap(contents_, sizeof(Contents)); }

Result<void> Ledger::Add(int node, const Replica& replica) {
  const std::int64_t at = replica.id - kFirstLedgerId;
  if (at < 0 || at >= kMaxLedgerBlocks) {
    return Fail(Code::kUnsupported, "block {} is not among a new namespace's first {}", replica.id,
                kMaxLedgerBlocks);
  }
  const std::lock_guard lock(mutex_);
  Contents::Block& block = contents_->blocks[at];
  if ((block.holders & BitOf(node)) == 0) ++contents_->replicas;
  block.stamp = static_cast<std::uint32_t>(replica.stamp);
  block.holders |= BitOf(node);
  contents_->end = std::max(contents_->end, at + 1);
  return {};
}

void Ledger::Remove(int node, std::int64_t id) {
  const std::lock_guard lock(mutex_);
  std::uint32_t& holders = contents_->blocks.at(id - kFirstLedgerId).holders;
  if ((holders & BitOf(node)) != 0) --contents_->replicas;
  holders &= ~BitOf(node);
}

std::vector<Ledger::Replica> Ledger::List(int node, std::optional<std::int64_t> after,
                                          std::size_t limit) const {
  const std::lock_guard lock(mutex_);
  std::vector<Replica> listed;
  std::int64_t at = after ? *after + 1 - kFirstLedgerId : 0;
  for (; at < contents_->end && listed.size() < limit; ++at) {
    const Contents::Block& block = contents_->blocks[at];
    if ((block.holders & BitOf(node)) != 0) listed.push_back({kFirstLedgerId + at, block.stamp});
  }
  return listed;
}

std::optional<Ledger::Replica> Ledger::Newest(int node) const {
  const std::lock_guard lock(mutex_);
  for (std::int64_t at = contents_->end - 1; at >= 0; --at) {
    const Contents::Block& block = contents_->blocks[at];
    if ((block.holders & BitOf(node)) != 0) return Replica{kFirstLedgerId + at, block.stamp};
  }
  return std::nullopt;
}

std::uint64_t Ledger::replicas() const {
  const std::lock_guard lock(mutex_);
  return contents_->replicas;
}

}  // namespace weft::bench
