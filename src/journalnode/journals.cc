#include "journalnode/journals.h"

#include <utility>

#include "journal/location.h"
#include "journalnode/memory.h"

namespace weft::journalnode {

Journals::Journals(Disk& disk, const Clock& clock, std::string directory, std::size_t max_journals)
    : disk_(disk), clock_(clock), directory_(std::move(directory)), max_journals_(max_journals) {}

Result<quorum::Response> Journals::Handle(const quorum::Request& request) {
  if (request.version() != quorum::kProtocolVersion) {
    return Fail(Code::kUnsupported, "this JournalNode speaks protocol version {}, not {}",
                quorum::kProtocolVersion, request.version());
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<journal::VoterHost> host, HostFor(request));
  return host->Handle(request);
}

bool Journals::ShouldHold(const quorum::Request& request) {
  if (!request.has_watch()) return false;
  const std::shared_ptr<journal::VoterHost> host = Find(request.journal_id());
  return host != nullptr && host->ShouldHold(request);
}

Result<void> Journals::LoadAll() {
  const Result<std::vector<std::string>> ids = disk_.List(directory_);
  if (!ids) return {};
  for (const std::string& id : *ids) {
    const Result<bool> is_journal = disk_.Exists(fmt::format("{}/{}/voter", directory_, id));
    if (!is_journal || !*is_journal) continue;
    quorum::Request request = quorum::NewRequest(id, {});
    request.mutable_poll();
    // It is refused for naming no cluster, or for a fault that the next request meets too.
    const Result<quorum::Response> answer = Handle(request);
    if (!answer && answer.error().code() == Code::kUnsupported) return answer.error();
  }
  return {};
}

void Journals::Inspect() {
  std::unique_lock lock(mutex_);
  const auto hosts = hosts_;
  lock.unlock();
  for (const auto& [id, host] : hosts) host->Inspect();
}

std::map<std::string, journal::VoterStatus> Journals::Statuses() {
  std::map<std::string, journal::VoterStatus> statuses;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, host] : hosts_) statuses.emplace(id, host->status());
  return statuses;
}

std::shared_ptr<journal::VoterHost> Journals::Find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = hosts_.find(id);
  return found == hosts_.end() ? nullptr : found->second;
}

Result<std::shared_ptr<journal::VoterHost>> Journals::HostFor(const quorum::Request& request) {
  const std::string& id = request.journal_id();
  if (std::shared_ptr<journal::VoterHost> found = Find(id)) return found;

  RETURN_IF_ERROR(journal::CheckJournalId(id));
  const std::string path = directory_ + "/" + id;
  auto host = std::make_shared<journal::VoterHost>(disk_, clock_, path);
  if (!request.has_format() && !request.has_enroll()) {
    // Asking after a journal that is not there leaves nothing behind.
    ASSIGN_OR_RETURN(const bool exists, disk_.Exists(path));
    if (!exists && request.has_inspect()) return host;
    if (!exists) return Fail(Code::kNotFound, "journal {} is not formatted", path);
  }

  const std::scoped_lock lock(mutex_);
  if (hosts_.size() >= max_journals_ && !hosts_.contains(id)) {
    return Fail(Code::kInvalidArgument,
                "this JournalNode already keeps {} journals; it takes one for each {} MiB of its "
                "memory budget, up to {}",
                max_journals_, kBudgetPerJournalBytes / kMiB, kMaxJournals);
  }
  return hosts_.try_emplace(id, std::move(host)).first->second;
}

}  // namespace weft::journalnode
