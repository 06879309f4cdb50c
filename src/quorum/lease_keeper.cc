#include "quorum/lease_keeper.h"

#include <algorithm>

namespace weft::quorum {
namespace {

constexpr std::size_t kRememberedReleases = 16;
// For how long after a Watch the writer is asked for prompt commit points.
constexpr std::chrono::seconds kObservation(1);

}  // namespace

Result<void> CheckCluster(const std::string& cluster_id, const Request& request) {
  if (request.cluster_id() == cluster_id) return {};
  return Fail(Code::kInvalidArgument, "the journal belongs to cluster {}, not {}", cluster_id,
              request.cluster_id());
}

Result<void> CheckAddressee(std::uint64_t voter_id, const Request& request) {
  if (request.voter_id() == voter_id) return {};
  return Fail(Code::kStandby, "it has started anew, and has forgotten its promises");
}

void LeaseKeeper::Open(const VoterRecord& record) {
  const std::scoped_lock lock(mutex_);
  cluster_id_ = record.cluster_id();
  voter_id_ = record.voter_id();
  promised_epoch_ = record.promised_epoch();
  holder_ = record.promised_writer_id();
  length_ = std::chrono::milliseconds(record.lease_ms());
  until_ = clock_.Now() + (IsReleased(holder_) ? Duration() : length_);
  successor_.clear();
  suspended_ = false;
}

void LeaseKeeper::Close() {
  const std::scoped_lock lock(mutex_);
  voter_id_ = 0;
  committed_ = {};
}

bool LeaseKeeper::Suspend(const Request::Promise& promise) {
  const std::scoped_lock lock(mutex_);
  if (IsReleased(promise.writer_id())) return false;
  // Whoever has won already found a majority free, so a lease here protects nobody.
  if (promise.kind() == Request::Promise::BID && Remaining(promise.name()) > Duration()) {
    return false;
  }
  suspended_ = promise.writer_id() != holder_;
  return true;
}

void LeaseKeeper::Resume() {
  const std::scoped_lock lock(mutex_);
  suspended_ = false;
}

Duration LeaseKeeper::LeasedFor(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return Remaining(name);
}

Duration LeaseKeeper::Remaining(const std::string& name) const {
  if (!successor_.empty() && name == successor_) return {};
  return std::max(until_ - clock_.Now(), Duration());
}

void LeaseKeeper::NoteCommitted(Position committed) {
  const std::scoped_lock lock(mutex_);
  committed_ = std::max(committed_, committed);
}

Position LeaseKeeper::committed() const {
  const std::scoped_lock lock(mutex_);
  return committed_;
}

bool LeaseKeeper::IsReleased(std::uint64_t writer_id) const {
  return std::ranges::find(released_, writer_id) != released_.end();
}

void LeaseKeeper::Release(const Request::Release& release) {
  if (IsReleased(release.writer_id())) return;
  if (released_.size() == kRememberedReleases) released_.pop_front();
  released_.push_back(release.writer_id());
  if (release.writer_id() != holder_) return;
  committed_ = std::max(committed_, FromProto(release.committed()));
  successor_ = release.successor();
  until_ = clock_.Now() + (successor_.empty() ? Duration() : length_);
}

Result<Response> LeaseKeeper::Handle(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (voter_id_ == 0) return Fail(Code::kIo, "the journal is not open");
  RETURN_IF_ERROR(CheckCluster(cluster_id_, request));
  if (request.has_release()) {
    Release(request.release());
  } else {
    RETURN_IF_ERROR(CheckAddressee(voter_id_, request));
  }
  const Instant now = clock_.Now();
  Response response;
  Response::Lease& lease = *response.mutable_lease();
  const Request::Renew& renew = request.renew();
  if (holder_ != 0 && renew.writer_id() == holder_ && !suspended_ && !IsReleased(holder_)) {
    lease.set_held(true);
    if (renew.extend()) {
      until_ = now + length_;
      successor_.clear();
    }
    committed_ = std::max(committed_, FromProto(renew.committed()));
  }
  if (request.has_watch()) observed_until_ = now + kObservation;
  lease.set_promised_epoch(promised_epoch_);
  *lease.mutable_committed() = ToProto(committed_);
  lease.set_observed(now < observed_until_);
  return response;
}

bool LeaseKeeper::ShouldHold(const Request& request) {
  if (!request.has_watch()) return false;
  const std::scoped_lock lock(mutex_);
  if (voter_id_ == 0 || request.voter_id() != voter_id_) return false;
  observed_until_ = clock_.Now() + kObservation;
  return committed_.txid.value() <= request.watch().committed_txid();
}

}  // namespace weft::quorum
