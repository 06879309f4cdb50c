#include "journal/disk_storage.h"
#include "power/power_test.h"
#include "quorum/voter.h"
#include "support/pattern.h"
#include "support/results.h"
#include "unit/quorum/batches.h"

namespace weft::test::power {
namespace {

// A new segment every other batch.
constexpr std::uint64_t kSmallSegmentBytes = 8 * kKiB;

std::string JournalIn(const std::string& root) { return root + "/edits/journal"; }

struct JournalCopy {
  bool is_formatted = false;
  std::uint64_t promised = 0;
  /// From txid 1.
  std::vector<std::string> payloads{};
  /// Entries up to this may be gone.
  std::uint64_t purged = 0;

  bool Explains(const JournalCopy& found) const {
    return is_formatted == found.is_formatted && promised == found.promised &&
           purged >= found.purged && payloads.size() == found.payloads.size() &&
           std::ranges::equal(std::span(payloads).subspan(found.purged),
                              std::span(found.payloads).subspan(found.purged));
  }
};

Result<JournalCopy> LoadCopy(journal::DiskStorage& storage) {
  const Result<void> loaded = storage.Load();
  if (!loaded && loaded.error().code() == Code::kNotFound) return JournalCopy{};
  RETURN_IF_ERROR(loaded);
  JournalCopy copy{.is_formatted = true,
                   .promised = storage.record().promised_epoch(),
                   .purged = storage.outline().base().txid.value()};
  copy.payloads.resize(copy.purged);
  for (const TxId last = storage.outline().last().txid; copy.payloads.size() < last.value();) {
    ASSIGN_OR_RETURN(const auto batch, storage.Read(TxId(copy.payloads.size() + 1), last));
    std::ranges::copy(Payloads(batch), std::back_inserter(copy.payloads));
  }
  return copy;
}

struct JournalLedger {
  Result<JournalCopy> Identify(journal::DiskStorage& storage) const {
    ASSIGN_OR_RETURN(const JournalCopy found, LoadCopy(storage));
    for (const JournalCopy& copy : possible) {
      if (copy.Explains(found)) return copy;
    }
    return Fail(Code::kIo, "found epoch {} and txids {} to {}, having acknowledged {} and {}",
                found.promised, found.purged + 1, found.payloads.size(), possible.front().promised,
                possible.front().payloads.size());
  }

  Result<void> Check(const std::string& root) const {
    journal::DiskStorage storage(LocalDisk(), JournalIn(root));
    RETURN_IF_ERROR(Identify(storage));
    return {};
  }

  /// What was acknowledged, and then what was asked for since.
  std::vector<JournalCopy> possible = {{}};
};

/// A JournalNode is formatted, promises, stores, has a tail replaced, purges, and starts anew.
class JournalNodeStory final : public StoryWith<JournalLedger> {
 public:
  Result<void> Play(const std::string& root, Stage& stage) override {
    stage_ = &stage;
    RETURN_IF_ERROR(Restart(root));
    if (!copy().is_formatted) RETURN_IF_ERROR(Reset(FormatRequest()));
    RETURN_IF_ERROR(Write(/*batches=*/5));
    RETURN_IF_ERROR(Write(/*batches=*/2, /*replaced=*/3));
    RETURN_IF_ERROR(Restart(root));
    RETURN_IF_ERROR(Write(/*batches=*/6, /*replaced=*/0, /*purge=*/true));
    RETURN_IF_ERROR(Reset(RepairRequest()));
    RETURN_IF_ERROR(Write(/*batches=*/3));
    RETURN_IF_ERROR(Reset(FormatRequest()));
    return Write(/*batches=*/1);
  }

 private:
  JournalCopy copy() const { return ledger().possible.front(); }
  void Settle(const JournalCopy& copy) {
    Note([&](JournalLedger& ledger) { ledger.possible = {copy}; });
  }

  Result<void> Restart(const std::string& root) {
    storage_.emplace(LocalDisk(), JournalIn(root), kSmallSegmentBytes);
    voter_.emplace(*storage_, SystemClock(), ++seed_);
    return stage_->Try([&]() -> Result<void> {
      ASSIGN_OR_RETURN(const JournalCopy found, ledger().Identify(*storage_));
      // A voter tells of what it has loaded, so that must now last.
      if (found.is_formatted) Settle(found);
      return {};
    });
  }

  Result<void> Ask(quorum::Request request, const JournalCopy& next) {
    Note([&](JournalLedger& ledger) { ledger.possible.push_back(next); });
    request.set_voter_id(storage_->record().voter_id());
    return stage_->Try([&]() -> Result<void> {
      RETURN_IF_ERROR(voter_->Handle(request));
      Settle(next);
      return {};
    });
  }

  quorum::Request RepairRequest() {
    voter_->NoteRot();
    quorum::Request request = BareRequest();
    *request.mutable_enroll()->mutable_membership() = storage_->record().membership();
    return request;
  }

  Result<void> Reset(const quorum::Request& request) {
    Note([](JournalLedger& ledger) { ledger.possible.emplace_back(); });
    return Ask(request, {.is_formatted = true});
  }

  /// A new writer's term, which begins by replacing some entries, and ends with a seal.
  Result<void> Write(int batches, std::size_t replaced = 0, bool purge = false) {
    JournalCopy next = copy();
    ++next.promised;
    RETURN_IF_ERROR(Ask(PromiseRequest(next.promised), next));
    next.payloads.resize(next.payloads.size() - replaced);
    for (int i = 0; i <= batches; ++i) {
      const TxId last(next.payloads.size());
      std::vector<std::string> payloads;
      if (i < batches) payloads = {Pattern(40, ++seed_), Pattern(5000, ++seed_)};
      quorum::Request request = AppendRequest(
          next.promised, MakeBatch(storage_->outline().At(last), next.promised, payloads));
      if (purge) {
        next.purged = last.value();
        request.mutable_append()->set_purge_through(next.purged);
        Note([&](JournalLedger& ledger) { ledger.possible.front().purged = next.purged; });
      }
      std::ranges::copy(payloads, std::back_inserter(next.payloads));
      RETURN_IF_ERROR(Ask(request, next));
    }
    return {};
  }

  Stage* stage_ = nullptr;
  std::uint64_t seed_ = 0;
  std::optional<journal::DiskStorage> storage_;
  std::optional<quorum::Voter> voter_;
};

INSTANTIATE_TEST_SUITE_P(
    JournalNode, Power,
    testing::Values(Tell<JournalNodeStory>("Voting", {"/segment-0*2$", "/spare-", "/voter.tmp$",
                                                      "/journal$", "/edits$"})),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test::power
