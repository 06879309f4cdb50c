#include "sim/model/journal_node.h"

#include <algorithm>
#include <utility>

namespace weft::sim {
namespace {

// Long enough for renewals to arrive in, and short enough not to hold up the run's script.
constexpr Duration kLongestInterleaving = 150ms;

}  // namespace

JournalNode::JournalNode(World& world, std::string address)
    : Process(world, std::move(address)),
      storage_(world, [this] { return life() == 0 || Sync(); }) {}

void JournalNode::Format(const quorum::Request& request) {
  const Result<quorum::Response> done = quorum::Voter(storage_, *this, 0).Handle(request);
  INVARIANT(done, "cannot format: {}", done.error().message());
}

void JournalNode::OnStart() {
  voter_ = std::make_shared<quorum::Voter>(storage_, *this, world().Draw());
  Scrub();
}

// Finds rot that no read has met.
void JournalNode::Scrub() {
  if (storage_.unreadable() && queue_.empty()) voter_->NoteRot();
  After(world().Between(100ms, 2s), [this] { Scrub(); });
}

void JournalNode::OnCrash() {
  voter_.reset();
  storage_.LosePower();
  silent_ = world().OneIn(2);
  syncing_ = false;
  if (!silent_) {
    for (const Call& call : queue_) call.reply(Error(Code::kUnreachable, "reset"));
    for (const Call& call : watches_) call.reply(Error(Code::kUnreachable, "reset"));
  }
  queue_.clear();
  watches_.clear();
}

void JournalNode::Receive(Call call) {
  if (running()) return Admit(std::move(call));
  Run([this, call = std::move(call)] { Admit(call); });
}

void JournalNode::Admit(Call call) {
  const quorum::Request& request = *call.request;
  if (quorum::LaneOf(request) == quorum::Lane::kLog || world().Planted(Plant::kRenewBehindDisk)) {
    queue_.push_back(std::move(call));
    if (queue_.size() == 1) ServeLog();
  } else if (voter_->ShouldHold(request)) {
    watches_.push_back(std::move(call));
    if (watches_.size() == 1) After(quorum::kWatchPatience, [this] { AnswerWatches(true); });
  } else {
    if (syncing_ && request.has_renew()) world().Count(Feat::kRenewalDuringSync);
    call.reply(Handle(request));
    AnswerWatches(false);
  }
}

void JournalNode::AnswerWatches(bool all) {
  std::erase_if(watches_, [&](const Call& call) {
    if (!all && voter_->ShouldHold(*call.request)) return false;
    call.reply(Handle(*call.request));
    return true;
  });
}

void JournalNode::ServeLog() {
  const int began = life();
  const std::shared_ptr<const quorum::Request> request = queue_.front().request;
  owed_ = {};
  Result<quorum::Response> response = Handle(*request);
  if (life() != began) return;
  if (owed_ == Duration()) return FinishLog(std::move(response));
  After(owed_,
        [this, response = std::move(response)]() mutable { FinishLog(std::move(response)); });
}

void JournalNode::FinishLog(Result<quorum::Response> response) {
  queue_.front().reply(std::move(response));
  queue_.pop_front();
  AnswerWatches(false);
  if (!queue_.empty()) After(10us, [this] { ServeLog(); });
}

Result<quorum::Response> JournalNode::Handle(const quorum::Request& request) {
  const std::shared_ptr<quorum::Voter> voter = voter_;
  if (world().Planted(Plant::kNeverEnroll) && request.has_enroll()) {
    return Error(Code::kIo, "enrolment is broken");
  }
  if (world().Planted(Plant::kFollowUncommitted) && request.has_poll()) {
    quorum::Request eager = request;
    *eager.mutable_poll()->mutable_committed() = quorum::ToProto(storage_.outline().last());
    ASSIGN_OR_RETURN(quorum::Response response, voter->Handle(eager));
    *response.mutable_state()->mutable_committed() = eager.poll().committed();
    return response;
  }
  Result<quorum::Response> response = voter->Handle(request);
  if (!response) return quorum::UnlessRefused(quorum::ToRefusal(response.error()));
  if (request.has_read() && !response->batch().entries().empty()) {
    world().Count(Feat::kCopyBetweenVoters);
  }
  return response;
}

bool JournalNode::Sync() {
  const int began = life();
  if (const Task fault = std::exchange(on_next_sync_, {})) fault();
  if (life() != began) return false;

  const Duration wait = std::max(stalled_until_ - world().now() - owed_, Duration());
  Duration latency = wait + world().Between(100us, 3ms);
  const Duration shared = std::min(latency - 1us, kLongestInterleaving);
  syncing_ = true;
  if (world().OneIn(2) && world().Interleave(shared)) latency -= shared;
  if (life() != began) return false;
  syncing_ = false;
  owed_ += latency;
  return true;
}

}  // namespace weft::sim
