#include "namenode/fsck/salvage.h"

#include "common/host.h"
#include "common/log.h"
#include "common/result.h"

namespace weft::namenode::fsck {
namespace {

// The file's ancestors may have been all that kept others from it, and from its name.
constexpr std::uint16_t kPrivateDirectory = 0700;
constexpr std::uint16_t kPrivateFile = 0600;
constexpr std::uint64_t kMaxSalvagedRuns = 100'000;

}  // namespace

Result<std::unique_ptr<Salvage>> Salvage::Begin(const FileSystem& fs) {
  std::string directory = fmt::format("{}/.salvaging-{}", kLostAndFound, RandomUuid());
  RETURN_IF_ERROR(fs.Mkdirs(directory, kPrivateDirectory));
  return std::unique_ptr<Salvage>(new Salvage(fs, std::move(directory)));
}

Salvage::~Salvage() {
  run_.reset();
  if (directory_.empty()) return;
  if (const Result<void> removed = fs_.Delete(directory_, /*recursive=*/true); !removed) {
    LogWarning("fsck could not remove {}: {}", directory_, removed.error().message());
  }
}

Result<void> Salvage::Add(std::uint64_t offset, ByteView bytes) {
  if (offset != run_end_) RETURN_IF_ERROR(EndRun());
  if (!run_) {
    if (runs_ == kMaxSalvagedRuns) {
      return Fail(Code::kIo, "its remains are in over {} pieces, which is the limit", runs_);
    }
    ASSIGN_OR_RETURN(run_, Create(std::to_string(runs_)));
    run_begin_ = offset;
  }
  run_end_ = offset + bytes.size();
  return run_->Write(bytes);
}

Result<void> Salvage::Commit(const std::string& target) {
  RETURN_IF_ERROR(EndRun());
  ASSIGN_OR_RETURN(const auto offsets, Create("_offsets"));
  RETURN_IF_ERROR(offsets->Write(offsets_));
  RETURN_IF_ERROR(offsets->Close());
  RETURN_IF_ERROR(fs_.Mkdirs(target.substr(0, target.rfind('/')), kPrivateDirectory));
  RETURN_IF_ERROR(fs_.Rename(directory_, target));
  directory_.clear();
  return {};
}

Result<std::unique_ptr<OutputStream>> Salvage::Create(std::string_view name) const {
  return fs_.Create(fmt::format("{}/{}", directory_, name),
                    {.create_parents = false, .mode = kPrivateFile});
}

Result<void> Salvage::EndRun() {
  if (!run_) return {};
  offsets_ += fmt::format("{}\t{}\t{}\n", runs_++, run_begin_, run_end_ - run_begin_);
  return std::exchange(run_, nullptr)->Close();
}

}  // namespace weft::namenode::fsck
