#include "journalnode/journals.h"

#include <utility>

#include "journal/location.h"

namespace weft::journalnode {

Journals::Journals(Disk& disk, std::string directory)
    : disk_(disk), directory_(std::move(directory)) {}

Result<quorum::Response> Journals::Handle(const quorum::Request& request) {
  if (request.version() != quorum::kProtocolVersion) {
    return Fail(Code::kUnsupported, "this JournalNode speaks protocol version {}, not {}",
                quorum::kProtocolVersion, request.version());
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<journal::VoterHost> host, HostFor(request));
  return host->Handle(request);
}

Result<std::shared_ptr<journal::VoterHost>> Journals::HostFor(const quorum::Request& request) {
  const std::string& id = request.journal_id();
  std::unique_lock lock(mutex_);
  if (const auto found = hosts_.find(id); found != hosts_.end()) return found->second;
  lock.unlock();

  RETURN_IF_ERROR(journal::CheckJournalId(id));
  const std::string path = directory_ + "/" + id;
  auto host = std::make_shared<journal::VoterHost>(disk_, path);
  ASSIGN_OR_RETURN(const bool exists, disk_.Exists(path));
  // Asking after a journal that is not there leaves nothing behind.
  if (!exists && !request.has_format()) return host;

  lock.lock();
  if (hosts_.size() >= kMaxJournals && !hosts_.contains(id)) {
    return Fail(Code::kInvalidArgument, "this JournalNode already keeps {} journals", kMaxJournals);
  }
  return hosts_.try_emplace(id, std::move(host)).first->second;
}

}  // namespace weft::journalnode
