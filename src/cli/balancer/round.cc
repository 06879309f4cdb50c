#include "cli/balancer/round.h"

#include "cli/balancer/held_run.h"
#include "cli/balancer/interruption.h"
#include "cli/shell/format.h"
#include "cli/shell/shell.h"

namespace weft::cli {
namespace {

using BalanceAnswer = proto::BalanceResponse;

class BalancerRound {
 public:
  BalancerRound(client::NameNode& name_node, const std::string& uri,
                const BalancerSettings& settings, const std::function<void()>& on_granted)
      : name_node_(name_node), uri_(uri), settings_(settings), on_granted_(on_granted) {
    request_.set_version(proto::BALANCER_PROTOCOL_CURRENT);
    request_.set_run_id(NewRunId());
    *request_.mutable_terms() = settings.terms;
  }

  Result<BalancerEnding> Run() {
    PrintLine(
        "Time Stamp               Iteration#  Bytes Already Moved  Bytes Left To Move  "
        "Bytes Being Moved  NameNode");
    FlushOutput();
    Result<BalancerEnding> ending = Follow();
    if (latest_.has_left_bytes()) PrintRow();
    request_.set_ends(true);
    BalanceAnswer unread;
    GiveRunBack(name_node_, ExchangeInto(unread));
    return ending;
  }

 private:
  struct Counts {
    std::uint64_t bytes = 0;
    std::uint64_t pieces = 0;
    std::uint64_t failures = 0;
  };

  client::Exchange ExchangeInto(BalanceAnswer& answer) const {
    return {"balance", request_, answer, client::CallKind::kRepeatable};
  }

  Result<BalancerEnding> Follow() {
    const Instant began = clock_.Now();
    while (true) {
      BalanceAnswer answer;
      const Result<void> asked = AskAboutRun(name_node_, ExchangeInto(answer));
      if (WasInterrupted()) {
        return BalancerEnding{BalancerExit::kInterrupted, "The balancer was stopped."};
      }
      RETURN_IF_ERROR(asked);
      if (std::optional<BalancerEnding> ending = Take(answer)) return *std::move(ending);
      PauseBetweenAsks(began);
    }
  }

  std::optional<BalancerEnding> Take(const BalanceAnswer& answer) {
    const BalanceAnswer::State state = answer.state();
    if (state == BalanceAnswer::BARRED) return TakeRefusal(answer);
    if (state == BalanceAnswer::UPGRADING) {
      return BalancerEnding{BalancerExit::kUpgrading,
                            "An upgrade is not finalized; finalize it, or use -runDuringUpgrade."};
    }
    if (!request_.resumes()) {
      if (state == BalanceAnswer::SAFE_MODE) {
        return BalancerEnding{BalancerExit::kFailed, "The NameNode is in safe mode."};
      }
      request_.set_resumes(true);
      iteration_began_ = clock_.Now();
      on_granted_();
    }
    if (answer.epoch() != latest_.epoch() || answer.renewals() != latest_.renewals()) {
      earlier_grants_ = Totals();
    }
    latest_ = answer;
    if (state == BalanceAnswer::LEVEL) {
      return BalancerEnding{BalancerExit::kLevel, "The cluster is balanced."};
    }
    if (state == BalanceAnswer::NO_PAIRS) {
      return BalancerEnding{BalancerExit::kNoPairs, "No block can be moved."};
    }
    if (state == BalanceAnswer::STUCK) {
      hindrance_ =
          "no piece can move without lowering its block's tolerance or overshooting the "
          "threshold, or the DataNodes for it are away";
    } else if (state == BalanceAnswer::SAFE_MODE) {
      hindrance_ = "the NameNode is in safe mode";
    }
    return clock_.Now() - iteration_began_ < settings_.iteration ? std::nullopt : EndIteration();
  }

  // A holder that was killed never renews its lease, which is then waited out.
  std::optional<BalancerEnding> TakeRefusal(const BalanceAnswer& answer) {
    const bool renewed = refusal_ && refusal_->epoch() == answer.epoch() &&
                         refusal_->renewals() != answer.renewals();
    refusal_ = answer;
    if (!renewed) return std::nullopt;
    return BalancerEnding{
        BalancerExit::kFailed,
        fmt::format("Another Balancer is running, that of {}.", HideUnprintable(answer.holder()))};
  }

  std::optional<BalancerEnding> EndIteration() {
    const Counts totals = Totals();
    if (totals.failures > before_iteration_.failures) {
      Warn(fmt::format("balancer: {} moves have failed, the last in {}",
                       totals.failures - before_iteration_.failures, latest_.last_failure()));
      hindrance_ = "moves are failing";
    }
    if (totals.pieces > before_iteration_.pieces) {
      idle_iterations_ = 0;
    } else if (!hindrance_.empty()) {
      ++idle_iterations_;
      if (settings_.idle_iterations >= 0 && idle_iterations_ >= settings_.idle_iterations) {
        Warn(fmt::format("balancer: {}", hindrance_));
        return BalancerEnding{
            BalancerExit::kNoProgress,
            fmt::format("No block has been moved for {} iterations.", idle_iterations_)};
      }
    }
    if (latest_.has_left_bytes()) PrintRow();
    hindrance_ = {};
    before_iteration_ = totals;
    iteration_began_ = clock_.Now();
    return std::nullopt;
  }

  Counts Totals() const {
    return {.bytes = earlier_grants_.bytes + latest_.moved_bytes(),
            .pieces = earlier_grants_.pieces + latest_.moved_pieces(),
            .failures = earlier_grants_.failures + latest_.failed_moves()};
  }

  // As in Hadoop, the count of blocks has no heading.
  void PrintRow() {
    const Counts totals = Totals();
    PrintLine("{:<24} {:>10}  {:>19}  {:>18}  {:>17}  {:>17}  {}", BalancerTimeStamp(), rows_++,
              FormatBytes(totals.bytes), FormatBytes(latest_.left_bytes()),
              FormatBytes(latest_.moving_bytes()), totals.pieces, uri_);
    FlushOutput();
  }

  const Clock& clock_ = SystemClock();
  client::NameNode& name_node_;
  const std::string& uri_;
  const BalancerSettings& settings_;
  const std::function<void()>& on_granted_;
  proto::BalanceRequest request_;

  std::optional<BalanceAnswer> refusal_;
  BalanceAnswer latest_;  // Under a grant.
  Counts earlier_grants_;
  Counts before_iteration_;
  Instant iteration_began_;
  // An iteration in which nothing moves is idle only if there is one: a move may be slow, and a
  // search long.
  std::string_view hindrance_;
  std::int64_t idle_iterations_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace

Result<BalancerEnding> RunBalancerRound(client::NameNode& name_node, const std::string& uri,
                                        const BalancerSettings& settings,
                                        const std::function<void()>& on_granted) {
  return BalancerRound(name_node, uri, settings, on_granted).Run();
}

std::string BalancerTimeStamp() {
  return FormatTime(FileTime(std::chrono::milliseconds(SystemClock().UnixMillis())),
                    "%b %-d, %Y, %-I:%M:%S %p");
}

}  // namespace weft::cli
